//! The results of a PEST set-up, in the files that PEST's tools read.

use std::{collections::HashMap, fmt::Write, fs};

use anyhow::{Result, anyhow};
use csv::Writer;
use zosah::{Draw, Outputs, Posterior, Report};

use super::{folder::RunFolder, rescoring::evaluations, table::text_cell};
use crate::{
    pest::{Control, Observation},
    problem::{Pest, Problem},
    scoring::At,
    text::number::exact,
};

/// A point, in PEST's terms.
struct Member {
    name: String,
    /// Every parameter, before its scale and offset.
    parameters: Vec<f64>,
    /// Each observation, and then the left side of each equation, if it was simulated.
    modelled: Option<Vec<f64>>,
}

struct Results<'a> {
    folder: &'a RunFolder,
    problem: &'a Problem,
    control: &'a Control,
}

/// The files that a run of this problem may write for PEST's tools.
pub fn names(problem: &Problem) -> Vec<String> {
    let endings =
        ["par", "rei", "0.par.csv", "0.obs.csv", "1.par.csv", "1.obs.csv", "phi.actual.csv"];
    problem.pest().map_or_else(Vec::new, |_| endings.map(|ending| name(problem, ending)).into())
}

fn name(problem: &Problem, ending: &str) -> String {
    format!("{}.{ending}", problem.path.file_stem().unwrap_or_default().display())
}

pub fn write(
    folder: &RunFolder,
    (problem, pest): (&Problem, &Pest),
    report: &Report,
) -> Result<()> {
    let results = Results { folder, problem, control: &pest.control };
    // Draws about another point must not lie beside the new result.
    names(problem).iter().for_each(|name| drop(fs::remove_file(folder.path().join(name))));
    if report.f.is_nan() {
        return Ok(());
    }
    let best = results.member("base".into(), &report.x, Some(&report.outputs))?;
    results.write_parameters(&best)?;
    results.write_residuals(&best)?;
    report.posterior.as_ref().map_or(Ok(()), |own| results.write_ensembles(own, best, report))
}

