//! A search, seen from both sides: the engine's `Search`, and a method's `Oracle`.

pub mod allowed;
pub mod best;
pub mod chart;
pub mod exchange;
pub mod history;
pub mod mailbox;
pub mod mending;
pub mod message;
pub mod minima;
pub mod oracle;
pub mod posterior;
pub mod query;
pub mod reason;
pub mod running;
pub mod sample;
pub mod solution;
pub mod summary;
pub mod uncertainty;
pub mod view;
pub mod width;

pub use self::{
    chart::{Chart, Elimination},
    exchange::{Answer, NARROWEST, RETRIES, RETRY_SHARE, WATCHED},
    oracle::Oracle,
    query::values_of,
    running::holds_residuals,
    sample::{Sample, lowest_of},
    width::Width,
};
