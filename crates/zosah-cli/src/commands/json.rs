//! The result of `zosah run` as JSON.

use std::io::{self, Write};

use serde_json::{Map, Value, json};
use zosah::Output;

use super::{left_out, limits, minima, summary::Summary};
use crate::scoring::{Estimate, Scoring, Share, Simulated, shares};

impl Summary<'_> {
    pub fn print_json(&self) -> io::Result<()> {
        let Self { problem, report, .. } = self;
        let mut object = json!({
            "x": minima::point(problem, &report.x),
            "f": report.f,
            "f_error": report.f_error,
            "evaluations": report.evaluations,
            "failures": report.failures,
            "rounds": report.rounds,
            "late": report.late,
            "abandoned": report.abandoned,
            "stop": report.stop.name(),
            "success": report.success(),
            "message": report.message,
            "gain_left": report.gain_left,
            "outputs": self.by_case(report.outputs.iter().map(|(name, output)| (name.clone(), plain(output)))),
        });
        if problem.has_cases() {
            object["points"] = json!(report.points);
        }
        let tied = problem.tied(&report.x);
        if !tied.is_empty() {
            object["tied"] = tied.into_iter().map(|(name, value)| (name, json!(value))).collect();
        }
        if problem.has_limits() {
            object["feasible"] = json!(report.feasible);
            object["violation"] = json!(report.violation);
            object["limits"] = limits::json(&report.limits);
        }
        if problem.margin() > 0.0 {
            object["margin_cost"] = json!(report.margin_cost);
        }
        if !report.minima.is_empty() {
            object["minima"] = minima::json(problem, &report.minima);
            object["starts"] = json!(report.starts);
            object["may_have_missed"] = json!(report.may_have_missed);
        }
        if let Some(scoring) = problem.fit() {
            let findings = self.findings;
            let names = |is_named: &dyn Fn(usize) -> bool| -> Value {
                problem
                    .names()
                    .enumerate()
                    .filter(|&(at, _)| is_named(at))
                    .map(|(_, n)| n)
                    .collect()
            };
            let share = |share: Share| json!({ "name": share.title, "residuals": share.count, "sum": share.sum });
            object["standard_errors"] =
                self.by_name(|at| json!(findings.and_then(|f| f.standard_errors[at])));
            object["undetermined"] = names(&|at| findings.is_some_and(|f| f.is_undetermined(at)));
            object["on_bound"] = names(&|at| self.bound(at).is_some() && !problem.is_fixed(at));
            let dense = findings.filter(|findings| findings.modes.is_none());
            object["covariance"] = json!(dense.map(|findings| &findings.covariance));
            object["correlations"] = json!(dense.map(|findings| &findings.correlations));
            findings
                .and_then(|own| own.modes)
                .iter()
                .for_each(|modes| object["modes"] = json!(modes));
            object["absolute_errors"] = json!(scoring.absolute_errors);
            object["degrees_of_freedom"] =
                json!(findings.map(|findings| findings.degrees_of_freedom));
            object["shares"] = shares(&self.comparison.series).into_iter().map(share).collect();
            self.add_likelihood(&mut object);
            self.add_estimates(&mut object, scoring);
        }
        let left_out = left_out::all(problem, &self.comparison.series);
        if !left_out.is_empty() {
            let file = |(file, parts)| json!({ "file": file, "parts": parts });
            object["left_out"] = left_out.into_iter().map(file).collect();
        }
        // In one piece: standard output is line-buffered, and this line may be long.
        io::stdout().write_all(format!("{object}\n").as_bytes())
    }

    fn by_name(&self, value: impl Fn(usize) -> Value) -> Value {
        let entries = self.problem.names().enumerate().map(|(at, name)| (name.into(), value(at)));
        Value::Object(entries.collect())
    }

    /// An object of these outputs. With cases, each is an object of its cases.
    fn by_case(&self, outputs: impl Iterator<Item = (String, Value)>) -> Value {
        let cases = &self.problem.scope.cases;
        let (unlabel, mut object) = (cases.unlabeller(), Value::Object(Map::new()));
        for (label, value) in outputs {
            match unlabel(&label) {
                Some((name, case)) => object[name][cases.name(case).unwrap_or_default()] = value,
                // With cases, a limit on parameters alone only repeats what each case has.
                None if cases.is_empty() => object[label] = value,
                None => {}
            }
        }
        object
    }

    /// An object of the predictions, from `all` that is said of each of their numbers.
    fn by_output(&self, scoring: &Scoring, mut all: impl Iterator<Item = Value>) -> Value {
        let mut next = || all.next().unwrap_or_default();
        let entry = |(name, output): &(String, Output)| match output {
            Output::Vector(values) => (name.clone(), values.iter().map(|_| next()).collect()),
            _ => (name.clone(), next()),
        };
        self.by_case(scoring.predicted(&self.report.outputs).map(entry))
    }

    fn add_likelihood(&self, object: &mut Value) {
        let likelihood = self.comparison.likelihood.as_ref();
        let levels = likelihood.iter().flat_map(|likelihood| &likelihood.noise_levels);
        object["noise_levels"] = levels.map(|(name, level)| (name.clone(), json!(level))).collect();
        if let Some(likelihood) = likelihood {
            object["negative_log_likelihood"] = json!(likelihood.negative_logarithm);
            likelihood.misfit.iter().for_each(|misfit| object["misfit"] = json!(misfit));
        }
    }

    /// The errors of the predictions, the intervals, and what speaks against either.
    fn add_estimates(&self, object: &mut Value, scoring: &Scoring) {
        let of_outputs = |value: fn(&Estimate) -> Value| {
            self.by_output(
                scoring,
                self.findings.iter().flat_map(|own| &own.predictions).map(value),
            )
        };
        if let Some(forecasts) = self.forecasts {
            let all = || forecasts.all.iter();
            object["output_quantiles"] = self.by_output(scoring, all().map(|own| json!(own.after)));
            object["prior_output_quantiles"] =
                self.by_output(scoring, all().map(|own| json!(own.before)));
        }
        object["output_errors"] = of_outputs(|estimate| json!(estimate.error));
        let Some(findings) = self.findings else { return };
        object["rough_errors"] = json!(findings.is_rough);
        object["nonlinear"] = json!(findings.is_nonlinear);
        object["autocorrelation"] = json!(findings.autocorrelation);
        if let Some(level) = findings.level {
            let ends = |estimate: &Estimate| json!(estimate.ends());
            let all = findings.parameters.iter().chain(&findings.predictions);
            object["level"] = json!(level);
            object["intervals"] = self.by_name(|at| ends(&findings.parameters[at]));
            object["output_intervals"] = of_outputs(ends);
            object["unsure"] = all.filter(|own| own.is_unsure()).map(|own| &*own.name).collect();
        }
    }
}

/// A number or an array. A table is an object of its columns, by number if they have no names.
fn plain(output: &Output) -> Value {
    match output {
        Output::Number(value) => json!(value),
        Output::Vector(values) => json!(**values),
        Output::Table { columns } => {
            let columns = (1..).zip(columns.iter().map(Simulated::new));
            let entry = |(number, column): (usize, Simulated)| {
                Some((column.key(number)?, json!(**column.values)))
            };
            Value::Object(columns.filter_map(entry).collect())
        }
    }
}
