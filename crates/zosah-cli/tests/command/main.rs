//! The `zosah` command, run as a user runs it. These tests need only a shell and awk.

mod before;
mod cases;
mod discrete;
mod eager;
mod edits;
mod fits;
mod folders;
mod formulas;
mod frames;
mod journal;
mod knowledge;
mod labels;
mod layouts;
mod limits;
mod long_numbers;
mod measurements;
mod mistakes;
#[cfg(feature = "mpi")]
mod mpi;
mod named_outputs;
mod numbers;
mod outputs;
mod processes;
mod protocols;
mod reading;
mod report;
mod resume;
mod running;
mod sandbox;
mod scripts;
mod starts;
mod stopping;
mod tables;
mod templates;
mod width;
mod wildcards;
