//! Fields and posterior draws across resumes.

use std::{collections::HashSet, fs};

use zosah::{Field, Kernel, Options, Prior, Report};

use crate::{Scratch, journalled, solve};

fn options(n: usize, scratch: &Scratch) -> Options {
    let places = Vec::from_iter((0..n).map(|i| i as f64 / n as f64));
    let field = Field::kernel((0..n).collect(), &places, &[0.4], Kernel::Exponential).unwrap();
    let options = Options::new().residuals(true).absolute_errors(true).field(field).predictions(1);
    let options =
        (0..n).fold(options, |all, i| all.prior(i, Prior::Normal { mean: 0.0, sigma: 0.3 }));
    options.journal(&scratch.journal).trust_journal(true).width(8)
}

/// The report, and how many evaluations it has paid for.
fn fit(n: usize, options: Options) -> (Report, u64) {
    let mut calls = 0;
    let report = solve(options.solver(&vec![0.0; n]).unwrap(), |x| {
        calls += 1;
        let time = |to: usize| x[..to].iter().map(|x| x.exp()).sum::<f64>() / n as f64;
        (Vec::from_iter((1..=4).map(|k| (time(k * n / 4) - 0.3 * k as f64) / 0.02)), vec![x[0]])
    });
    (report, calls)
}

#[test]
fn a_journal_that_is_cut_anywhere_ends_with_the_same_draws() {
    for n in [4, 100] {
        let scratch = Scratch::new();
        let run = || fit(n, options(n, &scratch).samples(12));
        let ((whole, _), text) = (run(), fs::read(&scratch.journal).unwrap());
        assert!(whole.success(), "{whole}");
        for share in [2, 5, 7, 9, 10] {
            fs::write(&scratch.journal, &text[..text.len() * share / 10]).unwrap();
            let (resumed, calls) = run();
            assert_eq!((&resumed.x, &resumed.posterior), (&whole.x, &whole.posterior));
            assert_eq!(resumed.resumed + calls, whole.evaluations);
        }
    }
}

#[test]
fn draws_and_intervals_come_and_go_after_a_finished_fit_and_repeat_nothing() {
    let scratch = Scratch::new();
    let options = || options(4, &scratch);
    let (plain, _) = fit(4, options());
    let (drawn, calls) = fit(4, options().samples(12));
    assert!(drawn.x == plain.x && calls > 0 && drawn.posterior.as_ref().unwrap().is_sound);
    assert_eq!(fit(4, options()).1, 0);
    let (both, _) = fit(4, options().samples(12).intervals(0.9));
    assert!(both.posterior == drawn.posterior && both.uncertainty.unwrap().intervals.is_some());
    assert_eq!(fit(4, options().samples(12).intervals(0.9)).1, 0);
    assert_eq!(fit(4, options().samples(30).width(3)).0.posterior.unwrap().draws.len(), 30);
    let all = journalled(&scratch.journal);
    assert_eq!(all.iter().map(|done| done.point.key()).collect::<HashSet<_>>().len(), all.len());
}

#[test]
fn a_field_goes_on_from_its_best_point_at_another_width() {
    let scratch = Scratch::new();
    let (first, _) = fit(100, options(100, &scratch).max_evaluations(20));
    let (second, _) = fit(100, options(100, &scratch).width(20));
    assert!(second.success() && second.f <= first.f && second.f < 3.0, "{second}");
}

/// It holds a fit, its intervals and its draws.
#[test]
fn the_sample_of_format_3_opens_whole_and_repeats_nothing() {
    let scratch = Scratch::new();
    fs::write(&scratch.journal, include_str!("samples/format-3.journal")).unwrap();
    let stored = journalled(&scratch.journal);
    let (report, _) = fit(4, options(4, &scratch).samples(4).intervals(0.9));
    assert!(report.success() && report.resumed == stored.len() as u64, "{report}");
    let all = journalled(&scratch.journal);
    assert_eq!(all[..stored.len()], stored);
    assert_eq!(all.iter().map(|done| done.point.key()).collect::<HashSet<_>>().len(), all.len());
}
