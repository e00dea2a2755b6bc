//! The points that starts are chosen from.
//!
//! Most fill the box. Once a few minima are known, others are *variations* of the best one: a model
//! is often right in most of its parameters and wrong in a few.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{screen::Screen, visit::Visit};
use crate::{Point, Vector, space::Cube};

/// So many points are screened before the second start, and this multiple of n + 1 for each later one.
pub const FIRST_SCREENED: u64 = 24;
const SCREENED: usize = 3;
/// A variation has up to this share of its coordinates drawn anew.
const MOST_VARIED: f64 = 0.6;

#[derive(Clone, Copy)]
pub enum Origin {
    Filling,
    Variation,
}

/// The points of one kind.
#[derive(Default)]
struct Source {
    screen: Screen,
    seed: u32,
    drawn: u64,
    /// How many have come back, and how many became starts.
    answered: u64,
    taken: u64,
}

pub struct Starts {
    /// By [`Origin`].
    sources: [Source; 2],
    /// How many points are screened for each start.
    each: u64,
    rng: ChaCha8Rng,
}

impl Starts {
    pub fn new(dimension: usize, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let sources = [(); 2].map(|()| Source { seed: rng.random(), ..Source::default() });
        Self { sources, each: (SCREENED * (dimension + 1)) as u64, rng }
    }

    /// How many more points must come back before the start that follows so many `earlier` ones.
    pub fn lacks(&self, earlier: u64) -> u64 {
        let due = FIRST_SCREENED + self.each * earlier.saturating_sub(1);
        due.saturating_sub(self.sources.iter().map(|source| source.answered).sum())
    }

    /// The next point. If there is a `best` place to vary, the two kinds take turns.
    pub fn draw(&mut self, cube: &Cube, best: Option<&Vector>) -> (Origin, Point) {
        let [filling, variations] = &self.sources;
        let best = best.filter(|_| variations.drawn + FIRST_SCREENED < filling.drawn);
        let kind = if best.is_some() { Origin::Variation } else { Origin::Filling };
        let source = &mut self.sources[kind as usize];
        let place = cube.sobol(source.drawn, source.seed);
        source.drawn += 1;
        match best {
            Some(best) => (kind, cube.point(&vary(best, place, &mut self.rng))),
            None => (kind, cube.point(&place)),
        }
    }

    /// Takes what came of a point. Searches have `reached` the other points.
    pub fn add<'a>(
        &mut self,
        kind: Origin,
        visit: Option<Visit>,
        reached: impl Iterator<Item = &'a Visit>,
    ) {
        self.sources[kind as usize].answered += 1;
        if let Some(visit) = visit {
            self.sources[1 - kind as usize].screen.shade(&visit);
            self.sources[kind as usize].screen.add(visit, reached);
        }
    }

    /// Takes note of a point that a search has reached, or sets out from.
    pub fn shade(&mut self, visit: &Visit) {
        self.sources.iter_mut().for_each(|source| source.screen.shade(visit));
    }

    /// The next start, unless every point has failed or was used.
    pub fn take(&mut self) -> Option<Visit> {
        let [filling, variations] = &mut self.sources;
        let is_due = variations.taken < filling.taken
            && 2 * variations.answered >= self.each * (variations.taken + 1);
        let sources = if is_due { [variations, filling] } else { [filling, variations] };
        sources.into_iter().find_map(|source| {
            let start = source.screen.most_promising()?.clone();
            source.taken += 1;
            Some(start)
        })
    }
}

/// `best`, with a few coordinates of the `drawn` place.
fn vary(best: &Vector, drawn: Vector, rng: &mut ChaCha8Rng) -> Vector {
    let (share, surely) = (MOST_VARIED * rng.random::<f64>(), rng.random_range(0..best.len()));
    let pick = |i: usize, _| if i == surely || rng.random_bool(share) { drawn[i] } else { best[i] };
    Vector::from_fn(best.len(), pick)
}
