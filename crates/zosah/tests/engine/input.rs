//! Bad input is named before anything is evaluated or written.

use zosah::{ErrorKind, MAX_VARIABLES, Options};

use crate::Scratch;

#[test]
fn each_mistake_is_named() {
    let scratch = Scratch::new();
    let options = || Options::new().journal(&scratch.journal);
    let too_long = vec![0.0; MAX_VARIABLES + 1];
    let two: &[f64] = &[1.0, 2.0];
    let mistakes = [
        (options(), &[][..], "empty"),
        (options(), &[1.0, f64::NAN], "x[1]"),
        (options(), &too_long, "limit"),
        (options().bounds(&[0.0], &[3.0; 2]), two, "lower bounds: the length is 1"),
        (options().bounds(&[0.0; 2], &[3.0; 3]), two, "upper bounds: the length is 3"),
        (options().bounds(&[0.0, 4.0], &[3.0; 2]), two, "x[1]: the lower bound"),
        (options().bounds(&[0.0; 2], &[1.5; 2]), two, "x[1]: the start 2.0 is outside"),
        (options().scales(&[1.0]), two, "scales"),
        (options().scatter(&[None, Some(zosah::Scatter::Absolute(0.0))]), two, "x[1]: the scatter"),
        (options().scales(&[1.0, -1.0]), two, "x[1]: the scale"),
        (options().workers(0), two, "workers"),
        (options().workers(0).width(2), two, "workers"),
        (options().workers(usize::MAX), two, "workers"),
        (options().workers(100_000), two, "workers"),
        (options().width(0), two, "width"),
        (options().max_evaluations(0), two, "max_evaluations"),
        (options().max_steps(0), two, "max_steps"),
        (options().target(f64::NAN), two, "target"),
        (options().tolerance(-1.0), two, "tolerance"),
        (options().known([(vec![1.0], 2.0)]), two, "known evaluation 1: the length is 1"),
        (options().known([(vec![1.0, f64::NAN], 2.0)]), two, "known evaluation 1: x[1] is NaN"),
    ];
    for (options, start, cause) in mistakes {
        let error = options.minimize(|_| -> f64 { unreachable!() }, start).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input, "{error}");
        assert!(error.to_string().contains(cause), "{error:?} does not say {cause:?}");
        assert!(!scratch.journal.exists(), "{error}");
    }
}

#[test]
fn a_journal_that_cannot_be_made_is_named() {
    let scratch = Scratch::new();
    let path = scratch.folder.path().join("missing/run.journal");
    let error = Options::new().journal(&path).solver(&[1.0]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(error.to_string().contains(&*path.to_string_lossy()));
}
