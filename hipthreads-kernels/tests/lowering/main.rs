//! The passes and the emitter, on IR written by hand and a stand-in scheduler.

mod arithmetic;
mod builder;
mod data;
mod frames;
mod recursion;
mod run;
mod versions;
