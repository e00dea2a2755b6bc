//! Failed points, losses, limits of size, and repeats.

use zosah_core::{Fitting, Goal, Loss, LossKind, MAX_JACOBIAN, Reason, Replies, Search, Settings};

use crate::common::*;

#[test]
fn a_point_with_one_nan_fails_whole() {
    for width in WIDTHS {
        let roots = |p: &[f64]| {
            (1..=5).map(f64::from).map(|t| (t - p[0]).sqrt() - (t - 0.9).sqrt()).collect()
        };
        let run = fit(&free(&[-3.0]), width, Fitting::default(), roots);
        assert!(run.has_converged(), "{}", run.solution);
        near(run.x[0], 0.9, 1e-7);
    }
}

#[test]
fn a_point_with_fewer_residuals_has_failed() {
    let cut = |p: &[f64]| if p[1] > 1.98 { vec![0.0; 4] } else { line(p[0], p[1]) };
    let run = fit(&free(&[0.0, 1.97]), 8, Fitting::default(), cut);
    assert!(run.asked.iter().any(|x| x[1] > 1.98));
    near(run.solution.value, 0.091, 1e-6);
}

#[test]
fn a_start_without_residuals_fails() {
    for row in [vec![], vec![1.0, f64::NAN], vec![1e200]] {
        let run = fit(&free(&[1.0]), 8, Fitting::default(), |_| row.clone());
        assert_eq!((run.solution.reason, run.solution.uncertainty), (Reason::FailedStart, None));
    }
}

#[test]
fn one_failure_in_five_does_not_change_the_answer() {
    let measured = noisy_decay(30, 0.05, 1);
    let clean = fit(&free(&TRUTH), 1, Fitting::default(), against(&measured));
    for (width, seed) in WIDTHS.into_iter().flat_map(|w| (0..10).map(move |seed| (w, seed))) {
        let (start, mut normal) = ([1.0, 2.0, 0.0], normals(seed));
        let crashing =
            |p: &[f64]| if p != start && normal() > 0.84 { vec![] } else { against(&measured)(p) };
        let run = fit(&free(&start), width, Fitting::default(), crashing);
        assert!(run.has_converged(), "width {width}, seed {seed}: {}", run.solution);
        near(run.solution.value, clean.solution.value, 1e-3);
        near(run.known().standard_errors[1], clean.known().standard_errors[1].unwrap(), 0.01);
    }
}

#[test]
fn each_loss_ends_at_its_own_minimum_with_few_residuals_or_many() {
    for (kind, count) in LossKind::ALL.into_iter().flat_map(|kind| [(kind, 40), (kind, 3000)]) {
        let mut measured = noisy_decay(count, 0.05, 2);
        measured.iter_mut().step_by(7).for_each(|y| *y += 4.0);
        let fitting = Fitting { loss: Loss { kind, scale: 0.3 }, ..Fitting::default() };
        let exact = |p: &[f64]| decay(p, count).iter().zip(&measured).map(|(y, d)| y - d).collect();
        let run = fit(&free(&[2.5, 1.0, 1.2]), 8, fitting.clone(), exact);
        assert!(run.has_converged(), "{kind:?}: {}", run.solution);
        assert_eq!(run.solution.value, fitting.sum(&exact(&run.x)));
        for (i, sign) in (0..3).flat_map(|i| [(i, 1.0), (i, -1.0)]) {
            let mut moved = run.x.clone();
            moved[i] += sign * 0.03 * run.known().standard_errors[i].unwrap_or(1.0);
            assert!(fitting.sum(&exact(&moved)) > run.solution.value, "{kind:?}");
        }
    }
}

#[test]
fn a_bad_loss_is_refused() {
    let refusal = |fitting| {
        Search::new(
            &free(&[0.0]),
            &Settings::default(),
            &Goal::default().residuals().fitting(fitting),
        )
        .err()
        .unwrap()
        .to_string()
    };
    let loss = Loss { kind: LossKind::Huber, scale: 0.0 };
    assert!(refusal(Fitting { loss, ..Fitting::default() }).contains("scale of a loss"));
    let sections = vec![(0..5, Loss::default()), (4..9, Loss::default())];
    assert!(refusal(Fitting { sections, ..Fitting::default() }).contains("overlap"));
    assert!("l2".parse::<LossKind>().unwrap_err().to_string().contains("soft_l1"));
}

#[test]
fn past_the_dense_limit_the_sum_is_minimised() {
    let (n, m) = (11, MAX_JACOBIAN / 11 + 1);
    let long = |p: &[f64]| {
        let mut residuals = vec![0.0; m];
        residuals[..n].iter_mut().zip(p).for_each(|(r, p)| *r = p - 2.0);
        residuals
    };
    let mut search =
        Search::new(&free(&vec![1.0; n]), &Settings::default(), &Goal::default().residuals())
            .unwrap();
    let (mut answers, mut has_arrived) = (Replies::default(), false);
    for _ in 0..20 {
        let zosah_core::Request::Batch(batch) = search.advance(answers) else { break };
        let points: Vec<_> = batch.queries.iter().map(|query| query.point.to_vec()).collect();
        has_arrived = points.iter().any(|p| p.iter().all(|p| (p - 2.0).abs() < 1e-2));
        if has_arrived {
            break;
        }
        answers = replies(&Fitting::default(), points.iter().map(|p| long(p)));
    }
    assert!(has_arrived);
}

#[test]
fn a_fit_repeats_to_the_bit_and_reports_its_lowest_point() {
    let measured = noisy_decay(500, 0.05, 3);
    for width in WIDTHS {
        let [one, two] = [0; 2]
            .map(|_| fit(&free(&[1.0, 2.0, 0.0]), width, Fitting::default(), against(&measured)));
        assert!(one.asked == two.asked && one.solution == two.solution);
        let values = one.asked.iter().map(|p| squares(against(&measured)(p)));
        assert_eq!(one.solution.value, values.fold(f64::INFINITY, f64::min));
    }
}
