//! Checks the IR between passes. Only a build with the feature `verify` has this.

mod flat;
mod lowered;
#[cfg(test)]
mod tests;
mod typed;

use super::flat::{Function, Lowered};
use super::{Module, print};

/// What holds of a flat function only at some points. Its structure and kinds are always checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// Every block can be reached, and they are in reverse postorder.
    Sorted,
    /// No path reads a variable before it is assigned.
    Defined,
    /// The effects of every callee are known, so nothing recurses.
    Resolved,
    /// It does not suspend.
    NoSuspension,
    /// It has no `discard` and no `end`.
    NoMarkers,
}

/// The error says what is wrong, and where.
type Verdict<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}
use require;

/// Checks what a pass relies on.
pub fn before(pass: &str, function: &Function, rules: &[Rule]) {
    if let Err(fault) = flat::check(function, rules) {
        fail(&format!("before `{pass}`"), &fault, &print::flat::function(function));
    }
}

/// Checks what a pass leaves.
pub fn after(pass: &str, function: &Function, rules: &[Rule]) {
    if let Err(fault) = flat::check(function, rules) {
        fail(&format!("after `{pass}`"), &fault, &print::flat::function(function));
    }
}

/// Checks what the translator wrote.
pub fn translated(module: &Module, function: &super::Function) {
    if let Err(fault) = typed::check(module, function) {
        fail("after `translate`", &fault, &print::typed::function(module, function));
    }
}

/// Checks that finished functions agree with their callees.
pub fn linked(module: &Module, lowered: &Lowered) {
    if let Err((fault, function)) = lowered::check(module, lowered) {
        fail("before `emit`", &fault, &print::flat::function(function));
    }
}

fn fail(when: &str, fault: &str, function: &str) {
    panic!("the IR is broken {when}: {fault}\n\n{function}");
}
