use std::borrow::Borrow;

use hipthreads::prelude::*;

#[derive(DeviceType)]
struct Pair(u32, u32);

impl Pair {
    fn borrow(&self) -> &u32 {
        &self.1
    }
}

#[device]
impl Borrow<u32> for Pair {
    fn borrow(&self) -> &u32 {
        &self.0
    }
}

fn main() {}
