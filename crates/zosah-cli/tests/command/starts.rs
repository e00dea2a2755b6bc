//! `--starts`, from the summary to the page.

use crate::sandbox::Sandbox;

/// Minima near a = −1 and a = 1, of which the first is lower.
const TWO_WELLS: &str = r#"awk '{printf "%.8g\n", ($1^2-1)^2+0.3*$1}'"#;

#[test]
fn the_minima_are_listed_everywhere() {
    let sandbox = Sandbox::shell(TWO_WELLS, "", "start = 1.5, lower = -2, upper = 2");
    let result = sandbox.run("--starts 12 -j 4").stops("converged");
    let minima = result.json["minima"].as_array().unwrap();
    let places: Vec<f64> = minima.iter().map(|one| one["x"]["a"].as_f64().unwrap()).collect();
    assert!(places.len() == 2 && (places[0] + 1.0356).abs() + (places[1] - 0.9601).abs() < 2e-3);
    assert_eq!((&minima[0]["x"], &minima[0]["f"]), (&result.json["x"], &result.json["f"]));
    assert_eq!(minima.iter().map(|one| one["count"].as_u64().unwrap()).sum::<u64>(), 12);
    assert!(minima.iter().all(|one| one["checked"] == true));

    let summary = sandbox.zosah("run problem.toml --starts 12").exits(0).stdout;
    assert!(
        summary.contains("12 starts found 2 minima") && summary.contains("0.29414"),
        "{summary}"
    );
    assert_eq!(sandbox.run("--starts 12").json["minima"], result.json["minima"]);
    sandbox.zosah("report problem.run").exits(0);
    let page = sandbox.read("problem.run/report.html");
    assert!(page.contains("<h2>Minima</h2>") && page.contains("0.29414"));

    assert!(sandbox.run("-o single").json.get("minima").is_none());
}

#[test]
fn a_parameter_without_bounds_is_named() {
    let sandbox = Sandbox::shell(TWO_WELLS, "", "start = 1.5, lower = -2");
    sandbox.zosah("run problem.toml --starts 5").exits(2).says("a needs an upper bound");
}
