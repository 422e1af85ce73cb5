//! The largest of these crates has a program to itself.

#[path = "../../../hipthreads-runtime/tests/support/watchdog.rs"]
mod watchdog;

use hipthreads::prelude::*;

#[device(rustc)]
mod patterns {
    /// Where the last group of each match ends, or the length of the error.
    pub fn ends(pattern: &str, text: &str) -> Result<[usize; 4], usize> {
        let pattern = regex::Regex::new(pattern).map_err(|error| error.to_string().len())?;
        let mut ends = pattern
            .captures_iter(text)
            .filter_map(|groups| groups.iter().flatten().last())
            .map(|it| it.end());
        Ok(std::array::from_fn(|_| ends.next().unwrap_or(0)))
    }
}

#[device_thread]
fn search() -> Result<[usize; 4], usize> {
    search_for(this_thread::index())
}

#[device]
fn search_for(index: usize) -> Result<[usize; 4], usize> {
    let pattern = [r"([0-9]{4})-([0-9]+)", r"(?i)grü(ße)?|Welt", r"\b\p{Lu}\w", "in", "a(b"][index];
    patterns::ends(pattern, "Grüße in die Welt, am 2024-05 und 1999-123. GRÜN ist Ärger.")
}

#[test]
fn patterns_are_compiled_and_matched() {
    let _watchdog = watchdog::watchdog();
    let mut found = Buffer::filled(5, Err(0)).unwrap();
    search::task().collect_into(found.slice_mut()).run().unwrap();
    assert_eq!(found.to_vec().unwrap(), Vec::from_iter((0..5).map(search_for)));
}
