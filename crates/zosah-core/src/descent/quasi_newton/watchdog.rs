//! The watchdog of Chamberlain, Powell, Lemaréchal and Pedersen: a few steps may rise, as across a
//! curved valley, and the search goes back to its lowest point if they do not pay.

use crate::{
    model::Model,
    noise::{NOISE_ALLOWANCE, Noise},
    step::{LineSearch, VANISHING},
};

/// How many steps in a row may stay above the lowest point.
const MAX_DETOUR: usize = 2;

#[derive(Default)]
pub struct Watchdog {
    /// Where to go back to, while the search is above its lowest point.
    checkpoint: Option<Checkpoint>,
}

/// A line with the lowest point on it, and the model that it came from.
struct Checkpoint {
    model: Model,
    line: LineSearch,
    steps_away: usize,
}

/// What became of a trial point.
pub enum Move {
    /// It is the lowest point, and was taken.
    Down,
    /// It was taken, because its own model predicts a value below the lowest.
    Detour,
    /// It was refused. This line holds the lowest point.
    Back(LineSearch),
}

impl Watchdog {
    pub fn is_on_detour(&self) -> bool {
        self.checkpoint.is_some()
    }

    /// Ends a detour, if there is one: puts the lowest point's model in `model`, and gives its line.
    pub fn go_back(&mut self, model: &mut Model) -> Option<LineSearch> {
        let checkpoint = self.checkpoint.take()?;
        *model = checkpoint.model;
        Some(checkpoint.line)
    }

    /// Judges a `trial` on `model`'s `line`, and leaves in `model` the one to go on from.
    pub fn judge(
        &mut self,
        model: &mut Model,
        line: LineSearch,
        trial: Option<Model>,
        noise: &Noise,
        predicted_decrease: impl Fn(&Model) -> f64,
    ) -> Move {
        self.checkpoint.take_if(|older| older.line.best().f > line.best().f);
        let (lowest, steps_away) = (self.checkpoint.as_ref())
            .map_or((line.best().f, 0), |older| (older.line.best().f, older.steps_away));
        let goal = lowest + NOISE_ALLOWANCE * noise.level(lowest);
        let is_hopeful = |trial: &Model| {
            let f = trial.iterate.f;
            steps_away < MAX_DETOUR
                && f - predicted_decrease(trial) <= goal
                && (goal <= 0.0 || VANISHING * f <= goal)
        };
        match trial {
            Some(trial) if trial.iterate.f <= goal => {
                (*model, self.checkpoint) = (trial, None);
                Move::Down
            }
            Some(trial) if is_hopeful(&trial) => {
                let model = std::mem::replace(model, trial);
                self.checkpoint.get_or_insert(Checkpoint { model, line, steps_away }).steps_away +=
                    1;
                Move::Detour
            }
            _ => Move::Back(self.go_back(model).unwrap_or(line)),
        }
    }
}
