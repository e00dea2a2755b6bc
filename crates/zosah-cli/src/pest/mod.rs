//! Readers of PEST's files. They run nothing, and `problem::pest` makes a problem of what they give.

mod control;
mod equation;
mod instructions;
mod lines;
mod matrix;
mod observations;
mod options;
mod parameters;
mod records;
mod template;
mod uncertainty;

pub use self::{
    control::{Control, Pair},
    equation::{Equation, Term},
    instructions::Instructions,
    lines::Line,
    matrix::Matrix,
    observations::Observation,
    options::Options,
    parameters::{Parameter, Transform},
    template::{is_template, template},
    uncertainty::{Block, Naming, blocks},
};

/// The place of each name in a list. All names are in lower case.
pub type Index = std::collections::HashMap<String, usize>;
