//! The coordinates of a point, as they are stored.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zosah_core::Numbers;

/// Nobody reads more than so many, and in binary they take half the room and far less time.
const LONGEST_AS_TEXT: usize = 1_000;

pub(super) struct Coordinates<'a>(pub Cow<'a, [f64]>);

impl Serialize for Coordinates<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.len() {
            ..=LONGEST_AS_TEXT => self.0.serialize(serializer),
            _ => Numbers::from(self.0.to_vec()).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Coordinates<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Numbers::deserialize(deserializer)?.to_vec().into()))
    }
}
