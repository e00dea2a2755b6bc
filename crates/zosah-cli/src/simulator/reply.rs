//! Turns a finished process into a value, or into a failure with its cause.

use std::{fs::File, io, path::Path};

use zosah::{Cause, Outcome};

use super::{
    dakota, nomad,
    output::Excerpt,
    process::{Ending, Finished},
};
use crate::{
    problem::{Problem, Protocol},
    text::{number, shortened},
};

/// `stdout` is the excerpt of standard output. A failure ends with the simulator's last words.
pub fn outcome(problem: &Problem, folder: &Path, finished: &Finished, stdout: Excerpt) -> Outcome {
    let protocol = &problem.protocol;
    let crash = || Outcome::failed(Cause::Crash, finished.ending.to_string());
    let mut outcome = match finished.ending {
        Ending::Exited(0) => read(protocol, folder, stdout),
        // Dakota goes by the results file alone, so many drivers end with any status.
        Ending::Exited(..126) if matches!(protocol, Protocol::Dakota(_)) => {
            let has_results = protocol.reply_file().is_some_and(|file| folder.join(file).exists());
            if has_results { read(protocol, folder, stdout) } else { crash() }
        }
        Ending::TimedOut(_) => Outcome::failed(Cause::Timeout, finished.ending.to_string()),
        _ => crash(),
    };
    if let Outcome::Failed(failure) = &mut outcome {
        let streams = [("error output", &finished.stderr), ("output", &finished.stdout)];
        let mut ends = streams.into_iter().map(|(name, tail)| (name, tail.last_lines()));
        if let Some((name, lines)) = ends.find(|(_, lines)| !lines.is_empty()) {
            failure.detail += &format!("; its {name} ends:\n{lines}");
        }
    }
    outcome
}

fn read<'a>(protocol: &'a Protocol, folder: &Path, mut excerpt: Excerpt<'a>) -> Outcome {
    let mut place = "the output".to_owned();
    if let Some(name) = protocol.reply_file() {
        place = format!("`{}`", name.display());
        excerpt = Excerpt::new(protocol);
        match File::open(folder.join(name)).and_then(|mut file| io::copy(&mut file, &mut excerpt)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return unreadable(format!("the simulator wrote no {place}"));
            }
            Err(error) => return unreadable(format!("cannot read {place}: {error}")),
            Ok(_) => {}
        }
    }
    match (protocol, excerpt.label, excerpt.text()) {
        (_, label, None) => unreadable(format!("{place} has no `{}`", label.unwrap_or_default())),
        (Protocol::Dakota(_), _, Some(text)) => dakota::read_results(&text),
        (Protocol::Nomad(options), _, Some(text)) => nomad::read_reply(options, &text),
        (_, Some(label), Some(text)) => read_after_label(label, &text),
        (_, None, Some(text)) => match text.trim() {
            "" => unreadable(format!("{place} is empty")),
            token if !token.contains(char::is_whitespace) => read_token(token),
            _ => unreadable(format!(
                "{place} is more than one number: give the text before the value as `label` under \
                 [objective]"
            )),
        },
    }
}

fn read_after_label(label: &str, text: &str) -> Outcome {
    let rest = text.trim_start_matches([' ', '\t', '"']);
    let rest = rest.strip_prefix(['=', ':']).unwrap_or(rest);
    let mut lines = rest.lines().map(str::trim);
    let token = match (lines.next().unwrap_or_default(), lines.next().unwrap_or_default()) {
        ("", "") => return unreadable(format!("nothing follows the last `{label}`")),
        // Fortran wraps long lines, so a number that stands alone below the label is its value.
        ("", next_line) => next_line,
        (line, _) => first_token(line),
    };
    let runs_on = label.ends_with(char::is_alphanumeric) && text.starts_with(char::is_alphanumeric);
    if runs_on && !token.contains('.') {
        let word = shortened(token);
        return unreadable(format!(
            "the last `{label}` is part of `{label}{word}`: lengthen `label`"
        ));
    }
    read_token(token)
}

/// The first word, less the punctuation after it. The comma of `1,5` or `1,234.5` is none.
fn first_token(line: &str) -> &str {
    let word = line.split([' ', '\t', ';', '}', ']', '|']).next().unwrap_or(line);
    let word = match word.split_once(',') {
        Some((before, after)) if !after.starts_with(|c: char| c.is_ascii_digit()) => before,
        Some((before, after)) if before.contains('.') && after.contains('.') => before,
        _ => word,
    };
    let word = if word.contains('(') { word } else { word.trim_end_matches(')') };
    word.strip_suffix('.').filter(|number| number.contains('.')).unwrap_or(word)
}

pub fn read_token(token: &str) -> Outcome {
    match number::parse(token) {
        Some(value) if value.is_finite() => Outcome::Value(value),
        Some(_) => Outcome::failed(Cause::NotFinite, format!("the value is {}", shortened(token))),
        None => unreadable(format!("`{}` is not a number", shortened(token))),
    }
}

pub fn unreadable(detail: impl Into<String>) -> Outcome {
    Outcome::failed(Cause::Unreadable, detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_and_units_may_follow_the_value() {
        for after in
            [" = 2.5 K", ": 2.5, n = 7", "\": 2.5}", "=2.5,3.5", " 2.5.", " 2.5)", " =\n 2.5\n"]
        {
            assert_eq!(read_after_label("cost", after), Outcome::Value(2.5), "{after}");
        }
    }

    #[test]
    fn a_neighbouring_number_is_never_taken_for_the_value() {
        for after in
            [" = 2,5", " = 1,234.5", " = 1.234,5", "2 = 7", " =\n12 steps", " = 2.5k", " ="]
        {
            assert_eq!(read_after_label("cost", after).value(), None, "{after}");
        }
    }
}
