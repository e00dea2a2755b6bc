//! Simulators that read at most 20 characters of a number.

use crate::sandbox::Sandbox;

const CHOKES: &str =
    r#"echo {{a}} | awk 'length($1) > 20 { exit 201 } { print ($1 * 1e5 - 3)^2 }'"#;

#[test]
fn check_points_to_a_field_only_if_a_long_number_has_failed() {
    for (command, start, is_shown) in [
        (CHOKES, "1e-5", false),
        (CHOKES, "1.2345678901234567e-5", true),
        ("echo {{a}}", "1.2345678901234567e-5", false),
        ("false {{a}}", "1e-5", false),
    ] {
        let result =
            Sandbox::shell(command, "", &format!("start = {start}")).zosah("check problem.toml");
        assert_eq!(result.stderr.contains("write `{{a:20}}` for `{{a}}`"), is_shown, "{result:#?}");
    }
}

#[test]
fn a_run_that_fails_on_them_says_what_mends_it() {
    let sandbox = Sandbox::shell(CHOKES, "", "start = 1e-5");
    sandbox
        .run("-j 2 --max-evaluations 30")
        .says("each point with a long number has failed")
        .says("{{a:20}}");
    sandbox.edit("problem.toml", "{{a}}", "{{a:20}}");
    assert_eq!(sandbox.zosah("check problem.toml").stderr, "");
    assert_eq!(sandbox.run("-j 2 --out mended").count("failures"), 0);
}
