//! What a user states: variables, points, outcomes and settings.

pub mod case;
pub mod discrete;
pub mod field;
pub mod fitting;
pub mod formulas;
pub mod goal;
pub mod good_to;
pub mod likelihood;
pub mod limit;
pub mod margin;
pub mod numbers;
pub mod outcome;
pub mod outputs;
pub mod point;
pub mod prior;
pub mod program;
pub mod rank;
pub mod reduce;
pub mod row;
pub mod scatter;
pub mod scoring;
pub mod settings;
pub mod sorter;
pub mod validation;
pub mod variable;

pub use self::{
    program::{Kind, Objective, Program, Row},
    rank::Rank,
};
