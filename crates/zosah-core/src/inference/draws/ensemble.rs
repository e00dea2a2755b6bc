//! Where each draw stands, and what its runs have shown.
//!
//! With J = U·diag(s)·Vᵀ, a draw lies at z = ξ − Vt. On the tangent, its best shift is t = s/(1 + s²)·Uᵀ(r(ξ) + e).

use std::sync::Arc;

use rand::{SeedableRng, rngs::ChaCha8Rng};

use crate::{
    Draw, Goal, Matrix, Point, Posterior, Vector,
    differences::OUTLIER,
    linalg::order::median,
    linalg::{Power, dense},
    model::{Singular, Tangent},
    search::Answer,
    space::Space,
};

/// Draws are made so many at a time, to save memory.
const AT_ONCE: usize = 64;
/// A draw is left where it is if moving promises less than this much of χ².
const SETTLED: f64 = 0.25;
/// It is run at most so many times, or twice as many while each run cuts its misfit to `GAINING` of what it was.
pub const MOST_RUNS: usize = 4;
const GAINING: f64 = 0.75;

pub struct Ensemble {
    pub space: Space,
    pub goal: Goal,
    tangent: Arc<Tangent>,
    seed: u64,
    pub members: Vec<Member>,
    pub prior: Vec<Draw>,
    /// The sum of Uᵀ(r − tangent) over the first runs, and their number.
    departures: (Vector, usize),
    /// The misfit that a true draw has on average.
    pub expected: f64,
    /// Whether the fit was exact enough for each draw to be made exact too.
    pub is_exact: bool,
    /// The median misfit of the latest check, and whether the draws have ended as sound.
    pub misfit: f64,
    pub is_sound: bool,
}

#[derive(Default)]
pub struct Member {
    pub runs: usize,
    /// That of its last run, unless it failed.
    pub misfit: Option<f64>,
    pub is_settled: bool,
    pub is_gaining: bool,
    /// A draw that fails at its first run is made anew. That is the posterior, given that the simulation works.
    failures: usize,
    /// Its best run so far.
    kept: Option<Kept>,
}

struct Kept {
    objective: f64,
    shift: Vector,
    /// The shift that would be best if the tangent's slopes held here, and the one to try.
    aim: Vector,
    next: Vector,
    draw: Draw,
}

/// A draw on its way to a run.
pub struct Placed {
    pub point: Point,
    member: usize,
    shift: Vector,
    noise: Vector,
    /// Uᵀ(r + e) by the tangent, at ξ.
    linear: Vector,
}

impl Ensemble {
    /// The fit's result has these `terms`.
    pub fn new(
        space: Space,
        goal: Goal,
        tangent: Arc<Tangent>,
        terms: &[f64],
        is_exact: bool,
        (count, seed): (usize, u64),
    ) -> Self {
        let least = goal.fitting.rooted(terms).0.component_mul(&tangent.units).norm_squared();
        Self {
            departures: (Vector::zeros(tangent.jacobian.values.len()), 0),
            expected: (least + tangent.jacobian.resolved().sum()).max(tangent.units.len() as f64),
            members: (0..count).map(|_| Member::default()).collect(),
            prior: Vec::new(),
            misfit: f64::NAN,
            is_sound: false,
            space,
            goal,
            tangent,
            seed,
            is_exact,
        }
    }

    /// ξ of all modes as rows, and e as columns. A draw's numbers do not depend on how many there are.
    fn random(&self, members: &[usize]) -> (Matrix, Matrix) {
        let (n, m) = (self.space.dimension(), self.tangent.units.len());
        let (mut white, mut noise) =
            (Matrix::zeros(members.len(), n), Matrix::zeros(m, members.len()));
        for (k, &member) in members.iter().enumerate() {
            let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
            rng.set_stream((1 + member as u64) << 8 | self.members[member].failures as u64);
            white.set_row(k, &dense::normal(1, n, &mut rng).row(0));
            noise.set_column(k, &dense::normal(m, 1, &mut rng).column(0));
        }
        (white, noise)
    }

    /// The shift that is best if Uᵀ(r + e) is `pull` at ξ.
    fn shift_for(&self, pull: &Vector) -> Vector {
        pull.zip_map(&self.tangent.jacobian.values, |pull, s| pull * s / (1.0 + s * s))
    }

    /// Where these `members` are to be run next.
    pub fn place(&self, members: &[usize]) -> Vec<Placed> {
        members.chunks(AT_ONCE).flat_map(|few| self.place_few(few)).collect()
    }

    fn place_few(&self, members: &[usize]) -> Vec<Placed> {
        let Tangent { modes, jacobian, .. } = &*self.tangent;
        let (white, noise) = self.random(members);
        let z = modes.contract(&modes.through(Power::InverseTransposed, white.clone()));
        let linear = dense::inner(&jacobian.left, &(self.tangent.at(&z) + &noise));
        let departure = &self.departures.0 / self.departures.1.max(1) as f64;
        let shift = |(k, &member): (usize, &usize)| match &self.members[member].kept {
            Some(kept) => kept.next.clone(),
            None => self.shift_for(&(linear.column(k) + &departure)),
        };
        let shifts = Vec::from_iter(members.iter().enumerate().map(shift));
        let moves = &jacobian.right * dense::columns(jacobian.values.len(), &shifts);
        let u = modes.through(Power::Root, white) - modes.expand(&moves);
        let placed = |(k, (point, shift))| Placed {
            point,
            member: members[k],
            shift,
            noise: noise.column(k).into(),
            linear: linear.column(k).into(),
        };
        modes.points(&self.space, &u).into_iter().zip(shifts).enumerate().map(placed).collect()
    }

