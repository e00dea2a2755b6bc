//! NOMAD's input file and its one line of reply.

use zosah::{Cause, Evaluation, Failure, Outcome, Outputs};

use super::outcome::{read_token, unreadable};
use crate::{
    problem::{Nomad, NomadOutput, Setting, Written},
    text::{number, shortened},
};

/// What drivers give as the objective of a point that they have not simulated.
const NO_VALUE: f64 = 1e20;

/// How a failure begins if its evaluation does not count. It has no outputs to say so.
const UNCOUNTED: &str = "not counted: ";

/// Whether the driver gave 0 for `CNT_EVAL`.
pub fn is_uncounted(Evaluation { outcome, outputs, .. }: &Evaluation) -> bool {
    outcome.failure().is_some_and(|failure| failure.detail.starts_with(UNCOUNTED))
        || outputs.iter().any(|(name, output)| name == Nomad::COUNT && *output == 0.0.into())
}

pub fn input_file(setting: &Setting) -> String {
    let spell = |(own, value): (&Written, f64)| match own.driver_integer(value) {
        Some(whole) => whole.to_string(),
        None => number::exact(value),
    };
    setting.parameters().map(spell).collect::<Vec<_>>().join(" ") + "\n"
}

/// The objective, and the outputs beside it.
pub fn read_reply(options: &Nomad, text: &str) -> Result<(f64, Outputs), Outcome> {
    let line = text.lines().next().unwrap_or_default();
    let tokens: Vec<_> = line.split_whitespace().collect();
    if tokens.len() != options.outputs.len() {
        return Err(unreadable(format!(
            "the reply's first line, `{}`, holds {} outputs where `outputs` under [nomad] names {}",
            shortened(line),
            tokens.len(),
            options.outputs.len()
        )));
    }
    let (objective, constraints) = read_tokens(options, tokens)?;
    let count = count(options, text);
    let constraints = options.has_limits().then(|| (Nomad::CONSTRAINTS.into(), constraints.into()));
    let count = count.map(|count| (Nomad::COUNT.into(), count.into()));
    Ok((objective, constraints.into_iter().chain(count).collect()))
}

/// `CNT_EVAL` as 0 or 1. NOMAD reads it even from a reply that is short, or from a driver that
/// fails.
fn count(options: &Nomad, reply: &str) -> Option<f64> {
    let place = options.outputs.iter().position(|&output| output == NomadOutput::Count)?;
    let word = reply.lines().next()?.split_whitespace().nth(place)?;
    Some(f64::from(number::parse(word) != Some(0.0)))
}

/// Marks the `failure` if the driver's `reply` says that it does not count.
pub fn mark_uncounted(options: &Nomad, reply: &str, failure: &mut Failure) {
    if count(options, reply) == Some(0.0) {
        failure.detail.insert_str(0, UNCOUNTED);
    }
}

/// The objective and the constraints.
fn read_tokens(options: &Nomad, tokens: Vec<&str>) -> Result<(f64, Vec<f64>), Outcome> {
    let mut objective = unreadable("the reply holds no objective");
    let (mut constraints, mut barrier) = (Vec::new(), None);
    for (place, (token, &output)) in (1..).zip(tokens.into_iter().zip(&options.outputs)) {
        match output {
            NomadOutput::Objective => objective = read_token(token),
            NomadOutput::Count | NomadOutput::Ignored => {}
            NomadOutput::Constraint | NomadOutput::Barrier => {
                let value = number::parse(token).ok_or_else(|| read_token(token))?;
                if output == NomadOutput::Barrier && (value > 0.0 || value.is_nan()) {
                    barrier.get_or_insert((place, token));
                }
                constraints.push(value);
            }
        }
    }
    let is_simulated = objective.value().is_some_and(|value| value.abs() < NO_VALUE);
    if let Some((place, token)) = barrier.filter(|_| !(options.has_limits() && is_simulated)) {
        let advice = match is_simulated {
            true => ". If the driver's values hold there too, write `PB` for it",
            false => "",
        };
        let detail = format!("output {place}, an `EB` constraint, is violated: {token}{advice}");
        return Err(Outcome::failed(Cause::Error, detail));
    }
    Ok((objective.value().ok_or(objective)?, constraints))
}
