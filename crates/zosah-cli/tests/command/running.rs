//! Giving values to a simulator, and the options of a run.

use std::fs;

use crate::sandbox::{BOWL, Running, Sandbox};

#[test]
fn standard_input_leads_to_the_minimum_and_fills_the_run_folder() {
    let sandbox = Sandbox::new(BOWL);
    let result =
        sandbox.run("--workers 3").stops("converged").finds(1.0, &[("a", 3.0), ("b", -4.0)]);
    assert_eq!(result.count("evaluations"), sandbox.log().len());
    assert!(!result.stderr.contains(['\r', '\x1b']), "a log has plain lines");

    let history = sandbox.table("problem.run/history.csv");
    assert_eq!(history[0][..4], ["a", "b", "f", "status"]);
    assert_eq!(history.len(), 1 + result.count("evaluations"));
    let best = &sandbox.table("problem.run/best.csv")[1];
    let numbers: Vec<f64> = best.iter().map(|cell| cell.parse().unwrap()).collect();
    assert_eq!(numbers, [result.x("a"), result.x("b"), result.f()]);
    assert_eq!(
        sandbox.read("problem.run/best/zosah-stdin.txt"),
        format!("{} {}\n", best[0], best[1])
    );
    assert!(!sandbox.path("problem.run/work").exists());
}

#[test]
fn the_example_that_needs_only_awk_recovers_its_constants() {
    let problem = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/cooling/problem.toml");
    let result =
        Sandbox::new("").zosah(&format!("run '{problem}' --out out --workers 8 --json")).exits(0);
    assert!(result.f() < 1e-3 && (result.x("room") - 21.0).abs() < 0.5, "{result:#?}");
}

#[test]
fn simulators_share_the_cores_unless_the_user_sets_their_threads() {
    let command = r#"echo "$OMP_NUM_THREADS/$OPENBLAS_NUM_THREADS" >> "$LOG"; awk '{printf "%.17g\n", ($1-1)^2+4}'"#;
    let both = [("OMP_NUM_THREADS", "3"), ("OPENBLAS_NUM_THREADS", "3")];
    for (exported, expected) in [(&both[..0], "1/1"), (&both[..1], "3/3"), (&both[..], "3/3")] {
        let sandbox = Sandbox::shell(command, "", "start = 3");
        let mut run =
            sandbox.command(&format!("run problem.toml --json -j {}", zosah::default_workers()));
        Running::start(run.envs(exported.iter().copied())).wait().finds(4.0, &[("a", 1.0)]);
        assert!(sandbox.log().iter().all(|line| line == expected), "{:?}", sandbox.log());
    }
}

#[test]
fn the_environment_names_the_worker_and_takes_the_files_settings() {
    let command = r#"echo "$MESH $ZOSAH_WORKER $ZOSAH_EVALUATION" >> "$LOG"; echo 1"#;
    let sandbox = Sandbox::shell(command, "[environment]\nMESH = 'fine; $(x)'", "start = 3");
    sandbox.run("-j 1 --max-evaluations 1").exits(0);
    assert_eq!(sandbox.log(), ["fine; $(x) 0 0"]);
}

#[test]
fn a_template_keeps_its_text_and_its_numbers_read_back_exactly() {
    let sandbox = Sandbox::new(
        r#"command = 'cat in.txt > "$LOG"; echo 1'
        templates = { "in.txt" = "in.tmpl" }
        [parameters]
        a = { start = 0.1234567890123456 }
        b = { start = 3e-8 }"#,
    );
    let hashes = "#".repeat(5000);
    sandbox.write("in.tmpl", format!("{hashes} {{{{a}}}} {{{{b}}}}\n"));
    sandbox.run("--max-evaluations 1").exits(0);
    assert_eq!(sandbox.log(), [format!("{hashes} 0.1234567890123456 3.0e-8")]);

    sandbox.write("in.tmpl", "{{a:8}}{{b:8}} {{a}}\n");
    let result = sandbox.run("--max-evaluations 1 --out narrow");
    assert_eq!(sandbox.log(), [".1234568  3.0e-8 0.1234568"]);
    assert_eq!(result.x("a"), 0.1234568);
}

#[test]
fn a_narrow_field_holds_every_point_inside_the_bounds() {
    let command = r#"echo {{a:6}} | tee -a "$LOG" | awk '{printf "%.17g\n", ($1-5)^2}'"#;
    let sandbox = Sandbox::shell(command, "", "start = 1, lower = 0, upper = 2.468086");
    assert_eq!(sandbox.run("-j 2").exits(0).x("a"), 2.468);
    let mut written: Vec<f64> = sandbox.log().iter().map(|line| line.parse().unwrap()).collect();
    assert!(written.iter().all(|a| (0.0..=2.468).contains(a)));
    written.sort_by(f64::total_cmp);
    assert!(written.windows(2).all(|pair| pair[0] != pair[1]), "no point is paid for twice");
}

