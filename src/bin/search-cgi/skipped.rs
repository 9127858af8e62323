//! What the static C library would do as each process starts, and no search needs. `build.rs` has it call
//! these in their place, which spares a CGI run a twentieth of its time.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};

/// It would read `/proc/self/exe`, for libraries that are sought beside the program. This is its own
/// answer where there is no `/proc`.
#[unsafe(no_mangle)]
extern "C" fn __wrap__dl_get_origin() -> *const c_char {
    std::ptr::without_provenance(usize::MAX)
}

/// Unwinding finds the same tables through the program's headers, already sorted.
#[unsafe(no_mangle)]
extern "C" fn __wrap___register_frame_info(_: *const c_void, _: *mut c_void) {}

#[unsafe(no_mangle)]
extern "C" fn __wrap___deregister_frame_info(_: *const c_void) -> *mut c_void {
    std::ptr::null_mut()
}
