//! The search space: the free variables, each linear or logarithmic and with a scale.

pub mod axis;
pub mod cube;
pub mod domain;
pub mod hidden_constraint;
pub mod iterate;
pub mod lattice;
pub mod lengths;
pub mod modes;
pub mod offset;
pub mod retraction;
pub mod scale;
pub mod scaling;
pub mod spread;

pub use self::{
    cube::{Cube, distance},
    domain::{FLOAT_STEPS, HIDDEN_GRAIN, Space},
    hidden_constraint::HiddenConstraint,
    iterate::{FAILED, Iterate},
    lengths::{
        FINER, FIRST_CHECK_SHARE, FIRST_STRIDE, LAST_STRIDE, MAX_TABLE_STRIDE, MISJUDGED, NEARBY,
    },
    modes::Modes,
    offset::{Centre, Offset},
};
