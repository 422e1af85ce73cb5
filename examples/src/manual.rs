//! Makes a doctest of every Rust sample in the manual. List a page here when it gains its first.
//!
//! rustdoc merges the samples into one program, so they all run on one cached kernel. If one does not
//! compile, it builds each by itself, which takes several times as long.
#![cfg(doctest)]

#[doc = include_str!("../../README.md")]
struct Readme;

#[doc = include_str!("../../docs/backends.md")]
struct Backends;

#[doc = include_str!("../../docs/execution-model.md")]
struct ExecutionModel;

#[doc = include_str!("../../docs/from-cpp.md")]
struct FromCpp;

#[doc = include_str!("../../docs/from-std.md")]
struct FromStd;

#[doc = include_str!("../../docs/guide.md")]
struct Guide;

#[doc = include_str!("../../docs/language.md")]
struct Language;

#[doc = include_str!("../../docs/memory.md")]
struct Memory;

#[doc = include_str!("../../docs/ordering.md")]
struct Ordering;

#[doc = include_str!("../../docs/parallel.md")]
struct Parallel;

#[doc = include_str!("../../docs/recipes.md")]
struct Recipes;

#[doc = include_str!("../../docs/synchronisation.md")]
struct Synchronisation;

#[doc = include_str!("../../docs/tuning.md")]
struct Tuning;
