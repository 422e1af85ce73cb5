//! A Llama-shaped language model in safe Rust. `docs/llama.md` says how it works.

mod config;
mod device;
mod model;
mod plan;
pub mod reference;
mod tensors;

pub use config::Config;
pub use device::{Sampling, Sizes};
pub use model::{Model, start_runtime};
pub use tensors::Tensors;
