//! Decides whether something that cannot run is the module's own doing, and so a compile error.
//!
//! It is if a chain of direct calls leads there from the module's code through nothing but `std`.

use std::collections::{HashMap, HashSet, VecDeque};

use super::Failure;
use super::link::FEATURE;
use crate::llvm::{Context, Frame, Value};

/// An instruction, and the function that it is in.
type Site = (Value, Value);

#[derive(Default)]
pub struct Sites {
    refused: Vec<(Site, String)>,
    callers: HashMap<Value, Vec<Site>>,
}

fn is_of_std(file: &str) -> bool {
    let starts = ["/rustc/", "/rust/deps/", "library/"].iter().any(|it| file.starts_with(it));
    starts
        || file.is_empty()
        || ["/rustlib/src/", "hipthreads-system"].iter().any(|it| file.contains(it))
}

impl Sites {
    pub fn refuse(&mut self, function: Value, instruction: Value, text: String) {
        let is_checked = instruction.is_call() && instruction.callee().name().starts_with(FEATURE);
        if !is_checked {
            self.refused.push(((function, instruction), text));
        }
    }

    pub fn call(&mut self, function: Value, instruction: Value, callee: Value) {
        self.callers.entry(callee).or_default().push((function, instruction));
    }

    /// The shortest such chain.
    pub fn check(&self, context: Context, own_file: &str) -> Result<(), Failure> {
        let mut pending: VecDeque<_> =
            self.refused.iter().map(|(site, text)| (*site, text, Vec::new())).collect();
        let mut seen = HashSet::new();
        'sites: while let Some(((function, instruction), text, mut chain)) = pending.pop_front() {
            for frame in instruction.frames() {
                if frame.file == own_file {
                    return Err(failure(context, text, &frame, &chain));
                } else if !is_of_std(&frame.file) {
                    continue 'sites;
                }
                chain.push(frame.scope.path(context));
            }
            if seen.insert(function) {
                pending.extend(
                    self.callers
                        .get(&function)
                        .into_iter()
                        .flatten()
                        .map(|&site| (site, text, chain.clone())),
                );
            }
        }
        Ok(())
    }
}

fn failure(context: Context, text: &str, frame: &Frame, chain: &[String]) -> Failure {
    let mut text = format!("{text}\nit is reached from `{}`", frame.scope.path(context));
    chain.chunk_by(String::eq).rev().for_each(|same| text += &format!("\n  through `{}`", same[0]));
    Failure { line: frame.line, column: frame.column, text }
}
