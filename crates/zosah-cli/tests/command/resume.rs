//! The same command goes on from the journal, and never with another simulator.

use std::{fs, path::Path};

use rustix::process::Signal;

use crate::sandbox::{BOWL, Sandbox, wait_until};

#[test]
fn a_torn_journal_loses_only_its_last_record() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.run("-j 1 --max-evaluations 6").stops("budget").exits(0);
    let journal = sandbox.read("problem.run/run.journal");
    sandbox.write("problem.run/run.journal", &journal[..journal.len() - 15]);
    let result = sandbox.run("-j 1 --max-evaluations 300").finds(1.0, &[("a", 3.0), ("b", -4.0)]);
    assert_eq!(sandbox.log().len(), result.count("evaluations") + 2);
    assert_eq!(sandbox.table("problem.run/history.csv").len(), result.count("evaluations") + 1);
}

#[test]
fn three_kills_change_nothing_and_repeat_little() {
    const WORKERS: usize = 4;
    let problem = r#"
        command = '''tee -a "$LOG" | awk '{printf "%.17g\n", 100*($2-$1^2)^2+($1-1)^2+100*($3-$2^2)^2+($2-1)^2}'; sleep 0.03'''
        [parameters]
        a = { start = -1.2 }
        b = { start = 1 }
        c = { start = -1.2 }"#;
    let flags = format!("-j {WORKERS} --max-evaluations 120");
    let unbroken = Sandbox::new(problem).run(&flags).exits(0);

    let sandbox = Sandbox::new(problem);
    for started in [7, 33, 62] {
        let running = sandbox.start(&flags);
        wait_until(|| sandbox.log().len() >= started);
        running.signal(Signal::KILL);
    }
    let resumed = sandbox.run(&flags).exits(0);
    assert_eq!(resumed.json, unbroken.json);
    assert!(sandbox.log().len() <= resumed.count("evaluations") + 3 * (WORKERS + 1));
    assert_eq!(sandbox.read("problem.run/best.csv").lines().count(), 2);
}

#[test]
fn more_workers_go_on_from_the_journal() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.run("-j 1 --max-evaluations 8").exits(0);
    let result = sandbox.run("-j 6").says("resuming after 8").finds(1.0, &[("a", 3.0)]);
    assert_eq!(sandbox.log().len(), result.count("evaluations") + 1);
}

