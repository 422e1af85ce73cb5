use hipthreads::prelude::*;

#[derive(DeviceType)]
struct Square(u32);

impl Square {
    fn new(side: u32) -> Self {
        Self(side)
    }

    fn area(&self) -> u32 {
        self.0 * self.0
    }

    fn max(&self) -> u32 {
        self.0
    }
}

#[device]
fn method(square: &Square) -> u32 {
    square.area()
}

#[device]
fn named_like_the_librarys(square: Square) -> u32 {
    square.max()
}

#[device]
fn constructor() -> u32 {
    Square::new(2).area()
}

#[device]
fn lock_of_std() -> u32 {
    *std::sync::Mutex::new(1).lock().unwrap()
}

fn main() {}
