//! Dakota's parameters and results files.

use std::fmt::Display;

use zosah::{Cause, Discrete, EvalId, Outcome, Outputs};

use super::outcome::{read_token, unreadable};
use crate::{
    problem::{Dakota, Setting, Written},
    text::{counted, number, shortened, spelling::Spelling, value},
};

/// The request for the values of the responses.
pub fn parameters_file(options: &Dakota, setting: &Setting, id: EvalId) -> String {
    let (problem, x) = (setting.problem, &setting.values);
    let mut text = String::new();
    let mut line = |value: &dyn Display, tag: &str, aprepro_tag: &str| {
        text += &match options.aprepro {
            true => format!("{:20}{{ {aprepro_tag:15} = {value:>23} }}\n", ""),
            false => format!("{value:>43} {tag}\n"),
        };
    };
    line(&x.len(), "variables", "DAKOTA_VARS");
    let mut continuous = Vec::new();
    for (place, index) in (1..).zip(order(&problem.written)) {
        let (name, value) = (problem.written[index].name(), x[index]);
        let is_discrete = problem.written[index].variable.discrete.is_some();
        let text = match problem.written[index].driver_integer(value) {
            Some(whole) => whole.to_string(),
            // Dakota's own text, unless that is another number.
            None if is_discrete && scientific(value, 15).parse() == Ok(value) => {
                scientific(value, 15)
            }
            None => {
                continuous.extend((!is_discrete).then_some((place, name)));
                scientific(value, 16)
            }
        };
        line(&text, name, name);
    }
    let responses = options.descriptors();
    line(&responses.len(), "functions", "DAKOTA_FNS");
    for (place, response) in (1..).zip(&responses) {
        let request = format!("ASV_{place}:{response}");
        line(&1, &request, &request);
    }
    line(&continuous.len(), "derivative_variables", "DAKOTA_DER_VARS");
    for (place, (number, name)) in continuous.iter().enumerate() {
        let tag = format!("DVV_{}:{name}", place + 1);
        line(number, &tag, &tag);
    }
    line(&options.analysis_components.len(), "analysis_components", "DAKOTA_AN_COMPS");
    for (place, component) in (1..).zip(&options.analysis_components) {
        let tag = format!("AC_{place}:{}", problem.command.written.join(" ").trim());
        let quote = if options.aprepro { "\"" } else { "" };
        line(&format_args!("{quote}{component}{quote}"), &tag, &tag);
    }
    line(&(id.0 + 1), "eval_id", "DAKOTA_EVAL_ID");
    line(&0, "metadata", "DAKOTA_METADATA");
    text
}

/// The parameters in Dakota's order: design variables and then state variables, which are the fixed
/// ones at the end. Each has its continuous ones first, then integer ranges, integer sets, real
/// sets.
fn order(all: &[Written]) -> Vec<usize> {
    let mut order: Vec<_> = (0..all.len()).collect();
    let last_design = order.iter().rposition(|&at| !all[at].is_fixed());
    order.sort_by_key(|&at| {
        let kind = match (&all[at].variable.discrete, all[at].spelling) {
            (None, _) => 0,
            (Some(Discrete::Integer), _) => 1,
            (Some(_), Spelling::Integer | Spelling::Whole) => 2,
            (Some(_), Spelling::Real) => 3,
        };
        (Some(at) > last_design, kind)
    });
    order
}

/// As C's `%e` prints it. With 16 decimals, one more than Dakota's, it reads back exactly.
fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{mantissa}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

/// The words of the values and their labels. Many drivers add gradients and Hessians unasked.
fn words(text: &str) -> Result<Vec<String>, Outcome> {
    let words: Vec<_> = without_derivatives(text).split_whitespace().map(String::from).collect();
    match words.first() {
        None if text.trim().is_empty() => Err(unreadable("the results file is empty")),
        None => Err(unreadable("the results file holds derivatives alone")),
        Some(first) if first.to_lowercase().starts_with("fail") => {
            let detail = format!("the driver reported `{}`", shortened(first));
            Err(Outcome::failed(Cause::Error, detail))
        }
        Some(_) => Ok(words),
    }
}

/// The objective or the calibration terms under this `name`, and then the constraints.
pub fn read_outputs(options: &Dakota, name: &str, text: &str) -> Result<Outputs, Outcome> {
    let first = (name, options.calibration.as_ref().map(|_| options.responses.len()));
    let parts = options.constraints.iter().map(|part| (&*part.limit.output, part.count));
    let parts: Vec<_> = [first].into_iter().chain(parts).collect();
    let (values, wanted) =
        (read_values(text)?, parts.iter().map(|(_, n)| n.unwrap_or(1)).sum::<usize>());
    if values.len() != wanted {
        let wanted = match options.constraints.is_empty() {
            true => counted(wanted, "calibration term"),
            false => format!("{wanted} responses, the constraints included"),
        };
        let values = counted(values.len(), "value");
        return Err(unreadable(format!("the results file holds {values} for {wanted}")));
    }
    let mut rest = &values[..];
    let output = |(name, count): (&str, Option<usize>)| {
        let own;
        (own, rest) = rest.split_at(count.unwrap_or(1));
        (name.to_owned(), if count.is_some() { own.to_vec().into() } else { own[0].into() })
    };
    Ok(parts.into_iter().map(output).collect())
}

/// The values, each perhaps with its label, which is any word that is no number.
fn read_values(text: &str) -> Result<Vec<f64>, Outcome> {
    let (words, mut values) = (words(text)?, Vec::new());
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let not_a_number = || format!("in the results file, `{}` is not a number", shortened(word));
        values.push(number::parse(word).ok_or_else(|| unreadable(not_a_number()))?);
        if let Some(label) = words.next_if(|next| number::parse(next).is_none()) {
            check_label(word, label).map_err(unreadable)?;
        }
    }
    Ok(values)
}

/// `E+03` is no label, though `e1` may be one.
fn check_label(value: &str, label: &str) -> Result<(), String> {
    value::check_whole(value, &format!(" {}", if label.contains(['+', '-']) { label } else { "" }))
}

/// One value, and perhaps its label.
pub fn read_results(text: &str) -> Outcome {
    let tokens = match words(text) {
        Ok(tokens) => tokens,
        Err(failure) => return failure,
    };
    let (first, rest) = (&tokens[0], &tokens[1..]);
    let refusal = if rest.iter().any(|token| number::parse(token).is_some()) {
        "more than one response. Under [dakota], give the number of `calibration_terms`, \
         `nonlinear_inequality_constraints` or `nonlinear_equality_constraints`; zosah has one objective"
    } else if rest.len() > 1 {
        "more than one value and its label"
    } else {
        let whole = check_label(first, rest.first().map_or("", String::as_str));
        return whole.map_or_else(unreadable, |()| read_token(first));
    };
    unreadable(format!("the results file holds {refusal}: `{}`", shortened(&tokens.join(" "))))
}

/// The text with blanks in place of each `[ gradient ]` and `[[ Hessian ]]`.
fn without_derivatives(text: &str) -> String {
    let mut depth = 0_usize;
    let blank = |character| {
        depth += usize::from(character == '[');
        let shown = if depth > 0 { ' ' } else { character };
        depth = depth.saturating_sub(usize::from(character == ']'));
        shown
    };
    text.chars().map(blank).collect()
}
