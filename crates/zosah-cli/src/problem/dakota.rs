//! `[dakota]`: the files and the responses of a Dakota driver.

use std::path::Path;

use anyhow::Result;
use zosah::{EvalId, MAX_RESIDUALS};

use super::{
    document::{Entry, Table},
    files::name_inside,
    limits, outputs,
    parameters::Parameters,
};
use crate::scoring::{Limit, Target};

/// The name of the calibration terms among the outputs.
pub(super) const CALIBRATION_TERMS: &str = "calibration_terms";

const INEQUALITIES: &str = "nonlinear_inequality_constraints";
const EQUALITIES: &str = "nonlinear_equality_constraints";

/// Dakota takes a bound of this size for none.
const BIG_BOUND: f64 = 1e30;

#[derive(Debug)]
pub struct Dakota {
    pub aprepro: bool,
    pub parameters_file: String,
    pub results_file: String,
    /// The descriptors of the responses: one objective, or the calibration terms.
    pub responses: Vec<String>,
    pub calibration: Option<Calibration>,
    /// The responses that follow those.
    pub constraints: Vec<Constraints>,
    /// Whether both files' names end in the evaluation's number.
    pub file_tag: bool,
    pub analysis_components: Vec<String>,
}

/// What Dakota's calibration terms should be.
#[derive(Debug)]
pub struct Calibration {
    pub target: Target,
    pub has_sigma: bool,
}

/// Responses with limits, which make one output.
#[derive(Debug)]
pub struct Constraints {
    pub limit: Limit,
    /// How many there are, or `None` for one that has its own descriptor.
    pub count: Option<usize>,
}

impl Dakota {
    /// The descriptor of every response, in the order of the results file.
    pub fn descriptors(&self) -> Vec<String> {
        let constraints = self.constraints.iter().flat_map(Constraints::descriptors);
        self.responses.iter().cloned().chain(constraints).collect()
    }

    /// A file's name in one evaluation. Dakota counts them from 1.
    pub fn tagged(&self, name: &str, id: EvalId) -> String {
        if self.file_tag { format!("{name}.{}", id.0 + 1) } else { name.to_owned() }
    }

    pub(super) fn read(entry: Entry, parameters: &Parameters, folder: &Path) -> Result<Self> {
        if let Some(spaced) = parameters.entries().find(|entry| entry.key.contains(' ')) {
            return Err(spaced.mistake("a Dakota driver cannot read a name with a space: use `_`"));
        }
        let table = entry.table(&[
            "aprepro",
            "parameters_file",
            "results_file",
            "response",
            "file_tag",
            "analysis_components",
            "calibration_terms",
            "target",
            "sigma",
            "weights",
            INEQUALITIES,
            "lower_bounds",
            "upper_bounds",
            EQUALITIES,
            "targets",
        ])?;
        let file = |key, default: &str| -> Result<String> {
            let Some(entry) = table.get(key) else { return Ok(default.to_owned()) };
            Ok(name_inside(entry.text()?, entry)?.display().to_string())
        };
        let responses = responses(&table)?;
        let dakota = Self {
            aprepro: table.flag("aprepro")?.unwrap_or(false),
            parameters_file: file("parameters_file", "params.in")?,
            results_file: file("results_file", "results.out")?,
            calibration: Calibration::read(&table, responses.len(), folder)?,
            responses,
            constraints: Constraints::read(&table, folder)?,
            file_tag: table.flag("file_tag")?.unwrap_or(false),
            analysis_components: (table.items("analysis_components").into_iter())
                .map(Entry::text_or_integer)
                .collect::<Result<_>>()?,
        };
        if dakota.parameters_file == dakota.results_file {
            return Err(entry.mistake("`parameters_file` and `results_file` must differ"));
        }
        Ok(dakota)
    }
}

fn responses(table: &Table) -> Result<Vec<String>> {
    let Some(terms) = table.get("calibration_terms") else {
        return Ok(vec![table.text("response")?.unwrap_or("obj_fn").to_owned()]);
    };
    if let Some(entry) = table.get("response") {
        return Err(entry.mistake("give `response` or `calibration_terms`, not both"));
    }
    descriptors(terms, "least_sq_term")
}

