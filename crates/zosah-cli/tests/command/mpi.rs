//! `--mpi`, under a real `mpirun`.

use std::{collections::BTreeSet, process::Command};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use zosah::journal::{Reader, Record};

use crate::{
    cases, eager, pest,
    sandbox::{BOWL, Running, Sandbox, is_running, wait_until},
};

const ZOSAH: &str = env!("CARGO_BIN_EXE_zosah");

fn mpirun(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.program("mpirun");
    command.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
    command.env("TMPDIR", sandbox.path(""));
    command.args(["--oversubscribe", "--timeout", "120"]);
    command.args(arguments.split_whitespace().map(|word| word.replace("ZOSAH", ZOSAH)));
    command
}

fn start(sandbox: &Sandbox, ranks: usize, flags: &str) -> Running {
    let arguments = format!("-n {ranks} ZOSAH run problem.toml --mpi --json {flags}");
    Running::start(&mut mpirun(sandbox, &arguments))
}

#[test]
fn ranks_give_the_same_bits_as_threads_and_every_worker_is_traced() {
    let threads = Sandbox::new(BOWL).run("--workers 6").finds(1.0, &[("a", 3.0), ("b", -4.0)]);
    let sandbox = Sandbox::new(BOWL);
    let ranks = start(&sandbox, 3, "--workers 2 --trace trace.json").wait().exits(0);
    assert_eq!(ranks.json, threads.json);
    assert_eq!(sandbox.log().len(), ranks.count("evaluations"));
    assert!(sandbox.path("problem.run/best").is_dir());

    let trace: Vec<Value> = serde_json::from_str(&sandbox.read("trace.json")).unwrap();
    let spans: Vec<_> = trace.iter().filter(|span| span["name"] == "evaluation").collect();
    assert_eq!(spans.len(), ranks.count("evaluations"));
    let lane = |span: &&Value| (span["args"]["worker"].as_u64().unwrap(), span["tid"].as_u64());
    let lanes: BTreeSet<_> = spans.iter().map(lane).collect();
    assert!(lanes.iter().all(|&(worker, lane)| lane == Some(worker + 2)));
    assert!((0..3).all(|rank| lanes.iter().any(|(worker, _)| worker / 2 == rank)));
}

#[test]
fn a_pest_set_up_has_the_same_draws_on_ranks_as_on_threads() {
    let (sandbox, call) =
        (pest::line(&[("-1e10 1e10", "-3 5")]), "run case.pst --samples 8 --json");
    let threads = sandbox.zosah(&format!("{call} -j 3 --out threads")).exits(0);
    let ranks = Running::start(&mut mpirun(&sandbox, &format!("-n 3 ZOSAH {call} --mpi"))).wait();
    assert_eq!(ranks.exits(0).json, threads.json);
    assert_eq!(sandbox.read("case.run/case.1.obs.csv"), sandbox.read("threads/case.1.obs.csv"));
}

#[test]
fn a_fit_has_the_same_bits_on_ranks_as_on_threads() {
    let edits = [("$2 * x", "exp($2) * x"), ("x <= 4", "x <= 5000")];
    let [threads, ranks] = [(); 2].map(|()| Sandbox::line(&edits));
    let expected = threads.run("--workers 3").finds(0.091, &[("a", 1.06)]);
    assert_eq!(start(&ranks, 3, "").wait().exits(0).json, expected.json);
    assert_eq!(ranks.read("problem.run/residuals.csv"), threads.read("problem.run/residuals.csv"));
    assert!(ranks.path("problem.run/best/line.csv").exists());
}

#[test]
fn a_fit_with_cases_has_the_same_bits_on_ranks_as_on_threads() {
    let [threads, ranks] = [(); 2].map(|()| cases::lines());
    let expected = threads.run("--workers 4").finds(0.48, &[("slope", 3.0)]);
    assert_eq!(start(&ranks, 2, "--workers 2").wait().exits(0).json, expected.json);
    assert_eq!(ranks.read("problem.run/residuals.csv"), threads.read("problem.run/residuals.csv"));
    assert!(ranks.path("problem.run/best/fast/zosah-stdout.txt").exists());
}

#[test]
fn an_eager_run_ends_hangs_on_other_ranks() {
    // Each rank hangs once, so the run can go on only by ending both.
    let once = r#"[ $ZOSAH_EVALUATION -gt 5 ] && mkdir "$LOG.$ZOSAH_WORKER" 2> /dev/null"#;
    let sandbox =
        Sandbox::new(&eager::HANGS.replace("[ $ZOSAH_EVALUATION = 0 ]", &format!("{{ {once}; }}")));
    let result = start(&sandbox, 2, "--eager --workers 1").wait().finds(1.0, &[("a", 1.0)]);
    assert!(result.count("abandoned") >= 2 && result.count("failures") == 0);
    eager::assert_no_hang_is_left(&sandbox);
}

/// Well into the run, worker 2 notes its rank's process and its own, and hangs.
const HANGS: &str = r#"
    command = '''if [ $ZOSAH_WORKER = 2 ] && [ $ZOSAH_EVALUATION -gt 12 ] && [ -e "$LOG.hang" ]; then
            echo $PPID $$ > "$LOG.hang"; exec sleep 300
        fi
        tee -a "$LOG" | awk '{printf "%.17g\n", 100*($2-$1^2)^2+($1-1)^2+($3-$2)^2}' '''
    [parameters]
    a = { start = -1.2 }
    b = { start = 1 }
    c = { start = 0 }"#;

