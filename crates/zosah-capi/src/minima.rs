//! The minima that several starts have found, as C reads them.

use zosah::Minimum;

use crate::boundary::Backing;

/// One of the distinct minima. It is freed with the report.
#[repr(C)]
pub struct zosah_minimum {
    /// The best point that was evaluated there, with the report's `n` entries.
    pub x: *const f64,
    /// The value at `x`.
    pub f: f64,
    /// How far the worst limit is missed at `x`, or 0.
    pub violation: f64,
    /// How many starts ended there, or were ended because they had entered its basin.
    pub count: u64,
    /// Whether `x` passed the check of a minimum.
    pub checked: bool,
}

pub(crate) fn lend(minima: &[Minimum], backing: &mut Backing) -> *const zosah_minimum {
    let lend = |minimum: &Minimum| zosah_minimum {
        x: backing.array(minimum.x.clone()),
        f: minimum.f,
        violation: minimum.violation,
        count: minimum.count,
        checked: minimum.is_checked,
    };
    let minima: Vec<_> = minima.iter().map(lend).collect();
    backing.array(minima)
}
