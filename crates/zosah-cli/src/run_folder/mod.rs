//! The folder that holds a run. The journal is the record; the rest is made from it for people.

mod call;
mod case_folders;
mod folder;
mod history;
mod limits;
mod pest;
mod posterior;
mod rescoring;
mod residuals;
mod results;
mod table;

pub use self::{
    call::Call,
    case_folders::folder_name,
    folder::{Manifest, RunFolder},
    rescoring::{Rescorer, evaluations, goal_of, records},
    results::{Ended, Results},
    table::{EvaluationTable, own_column, score_columns},
};
