//! `++parcov`: a covariance matrix, or an uncertainty file. Each connected block is a field.

use std::collections::{HashMap, hash_map::Entry};

use anyhow::Result;
use zosah::MAX_COVARIANCE;

use super::{
    folder::{Folder, ending},
    prior::unit,
    spread::{Spread, connected},
};
use crate::{
    pest::{self, Block, Line, Matrix, Naming},
    scoring::Correlation,
};

pub fn read(file: &Line, folder: &Folder, spread: &mut Spread) -> Result<()> {
    let blocks = match &*ending(&file.text) {
        "unc" => pest::blocks(&file.text, &folder.text(file)?)?,
        _ => vec![Block::Covariance { file: file.clone(), multiplier: 1.0, naming: Naming::Own }],
    };
    let mut matrices = HashMap::new();
    for block in blocks {
        match block {
            Block::Deviations(all) => {
                for (name, deviation) in all {
                    if let Some(at) = spread.adjustable(&name.text) {
                        spread.set(at, deviation * unit(&spread.control.parameters[at]), &name)?;
                    }
                }
            }
            Block::Covariance { file, multiplier, naming } => {
                let matrix = match matrices.entry(file.text.clone()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(folder.matrix(&file)?),
                };
                let rows = rows(matrix, &naming, folder, spread)?;
                add((matrix, multiplier), &rows, &file, spread)?;
            }
        }
    }
    Ok(())
}

/// The adjustable parameter that each row stands for.
fn rows(
    matrix: &Matrix,
    naming: &Naming,
    folder: &Folder,
    spread: &Spread,
) -> Result<Vec<Option<usize>>> {
    let adjustable = |name: &str| spread.adjustable(&name.to_lowercase());
    let (rows, line): (Vec<_>, _) = match naming {
        Naming::Own => return Ok(matrix.rows.iter().map(|name| adjustable(name)).collect()),
        Naming::Listed(list) => {
            (folder.text(list)?.split_whitespace().map(adjustable).collect(), list)
        }
        Naming::Range([first, last]) => {
            let find = |Line { place, text }: &Line| {
                let lack = || place.mistake(format_args!("`{text}` is no adjustable parameter"));
                adjustable(text).ok_or_else(lack)
            };
            let is_adjustable = |&at: &usize| spread.control.parameters[at].is_adjustable();
            ((find(first)?..=find(last)?).filter(is_adjustable).map(Some).collect(), first)
        }
    };
    match (rows.len(), matrix.rows.len()) {
        (named, size) if named == size => Ok(rows),
        (named, size) => Err(line
            .place
            .mistake(format_args!("{named} parameters are named for a matrix of {size} rows"))),
    }
}

fn add(
    (matrix, multiplier): (&Matrix, f64),
    rows: &[Option<usize>],
    file: &Line,
    spread: &mut Spread,
) -> Result<()> {
    if matrix.rows != matrix.columns {
        let why =
            "is no covariance: its rows and its columns must have the same names, in one order";
        return Err(file.place.mistake(format_args!("{} {why}", file.text)));
    }
    let entries = || {
        let all = matrix
            .entries
            .iter()
            .map(|&(row, column, value)| (row as usize, column as usize, value));
        all.filter(|&(row, column, _)| rows[row].is_some() && rows[column].is_some())
    };
    let blocks = connected(rows.len(), entries().map(|(row, column, _)| (row, column)));
    if let Some(size) = blocks.iter().map(Vec::len).find(|&size| size > MAX_COVARIANCE) {
        return Err(file.place.mistake(format_args!(
            "{} correlates {size} parameters, and the limit is {MAX_COVARIANCE}: give draws of it as `++ies_par_en`",
            file.text
        )));
    }
    let (mut places, mut dense) = (vec![(0, 0); rows.len()], Vec::new());
    for (number, block) in blocks.iter().enumerate() {
        block.iter().enumerate().for_each(|(at, &row)| places[row] = (number, at));
        dense.push(vec![0.0; block.len().pow(2)]);
    }
    for (row, column, value) in entries() {
        let ((number, row), (_, column)) = (places[row], places[column]);
        dense[number][row * blocks[number].len() + column] = multiplier * value;
    }
    for (block, dense) in blocks.iter().zip(dense) {
        let members = Vec::from_iter(block.iter().filter_map(|&row| rows[row]));
        for (&at, variance) in members.iter().zip(dense.iter().step_by(block.len() + 1)) {
            spread.set(at, variance.sqrt() * unit(&spread.control.parameters[at]), file)?;
        }
        spread.correlate(&members, Correlation::Covariance(dense.into()), file)?;
    }
    Ok(())
}
