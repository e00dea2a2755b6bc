//! A target that several outputs share, or that is a range: one of PEST's groups.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use zosah::{Output, journal::Numbers};

use super::{Mismatch, Series, Target};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Group {
    /// The output of each element. Without any, the target's own output has them all.
    pub members: Vec<String>,
    /// Anything from the target's value up to this costs nothing.
    pub up_to: Numbers,
}

impl Group {
    /// Each element is compared with the nearest value in its range.
    pub(super) fn compare<'a>(
        &'a self,
        (part, target): (usize, &'a Target),
        outputs: &HashMap<&str, &Output>,
    ) -> Result<Series<'a>, Mismatch> {
        let mut simulated = Vec::new();
        for name in self.members.iter().chain(self.members.is_empty().then_some(&target.output)) {
            let found = outputs.get(&**name).and_then(|output| output.numbers());
            simulated.extend(
                found.ok_or_else(|| Mismatch::new(format!("there is no output `{name}`")))?,
            );
        }
        let mut series = target.compare(part, &simulated)?;
        for (measured, &row) in series.measured.iter_mut().zip(&series.rows) {
            *measured = simulated[row].max(*measured).min(self.up_to[row]);
        }
        Ok(Series { names: &self.members, ..series })
    }
}
