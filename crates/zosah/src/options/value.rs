//! An option's value as a front end has it, and the types that it may stand for.

use std::{error, ffi::OsString, fmt, path::PathBuf, time::Duration};

/// What [`Options::set`](crate::Options::set) takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Leaves the option as it is, or one variable's entry in a list.
    Unset,
    /// On or off.
    Switch(bool),
    /// A count. It also serves as a number, and 0 and 1 as a switch.
    Integer(i128),
    /// A number.
    Real(f64),
    /// A word or a path.
    Text(OsString),
    /// An array of numbers.
    Reals(Vec<f64>),
    /// An entry for each variable.
    List(Vec<Value>),
    /// Values by name.
    Table(Vec<(String, Value)>),
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(bool => Switch, i32 => Integer, i64 => Integer, u64 => Integer, f64 => Real);
conversions!(&str => Text, PathBuf => Text, &[f64] => Reals, Vec<f64> => Reals);

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => f.write_str("nothing"),
            Self::Switch(value) => write!(f, "{value}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Real(value) => write!(f, "{value:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Reals(_) | Self::List(_) => f.write_str("an array"),
            Self::Table(_) => f.write_str("a table"),
        }
    }
}

/// Why [`Options::set`](crate::Options::set) refused. The [`Error`](crate::Error) downcasts to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionError {
    /// No option has this name.
    Unknown(String),
    /// The value is of a wrong type. This is the message.
    Type(String),
    /// The value is of the right type, but out of range. This is the message.
    Range(String),
}

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(name) => write!(f, "{name} is not an option"),
            Self::Type(message) | Self::Range(message) => f.write_str(message),
        }
    }
}

impl error::Error for OptionError {}

pub(super) type Checked<T> = Result<T, OptionError>;

/// An option that may differ from variable to variable, or from limit to limit.
#[derive(Clone, Debug)]
pub(super) enum PerVariable<T> {
    All(T),
    /// With what messages call the list. `None` leaves a variable as it is.
    Each(&'static str, Vec<Option<T>>),
}

/// A value, with the name of the option that it is meant for.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub name: &'static str,
    pub value: &'a Value,
}

