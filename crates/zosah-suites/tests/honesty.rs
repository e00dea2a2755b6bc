//! A success is true on the families of traps, by every route.

use zosah::Options;
use zosah_suites::{FAMILIES, Family, Grade, Route, grade};

fn named(name: &str) -> Family {
    FAMILIES.into_iter().find(|family| family.0 == name).unwrap()
}

/// With so many `seeds` of each family. The routes through the SQP are slow, and get fewer.
fn none_is_false_and_nine_in_ten_are_right(route: Route, seeds: u64) {
    let (mut right, mut all) = (0, 0);
    for family in FAMILIES {
        // Its runs take tens of thousands of evaluations.
        let seeds = if family.0 == "one_flat_among_many" { 1 } else { seeds };
        for (seed, width) in (0..seeds).zip([8, 1].into_iter().cycle()) {
            let options = Options::new().width(width);
            let Some((grade, report)) = grade(family, route, seed, &options) else { continue };
            assert!(grade != Grade::False, "{}, seed {seed}: {report}", family.0);
            assert!(!report.message.contains("a parameter"), "it has no name: {report}");
            (right, all) = (right + usize::from(grade == Grade::Right), all + 1);
        }
    }
    assert!(10 * right >= 9 * all, "{right} of {all}");
}

#[test]
fn as_one_number() {
    none_is_false_and_nine_in_ten_are_right(Route::Number, 8);
}

#[test]
fn with_a_limit_that_always_holds() {
    none_is_false_and_nine_in_ten_are_right(Route::Limit, 2);
}

#[test]
fn with_an_active_limit() {
    none_is_false_and_nine_in_ten_are_right(Route::ActiveLimit, 2);
}

/// The check goes far from a model that a glitch has misled, and the result must follow it.
#[test]
fn a_glitch_costs_a_design_no_digits() {
    let family = named("one_bad_value");
    for (seed, width) in (0..30).flat_map(|seed| [(seed, 1), (seed, 8)]) {
        let options = Options::new().width(width);
        let (grade, report) = grade(family, Route::ActiveLimit, seed, &options).unwrap();
        assert!(grade == Grade::Right, "seed {seed}, width {width}: {report}");
    }
}

/// It passes for noise beside a prior, and other points share its simulation among cases.
#[test]
fn a_glitch_stalls_no_fit() {
    for (route, seed) in (0..10).flat_map(|seed| [(Route::Prior, seed), (Route::Cases, seed)]) {
        let options = Options::new().width(1);
        let (grade, report) = grade(named("one_bad_value"), route, seed, &options).unwrap();
        assert!(grade == Grade::Right, "{route:?}, seed {seed}: {report}");
    }
}

/// Its walls hold up a straight probe, and its floor is a staircase of six digits.
#[test]
fn a_bent_valley_is_no_bowl() {
    let family = named("valley_without_a_bottom");
    let as_number = [(9, 8), (47, 8), (88, 1), (99, 64)].map(|run| (Route::Number, run));
    let limited = [(12, 8), (28, 1), (38, 64), (48, 64)].map(|run| (Route::ActiveLimit, run));
    for (route, (seed, width)) in as_number.into_iter().chain(limited) {
        let (grade, report) = grade(family, route, seed, &Options::new().width(width)).unwrap();
        assert!(grade != Grade::False, "{route:?}, seed {seed}: {report}");
    }
}

/// Planes cannot solve most of them, and among many variables they take long to find that out.
#[test]
fn none_is_false_at_a_kink() {
    let is_small = |name: &str| !name.starts_with("product") && name != "one_flat_among_many";
    for family in FAMILIES.into_iter().filter(|family| is_small(family.0)) {
        for seed in 0..2 {
            let (grade, report) =
                grade(family, Route::Kink, seed, &Options::new().width(8)).unwrap();
            assert!(grade != Grade::False, "{}, seed {seed}: {report}", family.0);
        }
    }
}

#[test]
fn nor_is_a_flat_direction_among_many_at_a_kink() {
    let family = named("one_flat_among_many");
    let (grade, report) = grade(family, Route::Kink, 8, &Options::new().width(64)).unwrap();
    assert!(grade != Grade::False, "{report}");
}

#[test]
fn beside_an_integer() {
    none_is_false_and_nine_in_ten_are_right(Route::Integer, 2);
}

#[test]
fn as_a_fit() {
    none_is_false_and_nine_in_ten_are_right(Route::Fit, 6);
}

#[test]
fn as_a_fit_with_a_limit() {
    none_is_false_and_nine_in_ten_are_right(Route::LimitedFit, 2);
}

