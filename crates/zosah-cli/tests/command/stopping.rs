//! Ending early, following the iterations, and the result under noise and glitches.

use crate::sandbox::{BOWL, Output, Sandbox};

/// One parameter from 0. In `formula`, it is `$1`, and `id` is the evaluation's.
fn awk(formula: &str, rest: &str) -> Sandbox {
    let program = format!(r#"{{ srand(id * 7919 + 1); printf "%.17g\n", {formula} }}"#);
    Sandbox::shell(&format!("awk -v id=$ZOSAH_EVALUATION '{program}'"), rest, "start = 0")
}

/// Newton's method nears this minimum of 100 slowly.
const FLAT: &str = "100 + ($1 - 3)^4";

#[test]
fn good_to_ends_a_run_sooner_and_within_its_margin() {
    let whole = awk(FLAT, "").run("-j 1").exits(0);
    for (in_file, flag, margin) in [
        ("", "--good-to 1%", 1.0),
        ("", "--good-to 0.5", 0.5),
        ("good_to = '1%'", "", 1.0),
        ("good_to = 0.5", "", 0.5),
        ("good_to = 20", "--good-to 0.01", 0.01),
    ] {
        let sandbox = awk(FLAT, &format!("[objective]\n{in_file}"));
        let result = sandbox.run(&format!("-j 1 {flag}")).stops("good").exits(0);
        assert!(result.f() - 100.0 < margin, "{result:#?}");
        assert!(result.count("evaluations") < whole.count("evaluations"), "{result:#?}");
        assert_eq!(result.json["success"], true);
        result.says(&format!("allows {margin}\""));
    }
}

#[test]
fn a_run_that_was_good_enough_goes_on_without_good_to() {
    let sandbox = awk(FLAT, "[objective]\ngood_to = '1%'");
    let first = sandbox.run("-j 1").stops("good");
    sandbox.edit("problem.toml", "good_to = '1%'", "");
    let second = sandbox.run("-j 1").says("resuming after").finds(100.0, &[("a", 3.0)]);
    assert!(second.f() < first.f());
}

#[test]
fn a_bad_good_to_is_refused_with_its_place() {
    const NO_GAIN: &str = "neither a positive number nor a percentage";
    const NO_NUMBER: &str = "needs a number, or a percentage in quotes";
    for (value, cause) in [
        ("'soon'", NO_GAIN),
        ("-1", NO_GAIN),
        ("0", NO_GAIN),
        ("'150%'", NO_GAIN),
        ("true", NO_NUMBER),
        ("[1]", NO_NUMBER),
    ] {
        let sandbox = awk(FLAT, &format!("[objective]\ngood_to = {value}"));
        sandbox.run("").exits(2).says("problem.toml, line 3").says(cause);
        assert_eq!(sandbox.list(""), ["problem.toml"]);
        sandbox.run(&format!("--good-to {value}")).exits(2).says("--good-to").says(NO_GAIN);
    }
}

#[test]
fn verbose_shows_each_step_once_and_changes_nothing() {
    let [plain, verbose] = ["-j 2", "-j 2 -v"].map(|flags| awk(FLAT, "").run(flags).exits(0));
    assert_eq!(plain.json, verbose.json);
    assert!(!plain.stderr.contains("gradient"));
    let lines = || verbose.stderr.lines().filter_map(|line| Some(line.split_once(' ')?.1));
    let steps: Vec<_> = lines().filter(|line| line.starts_with("step ")).collect();
    assert!(steps.len() > 2, "{verbose:#?}");
    let number = |line: &&str| line[5..].split_once(':').unwrap().0.parse::<u32>().unwrap();
    assert!(
        steps[0].starts_with("step 1: f 1") && steps.iter().map(number).is_sorted_by(|a, b| a < b)
    );
    assert!(
        steps.iter().all(|line| ["gradient", "noise", "length"].iter().all(|f| line.contains(f)))
    );
    let check = lines().rfind(|line| line.starts_with("check after step")).unwrap();
    assert!(check.ends_with(verbose.json["message"].as_str().unwrap()), "{verbose:#?}");
    Sandbox::new(BOWL).run("-v -q").exits(2);
}

/// The page of a run whose `best.csv` has this result, and whose chart leaves better values out.
fn agreeing_page(sandbox: &Sandbox, result: &Output) -> String {
    let best = sandbox.table("problem.run/best.csv");
    let best: Vec<f64> = best[1].iter().map(|cell| cell.parse().unwrap()).collect();
    assert_eq!(best, [result.x("a"), result.f()]);
    sandbox.zosah("report problem.toml").exits(0);
    let page = sandbox.read("problem.run/report.html");
    assert!(page.contains(&format!(r#"title="{}""#, best[0])), "{page}");
    assert!(page.contains("values that beat the result"));
    page
}

#[test]
fn a_noisy_result_is_the_same_mean_and_error_everywhere() {
    let sandbox = awk("1 + ($1 - 3)^2 + 0.02 * (rand() - 0.5)", "");
    let result = sandbox.run("-j 4 --good-to 0.1").stops("good");
    // The noise has a standard deviation of 0.02 / √12, and the mean is of 16 values.
    let error = result.json["f_error"].as_f64().unwrap();
    assert!((0.5..2.0).contains(&(error * 4.0 * 12f64.sqrt() / 0.02)), "{result:#?}");
    assert!((result.f() - 1.0 - (result.x("a") - 3.0).powi(2)).abs() < 5.0 * error);

    let page = agreeing_page(&sandbox, &result);
    let shown = page.split_once(r#"id="best">"#).unwrap().1.split_once('<').unwrap().0;
    let again = sandbox.zosah("run problem.toml -j 4 --good-to 0.1");
    again.says(&format!("f = {shown}, the mean of repeats"));
}

#[test]
fn a_glitch_is_the_result_nowhere() {
    let sandbox = awk("(id == 4 ? -50 : 1 + ($1 - 3)^2)", "");
    let result = sandbox.run("-j 4").finds(1.0, &[("a", 3.0)]).says("set aside as a glitch");
    assert_eq!(sandbox.read("problem.run/best/zosah-stdout.txt").trim().parse(), Ok(result.f()));
    assert!(result.json.get("f_error").unwrap().is_null());
    assert!(agreeing_page(&sandbox, &result).contains(r#"id="best">1<"#));
}

#[test]
fn only_a_good_run_says_what_is_left_to_gain() {
    let sandbox = Sandbox::shell(
        r#"awk '{ printf "%.1f\n", 100 + ($1 - 3)^2 }'"#,
        "",
        "start = 0, lower = -5, upper = 5",
    );
    let shown = || {
        sandbox.zosah("report problem.toml").exits(0);
        let page = sandbox.read("problem.run/report.html");
        page.split_once(r#"id="gain-left">"#)?.1.split_once('<')?.0.parse::<f64>().ok()
    };
    let cut_short = sandbox.run("-j 4 --max-evaluations 4").stops("budget");
    assert!(cut_short.json.get("gain_left").unwrap().is_null());
    assert_eq!(shown(), None);

    let result = sandbox.run("-j 4").stops("good");
    let left = result.json["gain_left"].as_f64().unwrap();
    assert!((result.x("a") - 3.0).powi(2) <= left && left < 1.0, "{result:#?}");
    assert!((shown().unwrap() / left - 1.0).abs() < 0.05);
    assert_eq!(sandbox.run("-j 4").json["gain_left"], left);
}
