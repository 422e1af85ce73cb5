//! Calls into loggers and wakers, which belong to the program and may panic.
//!
//! Such a panic must not unwind a wait that guards borrowed memory, nor end the monitor thread.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// The panic hook has already reported any panic that this drops.
pub fn contained(call: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(call));
}

/// As `log::log!`, which hipthreads never calls directly.
#[macro_export]
macro_rules! log_at {
    ($level:expr, $($message:tt)*) => {
        $crate::contained(|| {
            // Users filter on `hipthreads::`, whichever of its crates speaks.
            let target = ::core::module_path!().replacen('_', "::", 1);
            ::log::log!(target: &target, $level, $($message)*)
        })
    };
}

/// A warning that is printed if the program has no logger.
pub(crate) fn warn_loudly(text: &str) {
    match log::max_level() {
        log::LevelFilter::Off => eprintln!("hipthreads: {text}"),
        _ => log_at!(log::Level::Warn, "{text}"),
    }
}
