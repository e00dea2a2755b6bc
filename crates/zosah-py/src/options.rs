//! Keyword arguments as the facade's options.

use std::path::PathBuf;

use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyDict, PyMapping},
};
use zosah::{Options, Value};

use crate::{errors::exception, fit::vector};

/// Sets each keyword by its name.
pub fn set_all(options: &mut Options, keywords: &Bound<'_, PyDict>) -> PyResult<()> {
    for (name, object) in keywords {
        let name: String = name.extract()?;
        // A misspelt name is the first thing to say.
        options.set(&name, Value::Unset).map_err(exception)?;
        options.set(&name, value_of(&name, &object)?).map_err(exception)?;
    }
    Ok(())
}

fn value_of(name: &str, object: &Bound<'_, PyAny>) -> PyResult<Value> {
    if let Some(value) = scalar(object).or_else(|| array(object)) {
        return Ok(value);
    }
    let wrong =
        |object: &Bound<'_, PyAny>| PyTypeError::new_err(format!("{name} cannot take {object:?}"));
    let entry = |object: &Bound<'_, PyAny>| scalar(object).ok_or_else(|| wrong(object));
    if let Ok(table) = object.cast::<PyMapping>() {
        let rows = table.keys()?.into_iter().map(|key| {
            Ok((key.extract().map_err(|_| wrong(&key))?, entry(&table.get_item(&key)?)?))
        });
        return rows.collect::<PyResult<_>>().map(Value::Table);
    }
    let entries = object.try_iter().map_err(|_| wrong(object))?;
    let entry = |object: &Bound<'_, PyAny>| array(object).map_or_else(|| entry(object), Ok);
    entries.map(|object| entry(&object?)).collect::<PyResult<_>>().map(Value::List)
}

fn array(object: &Bound<'_, PyAny>) -> Option<Value> {
    vector(object).ok().map(Value::Reals)
}

fn scalar(object: &Bound<'_, PyAny>) -> Option<Value> {
    if object.is_none() {
        return Some(Value::Unset);
    }
    if let Ok(text) = object.extract::<PathBuf>() {
        return Some(text.into());
    }
    // An array of one element would pass for a number.
    if object.len().is_ok() {
        return None;
    }
    let switch = object.extract().map(Value::Switch).ok();
    let integer = || object.extract().map(Value::Integer).ok();
    switch.or_else(integer).or_else(|| object.extract().map(Value::Real).ok())
}
