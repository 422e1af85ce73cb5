//! With `HIPTHREADS_COMPILE_FOR`, a program compiles its device code into a file and does not run.

use std::path::PathBuf;

use hipthreads_abi::error::Result;
use hipthreads_driver::{COMPILE_FOR, env};
use hipthreads_kernels::Program;

use crate::{RuntimeBuilder, code};

/// The loader calls this before `main`. Thread bodies are registered from a section that it sorts
/// before this one.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
static AT_START: extern "C" fn() = at_start;

extern "C" fn at_start() {
    if env::path(COMPILE_FOR).is_none() {
        return;
    }
    match write_file() {
        Ok(path) => println!("wrote {}", path.display()),
        Err(error) => {
            eprintln!("hipthreads: {error}");
            std::process::exit(1);
        }
    }
    std::process::exit(0);
}

/// The source must be the one that the first spawn makes.
fn write_file() -> Result<PathBuf> {
    let mut program = Program::default();
    code::add_entries(&mut program, true, None)?;
    let (source, _) = code::source_of(&mut program, &RuntimeBuilder::new().kernel_options()?)?;
    hipthreads_driver::precompile(&source)
}
