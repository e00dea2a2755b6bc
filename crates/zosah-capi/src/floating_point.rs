//! Keeps the host's floating-point traps away from the solver.
//!
//! Simulation codes often trap on NaN and overflow (`-ffpe-trap`), and the solver computes with both.

use std::ffi::c_int;

/// Room for C's `fenv_t`, which takes 32 bytes at most on the systems that Rust supports.
#[repr(C, align(16))]
pub struct HostMode([u8; 128]);

unsafe extern "C" {
    safe fn feholdexcept(saved: &mut HostMode) -> c_int;
    fn fesetenv(saved: &HostMode) -> c_int;
}

impl HostMode {
    /// Runs `body` with no traps, as will the threads that it starts. Then it restores the host's
    /// traps and flags.
    pub fn suspended<T>(body: impl FnOnce(&Self) -> T) -> T {
        let mut host = Self([0; 128]);
        feholdexcept(&mut host);
        let result = body(&host);
        host.enter();
        result
    }

    /// Runs a callback as the host would, on any thread.
    pub fn call<T>(&self, callback: impl FnOnce() -> T) -> T {
        Self::suspended(|_| {
            self.enter();
            callback()
        })
    }

    fn enter(&self) {
        // SAFETY: every `HostMode` was filled by `feholdexcept`.
        unsafe { fesetenv(self) };
    }
}
