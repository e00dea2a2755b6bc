//! What crosses between C and Rust: pointers in, structs out, and never a panic.

use std::{
    any::Any,
    ffi::{CStr, c_char},
    mem::MaybeUninit,
    panic::{self, AssertUnwindSafe},
    ptr, slice,
};

use crate::{
    floating_point::HostMode,
    status::{Fault, Result, c_string, zosah_status},
};

/// The body of an exported function.
pub fn guard(body: impl FnOnce() -> Result<()>) -> zosah_status {
    guard_in(|_| body())
}

/// The body of one that calls back into the host.
pub fn guard_in(body: impl FnOnce(&HostMode) -> Result<()>) -> zosah_status {
    let result = HostMode::suspended(|host| panic::catch_unwind(AssertUnwindSafe(|| body(host))));
    let result = result.unwrap_or_else(|payload| Err(internal(&*payload)));
    result.map_or_else(Fault::publish, |()| zosah_status::ZOSAH_OK)
}

fn internal(payload: &(dyn Any + Send)) -> Fault {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref().copied()).unwrap_or("no message");
    Fault { status: zosah_status::ZOSAH_ERROR_INTERNAL, message: format!("a bug in zosah: {text}") }
}

pub fn required<T>(name: &str, pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| Fault::input(format!("{name} is a null pointer")))
}

/// Where a new object goes. It holds null until then, so the caller can always free it.
pub fn output<'a, T>(
    name: &str,
    place: Option<&'a mut MaybeUninit<*mut T>>,
) -> Result<&'a mut *mut T> {
    Ok(required(name, place)?.write(ptr::null_mut()))
}

/// The limit also catches a negative length that has become a huge one.
pub unsafe fn array<'a, T>(
    name: &str,
    values: *const T,
    length: usize,
    limit: usize,
) -> Result<&'a [T]> {
    if length > limit {
        return Err(Fault::input(format!("{name}: the length is {length}, and the limit {limit}")));
    }
    if length == 0 {
        return Ok(&[]);
    }
    required(name, (!values.is_null()).then_some(()))?;
    // SAFETY: the caller promises `length` values.
    Ok(unsafe { slice::from_raw_parts(values, length) })
}

pub unsafe fn c_str<'a>(name: &str, text: *const c_char) -> Result<&'a CStr> {
    // SAFETY: the caller promises a terminated string.
    required(name, (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }))
}

/// A struct for C, followed by whatever its pointers point into.
#[repr(C)]
pub struct Lent<T> {
    view: T,
    backing: Backing,
}

impl<T> Lent<T> {
    pub fn into_raw(build: impl FnOnce(&mut Backing) -> T) -> *mut T {
        let mut backing = Backing(Vec::new());
        Box::into_raw(Box::new(Self { view: build(&mut backing), backing })).cast()
    }

    pub unsafe fn free(view: *mut T) {
        if !view.is_null() {
            // SAFETY: it came from `into_raw`, and the view is the first field.
            drop(unsafe { Box::from_raw(view.cast::<Self>()) });
        }
    }
}

pub struct Backing(Vec<Box<dyn Any>>);

impl Backing {
    pub fn array<T: 'static>(&mut self, values: impl IntoIterator<Item = T>) -> *const T {
        let values = Vec::from_iter(values);
        let pointer = if values.is_empty() { ptr::null() } else { values.as_ptr() };
        self.0.push(Box::new(values));
        pointer
    }

    pub fn text(&mut self, text: &str) -> *const c_char {
        self.array(c_string(text).into_bytes_with_nul()).cast()
    }
}
