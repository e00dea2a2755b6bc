//! Arithmetic on named numbers, and nothing else.

use nanoexpr::{Context, ErrorKind, Evaluator};
use regex::regex;
use serde::{Deserialize, Serialize};
use zosah::Reduce;

use crate::text::{shortened, suggestion};

/// How many characters a formula may have, and how deeply its parts may be nested.
const LONGEST: usize = 10_000;
const DEEPEST: usize = 64;
const MOST_ARGUMENTS: usize = 32;

type Function = (&'static str, fn(f64) -> f64);

const FUNCTIONS: [Function; 21] = [
    ("abs", f64::abs),
    ("sqrt", f64::sqrt),
    ("exp", f64::exp),
    ("ln", f64::ln),
    ("log", f64::ln),
    ("log10", f64::log10),
    ("log2", f64::log2),
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("tan", f64::tan),
    ("asin", f64::asin),
    ("acos", f64::acos),
    ("atan", f64::atan),
    ("sinh", f64::sinh),
    ("cosh", f64::cosh),
    ("tanh", f64::tanh),
    ("asinh", f64::asinh),
    ("acosh", f64::acosh),
    ("floor", f64::floor),
    ("ceil", f64::ceil),
    ("round", f64::round),
];
const OF_SEVERAL: [&str; 5] = ["min", "max", "pow", "atan2", "hypot"];

/// A formula that has been checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Formula {
    /// Its text, with `v0` for the first of the `names`, and so on. So any name can be used.
    code: String,
    pub names: Vec<String>,
}

impl Formula {
    /// The error says what is wrong with it.
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.chars().count() > LONGEST {
            return Err(format!("it is longer than the limit of {LONGEST} characters"));
        }
        let token = regex!(
            r"(?<plain>[0-9.]+([eE][-+]?[0-9]+)?|\*\*|[-+*/^(),])|(?<word>[\pL_]\w*)(?<call>\s*\()?|\{(?<braced>[^{}]+)\}|\S"
        );
        let mut formula = Self { code: String::new(), names: Vec::new() };
        let text = text.replace('−', "-").replace(['×', '·'], "*");
        // Where each token begins, in the code and in the text.
        let mut starts = Vec::new();
        for token in token.captures_iter(&text) {
            let whole = token.get_match();
            starts.push((formula.code.len(), whole.start()));
            let code = match token.name("word").or(token.name("braced")).map(|name| name.as_str()) {
                Some(name) if token.name("call").is_some() => function(name)? + "(",
                Some(name) => format!("v{}", formula.place(name.trim())),
                None if token.name("plain").is_some() => whole.as_str().to_owned(),
                None => Err(format!(
                    "`{}` is no arithmetic: use + - * / ^, parentheses and functions, and put an \
                     unusual name in braces",
                    whole.as_str().escape_debug()
                ))?,
            };
            formula.code += &(code + " ");
        }
        let Err(error) = formula.run(&vec![1.0; formula.names.len()]) else { return Ok(formula) };
        let start = starts.iter().find(|(code, _)| *code >= error.span.start);
        let place = start.map(|&(_, start)| format!(" at `{}`", shortened(&text[start..])));
        Err(match error.kind {
            ErrorKind::TooDeep => format!("it is nested deeper than the limit of {DEEPEST}"),
            ErrorKind::TooManyArguments => {
                format!("a function takes at most {MOST_ARGUMENTS} arguments")
            }
            ErrorKind::ArgumentCount
                if place.as_ref().is_some_and(|own| own.starts_with(" at `m")) =>
            {
                "`min` and `max` take two or more numbers: for those of one output, use `reduce`"
                    .into()
            }
            kind => format!("{kind}{}", place.unwrap_or_default()),
        })
    }

    fn place(&mut self, name: &str) -> usize {
        self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }

    /// Its value, where its `names` have these `values`.
    pub fn of(&self, values: &[f64]) -> f64 {
        self.run(values).unwrap_or(f64::NAN)
    }

    fn run(&self, values: &[f64]) -> Result<f64, nanoexpr::Error> {
        let context = Arguments(values);
        let evaluator = Evaluator::<_, MOST_ARGUMENTS>::new(&context).max_depth(DEEPEST);
        evaluator.evaluate(&self.code).map(|Real(value)| value)
    }
}

fn function(written: &str) -> Result<String, String> {
    let (name, all) = (written.to_lowercase(), FUNCTIONS.map(|(name, _)| name));
    let all = || all.into_iter().chain(OF_SEVERAL);
    match all().any(|known| known == name) {
        true => Ok(name),
        false => Err(format!(
            "there is no function `{}`: {}",
            shortened(written),
            suggestion(written, all())
        )),
    }
}

/// The way to one number of several that has this `name`.
pub fn reduction(name: &str) -> Option<Reduce> {
    Reduce::ALL.into_iter().find(|way| way.name().eq_ignore_ascii_case(name))
}

/// NaN if any number is not finite, so that none goes unseen.
pub fn reduced(way: Reduce, numbers: &[f64]) -> f64 {
    if numbers.iter().all(|number| number.is_finite()) { way.of(numbers) } else { f64::NAN }
}

struct Arguments<'a>(&'a [f64]);

impl Context<Real> for Arguments<'_> {
    fn variable(&self, name: &str) -> Option<Real> {
        self.0.get(name.get(1..)?.parse::<usize>().ok()?).copied().map(Real)
    }

    fn call(&self, name: &str, arguments: &[Real]) -> Option<Result<Real, ErrorKind>> {
        let numbers = arguments.iter().map(|number| number.0);
        let of_one = FUNCTIONS.iter().find(|(known, _)| *known == name);
        let value = match (name, of_one, arguments) {
            (_, Some((_, function)), [x]) => function(x.0),
            ("min" | "max", _, [_, _, ..]) if numbers.clone().any(f64::is_nan) => f64::NAN,
            ("min", _, [_, _, ..]) => numbers.fold(f64::INFINITY, f64::min),
            ("max", _, [_, _, ..]) => numbers.fold(f64::NEG_INFINITY, f64::max),
            ("pow", _, [x, y]) => x.0.powf(y.0),
            ("atan2", _, [y, x]) => y.0.atan2(x.0),
            ("hypot", _, [x, y]) => x.0.hypot(y.0),
            _ => return Some(Err(ErrorKind::ArgumentCount)),
        };
        Some(Ok(Real(value)))
    }
}

/// A number whose arithmetic never fails, so that one trial with any values checks a whole formula.
#[derive(Clone, Copy, Default)]
struct Real(f64);

impl nanoexpr::Number for Real {
    fn parse(literal: &str) -> Option<Self> {
        literal.parse().ok().map(Self)
    }

    fn add(self, other: Self) -> Result<Self, ErrorKind> {
        Ok(Self(self.0 + other.0))
    }

    fn subtract(self, other: Self) -> Result<Self, ErrorKind> {
        Ok(Self(self.0 - other.0))
    }

    fn multiply(self, other: Self) -> Result<Self, ErrorKind> {
        Ok(Self(self.0 * other.0))
    }

    fn divide(self, other: Self) -> Result<Self, ErrorKind> {
        Ok(Self(self.0 / other.0))
    }

    fn remainder(self, _: Self) -> Result<Self, ErrorKind> {
        Err(ErrorKind::Unsupported)
    }

    fn power(self, other: Self) -> Result<Self, ErrorKind> {
        Ok(Self(self.0.powf(other.0)))
    }

    fn negate(self) -> Result<Self, ErrorKind> {
        Ok(Self(-self.0))
    }
}
