//! `zosah init`

use std::{fs::File, io::Write, path::Path};

use anyhow::{Context, Result, ensure};

pub fn init(path: &Path) -> Result<()> {
    let shown = path.display();
    ensure!(
        !path.exists(),
        "{shown} exists already: give another name, as in `zosah init new.toml`"
    );
    File::create_new(path)
        .and_then(|mut file| file.write_all(include_bytes!("starter.toml")))
        .with_context(|| format!("cannot write {shown}"))?;
    let quoted = crate::text::quoted(path);
    writeln!(
        std::io::stdout(),
        "Wrote {shown}. Edit it, then try it with `zosah check {quoted}`."
    )?;
    Ok(())
}