impl Results<'_> {
    fn replace(&self, ending: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.folder.replace(&name(self.problem, ending), bytes.as_ref())
    }

    fn member(&self, name: String, x: &[f64], outputs: Option<&Outputs>) -> Result<Member> {
        let parameters =
            self.problem.setting(At::Point(x), 0).map_err(|why| anyhow!(why.detail))?.values;
        let modelled = outputs.and_then(|outputs| {
            let named: HashMap<_, _> =
                outputs.iter().map(|(name, output)| (name, output)).collect();
            let read = |own: &Observation| named.get(&own.name)?.numbers()?.first().copied();
            let sums = self.control.equations.iter().map(|equation| {
                Some(equation.terms.iter().map(|term| term.of(parameters[term.parameter])).sum())
            });
            self.control.observations.iter().map(read).chain(sums).collect()
        });
        Ok(Member { name, parameters, modelled })
    }

    fn write_parameters(&self, best: &Member) -> Result<()> {
        let mut text = "single point\n".to_owned();
        for (own, &value) in self.control.parameters.iter().zip(&best.parameters) {
            let [value, scale, offset] = [value, own.scale, own.offset].map(exact);
            writeln!(text, "{:<20} {value:>24} {scale:>12} {offset:>12}", own.name)?;
        }
        self.replace("par", text)
    }

    fn write_residuals(&self, best: &Member) -> Result<()> {
        let mut text = " RESIDUALS AT THE BEST POINT\n\n".to_owned();
        let mut row = |[name, group, a, b, c, d]: [&str; 6]| {
            writeln!(text, " {name:<20} {group:<12} {a:>24} {b:>24} {c:>24} {d:>24}")
        };
        row(["Name", "Group", "Measured", "Modelled", "Residual", "Weight"])?;
        for (own, &modelled) in self.control.aims().zip(best.modelled.iter().flatten()) {
            let [a, b, c, d] = [own.value, modelled, own.residual(modelled), own.weight].map(exact);
            row([&own.name, &own.group, &a, &b, &c, &d])?;
        }
        self.replace("rei", text)
    }

    /// Iteration 0 has the draws of the prior and the start, and 1 those of the posterior and the best point.
    fn write_ensembles(&self, posterior: &Posterior, best: Member, report: &Report) -> Result<()> {
        let bits = |x: &[f64]| Vec::from_iter(x.iter().map(|x| x.to_bits()));
        let (start, all) = (self.problem.start(), posterior.prior.iter().chain(&posterior.draws));
        let points = all.map(|draw| draw.x.to_vec()).chain([start.clone()]);
        let mut simulated: HashMap<_, _> = points.map(|x| (bits(&x), None)).collect();
        for evaluation in evaluations(self.folder)? {
            let evaluation = evaluation?;
            if let Some(own) = simulated.get_mut(&bits(&evaluation.point.to_vec())) {
                *own =
                    Some(evaluation.outputs).filter(|outputs| !outputs.is_empty()).or(own.take());
            }
        }
        let member = |name: String, x: &[f64]| self.member(name, x, simulated[&bits(x)].as_ref());
        let numbered = |draws: &[Draw], base: Member| {
            let each =
                draws.iter().enumerate().map(|(at, draw)| member(at.to_string(), &draw.x.to_vec()));
            each.chain([Ok(base)]).collect::<Result<Vec<_>>>()
        };
        let prior = numbered(&posterior.prior, member("base".into(), &start)?)?;
        let iterations = [prior, numbered(&posterior.draws, best)?];
        for (number, members) in iterations.iter().enumerate() {
            let names = self.control.parameters.iter().map(|own| &own.name);
            self.replace(
                &format!("{number}.par.csv"),
                table(names, members, |own| Some(&own.parameters))?,
            )?;
            let names = self.control.observations.iter().map(|own| &own.name);
            self.replace(
                &format!("{number}.obs.csv"),
                table(names, members, |own| own.modelled.as_ref())?,
            )?;
        }
        self.write_phi(&iterations, report)
    }

    /// As pestpp-ies does, it leaves the equations out.
    fn write_phi(&self, iterations: &[Vec<Member>; 2], report: &Report) -> Result<()> {
        let phi = |member: &Member| {
            let all = self.control.observations.iter().zip(member.modelled.as_ref()?);
            Some(
                all.map(|(own, &modelled)| (own.weight * own.residual(modelled)).powi(2))
                    .sum::<f64>(),
            )
        };
        let longest = iterations.iter().max_by_key(|members| members.len()).into_iter().flatten();
        let names = Vec::from_iter(longest.map(|member| &*member.name));
        let mut writer = Writer::from_writer(Vec::new());
        let own = ["iteration", "total_runs", "mean", "standard_deviation", "min", "max"];
        writer.write_record(own.iter().chain(&names))?;
        for (number, members) in iterations.iter().enumerate() {
            let each: HashMap<_, _> =
                members.iter().filter_map(|own| Some((&*own.name, phi(own)?))).collect();
            let all = nalgebra::DVector::from_vec(
                names.iter().filter_map(|name| each.get(name).copied()).collect(),
            );
            let count = all.len() as f64;
            let deviation = (all.variance() * count / (count - 1.0).max(1.0)).sqrt();
            let summary = (!all.is_empty()).then(|| [all.mean(), deviation, all.min(), all.max()]);
            let summary = (0..4).map(|at| summary.map(|own| own[at]));
            let numbers = summary.chain(names.iter().map(|name| each.get(name).copied()));
            let runs =
                if number == 0 { all.len().to_string() } else { report.evaluations.to_string() };
            let cells = numbers.map(|number| number.map(exact).unwrap_or_default());
            writer.write_record([number.to_string(), runs].into_iter().chain(cells))?;
        }
        self.replace("phi.actual.csv", writer.into_inner()?)
    }
}

/// A row for each member that has `values`, of which the first have these `names`.
fn table<'a>(
    names: impl ExactSizeIterator<Item = &'a String>,
    members: &[Member],
    values: fn(&Member) -> Option<&Vec<f64>>,
) -> Result<Vec<u8>> {
    let (mut writer, count) = (Writer::from_writer(Vec::new()), names.len());
    writer.write_record(
        ["real_name".to_owned()].into_iter().chain(names.map(|name| text_cell(name))),
    )?;
    for (member, values) in members.iter().filter_map(|own| Some((own, values(own)?))) {
        writer.write_record(
            [member.name.clone()].into_iter().chain(values[..count].iter().copied().map(exact)),
        )?;
    }
    Ok(writer.into_inner()?)
}
