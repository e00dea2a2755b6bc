//! Finds a hidden constraint by bisection, so that steps can slide along it.

use crate::{
    Vector,
    differences::MAX_PROBE,
    search::Oracle,
    space::{Centre, HiddenConstraint, Offset},
};

/// The nearest edge that a double can show, as a share of a variable's size.
const NEAREST: f64 = 1e-14;
/// Enough to place each crossing within 0.1%.
const EDGE_BISECTIONS: usize = 15;

/// Offsets along one variable, with the edge between them.
struct Bracket {
    variable: usize,
    good: f64,
    failed: f64,
}

impl Bracket {
    fn middle(&self) -> f64 {
        self.good * (self.failed / self.good).sqrt()
    }
}

/// The plane through the nearest failure along each axis from `x`, if any axis has one.
pub async fn find_hidden_constraint(oracle: &mut Oracle, x: &Vector) -> Option<HiddenConstraint> {
    let centre = Centre::new(&oracle.space, x.clone());
    let sizes = oracle.space.sizes(x);
    let both_ways = (0..x.len()).flat_map(|i| [(i, 1.0), (i, -1.0)]);
    let brackets = both_ways.map(|(i, sign)| Bracket {
        variable: i,
        good: sign * NEAREST * sizes[i],
        failed: sign * (MAX_PROBE * sizes[i]).min(oracle.space.room(i, x[i], sign)),
    });
    let mut brackets: Vec<Bracket> = brackets.filter(|b| b.failed.abs() > b.good.abs()).collect();
    let mut fails = fail_at(oracle, &centre, &brackets, |b| b.failed).await.into_iter();
    brackets.retain(|_| fails.next() == Some(true));
    for _ in 0..EDGE_BISECTIONS {
        let fails = fail_at(oracle, &centre, &brackets, Bracket::middle).await;
        for (bracket, fails) in brackets.iter_mut().zip(fails) {
            *if fails { &mut bracket.failed } else { &mut bracket.good } = bracket.middle();
        }
    }
    HiddenConstraint::through(x, brackets.iter().map(|b| (b.variable, b.good)), &sizes)
}

async fn fail_at(
    oracle: &mut Oracle,
    centre: &Centre,
    brackets: &[Bracket],
    length: impl Fn(&Bracket) -> f64,
) -> Vec<bool> {
    let offsets: Vec<_> = brackets.iter().map(|b| Offset::Axis(b.variable, length(b))).collect();
    let once: Vec<_> = offsets.iter().map(|offset| (offset, 1.0)).collect();
    let values = oracle.values_around(centre, &once).await;
    values.into_iter().map(f64::is_infinite).collect()
}
