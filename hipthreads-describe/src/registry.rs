//! The registration table: the thread bodies of the program.
//!
//! It only saves compilations: a body that it lacks is compiled when it is first spawned.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use crate::Callee;
use crate::collections::sort;

static BODIES: Mutex<Vec<fn() -> Callee>> = Mutex::new(Vec::new());

/// Enters a thread body in the table.
pub fn register(body: fn() -> Callee) {
    BODIES.lock().unwrap_or_else(PoisonError::into_inner).push(body);
}

/// The table, sorted so that the generated source and its cache entry survive a rebuild.
pub fn registered_bodies() -> Vec<Callee> {
    let table = BODIES.lock().unwrap_or_else(PoisonError::into_inner);
    let mut seen = HashSet::new();
    let mut bodies: Vec<Callee> =
        table.iter().map(|body| body()).filter(|it| seen.insert(*it)).collect();
    sort(&mut bodies, |body| {
        let source = (body.source)();
        (source.header.module, source.header.name, source.syntax)
    });
    bodies
}
