//! Shares each round out among the ends that are still open.

use std::collections::HashSet;

use super::{
    extreme::Aim,
    opening::{evidence, outward},
    quest::{Quest, Wish},
    region::Region,
    warp::Warp,
};
use crate::{
    End, EndKind, Intervals, MAX_ENDS, Need, PointKey, Uncertainty, Vector,
    inference::{afterwards::slopes, ledger::Ledger},
    noise::SIGNIFICANCE,
    search::{Oracle, Sample},
    space::Space,
};

/// An end is given up after so many visits and one for each variable. All are, past so many points for each.
const MOST_VISITS: usize = 20;
const MOST_POINTS: usize = 12;
/// A point that gains this share of the rise is a better fit.
const BETTER: f64 = 0.05;

/// The intervals, unless a better fit turns up. `lowest` is the best value, and follows any slight gain.
pub async fn find(
    oracle: &mut Oracle,
    ledger: &Ledger,
    known: &Uncertainty,
    level: f64,
    lowest: &mut f64,
) -> Option<Intervals> {
    // Over the region every variable counts, even one that a bound holds or the noise hides at the best fit.
    let unranked = oracle.space.dimension().saturating_sub(known.rank);
    let (goal, scatter) = (ledger.goal(), known.ellipsoid.scatter?.less(unranked));
    let (rise, start) = (scatter.rise(level), oracle.space.start());
    let centre = oracle.samples(std::slice::from_ref(&start)).await.remove(0);
    let predictions = centre.as_ref().map_or(&[][..], |centre| goal.split(&centre.outputs).1);
    let unsure = |value: f64| [End { value, kind: EndKind::Unsure }; 2];
    let parameter = |(value, of): (f64, &crate::Variable)| match of.lower == of.upper {
        true => [End { value, kind: EndKind::Bound }; 2],
        false => unsure(value),
    };
    let mut intervals = Intervals {
        level,
        errors: scatter.quantile(level),
        parameters: oracle
            .space
            .point(&start)
            .to_vec()
            .into_iter()
            .zip(&ledger.variables)
            .map(parameter)
            .collect(),
        predictions: predictions.iter().copied().map(unsure).collect(),
    };
    let Some(centre) = centre.filter(|_| !start.is_empty() && rise > 0.0) else {
        return Some(intervals);
    };

    let mut samples = ledger.samples(&oracle.space, &centre.outputs, centre.f);
    let mut asked: HashSet<PointKey> =
        samples.iter().map(|one| oracle.space.point(&one.x).key()).collect();
    let is_feasible = |one: &Sample| goal.worst_in(goal.split(&one.outputs).0).1 == 0.0;
    let record =
        samples.iter().filter(|one| is_feasible(one)).map(|one| one.f).fold(centre.f, f64::min);
    // The search has set aside any that lie far below its result.
    samples.retain(|one| one.f > centre.f - rise || !is_feasible(one));
    let opened = slopes(&oracle.space, &samples)
        .and_then(|slopes| evidence(&oracle.space, &goal, known, &samples, &slopes, rise));
    let mut latest = opened.and_then(|known| {
        let warp = Warp::presumed(&known.frame);
        Region::new(known, warp, 0)
    });
    let (n, x) = (start.len(), outward(&oracle.space, &start));
    let aims = (0..n + intervals.predictions.len())
        .flat_map(|quantity| [-1.0, 1.0].map(|sign| Aim { quantity, sign }));
    let mut quests: Vec<Quest> = aims.take(MAX_ENDS).map(|aim| Quest::new(aim, &x)).collect();
    let mut descents = 0;
    while let Some(region) = latest {
        oracle.narrow(0);
        let mut wishes = plan(&region, &mut quests, oracle.width.0);
        quests.iter().for_each(|quest| enter(&mut intervals, &oracle.space, &region, quest));
        if wishes.is_empty() && descents < MOST_VISITS / 2 {
            (wishes, descents) =
                (Vec::from_iter(lower_point(&region, &quests).map(|wish| (0, wish))), descents + 1);
        }
        if wishes.is_empty() {
            break;
        }
        let places: Vec<Vector> = wishes
            .iter()
            .map(|(_, wish)| fresh(&oracle.space, &region, wish.x.clone(), &mut asked))
            .collect();
        oracle.mailbox.lock().intervals = Some(intervals.clone());
        let need = |k: usize| if wishes[k].1.need.is_finite() { Need::Spare } else { Need::Wanted };
        let mut found = oracle.samples_eagerly(&places, need).await;
        for (((k, wish), place), sample) in wishes.iter().zip(&places).zip(&found) {
            if wish.is_trial {
                quests[*k].learn(
                    &region,
                    &outward(&oracle.space, place),
                    sample.as_ref().map(|one| one.f),
                );
            }
        }
        found.extend(oracle.take_late().into_iter().map(Some));
        let least = found
            .iter()
            .flatten()
            .filter(|one| is_feasible(one))
            .map(|one| one.f)
            .fold(f64::INFINITY, f64::min);
        if least < record - BETTER * rise - SIGNIFICANCE * region.noise {
            return None;
        }
        *lowest = lowest.min(least);
        latest = region.with(
            found
                .into_iter()
                .flatten()
                .map(|one| Sample { x: outward(&oracle.space, &one.x), ..one }),
        );
    }
    Some(intervals)
}