#[test]
fn an_edit_is_refused_with_what_changed_and_what_to_do() {
    let edits = [
        ("model", "exit 0", "exit 00", "the file model"),
        ("in.tmpl", "\n", " \n", "the template of in.txt"),
        ("mesh/cells", "1", "2", "the file mesh"),
        ("problem.toml", "'f ='", "'f'", "[objective]"),
        ("problem.toml", "./model", "./model -v", "the command"),
    ];
    for (file, from, to, part) in edits {
        let rest = "link = ['mesh']\ntemplates.'in.txt' = 'in.tmpl'\nobjective.label = 'f ='";
        let sandbox = Sandbox::shell("./model", rest, "start = 1");
        sandbox.script("model", r#"awk '{printf "f = %.17g\n", ($1-2)^2+1}' in.txt; exit 0"#);
        sandbox.write("in.tmpl", "{{a}}\n");
        sandbox.write("mesh/cells", "1");
        sandbox.run("--max-evaluations 4").exits(0);
        let journal = sandbox.read("problem.run/run.journal");

        sandbox.edit(file, from, to);
        let refusal = format!("What changed: {part}.");
        sandbox.run("").exits(2).says(&refusal).says("--start-from problem.run");
        assert_eq!(sandbox.read("problem.run/run.journal"), journal);
        sandbox.run("--out new --start-from problem.run --max-evaluations 1").exits(0);
        assert_eq!(sandbox.read("new/best.csv"), sandbox.read("problem.run/best.csv"));
    }
}

#[test]
fn a_change_that_no_file_shows_is_found_by_the_check() {
    let sandbox =
        Sandbox::shell(r#"awk -v k="$(cat "$LOG")" '{print ($1-2)^2+k}'"#, "", "start = 1");
    sandbox.write("log", "1");
    sandbox.run("--max-evaluations 4").exits(0);
    sandbox.write("log", "5");
    sandbox.run("").exits(2).says("--start-from");
}

#[test]
fn a_file_named_by_its_full_path_counts_unless_it_is_a_log_or_ignored() {
    let sandbox = Sandbox::new("");
    let [data, log, notes] =
        ["data", "log", "notes"].map(|name| sandbox.path(name).display().to_string());
    let command = format!("command = 'tee -a {log} | cat {notes} - > /dev/null; cat {data}'");
    sandbox.write("problem.toml", format!("{command}\nignore = ['notes']\nparameters.a.start = 1"));
    sandbox.write("data", "1");
    sandbox.write("notes", "first");
    sandbox.run("--max-evaluations 1").exits(0);
    sandbox.write("notes", "second");
    sandbox.run("--max-evaluations 2").exits(0);
    sandbox.write("data", "1.0");
    sandbox.run("").exits(2).says(&format!("What changed: the file {data}."));
}

#[test]
fn the_batch_jobs_own_log_is_no_input() {
    let sandbox = Sandbox::shell("tee /dev/stderr", "", "start = 1");
    sandbox.write("log", "the job has begun\n");
    for budget in [2, 4] {
        let log = fs::File::options().append(true).open(sandbox.path("log")).unwrap();
        let mut run = sandbox.command(&format!("run problem.toml --max-evaluations {budget}"));
        assert!(run.stderr(log).output().unwrap().status.success(), "{:?}", sandbox.log());
    }
}

#[test]
fn comments_bounds_and_timeouts_may_change_and_the_folder_may_move() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.run("--max-evaluations 8").exits(0);
    let edited = BOWL.replace("a = { start = 0 }", "a = { start = 0, upper = 2 } # tighter");
    sandbox.write("moved/problem.toml", format!("timeout = '1h'{edited}"));
    fs::rename(sandbox.path("problem.run"), sandbox.path("moved/problem.run")).unwrap();
    sandbox.zosah("run moved/problem.toml --json").says("resuming").finds(2.0, &[("a", 2.0)]);
}

#[test]
fn a_mended_start_runs_with_the_same_command() {
    let sandbox = Sandbox::shell("./model", "", "start = 1");
    sandbox.script("model", "exit 1");
    sandbox.run("-j 2").exits(1);
    sandbox.script("model", r#"awk '{printf "%.17g\n", ($1-2)^2+1}'"#);
    assert_eq!(sandbox.run("-j 2").finds(1.0, &[("a", 2.0)]).count("failures"), 0);
}

#[test]
fn a_lost_licence_stops_the_run_and_a_retry_finishes_it() {
    let licence =
        r#"test -e "$LOG" -o "$ZOSAH_EVALUATION" -lt 4 || { echo 'no licence' >&2; exit 1; }"#;
    let sandbox = Sandbox::new(&BOWL.replace(r#"tee -a "$LOG" |"#, &format!("{licence};")));
    sandbox.run("-j 2").stops("failed").exits(1).says("no licence").says("--retry-failed");
    sandbox.write("log", "");
    sandbox.run("-j 2 --retry-failed").finds(1.0, &[("a", 3.0), ("b", -4.0)]);
}

#[test]
fn a_run_folder_of_each_format_resumes_and_reports() {
    for format in ["format-1", "format-2", "format-3"] {
        let sandbox = Sandbox::new("");
        let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
        for name in ["problem.toml", "in.tmpl", "model.awk"] {
            sandbox.write(name, fs::read(samples.join("format-1").join(name)).unwrap());
        }
        for name in ["run.json", "run.journal"] {
            sandbox.write(
                &format!("problem.run/{name}"),
                fs::read(samples.join(format).join(name)).unwrap(),
            );
        }
        sandbox.zosah("report problem.run").exits(0);
        sandbox.run("").says("resuming after 6").finds(1.0, &[("a", 3.0), ("b", -4.0)]);

        sandbox.edit("problem.run/run.json", r#""format": 1"#, r#""format": 2"#);
        sandbox.run("").exits(2).says("upgrade zosah");
    }
}
