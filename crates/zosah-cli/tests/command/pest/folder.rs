//! The copy of the model's folder that each evaluation gets.

use std::{fs, os::unix::fs::symlink};

use super::{check, line, run};

#[test]
fn a_model_never_writes_to_the_users_folder() {
    let sandbox = line(&[("awk -f line.awk line.in > line.out", "run.sh")]);
    let writes =
        "for f in linked hard shared/deep empty/new \"${0%/*}/beside\"; do echo x >> $f; done";
    let lacks = "test ! -e runs/first -a ! -e line.out";
    sandbox.script(
        "run.sh",
        &format!("set -e; {writes}; {lacks}; awk -f line.awk line.in > line.out"),
    );
    let elsewhere = tempfile::tempdir().unwrap();
    let deep = elsewhere.path().join("deep");
    fs::write(&deep, "kept").unwrap();
    symlink(&deep, sandbox.path("linked")).unwrap();
    symlink(&deep, sandbox.path("line.in")).unwrap();
    symlink(elsewhere.path(), sandbox.path("shared")).unwrap();
    fs::hard_link(&deep, sandbox.path("hard")).unwrap();
    sandbox.write("line.out", "1 1 1 1 1 1 1");
    ["empty", "runs"].iter().for_each(|name| fs::create_dir(sandbox.path(name)).unwrap());
    let before = sandbox.list("");

    for out in ["first", "first", "second"] {
        run(&sandbox, &format!("--out runs/{out}")).finds(9.1, &[("b", 1.97)]);
    }
    assert_eq!((sandbox.list(""), sandbox.list("empty")), (before, Vec::new()));
    assert_eq!(fs::read_to_string(deep).unwrap(), "kept");
    sandbox.write("master/case.par", "PEST's own");
    run(&sandbox, "--out master").exits(2).says("would replace its `case.par`");
    run(&sandbox, "--out .").exits(2).says("the run folder cannot be the model's own");
}

#[test]
fn a_resume_minds_only_what_may_change_the_model() {
    let sandbox = line(&[]);
    sandbox.write("notes.txt", "one");
    let mut first = sandbox.command("run case.pst -j 2 --max-evaluations 5");
    assert!(
        first
            .stderr(fs::File::create(sandbox.path("errors")).unwrap())
            .output()
            .unwrap()
            .status
            .success()
    );
    sandbox.write("plot.py", "new");
    sandbox.write("notes.txt", "two");
    run(&sandbox, "").exits(2).says("What changed: the file notes.txt.").says("`.zosahignore`");
    sandbox.write(".zosahignore", "*.txt\r\n");
    run(&sandbox, "").finds(9.1, &[("b", 1.97)]);

    // Other weights judge the same simulations anew.
    sandbox.edit("case.pst", " 10 near", " 20 near");
    assert!((run(&sandbox, "--max-evaluations 5").f() - 36.4).abs() < 1e-4);
    for (file, from, to, part) in [
        ("line.ins", "!y5! !y6!", "!y6! !y5!", "the instructions for line.out"),
        ("case.pst", "100 line 1 0", "100 line 2 0", "the scales, offsets and ties"),
        ("line.awk", "$2 * x", "$2 * x * x", "the file line.awk"),
    ] {
        sandbox.edit(file, from, to);
        run(&sandbox, "").exits(2).says(part);
    }
}

#[test]
fn what_is_ignored_is_not_copied() {
    let sandbox = line(&[]);
    sandbox.write(".zosahignore", "line.awk");
    check(&sandbox).exits(1).says("line.awk");
}
