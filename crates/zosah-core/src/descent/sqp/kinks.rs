//! When to look for a kink in an output, and what follows from one.

use super::{
    bundle::Bundle,
    opening::FIRST_SPACING,
    outputs::{finds_other_noise, short_stride},
    state::State,
};
use crate::{
    differences::{Roughness, kink::Suspects},
    search::Oracle,
};

/// A table is looked into if one turn is this share of all that it shows.
const LONE_TURN: f64 = 0.7;
/// A kink may lie off its line. So after this many gradients, a longer one follows each but the first table.
const TROUBLED: usize = 10;

impl State {
    fn suspects(&self, oracle: &Oracle) -> Option<Suspects> {
        let (weights, spans) = (self.weights(), self.model.spans(&self.sizes));
        let may_have =
            !self.roughness.is_random && !oracle.space.has_discrete() && self.bundle.is_none();
        may_have.then(|| Suspects {
            weights,
            spans,
            sigmas: self.visible_sigmas(oracle),
            sizes: self.sizes.clone(),
        })
    }

    /// Looks into the table that has just been taken.
    pub async fn read_table(&mut self, oracle: &mut Oracle) {
        let Some((suspects, table)) = self.suspects(oracle).zip(self.roughness.line().cloned())
        else {
            return;
        };
        self.roughness.is_jagged |= suspects.is_jagged(&table.samples);
        let is_troubled =
            self.roughness.count > 1 && oracle.evaluations > TROUBLED * (self.sizes.len() + 1);
        if let Some(output) = suspects.find(oracle, &table.samples, LONE_TURN).await {
            self.hand_over(oracle, output).await;
        } else if is_troubled && !self.roughness.is_jagged {
            self.look_across(oracle, 1).await;
        }
    }

    /// Whether an output that counts misses the model by more than its digits or its jumps explain.
    pub fn is_strained(&self, oracle: &Oracle) -> bool {
        let weights = self.sensitivities();
        let is_pressed = self.model.surrogate.pressed.iter().any(|&i| weights[i] != 0.0);
        !self.roughness.is_jagged && (is_pressed || self.is_beyond_digits(oracle, self.sigma()))
    }

    /// Looks on the way to the point that the model has missed most, and as far the other way. Any further
    /// of so many `lines` take random directions.
    pub async fn look_across(&mut self, oracle: &mut Oracle, lines: usize) {
        let suspects = self.suspects(oracle);
        let Some((suspects, missed)) = suspects.zip(self.roughness.missed.as_ref()) else { return };
        let mut way = (missed - &self.centre.x) * 1.5;
        for _ in 0..lines {
            let line = suspects.across(oracle, &self.centre, &way).await;
            if let Some(output) = suspects.find(oracle, &line, 0.0).await {
                return self.hand_over(oracle, output).await;
            } else if suspects.is_jagged(&line) {
                return;
            }
            way = oracle.random_vector(way.len()).component_mul(&self.sizes) * FIRST_SPACING;
        }
    }

    /// What tables have shown so far may have been the kinks of this `output`, so the noise is measured close up.
    async fn hand_over(&mut self, oracle: &mut Oracle, output: usize) {
        self.roughness = Roughness::default();
        let stride = short_stride(oracle, self);
        finds_other_noise(oracle, self, &stride).await;
        self.bundle = Some(Bundle::new(self, output));
    }
}