/// The `entry` is a list of descriptors, or the number of those that begin with `stem`.
fn descriptors(entry: Entry, stem: &str) -> Result<Vec<String>> {
    let descriptors = match entry.is_list() {
        true => entry
            .items()
            .into_iter()
            .map(|item| Ok(item.text()?.to_owned()))
            .collect::<Result<_>>()?,
        false => {
            let count = entry.text_or_integer()?.parse().ok().filter(|&n| n <= MAX_RESIDUALS);
            numbered(stem, count.unwrap_or(0))
        }
    };
    match descriptors.is_empty() {
        true => Err(entry.mistake(format_args!(
            "`{}` must be a number from 1 to {MAX_RESIDUALS}, or a list of names",
            entry.key
        ))),
        false => Ok(descriptors),
    }
}

fn numbered(stem: &str, count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("{stem}_{number}")).collect()
}

impl Constraints {
    /// The inequalities, then the equalities.
    fn read(table: &Table, folder: &Path) -> Result<Vec<Self>> {
        let kinds = [
            (INEQUALITIES, "nln_ineq_con", ["lower_bounds", "upper_bounds"], f64::NEG_INFINITY),
            (EQUALITIES, "nln_eq_con", ["targets", "targets"], 0.0),
        ];
        let mut all = Vec::new();
        for (key, stem, ends, least) in kinds {
            let ends = ends.map(|end| table.get(end));
            let Some(entry) = table.get(key) else {
                let Some(end) = ends[0].or(ends[1]) else { continue };
                return Err(end.mistake(format_args!("`{}` needs `{key}`", end.key)));
            };
            let names = descriptors(entry, stem)?;
            let mut limit = limits::read(stem, ends, [least, 0.0], folder)?;
            if ![1, names.len()].contains(&limit.length()) {
                let (given, wanted) = (limit.length(), names.len());
                return Err(
                    entry.mistake(format_args!("there are {given} limits for {wanted} `{key}`"))
                );
            }
            for (end, open) in
                [(&mut limit.lower, f64::NEG_INFINITY), (&mut limit.upper, f64::INFINITY)]
            {
                let is_big = |bound: f64| key == INEQUALITIES && bound * open.signum() >= BIG_BOUND;
                *end = end.iter().map(|&bound| if is_big(bound) { open } else { bound }).collect();
            }
            let named = |(at, name): (usize, &String)| Self {
                limit: Limit::new(name, limit.ends(at)),
                count: None,
            };
            match entry.is_list() {
                true => all.extend(names.iter().enumerate().map(named)),
                false => all.push(Self { limit, count: Some(names.len()) }),
            }
        }
        Ok(all)
    }

    pub fn descriptors(&self) -> Vec<String> {
        let name = &self.limit.output;
        self.count.map_or_else(|| vec![name.clone()], |count| numbered(name, count))
    }
}

impl Calibration {
    fn read(table: &Table, terms: usize, folder: &Path) -> Result<Option<Self>> {
        let [target, sigma, weights] = ["target", "sigma", "weights"].map(|key| table.get(key));
        if table.get("calibration_terms").is_none() {
            let Some(entry) = target.or(sigma).or(weights) else { return Ok(None) };
            return Err(entry.mistake(format_args!("`{}` needs `calibration_terms`", entry.key)));
        }
        let mut wanted = outputs::target(CALIBRATION_TERMS, table, folder)?;
        if let Some(entry) = weights {
            // Dakota minimises Σ w r², so each weight stands for an error of 1 / √w.
            let weights =
                entry.items().into_iter().map(|item| Ok((item.number()? + 0.0).sqrt().recip()));
            wanted.sigma = weights.collect::<Result<_>>()?;
            if sigma.is_some()
                || !wanted.sigma.iter().all(|&error| error > 0.0)
                || !wanted.sigma.iter().any(|error| error.is_finite())
            {
                return Err(entry
                    .mistake("`weights` must not be negative or all 0, and come without `sigma`"));
            }
        }
        for (entry, count) in
            [(target, wanted.values.len()), (sigma.or(weights), wanted.sigma.len())]
        {
            if let Some(entry) = entry.filter(|_| count != 1 && count != terms) {
                let key = entry.key;
                return Err(
                    entry.mistake(format_args!("`{key}` has {count} numbers for {terms} terms"))
                );
            }
        }
        Ok(Some(Self { target: wanted, has_sigma: sigma.is_some() }))
    }
}
