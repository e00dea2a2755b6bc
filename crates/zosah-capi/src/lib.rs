//! The C interface. `include/zosah.h` is generated from these sources, so their docs are C's.
//!
//! The safety contract of every function is the one at the top of that header.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod boundary;
mod callbacks;
mod fit;
/// cbindgen:ignore
mod floating_point;
mod form;
mod limits;
mod minima;
mod minimize;
mod options;
mod report;
mod results;
mod run;
mod solver;
mod status;

/// cbindgen:ignore
#[global_allocator]
static ALLOCATOR: zosah::Allocator = zosah::Allocator;
