//! A generated program, and the Rust that it is written in.

use std::fmt::{self, Display};

use clap::ValueEnum;

use crate::{general, ownership};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Edition {
    #[value(name = "2021")]
    Rust2021 = 2021,
    #[value(name = "2024")]
    Rust2024 = 2024,
}

impl Display for Edition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", *self as u32)
    }
}

#[derive(Clone, Copy)]
pub struct Dialect {
    pub edition: Edition,
    /// The 95 of rustc 1.95.
    pub minor_version: u32,
}

impl Dialect {
    pub fn has_let_chains(self) -> bool {
        self.edition == Edition::Rust2024
    }

    pub fn has_if_let_guards(self) -> bool {
        self.minor_version >= 95
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Family {
    /// One small function about captures, temporaries, moves and destructors.
    Ownership,
    /// The same with one statement, which is the quickest and the easiest to read.
    Single,
    /// The same as `ownership`, with owning pointers, `dyn`, strings and collections.
    Heap,
    /// Eight larger functions that use most of the language.
    General,
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ownership => "ownership",
            Self::Single => "single",
            Self::Heap => "heap",
            Self::General => "general",
        }
    }

    /// How many programs share a crate, a thread body and a C++ module.
    pub fn batch_size(self) -> u64 {
        match self {
            Self::Ownership | Self::Heap => 500,
            Self::Single => 1000,
            Self::General => 8,
        }
    }

    pub fn inputs(self) -> u64 {
        match self {
            Self::Ownership | Self::Single | Self::Heap => 6,
            Self::General => 32,
        }
    }

    /// The program depends on nothing but the arguments.
    pub fn generate(self, seed: u64, dialect: Dialect) -> Program {
        let items = match self {
            Self::Ownership => ownership::generate(seed, dialect, 3, false),
            Self::Heap => ownership::generate(seed, dialect, 3, true),
            Self::Single => ownership::generate(seed, dialect, 1, false),
            Self::General => general::generate(seed, dialect),
        };
        Program {
            name: format!("{}_{seed}_{}", self.name(), dialect.edition),
            source: format!("use hipthreads::program::*;\n{items}"),
        }
    }
}

/// A module with a device function `body(log: &Log, input: u64) -> u64`.
pub struct Program {
    /// Its family, seed and edition, and the stem of its file.
    pub name: String,
    pub source: String,
}

impl Program {
    pub fn file(&self) -> String {
        format!("{}.rs", self.name)
    }
}

/// A source without our macros, line for line.
pub fn without_macros(source: &str) -> String {
    source.replace("#[device]", "").replace("DeviceType, ", "").replace("DeviceType", "")
}
