//! Compiles one module that has `#[device(rustc)]`. The macro builds and runs this program.
//!
//! Its arguments are the fields of `build::Request` in order, and its input is the module's text.
//! It prints one of three answers, whose last part may have many lines:
//!
//! | Lines | Meaning |
//! |---|---|
//! | `built`, the object's path, its summary | |
//! | `rejected`, `LINE COLUMN`, a text | rustc found an error, which the host's copy may have too |
//! | `failed`, `LINE COLUMN`, a text | Any other error. Line 0 is no place. |

mod build;
mod llvm;
mod lower;

use build::{Error, Request};

fn main() {
    match Request::read().and_then(|request| build::run(&request)) {
        Ok(built) => print!("built\n{}\n{}", built.object.display(), built.summary),
        Err(Error { is_rustcs, line, column, text }) => {
            print!("{}\n{line} {column}\n{text}", if is_rustcs { "rejected" } else { "failed" });
        }
    }
}