/// Starts three ranks, and gives the process ids of rank 2 and its simulator once that hangs.
fn hang_rank_2(sandbox: &Sandbox) -> (Running, Pid, String) {
    sandbox.write("log.hang", "");
    let running = start(sandbox, 3, "--max-evaluations 60");
    wait_until(|| sandbox.read("log.hang").ends_with('\n'));
    let line = sandbox.read("log.hang");
    let (rank, simulator) = line.trim().split_once(' ').unwrap();
    (running, Pid::from_raw(rank.parse().unwrap()).unwrap(), simulator.into())
}

#[test]
fn after_a_lost_rank_any_number_of_ranks_resumes_with_nothing_lost_or_repeated() {
    let unbroken = Sandbox::new(HANGS).run("--workers 3 --max-evaluations 60").exits(0);
    let sandbox = Sandbox::new(HANGS);
    let (running, rank, simulator) = hang_rank_2(&sandbox);
    kill_process(rank, Signal::KILL).unwrap();
    assert_ne!(running.wait().status, Some(0));
    wait_until(|| !is_running(&simulator));

    let records = Reader::open(sandbox.path("problem.run/run.journal")).unwrap();
    let journalled = records.filter(|record| matches!(record, Ok(Record::Evaluation(_)))).count();
    assert!(journalled >= 10 && journalled + 2 >= sandbox.log().len());
    sandbox.write("log", "");
    let resumed = start(&sandbox, 2, "--max-evaluations 60").wait().exits(0);
    assert_eq!(resumed.json, unbroken.json);
    assert_eq!(sandbox.log().len(), resumed.count("evaluations") - journalled + 1);
}

#[test]
fn a_signal_to_one_rank_stops_all_cleanly() {
    let sandbox = Sandbox::new(HANGS);
    let (running, rank, _) = hang_rank_2(&sandbox);
    kill_process(rank, Signal::USR1).unwrap();
    let stopped = running.wait().stops("interrupted").exits(75);
    assert!(stopped.count("evaluations") >= 10 && stopped.count("failures") == 0);
}

#[test]
fn an_error_on_any_rank_ends_the_job_with_its_message_once() {
    let sandbox = Sandbox::new(BOWL);
    let job = |first: &str, others: &str| {
        let arguments = format!("-n 1 ZOSAH run {first} --mpi : -n 2 ZOSAH run {others} --mpi");
        let output = Running::start(&mut mpirun(&sandbox, &arguments)).wait();
        assert_eq!(output.stderr.matches("error: ").count(), 1, "{output:#?}");
        output
    };
    job("missing.toml", "missing.toml").says("missing.toml").exits(2);
    job("problem.toml", "missing.toml").says("error: rank ").says("missing.toml").exits(1);
    sandbox.write("file", "");
    job("problem.toml", "problem.toml --out file/run").says("error: rank ").exits(1);
}

#[test]
fn a_simulator_may_itself_be_an_mpi_program() {
    const SIMULATOR: &str = r#"
        #include <mpi.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
          int rank, size;
          MPI_Init(&argc, &argv);
          MPI_Comm_rank(MPI_COMM_WORLD, &rank);
          MPI_Comm_size(MPI_COMM_WORLD, &size);
          if (rank == 0) printf("%g\n", size * atof(argv[1]));
          return MPI_Finalize();
        }"#;
    for (launcher, size) in [("", 1.0), ("mpirun --oversubscribe -n 2", 2.0)] {
        let sandbox = Sandbox::shell(&format!("{launcher} ./model {{{{a}}}}"), "", "start = 1");
        sandbox.write("model.c", SIMULATOR);
        Running::start(sandbox.program("mpicc").args(["model.c", "-o", "model"])).wait().exits(0);
        sandbox.write("points.csv", "a\n3\n5\n");
        let sweep = &mut mpirun(&sandbox, "-n 2 ZOSAH sweep problem.toml points.csv --mpi");
        Running::start(sweep).wait().says("2 of 2 points evaluated (0 failed)").exits(0);
        let table = sandbox.table("problem.run/sweep.csv");
        let f = table[0].iter().position(|column| column == "f").unwrap();
        let values: Vec<f64> = table[1..].iter().map(|row| row[f].parse().unwrap()).collect();
        assert_eq!(values, [3.0 * size, 5.0 * size]);
    }
}

#[test]
fn the_problem_file_can_restore_a_setting_of_mpi() {
    let command =
        r#"echo "$OMPI_MCA_btl/$OMPI_COMM_WORLD_RANK/$OMP_NUM_THREADS" >> "$LOG"; echo 1"#;
    let sandbox = Sandbox::shell(command, "environment.OMPI_MCA_btl = 'self'", "start = 1");
    start(&sandbox, 2, "--max-evaluations 2").wait().exits(0);
    assert_eq!(sandbox.log(), ["self//1"; 2]);
}

#[test]
fn simulators_keep_a_binding_only_if_the_user_chose_it() {
    let cores = |binding: &str| {
        let command = r#"env -u OMP_NUM_THREADS nproc >> "$LOG"; echo 1"#;
        let sandbox = Sandbox::shell(command, "", "start = 1");
        let arguments = format!("-n 1 {binding} ZOSAH run problem.toml --mpi --max-evaluations 1");
        Running::start(&mut mpirun(&sandbox, &arguments)).wait().exits(0);
        sandbox.log()
    };
    assert_eq!(cores(""), cores("--bind-to none"));
    assert_eq!(cores("--bind-to hwthread"), ["1"]);
}
