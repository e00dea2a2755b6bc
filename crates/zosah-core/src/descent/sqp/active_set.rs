//! The chart in which the active limits are bounds, for the check of a minimum.

use super::{
    state::{NEGLIGIBLE_SHARE, State},
    subproblem::DEPENDENT,
};
use crate::{
    Matrix, Reduce, Vector,
    check::{Candidate, Reduced, Residuals},
    differences::LEAST_SPACING,
    linalg::dense,
    noise::{AIM, COARSE, LEAST_REPLICATE_NOISE},
    problem::{Kind, Objective},
    search::{Chart, Elimination, Oracle, Sample},
    space::NEARBY,
};

/// What the check is to examine at the state's centre.
pub fn candidate(oracle: &Oracle, state: &State) -> Candidate {
    let State { program, centre, model, sizes, penalties, multipliers, .. } = state;
    let (mut conditions, shares) = conditions(state);
    // Absolute values that have come down to zero can fall no further, however many of them meet there.
    let reach = state.sensitivities().dot(&model.spans(&oracle.space.modest_sizes(&model.x)));
    let is_zero = matches!(oracle.goal.reduction(), Some(Reduce::MaxAbs | Reduce::AbsSum))
        && program.f(&model.values).abs() <= NEGLIGIBLE_SHARE * reach;
    conditions.retain(|_| !is_zero);
    if conditions.is_empty() && matches!(program.objective, Objective::Squares(..)) {
        let spacings = state.spacings.map(|h| h.clamp(LEAST_SPACING, NEARBY)).component_mul(sizes);
        let (centre, program, penalties) = (centre.clone(), program.clone(), penalties.clone());
        return Candidate::Fit(Residuals { centre, program, penalties, spacings });
    }
    let (mut elimination, mut kept, slacks) = eliminate(oracle, state, conditions);
    if is_zero {
        kept.retain(|&j| model.jacobian.column(j).amax() == 0.0);
        elimination.tangent = Matrix::zeros(0, kept.len());
    }
    let is_plain = elimination.basic.is_empty() && matches!(program.objective, Objective::Score);
    // The gain that matters is a share of the Lagrangian's terms, which do not cancel as f's may.
    let outputs = centre.vector();
    let f = program.smooth_f(&outputs, &shares);
    let terms = program.limits().map(|(k, row)| (multipliers.rows[k] * row.value(&outputs)).abs());
    let shift = if is_plain { 0.0 } else { terms.sum::<f64>().copysign(f) };
    let slopes = program.weights(&model.values, &shares);
    let printed = state.worth(&oracle.noise.of_outputs(&outputs));
    let noise = match is_plain {
        true => oracle.noise.outputs.as_ref().map_or(0.0, |each| each.measured[0]),
        // Round-off is reckoned from slopes, which may be far off. Much of it must be measured.
        false => state.sigma().min(printed.max(LEAST_REPLICATE_NOISE * (f + shift).abs())),
    };
    let chart = Chart {
        centre: centre.clone(),
        kept,
        slacks,
        elimination,
        program: program.clone(),
        shares: Some(shares),
        penalties: penalties.clone(),
        shift,
        noise,
        reach: if is_plain { f64::INFINITY } else { (f + shift).abs() / 2.0 + AIM * noise },
    };
    let (frame, subproblem) = (chart.frame(), state.subproblem());
    let scaled = Matrix::from_diagonal(&sizes.map(f64::recip)) * &frame;
    let hessian = dense::inner(
        &scaled,
        &(subproblem.hessian(&subproblem.at_centre(multipliers), multipliers) * &scaled),
    );
    let gradient = frame.tr_mul(&model.jacobian.tr_mul(&slopes));
    Candidate::Charted(Box::new(Reduced { chart, gradient, hessian, success: None, slight: 0.0 }))
}

/// The chart of the merit itself around `centre`, in all variables.
pub fn merit_chart(oracle: &Oracle, state: &State, centre: Sample) -> Chart {
    let (elimination, kept, slacks) = eliminate(oracle, state, Vec::new());
    let (program, penalties, noise) =
        (state.program.clone(), state.penalties.clone(), state.sigma());
    Chart {
        centre,
        kept,
        slacks,
        elimination,
        program,
        shares: None,
        penalties,
        shift: 0.0,
        noise,
        reach: f64::INFINITY,
    }
}

/// Σ weight·output = end, or else it may move away from there in the direction of `release`.
struct Condition {
    weights: Vec<(usize, f64)>,
    end: f64,
    /// How far it may move, with the sign. An equality has 0.
    release: f64,
}

