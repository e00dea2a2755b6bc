//! Options by name.

use std::time::Duration;

use zosah::{Adaptive, Classic, ErrorKind, Method, OptionError, Options, Planes, Value};

fn named(settings: &[(&str, Value)]) -> Options {
    let mut options = Options::new();
    for (name, value) in settings {
        options.set(name, value.clone()).unwrap();
    }
    options
}

/// Every point of a short run.
fn points(options: Options) -> Vec<Vec<f64>> {
    let valley = |x: &[f64]| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (x[0] - 2.0).powi(2) + x[2];
    let options = options.width(12).max_evaluations(100).keep_history(true);
    let report = options.minimize(valley, &[1.0; 3]).unwrap();
    report.history.iter().map(|evaluation| evaluation.point.to_vec()).collect()
}

#[test]
fn a_name_sets_what_the_method_of_that_name_sets() {
    let new = Options::new;
    let classic = Classic {
        step_size: Some(0.5),
        difference_step: 1e-3,
        dimension: Some(2),
        period: 3,
        ridge: 1e-6,
        planes: Planes::Orthonormal,
    };
    let adaptive = Adaptive { planes: false, secant: false, speculation: false };
    let pairs: Vec<(Vec<(&str, Value)>, Options)> = vec![
        (vec![("maximize", 1.into())], new().maximize(true)),
        (vec![("seed", u64::MAX.into())], new().seed(u64::MAX)),
        (vec![("tolerance", 0.25.into())], new().tolerance(0.25)),
        (vec![("target", 3.into())], new().target(3.0)),
        (vec![("max_evaluations", 1e4.into())], new().max_evaluations(10_000)),
        (vec![("max_steps", 7.into())], new().max_steps(7)),
        (vec![("max_time", 1.5.into())], new().max_time(Duration::from_millis(1500))),
        (vec![("max_time", f64::INFINITY.into())], new()),
        (vec![("max_failures_in_a_row", 9.into())], new().max_failures_in_a_row(9)),
        (vec![("workers", 3.into()), ("width", 5.into())], new().workers(3).width(5)),
        (vec![("workers", 3.into()), ("workers", Value::Unset)], new().workers(3)),
        (vec![("stack_size", 4096.into())], new().stack_size(4096)),
        (vec![("pinned", true.into())], new().pinned(true)),
        (vec![("journal", "a.journal".into())], new().journal("a.journal")),
        (vec![("fingerprint", "v2".into())], new().fingerprint("fingerprint", "v2")),
        (
            vec![("fingerprint", Value::Table(vec![("mesh".into(), "v2".into())]))],
            new().fingerprint("mesh", "v2"),
        ),
        (vec![("trust_journal", true.into())], new().trust_journal(true)),
        (vec![("retry_failed", true.into())], new().retry_failed(true)),
        (vec![("cache_size", 10.into())], new().cache_size(10)),
        (vec![("cache_bytes", 10.into())], new().cache_bytes(10)),
        (vec![("keep_outputs", true.into())], new().keep_outputs(true)),
        (vec![("residuals", true.into())], new().residuals(true)),
        (vec![("reduce", "max_abs".into())], new().reduce(zosah::Reduce::MaxAbs)),
        (vec![("absolute_errors", true.into())], new().absolute_errors(true)),
        (
            vec![("loss", "huber".into()), ("loss_scale", 2.into())],
            new().loss(zosah::LossKind::Huber, 2.0),
        ),
        (vec![("keep_history", true.into())], new().keep_history(true)),
        (
            vec![
                ("classic.step_size", 0.5.into()),
                ("classic.difference_step", 1e-3.into()),
                ("classic.dimension", 2.into()),
                ("method", "Classic".into()),
                ("classic.period", 3.into()),
                ("classic.ridge", 1e-6.into()),
                ("classic.planes", "orthonormal".into()),
            ],
            new().method(Method::Classic(classic)),
        ),
        (
            ["adaptive.planes", "adaptive.secant", "adaptive.speculation"]
                .map(|name| (name, 0.into()))
                .into(),
            new().method(Method::Adaptive(adaptive)),
        ),
    ];
    for (settings, built) in pairs {
        assert_eq!(format!("{:?}", named(&settings)), format!("{built:?}"));
    }
}