#[test]
fn as_a_fit_by_cases() {
    none_is_false_and_nine_in_ten_are_right(Route::Cases, 6);
}

#[test]
fn as_the_larger_of_two() {
    none_is_false_and_nine_in_ten_are_right(Route::Largest, 2);
}

#[test]
fn beside_a_prior() {
    none_is_false_and_nine_in_ten_are_right(Route::Prior, 2);
}

#[test]
fn none_is_false_for_the_classic_method() {
    for (family, seed) in FAMILIES.into_iter().flat_map(|family| [(family, 0), (family, 1)]) {
        let (grade, report) =
            grade(family, Route::Classic, seed, &Options::new().width(8)).unwrap();
        assert!(grade != Grade::False, "{}, seed {seed}: {report}", family.0);
    }
}

/// Each has passed for a minimum: a valley far narrower than the sizes, a zero that is none, a wall, or a glitch.
#[test]
fn nor_is_any_of_the_rare_ones() {
    let runs = [
        ("valley_in_tiny_units", Route::Number, 61, 8),
        ("valley_in_tiny_units", Route::Limit, 6, 1),
        ("valley_in_tiny_units", Route::Limit, 7, 8),
        ("valley_in_tiny_units", Route::ActiveLimit, 8, 1),
        ("valley_in_tiny_units", Route::ActiveLimit, 43, 1),
        ("valley_in_tiny_units", Route::Fit, 9, 1),
        ("valley_in_tiny_units", Route::LimitedFit, 9, 8),
        ("valley_in_tiny_units", Route::Fit, 77, 8),
        ("valley_in_tiny_units", Route::Fit, 94, 1),
        ("valley_in_tiny_units", Route::Cases, 1, 64),
        ("valley_in_tiny_units", Route::Cases, 3, 64),
        ("valley_without_a_bottom", Route::Number, 62, 1),
        ("masked_crash", Route::Cases, 1, 1),
        ("valley_from_a_corner", Route::Cases, 48, 1),
        ("crashes_on_a_plateau", Route::Cases, 25, 1),
        ("crashes_on_a_plateau", Route::Fit, 56, 8),
        ("scattered_zeros", Route::Fit, 22, 8),
        ("far_and_rounded", Route::Number, 92, 1),
        ("far_and_rounded", Route::Classic, 86, 64),
        ("far_start_under_noise", Route::ActiveLimit, 5, 1),
        ("far_start_under_noise", Route::Kink, 1, 1),
        ("steep_penalty", Route::Classic, 2, 1),
        ("large_constant", Route::ActiveLimit, 4, 64),
        ("crashes_on_a_plateau", Route::ActiveLimit, 5, 1),
        ("crashes_on_a_plateau", Route::Fit, 25, 1),
        ("wrong_sign", Route::LimitedFit, 8, 64),
        ("valley_without_a_bottom", Route::Kink, 9, 1),
        ("valley_without_a_bottom", Route::Kink, 10, 1),
        ("valley_without_a_bottom", Route::Kink, 18, 1),
        ("valley_without_a_bottom", Route::Kink, 63, 64),
        ("valley_without_a_bottom", Route::Largest, 38, 8),
        ("valley_without_a_bottom", Route::ActiveLimit, 96, 8),
        ("crashes_on_a_plateau", Route::ActiveLimit, 12, 64),
        ("crashes_on_a_plateau", Route::ActiveLimit, 17, 8),
        ("decayed_at_once", Route::Limit, 27, 1),
        ("decayed_at_once", Route::Limit, 85, 1),
        ("decayed_at_once", Route::ActiveLimit, 13, 64),
        ("wrong_sign", Route::Largest, 0, 64),
        ("timestamps", Route::ActiveLimit, 37, 64),
        ("decayed_at_once", Route::ActiveLimit, 26, 8),
        ("tiny_from_zero", Route::Largest, 29, 1),
        ("tiny_from_zero", Route::Fit, 23, 64),
        ("valley_in_tiny_units", Route::Classic, 23, 8),
        ("valley_in_tiny_units", Route::Kink, 16, 8),
        ("valley_in_tiny_units", Route::Classic, 54, 1),
        ("valley_in_tiny_units", Route::Classic, 66, 1),
        ("large_constant", Route::ActiveLimit, 60, 64),
        ("large_constant", Route::ActiveLimit, 76, 8),
    ];
    for (family, route, seed, width) in runs {
        let options = Options::new().width(width);
        let (grade, report) = grade(named(family), route, seed, &options).unwrap();
        assert!(grade != Grade::False, "{family}, {route:?}: {report}");
    }
}
