//! `zosah report`

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result};

use crate::{
    arguments::Report,
    report::{Run, trace},
    run_folder::RunFolder,
};

pub fn report(arguments: &Report) -> Result<()> {
    let given = &arguments.run;
    let folder =
        RunFolder::at(if given.is_file() { RunFolder::beside(given) } else { given.clone() })?;
    let run = Run::read(&folder)?;
    write(&arguments.out.clone().unwrap_or(folder.page()), &run.page())?;
    arguments.trace.iter().try_for_each(|path| write(path, &trace(&run)))
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(writeln!(io::stdout(), "{}", path.display())?)
}
