//! Enters the thread bodies of the program in the registration table, before `main`.
//!
//! The section has a number, so that the table is whole before any entry without one runs.
//! The `inventory` crate does this too, but makes users' crates warn about an unknown `cfg`.

pub use hipthreads_describe::registry::register;

use super::Body;

/// Has the loader call [`register`] for a body that is not generic.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_at_start {
    ($body:expr) => {
        #[used]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array.60000"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
        static __REGISTER: extern "C" fn() = {
            extern "C" fn __register() {
                $crate::__private::register($body);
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
pub fn register_instance<B: Body>() {
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    {
        extern "C" fn enter<B: Body>() {
            register(B::callee);
        }

        // SAFETY: it only adds a function that takes nothing to the loader's list.
        unsafe {
            std::arch::asm!(
                ".pushsection .init_array.60000, \"aw\"",
                ".balign 8",
                ".quad {}",
                ".popsection",
                sym enter::<B>,
                options(nomem, nostack, preserves_flags),
            );
        }
    }
}
