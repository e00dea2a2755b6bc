//! What a method asks for.

use crate::{Point, Reply, space::FAILED};

/// Points that do not depend on each other's values. Old points and duplicates may be among them.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The step that asks, from 0. A step may ask for several batches.
    pub step: u64,
    /// The points, in the user's units, inside the bounds and rounded.
    pub queries: Vec<Query>,
}

/// One point of a [`Batch`].
#[derive(Clone, Debug)]
pub struct Query {
    /// Where to evaluate.
    pub point: Point,
    /// The plane that the point probes, if any.
    pub plane: Option<u32>,
    /// Whether the method can go on without it.
    pub need: Need,
}

/// How much a method needs the value of a point. It matters only to an owner that closes batches
/// early, and any other may evaluate every point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Need {
    /// If it is late, the search asks for it again, with a stand-in.
    #[default]
    Needed,
    /// It is worth as long a wait, but the method can do without it.
    Wanted,
    /// It fills a spare worker, and is not worth a longer wait than evaluations usually take.
    Spare,
    /// A stand-in for the query before it, on a worker that would be idle. Either answer will do.
    Twin,
    /// It was late before. If it comes, the query before it needs no answer.
    Rival,
    /// It was late before. The method takes its value if that has come, and waits no longer.
    Watched,
}

impl Need {
    /// Whether such a query is to be evaluated. The others only ask after a point that is out.
    pub fn is_paid(self) -> bool {
        !matches!(self, Self::Rival | Self::Watched)
    }

    /// Whether such a query may answer for the one before it.
    pub fn is_alternative(self) -> bool {
        matches!(self, Self::Twin | Self::Rival)
    }
}

impl Query {
    pub(crate) fn with(self, need: Need) -> Self {
        Self { need, ..self }
    }
}

impl From<Point> for Query {
    fn from(point: Point) -> Self {
        Self { point, plane: None, need: Need::Needed }
    }
}

/// The replies as numbers, with [`FAILED`] for each that has none.
pub fn values_of(replies: &[Reply]) -> Vec<f64> {
    let value = |reply: &Reply| match *reply {
        Reply::Value(value) => value,
        Reply::Failed | Reply::Late => FAILED,
    };
    replies.iter().map(value).collect()
}
