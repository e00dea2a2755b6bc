//! An option's value as the caller gave it, and the types that it may stand for.

use std::{
    ffi::{CStr, OsStr},
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    time::Duration,
};

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Integer(i64),
    Real(f64),
    Text(&'a CStr),
    Array(&'a [f64]),
}

/// The error ends a sentence that begins with the option's name.
pub type Checked<T> = Result<T, String>;

impl<'a> Value<'a> {
    pub fn count<T: TryFrom<i64>>(self) -> Checked<T> {
        match self {
            Self::Integer(value) => value.try_into().map_err(|_| self.is_not("0 or more")),
            _ => Err(self.is_not("an integer")),
        }
    }

    pub fn switch(self) -> Checked<bool> {
        match self {
            Self::Integer(value @ (0 | 1)) => Ok(value == 1),
            _ => Err(self.is_not("the integer 0 or 1")),
        }
    }

    pub fn real(self) -> Checked<f64> {
        match self {
            Self::Real(value) => Ok(value),
            Self::Integer(value) => Ok(value as f64),
            _ => Err(self.is_not("a number")),
        }
    }

    pub fn seconds(self) -> Checked<Duration> {
        match self.real()? {
            seconds @ 0.0.. => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
            _ => Err(self.is_not("0 or more seconds")),
        }
    }

    pub fn text(self) -> Checked<&'a CStr> {
        match self {
            Self::Text(text) if !text.is_empty() => Ok(text),
            _ => Err(self.is_not("some text")),
        }
    }

    pub fn path(self) -> Checked<PathBuf> {
        Ok(OsStr::from_bytes(self.text()?.to_bytes()).into())
    }

    pub fn one_of<T>(self, words: [(&str, T); 2]) -> Checked<T> {
        let expected = format!("{:?} or {:?}", words[0].0, words[1].0);
        let text = self.text()?.to_bytes();
        let found = words.into_iter().find(|(word, _)| text.eq_ignore_ascii_case(word.as_bytes()));
        found.map(|(_, meaning)| meaning).ok_or_else(|| self.is_not(&expected))
    }

    pub fn array(self) -> Checked<Vec<f64>> {
        match self {
            Self::Array(values) => Ok(values.into()),
            _ => Err(self.is_not("an array")),
        }
    }

    fn is_not(self, expected: &str) -> String {
        let given = match self {
            Self::Integer(value) => value.to_string(),
            Self::Real(value) => format!("{value:?}"),
            Self::Text(text) => format!("{text:?}"),
            Self::Array(_) => "an array".into(),
        };
        format!("must be {expected}, not {given}")
    }
}
