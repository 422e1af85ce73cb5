//! The kinds of device.

use std::fmt;

/// What runs a device's threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// An AMD GPU, through HIP and hiprtc.
    Hip,
    /// An NVIDIA GPU, through the CUDA driver and NVRTC.
    Cuda,
    /// The host's own cores, through the system's C++ compiler.
    Cpu,
}

/// In order of preference.
pub(crate) const BACKENDS: [Backend; 3] = [Backend::Hip, Backend::Cuda, Backend::Cpu];

/// The name that `HIPTHREADS_BACKEND` takes.
impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hip => "hip",
            Self::Cuda => "cuda",
            Self::Cpu => "cpu",
        })
    }
}