#[test]
fn a_relative_program_is_found_from_the_problems_folder() {
    let sandbox = Sandbox::new("");
    let problem = "command = ['./my model.sh', '{{a}}']\n[parameters]\na = { start = 1 }";
    sandbox.write("trial set 2/problem.toml", problem);
    sandbox.script(
        "trial set 2/my model.sh",
        r#"awk -v a="$1" 'BEGIN {printf "%.17g\n", (a-2.5)^2+3}'"#,
    );
    let call = "run 'trial set 2/problem.toml' --out 'my results' --json";
    assert_eq!(sandbox.zosah(call).finds(3.0, &[("a", 2.5)]).count("failures"), 0);
    assert!(sandbox.path("my results/best.csv").exists());

    fs::remove_file(sandbox.path("trial set 2/my model.sh")).unwrap();
    sandbox.zosah(call).exits(2).says("my model.sh");
}

#[test]
fn a_shell_command_finds_programs_beside_below_and_above_the_problem() {
    let sandbox = Sandbox::new("");
    let problem = "command = './one {{a}} | sh two.sh | bin/three | \"../my tools/four\" | five'\n\
                   [parameters]\na = { start = 1 }";
    sandbox.write("case/problem.toml", problem);
    sandbox.script("case/one", "echo $1");
    sandbox.write("case/two.sh", "awk '{print 2 * $1}'");
    for name in ["case/bin/three", "my tools/four", "case/five"] {
        sandbox.script(name, "awk '{print 2 * $1}'");
    }
    assert_eq!(sandbox.zosah("run case/problem.toml --json --max-evaluations 1").f(), 16.0);
}

#[test]
fn a_program_in_a_subfolder_finds_its_neighbours() {
    let sandbox = Sandbox::shell("tools/model", "", "start = 1");
    sandbox.script("tools/model", r#"cat "$(dirname "$0")/table""#);
    sandbox.write("tools/table", "5");
    assert_eq!(sandbox.run("--max-evaluations 1").f(), 5.0);
}

#[test]
fn a_template_may_be_the_program() {
    let sandbox =
        Sandbox::new("command = ['./run']\ntemplates.run = 'run.tmpl'\nparameters.a.start = 1");
    sandbox.script("run.tmpl", r#"awk 'BEGIN {printf "%.17g\n", ({{a}}-2.5)^2+3}'"#);
    assert_eq!(sandbox.run("-j 8").finds(3.0, &[("a", 2.5)]).count("failures"), 0);
}

#[test]
fn windows_files_read_the_same_and_keep_their_line_endings() {
    let problem = r#"Command = '''
        true
        awk '{printf "cost = %.17g\r\n", ($3+1.5)^2+0.25}' in.txt'''
        [Templates]
        "in.txt" = "in.tmpl"
        [OBJECTIVE]
        label = "cost ="
        [parameters]
        a = { Start = 2 }"#;
    let sandbox = Sandbox::new(&format!("\u{feff}{}", problem.replace('\n', "\r\n")));
    let utf16 = "\u{feff}a = {{a}}\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    sandbox.write("in.tmpl", utf16.collect::<Vec<_>>());
    assert_eq!(sandbox.run("--max-evaluations 1").f(), 12.5);
    assert_eq!(sandbox.read("problem.run/best/in.txt"), "a = 2.0\r\n");
    assert_eq!(sandbox.run("").finds(0.25, &[("a", -1.5)]).count("failures"), 0);
}

#[test]
fn maximising_keeps_the_sign_and_a_fixed_parameter_never_moves() {
    let sandbox = Sandbox::new(
        r#"command = '''tee -a "$LOG" | awk '{printf "%.17g\n", $2-($1*1e9-2)^2}' '''
        objective.maximize = true
        [parameters]
        a = { start = 0, scale = 1e-9 }
        b = { start = 7, fixed = true }"#,
    );
    sandbox.run("-j 2").finds(7.0, &[("a", 2e-9), ("b", 7.0)]);
    assert!(sandbox.log().iter().all(|line| line.ends_with(" 7.0")));
    let kept: f64 = sandbox.read("problem.run/best/zosah-stdout.txt").trim().parse().unwrap();
    assert!((kept - 7.0).abs() < 1e-6);
}

#[test]
fn the_classic_method_takes_its_options() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.run("--method classic --planes orthonormal").finds(1.0, &[("a", 3.0), ("b", -4.0)]);
    // Half of a Newton step leaves a quarter of the drop.
    let half = sandbox.run("--method classic --step-size 0.5 --max-evaluations 7 -j 1 --out half");
    assert!((half.f() - 7.25).abs() < 0.01, "{half:#?}");
    sandbox.run("--step-size 0.5").exits(2).says("--method classic");
    sandbox.run("--method classic --period 0 --out wrong").exits(2).says("period");
}

#[test]
fn a_target_ends_the_run() {
    assert!(Sandbox::new(BOWL).run("--target 2").stops("target").exits(0).f() <= 2.0);
}

#[test]
fn the_width_fixes_the_result_whatever_the_workers() {
    let run =
        |workers| Sandbox::new(BOWL).run(&format!("--width 4 --seed 3 -j {workers}")).exits(0).json;
    assert_eq!(run(1), run(5));
}

#[test]
fn slurm_limits_the_workers_and_the_time() {
    let sandbox = Sandbox::shell("sleep 300", "", "start = 1");
    let end = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 8;
    let mut command = sandbox.command("run problem.toml --json");
    command.env("SLURM_CPUS_PER_TASK", "1").env("SLURM_JOB_END_TIME", end.to_string());
    Running::start(&mut command).wait().stops("time").exits(75).says("1 worker,");
}