#[test]
fn a_variable_takes_its_own_entry_or_the_one_for_all() {
    let by_name = named(&[
        ("lower", 0.5.into()),
        ("upper", Value::List(vec![1.5.into(), Value::Unset, 4.into()])),
        ("scales", vec![0.1, 0.2, 0.3].into()),
        ("known_x", vec![1.2, 1.4, 0.6, 1.0, 2.0, 3.0].into()),
        ("known_f", vec![1.4, 104.0].into()),
    ]);
    let built = Options::new()
        .bounds(&[0.5; 3], &[1.5, f64::INFINITY, 4.0])
        .scales(&[0.1, 0.2, 0.3])
        .known([(vec![1.2, 1.4, 0.6], 1.4), (vec![1.0, 2.0, 3.0], 104.0)]);
    assert_eq!(points(by_name), points(built));
}

#[test]
fn a_design_by_names_is_the_one_that_the_methods_state() {
    let run = |options: Options| {
        let simulate = |x: &[f64]| (x[0] + x[1] + x[2], vec![x[0] * x[1], x[2] - x[0]]);
        let options = options.width(4).max_evaluations(40).keep_history(true);
        let report = options.minimize(simulate, &[4.0; 3]).unwrap();
        assert!(report.notes.is_empty() && report.feasible, "{report}");
        (report.history.iter().map(|entry| entry.point.to_vec()).collect::<Vec<_>>(), report.limits)
    };
    let by_name = named(&[
        ("lower_limits", 1.into()),
        ("upper_limits", vec![f64::MAX, 9.0].into()),
        ("integers", vec![1.0, 1.0, 0.0].into()),
        ("catalogues", Value::List(vec![Value::Unset, vec![4.0, 1.5, 2.0].into(), Value::Unset])),
        ("known_x", vec![1.0, 2.0, 3.0].into()),
        ("known_f", vec![6.0].into()),
        ("known_constraints", vec![2.0, 2.0].into()),
    ]);
    let built = Options::new()
        .limits(&[1.0, 1.0], &[f64::INFINITY, 9.0])
        .integers(&[true, false, false])
        .catalogue(1, &[4.0, 2.0])
        .known([(vec![1.0, 2.0, 3.0], (6.0, vec![2.0, 2.0]))]);
    assert_eq!(run(by_name), run(built));
}

#[test]
fn a_refusal_says_its_kind_and_changes_nothing() {
    let wrong_type = |message: &str| OptionError::Type(message.into());
    let out_of_range = |message: &str| OptionError::Range(message.into());
    let mistakes: [(_, Value, _); 6] = [
        ("wrokers", Value::Unset, OptionError::Unknown("wrokers".into())),
        ("seed", "7".into(), wrong_type("seed must be an integer, not \"7\"")),
        ("max_steps", 2.5.into(), wrong_type("max_steps must be an integer, not 2.5")),
        ("names", "a".into(), wrong_type("names must be an array, not \"a\"")),
        ("max_steps", (-1.0).into(), out_of_range("max_steps must be 0 or more, not -1")),
        ("journal", "".into(), out_of_range("journal must be a path, not \"\"")),
    ];
    let mut options = Options::new();
    for (name, value, expected) in mistakes {
        let error = options.set(name, value).unwrap_err();
        assert_eq!((error.kind(), error.downcast_ref()), (ErrorKind::Input, Some(&expected)));
    }
    assert_eq!(format!("{options:?}"), format!("{:?}", Options::new()));
}

#[test]
fn infinite_limits_are_none() {
    let names = ["max_evaluations", "max_steps", "max_time", "max_failures_in_a_row"];
    let options = named(&names.map(|name| (name, f64::INFINITY.into())));
    assert!(options.minimize(|x| (x[0] - 3.0).powi(2), &[0.0]).unwrap().success());
}
