//! A panic's message on either side, to compare them.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use hipthreads::{Error, ErrorKind};

const FOLDER: &str = concat!("tests/", env!("CARGO_CRATE_NAME"), "/");

/// What a thread panicked with, without the line that says where.
pub fn message_of(error: Error) -> String {
    assert_eq!(error.kind(), ErrorKind::Panic, "{error}");
    let text = error.to_string();
    let (place, message) = text.split_once('\n').expect("a place and a message");
    assert!(place.contains(FOLDER), "the panic is not reported in the caller: {text}");
    message.to_owned()
}

/// Runs `body`, and keeps its panic out of the test's output.
pub fn caught<T>(body: impl FnOnce() -> T) -> Result<T, String> {
    thread_local!(static EXPECTED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !EXPECTED.get() {
                report(panic);
            }
        }));
    });
    EXPECTED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    EXPECTED.set(false);
    outcome.map_err(|payload| match payload.downcast::<String>() {
        Ok(text) => *text,
        Err(payload) => payload.downcast_ref::<&str>().expect("a message").to_string(),
    })
}
