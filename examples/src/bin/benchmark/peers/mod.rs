//! Compiles the CUDA peers for the device at hand.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use hipthreads::{Backend, Device};

const SOURCES: [(&str, &str); 7] = [
    ("main.cu", include_str!("main.cu")),
    ("bare_scheduler.cuh", include_str!("bare_scheduler.cuh")),
    ("cooperating.cuh", include_str!("cooperating.cuh")),
    ("crates.cuh", include_str!("crates.cuh")),
    ("heap.cuh", include_str!("heap.cuh")),
    ("measuring.cuh", include_str!("measuring.cuh")),
    ("tracer.cuh", include_str!("tracer.cuh")),
];

/// The program, or why this machine cannot have it.
pub fn compile(device: &Device, folder: &Path) -> Result<Result<PathBuf, &'static str>> {
    if device.backend() != Backend::Cuda {
        return Ok(Err("they need an NVIDIA GPU"));
    }
    for (name, text) in SOURCES {
        std::fs::write(folder.join(name), text)?;
    }
    let in_toolkit = std::env::var_os("CUDA_PATH").map(|path| Path::new(&path).join("bin/nvcc"));
    let mut nvcc = Command::new(in_toolkit.filter(|path| path.exists()).unwrap_or("nvcc".into()));
    // Rust never fuses a product and a sum by itself, so neither side does.
    nvcc.current_dir(folder).args(["-O3", "-std=c++17", "-fmad=false", "-arch", device.target()]);
    nvcc.args(["main.cu", "-o", "peers"]);
    let output = match nvcc.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(Err("nvcc is neither on the PATH nor under CUDA_PATH"));
        }
        output => output?,
    };
    ensure!(output.status.success(), "nvcc failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(Ok(folder.join("peers")))
}