/// What holds the centre, and the share of each of the objective's own rows in the smooth f.
fn conditions(state: &State) -> (Vec<Condition>, Vector) {
    let (rows, values, multipliers) =
        (&state.program.rows, &state.model.values, &state.multipliers);
    let (pulls, nearness) = (&multipliers.rows, state.nearness());
    // Of several pieces that tie, the one that bears most is f, and the others are limits below it.
    let pieces = (0..rows.len()).filter(|&k| rows[k].kind == Kind::Piece);
    let f = state.program.f(values);
    let is_top = |&k: &usize| {
        f - rows[k].excess(values) <= 2.0 * nearness[rows[k].output] * rows[k].factor.abs()
    };
    let top = pieces.filter(is_top).max_by(|&a, &b| pulls[a].total_cmp(&pulls[b]));
    let (mut conditions, mut shares) = (Vec::new(), pulls * 0.0);
    let mut is_active = vec![false; rows.len()];
    multipliers.active.iter().for_each(|&k| is_active[k] = true);
    for (k, row) in rows.iter().enumerate() {
        let (own, value, side) = ((row.output, row.factor), row.value(values), pulls[k].signum());
        let is_on = |end: f64| is_active[k] && (value - end).abs() <= nearness[row.output];
        match (row.kind, top) {
            (Kind::Limit, _) if row.is_equality() => {
                conditions.push(Condition { weights: vec![own], end: row.upper, release: 0.0 })
            }
            (Kind::Limit, _) => {
                let (end, inward) = if row.upper - value < value - row.lower {
                    (row.upper, -1.0)
                } else {
                    (row.lower, 1.0)
                };
                conditions.extend(is_on(end).then(|| Condition {
                    weights: vec![own],
                    end,
                    release: inward * (row.upper - row.lower),
                }));
            }
            (Kind::Absolute, _) if is_on(0.0) => {
                shares[k] = side;
                conditions.push(Condition {
                    weights: vec![own],
                    end: 0.0,
                    release: side * f64::INFINITY,
                });
            }
            (Kind::Absolute, _) => shares[k] = value.signum(),
            (Kind::Piece, Some(top)) if top == k => shares[k] = 1.0,
            (Kind::Piece, Some(top)) if is_active[k] && is_top(&k) => {
                let weights = vec![own, (rows[top].output, -rows[top].factor)];
                conditions.push(Condition {
                    weights,
                    end: row.upper - rows[top].upper,
                    release: f64::NEG_INFINITY,
                });
            }
            (Kind::Piece, _) => {}
        }
    }
    (conditions, shares)
}

/// Solves the independent `conditions` for as many variables, which are clear of their bounds if they
/// can be. It also gives the variables that stay, and the slacks.
fn eliminate(
    oracle: &Oracle,
    state: &State,
    conditions: Vec<Condition>,
) -> (Elimination, Vec<usize>, Vec<(String, f64)>) {
    let (State { model, sizes, multipliers, .. }, space) = (state, &oracle.space);
    let room = space.map(|j| match space.margin(j, model.x[j]) / (NEARBY * sizes[j]) {
        ..1e-3 if multipliers.held.contains(&j) => 0.0,
        room => room.clamp(1e-3, 1.0),
    });
    let movable = sizes.zip_map(&room, |size, room| if room > 0.0 { size } else { 0.0 });
    let (mut span, mut chosen, mut normals) = (dense::Span::default(), Vec::new(), Vec::new());
    let (equalities, others): (Vec<_>, Vec<_>) =
        conditions.into_iter().partition(|one| one.release == 0.0);
    for condition in equalities.into_iter().chain(others) {
        let parts =
            condition.weights.iter().map(|&(i, weight)| model.jacobian.row(i).transpose() * weight);
        let normal: Vector = parts.sum();
        let length = normal.component_mul(sizes).norm();
        let error: f64 =
            condition.weights.iter().map(|&(i, weight)| weight.abs() * state.errors[i]).sum();
        let least = (3.0 * error / length).clamp(1e-8, DEPENDENT);
        if length.is_normal()
            && span.extend(normal.component_mul(&movable) / length, least).is_some()
        {
            normals.push(normal);
            chosen.push(condition);
        }
    }
    let mut basic =
        dense::pivots(dense::scaled(&span.into_matrix(sizes.len()).transpose(), &room), 0.0);
    let normal = |a: usize, b: usize| normals[a][basic[b]] * sizes[basic[b]];
    let inverse = Some(Matrix::from_fn(basic.len(), basic.len(), normal))
        .filter(|square| !square.is_empty())
        .and_then(|square| square.full_piv_lu().try_inverse());
    let inverse = inverse.filter(dense::is_finite).unwrap_or_default();
    basic.truncate(inverse.nrows());
    let inverse = Matrix::from_diagonal(&sizes.select_rows(&basic)) * inverse;
    let (mut gauge, mut level) =
        (Matrix::zeros(basic.len(), model.values.len()), Vector::zeros(basic.len()));
    let (mut releases, mut slacks) = (Vec::new(), Vec::new());
    for (Condition { weights, end, release }, column) in
        chosen.into_iter().zip(inverse.column_iter())
    {
        weights.iter().for_each(|&(i, weight)| gauge.column_mut(i).axpy(weight, &column, 1.0));
        level.axpy(end, &column, 1.0);
        if release != 0.0 {
            // A slack of 1 moves a variable by its size, and messages name that one.
            let shares = column.component_div(&sizes.select_rows(&basic));
            releases.push(column * (release.signum() / shares.amax()));
            slacks.push((space.identify(basic[shares.iamax()]).1, release.abs() * shares.amax()));
        }
    }
    let release = Matrix::from_fn(basic.len(), releases.len(), |a, k| releases[k][a]);
    let kept: Vec<usize> = (0..sizes.len()).filter(|j| !basic.contains(j)).collect();
    let mut elimination = Elimination::new(&model.jacobian, basic, &kept, gauge, level, &release);
    // A model has no exact zeros. Its errors would give an idle variable a slope, and the corrections do not need them.
    for (mut row, &i) in elimination.tangent.row_iter_mut().zip(&elimination.basic) {
        for (entry, &j) in row.iter_mut().zip(&kept) {
            *entry *= f64::from(entry.abs() * sizes[j] > COARSE * sizes[i]);
        }
    }
    (elimination, kept, slacks)
}
