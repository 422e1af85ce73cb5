//! A whole module after the passes.

use super::Function;
use crate::ir::types::{Layout, TypeRef};
use crate::ir::{EntryId, FunctionId};

/// A function that is ready to be printed.
pub struct Finished {
    pub body: Function,
    pub uses_lane: bool,
    /// It returns an error code, or `SUSPENDED`, beside its results.
    pub unwinds: bool,
}

pub struct Thread {
    pub id: EntryId,
    pub arguments: TypeRef,
    pub output: TypeRef,
    /// Takes the addresses of the arguments, of the output, and of the frame if there is one.
    /// A machine resumes if the first is null.
    pub function: Finished,
    /// Takes the same first two. It gives the output if that takes only a few steps with no other
    /// effect, and otherwise unwinds. Only a body whose base case some code tries has one.
    pub base_case: Option<Finished>,
    /// It needs its frame for more than a pause at the end of a time slice.
    pub blocks: bool,
    /// `None` if it can neither block nor pause.
    pub frame: Option<Layout>,
    /// Changes if any byte or state of that frame, or of one that it holds, changes its meaning.
    pub frame_digest: u64,
    /// The arguments are copied as a block of memory, not read into variables.
    pub large_arguments: bool,
}

pub struct Lowered {
    /// Each comes after its callees.
    pub functions: Vec<(FunctionId, Finished)>,
    pub threads: Vec<Thread>,
}
