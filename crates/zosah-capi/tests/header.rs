//! The committed header is the one that the sources generate.

use std::{env, fs, path::Path};

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let header = folder.join("include/zosah.h");
    if env::var_os("ZOSAH_WRITE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    let is_current = fs::read(header).unwrap() == generated;
    assert!(is_current, "run `ZOSAH_WRITE_HEADER=1 cargo test -p zosah-capi`");
}

#[test]
fn the_header_and_the_manual_name_every_option() {
    let header = include_str!("../include/zosah.h");
    let manual = include_str!("../../../docs/reference.md");
    // No setter takes an array of texts, or of arrays.
    for name in zosah::Options::names().filter(|name| !["names", "catalogues"].contains(name)) {
        assert!(header.contains(name), "zosah.h lacks {name}");
        assert!(manual.contains(&format!("`{name}`")), "docs/reference.md lacks {name}");
    }
}
