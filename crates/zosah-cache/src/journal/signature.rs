//! The first line of a journal, which gives the version of its format.

pub(super) const SIGNATURE: &str = "zosah journal ";
pub(super) const VERSION: u32 = 3;

pub(super) fn first_line() -> String {
    format!("{SIGNATURE}{VERSION}\n")
}
