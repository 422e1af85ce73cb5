use hipthreads::prelude::*;

#[device_thread]
fn body() -> usize {
    let name = String::new();
    let values = vec![1];
    name.len() + values.len()
}

#[device]
fn named_type() -> bool {
    let values: Option<Vec<u32>> = None;
    matches!(values, Some(_))
}

#[device]
fn grown() -> u32 {
    let mut values = Vec::new();
    values.push(1);
    values[0] + values.iter().sum::<u32>()
}

fn main() {}
