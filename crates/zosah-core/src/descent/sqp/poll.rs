//! Far probes along the directions in which the Lagrangian does not clearly bend upward.

use super::{state::State, study::Study, subproblem::Multipliers};
use crate::{
    Matrix, Vector, linalg::dense, problem::program::Kind, search::sampler::Sample, tuning,
};

pub struct Poll {
    /// For each direction the rungs ahead and then those behind. After them come single probes.
    pub places: Vec<Vector>,
    /// The variable that each direction moves most.
    leads: Vec<usize>,
    /// The variables that have grown far past their typical sizes. The last places take each further.
    grown: Vec<usize>,
}

impl Poll {
    /// Along the first `count` of the `principal` directions, which are in doubt, or along some of
    /// them and mixtures if they are many. The Newton `step` is in doubt too if it is long.
    pub fn new(
        study: &mut Study,
        state: &State,
        principal: &Matrix,
        count: usize,
        step: &Vector,
    ) -> Self {
        let (doubtful, most) = (principal.columns(0, count), tuning::DESIGN_POLLS);
        let mut draw = || study.sampler.oracle.random_vector(count);
        let direction = |a: usize| {
            if count > most && a >= most / 2 {
                doubtful * draw()
            } else {
                doubtful.column(a).into()
            }
        };
        let mut directions: Vec<Vector> = (0..count.min(most)).map(direction).collect();
        // What is flat in each direction may still fall between them, as xyz does.
        if (2..=most).contains(&count) {
            directions.push(doubtful * draw().abs().add_scalar(0.5));
        }
        // On the way to an asymptote, f is a bowl whose bottom keeps its distance.
        if state.share(step) > tuning::DESIGN_RUNGS[0] && count == 0 {
            directions.push(step.clone());
        }
        let rungs = |direction: &Vector| {
            let unit = direction / state.share(direction);
            let multiples =
                [1.0, -1.0].into_iter().flat_map(|side| tuning::DESIGN_RUNGS.map(|t| side * t));
            multiples.map(move |t| &state.model.x + &unit * t)
        };
        // An inflection, as of x³, looks like a bowl from one side. Its direction is then the flattest.
        let flattest = principal
            .column_iter()
            .take(usize::from(count == 0))
            .map(|direction| direction / state.share(&direction.into()));
        // Noise ends the descent further from it.
        let rung = tuning::DESIGN_RUNGS[usize::from(state.is_coarse())];
        let beside = flattest
            .flat_map(|unit| [1.0, -1.0].map(|side| &state.model.x + &unit * (side * rung)));
        let (space, x) = (study.space(), &state.model.x);
        let growth = |j: usize| {
            if space.axis(j).logarithmic { x[j].exp() } else { x[j].abs() / study.typical[j] }
        };
        let grown: Vec<usize> = (0..x.len())
            .filter(|&j| {
                growth(j) > tuning::DESIGN_RUN_OFF && space.room(j, x[j], x[j]).is_infinite()
            })
            .collect();
        let further = grown
            .iter()
            .map(|&j| x + dense::unit_vector(x.len(), j) * state.sizes[j].copysign(x[j]));
        Self {
            places: directions
                .iter()
                .flat_map(rungs)
                .chain(beside)
                .chain(faded_logarithms(study, state))
                .chain(further)
                .collect(),
            grown,
            leads: directions
                .iter()
                .map(|direction| direction.component_div(&state.sizes).iamax())
                .collect(),
        }
    }

    /// A variable along which f has levelled out, so that the minimum may lie at infinity.
    pub fn plateau(
        &self,
        study: &Study,
        state: &State,
        firm: &Multipliers,
        samples: &[Option<Sample>],
    ) -> Option<usize> {
        let (rungs, level) = (tuning::DESIGN_RUNGS.len(), 2.0 * state.resolution());
        let side = |lead: usize, first: usize| {
            let far = &self.places[first + rungs - 1];
            let outputs = || samples[first..first + rungs].iter().flatten().map(Sample::vector);
            let is_open =
                study.space().room(lead, far[lead], far[lead] - state.model.x[lead]).is_infinite();
            let is_level = outputs().count() == rungs
                && outputs().all(|outputs| blocked_rise(state, firm, &outputs) <= level);
            (is_open && is_level, outputs().any(|outputs| state.rise(&outputs) > level))
        };
        let is_plateau = |&(a, lead): &(usize, usize)| {
            let [(level_ahead, rises_ahead), (level_behind, rises_behind)] =
                [0, 1].map(|half| side(lead, (2 * a + half) * rungs));
            let has_faded =
                study.had_effect[lead] && state.model.jacobian.column(lead).amax() == 0.0;
            level_ahead && (rises_behind || has_faded) || level_behind && (rises_ahead || has_faded)
        };
        let mut further = self.grown.iter().zip(&samples[samples.len() - self.grown.len()..]);
        let is_no_worse = |sample: &Sample| state.merit(sample) <= state.merit_here() + level;
        let running_off =
            further.find(|(_, sample)| sample.as_ref().is_some_and(is_no_worse)).map(|(&j, _)| j);
        self.leads
            .iter()
            .copied()
            .enumerate()
            .find(is_plateau)
            .map(|(_, lead)| lead)
            .or(running_off)
    }
}

/// The way back to its start, for each logarithm that has fallen so far that it has no slope left.
fn faded_logarithms(study: &Study, state: &State) -> Vec<Vector> {
    let (x, pulls) = (&state.model.x, state.model.jacobian.abs().tr_mul(&state.weights().abs()));
    let (gradient, sigma, force) = (state.gradient(), state.sigma(), state.force());
    let is_faint = |j: usize| {
        pulls[j] < 1e-6 * force
            || pulls[j] < 1e-2 * force && gradient[j] < 100.0 * sigma && state.is_coarse()
    };
    let faded =
        (0..x.len()).filter(|&j| study.space().axis(j).logarithmic && x[j] < -3.0 && is_faint(j));
    faded
        .flat_map(|j| {
            [0.7, 0.4, 0.1].map(|t| study.space().map(|i| if i == j { t * x[j] } else { x[i] }))
        })
        .collect()
}

/// The Lagrangian's rise, with what the rows that are not `firm` add to the merit.
pub fn blocked_rise(state: &State, firm: &Multipliers, outputs: &Vector) -> f64 {
    let blocking = |outputs: &Vector| {
        let rows = || state.program.rows.iter().zip(&firm.multipliers).enumerate();
        let pieces = rows().filter(|(_, (row, _))| row.kind == Kind::Piece);
        let level: f64 =
            pieces.map(|(_, (row, multiplier))| multiplier * row.excess(outputs)).sum();
        let loose = rows().filter(|(k, _)| !firm.active.contains(k));
        let each = loose.map(|(k, (row, multiplier))| match row.kind {
            Kind::Limit => state.penalties[k] * row.excess(outputs).max(0.0),
            Kind::Piece => (row.excess(outputs) - level).max(0.0),
            Kind::Absolute => row.excess(outputs) - multiplier * row.value(outputs),
        });
        each.sum::<f64>()
    };
    state.rise(outputs) + blocking(outputs) - blocking(&state.model.values)
}