    /// So many more draws of the prior.
    pub fn prior_points(&self, count: usize) -> Vec<Point> {
        let members = Vec::from_iter(self.prior.len()..self.prior.len() + count);
        let modes = &self.tangent.modes;
        modes.points(&self.space, &modes.through(Power::Root, self.random(&members).0))
    }

    /// What a run has given, and its residuals as the tangent has them.
    pub fn read(&self, answer: &Answer) -> (Draw, Option<Vector>) {
        let row = answer.value().and(answer.outputs.as_deref());
        let Some((terms, predictions)) = row.map(|row| self.goal.split(row)) else {
            return (unrun(answer.point.clone()), None);
        };
        let rooted = self.goal.fitting.rooted(terms).0.component_mul(&self.tangent.units);
        let draw = Draw {
            x: answer.point.clone(),
            misfit: Some(rooted.norm_squared()),
            residuals: terms[self.goal.fitting.priors.len()..].to_vec(),
            predictions: predictions.to_vec(),
        };
        let Tangent { residuals, origin, slopes, .. } = &*self.tangent;
        let change = Vector::from_column_slice(&draw.residuals) - origin;
        (draw, Some(residuals + change.component_mul(slopes)))
    }

    /// Takes the runs of a batch. One that misses by orders more than most do is a glitch, and counts as failed.
    pub fn take(&mut self, placed: Vec<Placed>, answers: &[Answer]) {
        let runs = Vec::from_iter(answers.iter().map(|answer| self.read(answer)));
        let usual = median(runs.iter().filter_map(|(draw, _)| draw.misfit)).max(self.expected);
        for (placed, (draw, residuals)) in placed.into_iter().zip(runs) {
            let residuals = residuals.filter(|_| draw.misfit < Some(OUTLIER.powi(3) * usual));
            self.take_one(placed, draw, residuals);
        }
    }

    fn take_one(
        &mut self,
        Placed { member, shift, noise, linear, .. }: Placed,
        draw: Draw,
        residuals: Option<Vector>,
    ) {
        let tangent = Arc::clone(&self.tangent);
        let (misfit, Singular { left, values, .. }) =
            (residuals.as_ref().and(draw.misfit), &tangent.jacobian);
        let run = residuals.map(|residuals| {
            let noisy = residuals + noise;
            let pull = left.tr_mul(&noisy) + values.component_mul(&shift);
            let (objective, aim) =
                (noisy.norm_squared() + shift.norm_squared(), self.shift_for(&pull));
            (Kept { objective, next: aim.clone(), aim, shift: shift.clone(), draw }, pull - linear)
        });
        let (member, stiffness) = (&mut self.members[member], values.map(|s| 1.0 + s * s));
        member.is_gaining =
            misfit.zip(member.kept_misfit()).is_some_and(|(now, before)| now < GAINING * before);
        (member.runs, member.misfit) = (member.runs + 1, misfit);
        match (run, &mut member.kept) {
            (Some((run, departure)), None) => {
                self.departures = (&self.departures.0 + departure, self.departures.1 + 1);
                member.kept = Some(run);
            }
            (Some((run, _)), Some(kept)) => kept.advance(run, &stiffness),
            (None, Some(kept)) => kept.next = shift.lerp(&kept.shift, 0.5),
            (None, None) => member.failures += 1,
        }
        let gain = |kept: &Kept| (&kept.aim - &kept.shift).map(|way| way * way).dot(&stiffness);
        member.is_settled = member.kept.as_ref().is_some_and(|kept| gain(kept) < SETTLED);
    }

    /// Whether each draw must end where it was simulated. So it must once only some go on, which cannot stand for all.
    pub fn runs_all(&self) -> bool {
        self.is_exact || self.goal.predicts() || self.members.iter().any(|one| one.runs > MOST_RUNS)
    }

    pub fn posterior(&self) -> Posterior {
        let runs_all = self.runs_all();
        let stays = |member: &Member| runs_all || member.is_settled;
        let kept =
            |member: &Member| Some(member.kept.as_ref().filter(|_| stays(member))?.draw.clone());
        let mut draws = Vec::from_iter(self.members.iter().map(kept));
        let moving = Vec::from_iter((0..draws.len()).filter(|&k| draws[k].is_none()));
        for Placed { member, point, .. } in
            moving.chunks(AT_ONCE).flat_map(|few| self.place_few(few))
        {
            draws[member] = Some(unrun(point));
        }
        let Self { misfit, is_sound, .. } = *self;
        Posterior {
            draws: draws.into_iter().flatten().collect(),
            prior: self.prior.clone(),
            is_sound,
            misfit,
        }
    }
}

impl Kept {
    /// Keeps the better of this and a later `run`. The draw has other slopes than the tangent, and two runs show
    /// how: it goes on from the mixture of them that leaves the least to correct (Anderson).
    fn advance(&mut self, run: Self, stiffness: &Vector) {
        let (now, before) = (&run.aim - &run.shift, &self.aim - &self.shift);
        let change = (&now - &before).component_mul(stiffness);
        let back = now.dot(&change) / (&now - &before).dot(&change).max(1e-300);
        if run.objective < self.objective {
            *self = Self { next: run.aim.lerp(&self.aim, back.clamp(-0.3, 0.5)), ..run };
        } else {
            let back = back.clamp(0.5, 0.9);
            self.next = run.shift.lerp(&self.shift, back) + now.lerp(&before, back) * (1.0 - back);
        }
    }
}

impl Member {
    /// The misfit of its best run.
    pub fn kept_misfit(&self) -> Option<f64> {
        self.kept.as_ref()?.draw.misfit
    }
}

fn unrun(x: Point) -> Draw {
    Draw { x, misfit: None, residuals: Vec::new(), predictions: Vec::new() }
}
