use hipthreads::prelude::*;

trait Shape {
    fn area(&self) -> u32;
}

#[device]
fn area(shape: &dyn Shape) {
    let _ = shape;
}

fn main() {}
