//! Hands a thread's log to the host, even if the thread panics.

use hipthreads::prelude::*;

use crate::log::{Log, TRACE_WORDS};

/// For a program that the macros translate.
#[derive(DeviceType)]
pub struct Recorder<'a> {
    pub log: Log,
    pub trace: SharedSlice<'a, u64>,
    pub start: usize,
}

#[device]
impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        for index in 0..self.log.word_count() {
            self.trace.store(self.start + index, self.log.word(index));
        }
    }
}

/// For a module that rustc compiles, which has a `Log` of its own and leaves the words of that here.
#[derive(DeviceType)]
pub struct Relay<'a> {
    pub words: [u64; TRACE_WORDS],
    pub trace: SharedSlice<'a, u64>,
    pub start: usize,
}

#[device]
impl Drop for Relay<'_> {
    fn drop(&mut self) {
        for index in 0..TRACE_WORDS {
            self.trace.store(self.start + index, self.words[index]);
        }
    }
}
