//! Compiles a module with the system's C++ compiler and runs its threads.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use hipthreads_kernels::Generator;
use hipthreads_kernels::ir::Module;

pub fn source(module: &Module) -> String {
    Generator::default().generate(module, false).unwrap().source
}

/// How one run of a thread ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: u64,
    pub suspensions: u64,
    pub output: Vec<u8>,
}

impl Outcome {
    pub fn number(&self) -> u64 {
        assert_eq!(self.code, 0, "the thread panicked");
        u64::from_le_bytes(self.output[..8].try_into().unwrap())
    }
}

pub struct Runner {
    process: Child,
    output_sizes: Vec<usize>,
    /// How many bytes of heap frames a thread may hold.
    pub limit: u64,
}

impl Runner {
    pub fn new(name: &str, module: &Module) -> Self {
        let source = [
            "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n",
            include_str!("../../include/prelude.h"),
            include_str!("../../include/loops.h"),
            include_str!("../../include/arithmetic.h"),
            include_str!("../../include/math.h"),
            include_str!("scheduler.h"),
            &source(module),
            include_str!("driver.h"),
        ];
        let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("lowering-{name}"));
        let file = binary.with_extension("cpp");
        std::fs::write(&file, source.concat()).unwrap();
        let mut compiler = Command::new("c++");
        compiler.args(["-std=c++17", "-O1", "-w", "-ffp-contract=off", "-fno-strict-aliasing"]);
        assert!(compiler.arg(&file).arg("-o").arg(&binary).status().unwrap().success());

        let mut command = Command::new("timeout");
        let process =
            command.arg("400").arg(binary).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let functions = module.entries.iter().map(|entry| entry.function.unwrap().index());
        let size = |index: usize| module.types.layout(module.functions[index].locals[0]).size;
        Self {
            process: process.unwrap(),
            output_sizes: functions.map(size).collect(),
            limit: 1 << 30,
        }
    }

    pub fn run_bytes(&mut self, entry: usize, arguments: &[u8]) -> Outcome {
        let request =
            [&(entry as u64).to_le_bytes(), &self.limit.to_le_bytes(), arguments].concat();
        self.process.stdin.as_mut().unwrap().write_all(&request).unwrap();
        let mut answer = vec![0; 24 + self.output_sizes[entry]];
        self.process.stdout.as_mut().unwrap().read_exact(&mut answer).unwrap();
        let word = |index: usize| u64::from_le_bytes(answer[8 * index..][..8].try_into().unwrap());
        assert_eq!(word(2), 0, "heap frames were leaked");
        Outcome { code: word(0), suspensions: word(1), output: answer[24..].to_vec() }
    }

    pub fn run(&mut self, entry: usize, arguments: &[u64]) -> Outcome {
        let bytes: Vec<u8> = arguments.iter().flat_map(|number| number.to_le_bytes()).collect();
        self.run_bytes(entry, &bytes)
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        // This closes its input, at which it ends.
        let _ = self.process.wait();
    }
}

/// The size of a blocking thread's frame, or `None` if it cannot block.
pub fn frame_size(module: &Module, entry: usize) -> Option<usize> {
    let source = source(module);
    let declaration = source.split(&format!("struct Entry<{entry}> {{")).nth(1).unwrap();
    let size = declaration.split("\n};").next().unwrap().split("u8 bytes[").nth(1)?;
    size.split(']').next().unwrap().parse().ok()
}
