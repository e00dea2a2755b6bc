//! The shape of the core, which no compiler checks.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Each uses only those before it.
const FOLDERS: &str = "linalg problem space noise search model differences step check inference descent driver strategy";
/// `Search` holds the method that it runs, and a result holds what later questions need.
const LOOK_AHEAD: [&str; 3] = ["search/running.rs", "search/mailbox.rs", "search/uncertainty.rs"];
const DESCENTS: [&str; 5] = ["classic", "least_squares", "quasi_newton", "sqp", "subspace"];

/// Each file under `folder`, with its text up to its tests.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder));
    let read = |path: PathBuf| match path.is_dir() {
        true => sources(path.to_str().unwrap()),
        false => {
            let text = fs::read_to_string(&path).unwrap();
            vec![(path, text.split("#[cfg(test)]").next().unwrap().to_owned())]
        }
    };
    entries.unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
}

/// Whether a path in `text` leads from the crate's root, or from `descent`, into this `module`.
fn uses(text: &str, module: &str) -> bool {
    text.match_indices(&format!("{module}::")).any(|(at, _)| {
        let before = &text[..at];
        let is_own = before.rfind("super::") > before.rfind(';');
        !is_own && [" ", "{", "crate::", "descent::"].iter().any(|end| before.ends_with(end))
    })
}

#[test]
fn a_folder_uses_only_those_before_it() {
    let folders = Vec::from_iter(FOLDERS.split(' '));
    for (k, folder) in folders.iter().enumerate() {
        for (path, text) in sources(folder) {
            let later = folders[k + 1..].iter().find(|later| uses(&text, later));
            let may = LOOK_AHEAD.iter().any(|file| path.ends_with(file));
            assert!(later.is_some() == may || path.ends_with("mod.rs"), "{path:?} uses {later:?}");
        }
    }
}

#[test]
fn no_descent_uses_another() {
    for descent in DESCENTS {
        for (path, text) in sources(&format!("descent/{descent}")) {
            let other = DESCENTS.iter().find(|&&other| other != descent && uses(&text, other));
            assert_eq!(other, None, "{path:?}");
        }
    }
}
