//! Uncertainty files, `.unc`: blocks of a prior that are independent of each other.

use anyhow::Result;

use super::lines::{Line, Place, lines, words};
use crate::text::shortened;

#[derive(Debug)]
pub enum Block {
    /// Each name, with its standard deviation.
    Deviations(Vec<(Line, f64)>),
    Covariance {
        file: Line,
        multiplier: f64,
        naming: Naming,
    },
}

/// Which parameters the rows of a matrix stand for.
#[derive(Debug)]
pub enum Naming {
    Own,
    /// The adjustable parameters from the first of these to the last.
    Range([Line; 2]),
    /// Those that this file lists.
    Listed(Line),
}

/// The key of a line in lower case, and its value.
type Setting = (String, Line);

pub fn blocks(file: &str, text: &str) -> Result<Vec<Block>> {
    let setting = |Line { place, text }| match words(&text)[..] {
        [key, value] => Ok((key.to_lowercase(), Line { place, text: value.to_owned() })),
        _ => Err(place.mistake("each line has two words, as in `START STANDARD_DEVIATION`")),
    };
    let settings: Vec<Setting> = lines(file, text).map(setting).collect::<Result<_>>()?;
    let is_end =
        |(key, value): &Setting| key == "end" && value.text.starts_with(char::is_alphabetic);
    let block = |settings: &[Setting]| {
        match settings {
        [(start, Line { place, text }), inside @ .., end] if start == "start" && is_end(end) => {
            match &*text.to_lowercase() {
                "standard_deviation" => deviations(inside),
                "covariance_matrix" => covariance(inside, place),
                kind => Err(place.mistake(format_args!(
                    "a block of `{}` is not supported: there are STANDARD_DEVIATION and COVARIANCE_MATRIX",
                    shortened(kind)
                ))),
            }
        }
        _ => Err(settings[0].1.place.mistake("a block goes from a line with START to one with END")),
    }
    };
    settings.split_inclusive(is_end).map(block).collect()
}

fn deviations(settings: &[Setting]) -> Result<Block> {
    let (mut all, mut multiplier) = (Vec::new(), 1.0);
    for (name, Line { place, text }) in settings {
        match (&**name, place.number(text, format_args!("the value of `{}`", shortened(name)))?) {
            (_, ..0.0) => Err(place.mistake("a standard deviation cannot be negative"))?,
            ("std_multiplier", value) => multiplier = value,
            (_, value) => all.push((Line { place: place.clone(), text: name.clone() }, value)),
        }
    }
    all.iter_mut().for_each(|(_, deviation)| *deviation *= multiplier);
    Ok(Block::Deviations(all))
}

fn covariance(settings: &[Setting], start: &Place) -> Result<Block> {
    const KEYS: [&str; 5] =
        ["file", "variance_multiplier", "first_parameter", "last_parameter", "parameter_list_file"];
    if let Some((key, line)) = settings.iter().find(|(key, _)| !KEYS.contains(&&**key)) {
        let (key, all) = (shortened(key), KEYS.join("`, `"));
        return Err(line.place.mistake(format_args!("`{key}` is none of `{all}`")));
    }
    let [file, multiplier, first, last, list] =
        KEYS.map(|key| settings.iter().find(|(own, _)| own == key).map(|(_, line)| line.clone()));
    let multiplier = multiplier.map(|line| line.place.number(&line.text, "the multiplier"));
    Ok(Block::Covariance {
        file: file.ok_or_else(|| start.mistake("this block needs a `file`"))?,
        multiplier: multiplier.transpose()?.unwrap_or(1.0),
        naming: match (first, last, list) {
            (None, None, None) => Naming::Own,
            (Some(first), Some(last), None) => Naming::Range([first, last]),
            (None, None, Some(list)) => Naming::Listed(list),
            _ => {
                Err(start.mistake("give `first_parameter` with `last_parameter`, or a list alone"))?
            }
        },
    })
}