/// The points of the next round, each with its end. Ends with the fewest visits come first. Once they
/// leave half of the workers free, those that are done are looked at again.
fn plan(region: &Region, quests: &mut [Quest], width: usize) -> Vec<(usize, Wish)> {
    let (mut wishes, mut asking) = (Vec::new(), 0);
    let spare = quests.iter().filter(|quest| quest.end.is_none()).count() < width;
    let is_full = region.values.len() > MOST_POINTS * (quests.len() + MOST_VISITS);
    for kind in [None, Some(EndKind::Found)] {
        let mut due: Vec<usize> =
            (0..quests.len()).filter(|&k| quests[k].end.map(|end| end.kind) == kind).collect();
        due.sort_by_key(|&k| quests[k].visits);
        for k in due {
            let quest = &mut quests[k];
            let own = if asking < width { quest.review(region, spare) } else { break };
            if !own.is_empty() && (is_full || quest.visits >= MOST_VISITS + region.dimension()) {
                quest.end = Some(quest.guess(region));
            } else if !own.is_empty() {
                (asking, quest.visits) = (asking + 1, quest.visits + 1);
                wishes.extend(own.into_iter().map(|wish| (k, wish)));
            }
        }
        if 2 * asking > width {
            break;
        }
    }
    wishes.sort_by(|a, b| b.1.need.total_cmp(&a.1.need));
    wishes.truncate(width);
    wishes
}

/// A point that the model takes to beat the best fit, if a descent from any end leads to one.
fn lower_point(region: &Region, quests: &[Quest]) -> Option<Wish> {
    let (warp, known) = (&region.warp, &region.known);
    let lowest = |quest: &Quest| {
        let u = warp.inward(&quest.x);
        let ends = [&u.add_scalar(-1.0).sup(&warp.lower), &u.add_scalar(1.0).inf(&warp.upper)];
        let found = region.extreme(Aim { quantity: 0, sign: 0.0 }, ends, &u, (&u, 0.0));
        (known.program.f(&found.outputs) + known.rise * known.excess(&found.outputs), found.u)
    };
    let (f, u) = quests.iter().map(lowest).min_by(|a, b| a.0.total_cmp(&b.0))?;
    (f < region.values[region.best] - BETTER * known.rise).then(|| Wish {
        need: f64::INFINITY,
        x: region.outward(&u),
        is_trial: false,
    })
}

/// The coordinates of `x`. If it has been `asked` for, it moves a little towards the best fit, but not off a bound.
fn fresh(space: &Space, region: &Region, mut x: Vector, asked: &mut HashSet<PointKey>) -> Vector {
    let frame = &region.known.frame;
    let inward = |x: &Vector| space.settle(&space.map(|i| space.axis(i).inward(x[i])));
    for _ in 0..MOST_VISITS {
        if asked.insert(space.point(&inward(&x)).key()) {
            break;
        }
        let is_inside = |i: usize| frame.lower[i] < x[i] && x[i] < frame.upper[i];
        x = space.map(|i| x[i] + if is_inside(i) { 0.003 * (frame.centre[i] - x[i]) } else { 0.0 });
    }
    inward(&x)
}

/// Puts a quest's end among the `intervals`. Until it has one, that is unsure.
fn enter(intervals: &mut Intervals, space: &Space, region: &Region, quest: &Quest) {
    let (Aim { quantity, sign }, n) = (quest.aim, space.dimension());
    let mut end = quest.end.unwrap_or_else(|| quest.guess(region));
    let ends = match quantity.checked_sub(n) {
        Some(k) => &mut intervals.predictions[k],
        None => {
            let axis = space.axis(quantity);
            if end.kind == EndKind::Bound && sign < 0.0 && axis.logarithmic {
                end.value = axis.variable.lower.max(0.0);
            }
            &mut intervals.parameters[axis.index]
        }
    };
    ends[usize::from(sign > 0.0)] = end;
}
