//! The registration table: the thread bodies of the program, entered before `main`.
//!
//! It only saves compilations: a body that it lacks is compiled when it is first spawned.
//!
//! The `inventory` crate does this too, but makes users' crates warn about an unknown `cfg`.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use hipthreads_kernels::Callee;

use super::Body;

static BODIES: Mutex<Vec<fn() -> Callee>> = Mutex::new(Vec::new());

/// Enters a thread body in the table.
pub fn register(body: fn() -> Callee) {
    BODIES.lock().unwrap_or_else(PoisonError::into_inner).push(body);
}

/// Has the loader call [`register`] for a body that is not generic.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_at_start {
    ($body:expr) => {
        $crate::__run_at_start!($crate::__private::register($body));
    };
}

/// Has the loader evaluate an expression.
#[doc(hidden)]
#[macro_export]
macro_rules! __run_at_start {
    ($call:expr) => {
        #[used]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
        static __REGISTER: extern "C" fn() = {
            extern "C" fn __register() {
                $call;
            }
            __register
        };
    };
}

/// Has the loader enter a body for which the program makes a task.
///
/// A generic instance or a closure cannot be named in a `static`, but it can in assembly, which
/// rustc emits for each instance of this function. No instruction comes of it.
#[inline(always)]
pub(crate) fn register_instance<B: Body>() {
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    {
        extern "C" fn enter<B: Body>() {
            register(B::callee);
        }

        // SAFETY: it only adds a function that takes nothing to the loader's list.
        unsafe {
            std::arch::asm!(
                ".pushsection .init_array, \"aw\"",
                ".balign 8",
                ".quad {}",
                ".popsection",
                sym enter::<B>,
                options(nomem, nostack, preserves_flags),
            );
        }
    }
}

/// The table, sorted so that the generated source and its cache entry survive a rebuild.
pub(crate) fn registered_bodies() -> Vec<Callee> {
    let table = BODIES.lock().unwrap_or_else(PoisonError::into_inner);
    let mut seen = HashSet::new();
    let mut bodies: Vec<Callee> =
        table.iter().map(|body| body()).filter(|it| seen.insert(*it)).collect();
    bodies.sort_by_cached_key(|body| {
        let source = (body.source)();
        (source.header.module, source.header.name, source.syntax)
    });
    bodies
}
