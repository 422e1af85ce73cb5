use std::collections::LinkedList;

use hipthreads::prelude::*;

#[device_thread]
fn body() -> usize {
    let name = String::from_utf16_lossy(&[110]);
    name.len()
}

#[device]
fn named_type() -> bool {
    let values: Option<LinkedList<u32>> = None;
    matches!(values, Some(_))
}

#[device]
fn parsed(text: &str) -> f32 {
    text.parse().unwrap_or(0.0)
}

fn main() {}