impl Given<'_> {
    pub fn switch(self) -> Checked<bool> {
        const EXPECTED: &str = "the integer 0 or 1, or true or false";
        match *self.value {
            Value::Switch(on) => Ok(on),
            Value::Integer(0) | Value::Real(0.0) => Ok(false),
            Value::Integer(1) | Value::Real(1.0) => Ok(true),
            _ => Err(self.wrong_type(EXPECTED)),
        }
    }

    pub fn count<T: TryFrom<i128>>(self) -> Checked<T> {
        match *self.value {
            Value::Integer(..0) => Err(self.out_of_range("0 or more")),
            Value::Integer(count) => count.try_into().map_err(|_| self.out_of_range("below 2^64")),
            _ => Err(self.wrong_type("an integer")),
        }
    }

    /// A count that may be written as 1e4, or as infinity for no limit.
    pub fn limit(self) -> Checked<u64> {
        const NEVER_REACHED: f64 = 1e18;
        match *self.value {
            Value::Real(limit) if limit == limit.trunc() => {
                Given { value: &Value::Integer(limit.min(NEVER_REACHED) as i128), ..self }.count()
            }
            _ => self.count(),
        }
    }

    pub fn real(self) -> Checked<f64> {
        match *self.value {
            Value::Real(value) => Ok(value),
            Value::Integer(value) => Ok(value as f64),
            _ => Err(self.wrong_type("a number")),
        }
    }

    /// A number, or a percentage such as "1%".
    pub fn good_to(self) -> Checked<zosah_core::GoodTo> {
        let text = self.real().map(|margin| margin.to_string()).or_else(|_| self.text());
        const EXPECTED: &str = "a positive number, or a percentage such as \"0.5%\"";
        text.map_err(|_| self.wrong_type(EXPECTED))?
            .parse()
            .map_err(|_| self.out_of_range(EXPECTED))
    }

    /// The same, or NaN for none.
    pub fn scatter(self) -> Checked<Option<zosah_core::Scatter>> {
        let text = self.real().map(|sigma| sigma.to_string()).or_else(|_| self.text());
        const EXPECTED: &str = "a number, or a percentage such as \"1%\"";
        let scatter = text.map_err(|_| self.wrong_type(EXPECTED))?.parse::<zosah_core::Scatter>();
        Ok(Some(scatter.map_err(|_| self.out_of_range(EXPECTED))?)
            .filter(|s| !s.sigma(1.0).is_nan()))
    }

    /// `None` is too long for a `Duration`, which is as good as no limit.
    pub fn seconds(self) -> Checked<Option<Duration>> {
        match self.real()? {
            seconds @ 0.0.. => Ok(Duration::try_from_secs_f64(seconds).ok()),
            _ => Err(self.out_of_range("0 or more seconds")),
        }
    }

    pub fn text(self) -> Checked<String> {
        match self.value {
            Value::Text(text) => Ok(text.to_string_lossy().into()),
            _ => Err(self.wrong_type("text")),
        }
    }

    pub fn path(self) -> Checked<PathBuf> {
        match self.value {
            Value::Text(text) if text.is_empty() => Err(self.out_of_range("a path")),
            Value::Text(text) => Ok(text.into()),
            _ => Err(self.wrong_type("a path")),
        }
    }

    /// What the word means, in any letter case.
    pub fn one_of<T: Copy>(self, words: &[(&str, T)]) -> Checked<T> {
        let text = self.text()?;
        let found = words.iter().find(|(word, _)| text.eq_ignore_ascii_case(word));
        found.map(|&(_, meaning)| meaning).ok_or_else(|| {
            let quoted: Vec<_> = words.iter().map(|(word, _)| format!("{word:?}")).collect();
            self.out_of_range(&quoted.join(" or "))
        })
    }

    pub fn reals(self) -> Checked<Vec<f64>> {
        match self.value {
            Value::Reals(values) => Ok(values.clone()),
            Value::List(values) => values.iter().map(|value| self.with(value).real()).collect(),
            _ => Err(self.wrong_type("an array")),
        }
    }

    pub fn words(self) -> Checked<Vec<Option<String>>> {
        match self.each(|value| value.text())? {
            PerVariable::Each(_, words) => Ok(words),
            PerVariable::All(word) => Ok(vec![Some(word)]),
        }
    }

    /// An array with an entry for each variable.
    pub fn each<T>(self, read: fn(Given<'_>) -> Checked<T>) -> Checked<PerVariable<T>> {
        let entry = |value: &Value| match value {
            Value::Unset => Ok(None),
            value => read(self.with(value)).map(Some),
        };
        let entries: Checked<_> = match self.value {
            Value::Reals(values) => values.iter().map(|&value| entry(&value.into())).collect(),
            Value::List(values) => values.iter().map(entry).collect(),
            _ => Err(self.wrong_type("an array")),
        };
        Ok(PerVariable::Each(self.name, entries?))
    }

    /// Such an array, or one value for all variables.
    pub fn each_or_all<T>(self, read: fn(Given<'_>) -> Checked<T>) -> Checked<PerVariable<T>> {
        match self.value {
            Value::Reals(_) | Value::List(_) => self.each(read),
            _ => read(self).map(PerVariable::All),
        }
    }

    /// Texts by name. A lone text goes under the option's own name.
    pub fn texts(self) -> Checked<Vec<(String, String)>> {
        match self.value {
            Value::Table(rows) => rows
                .iter()
                .map(|(key, value)| Ok((key.clone(), self.with(value).text()?)))
                .collect(),
            Value::Text(text) if text.is_empty() => Err(self.out_of_range("some text")),
            _ => Ok(vec![(self.name.into(), self.text()?)]),
        }
    }

    fn with(self, value: &Value) -> Given<'_> {
        Given { name: self.name, value }
    }

    fn wrong_type(self, expected: &str) -> OptionError {
        OptionError::Type(self.must_be(expected))
    }

    fn out_of_range(self, expected: &str) -> OptionError {
        OptionError::Range(self.must_be(expected))
    }

    fn must_be(self, expected: &str) -> String {
        format!("{} must be {expected}, not {}", self.name, self.value)
    }
}
