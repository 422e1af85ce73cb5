use std::hash::Hasher;

use hipthreads::prelude::*;

#[derive(DeviceType)]
struct Sum(u64);

#[device]
impl Hasher for Sum {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes.len() as u64;
    }
}

trait Total {
    fn total(&self) -> u64;
}

#[device]
impl Total for Sum {
    fn total(&self) -> u64 {
        self.0
    }
}

fn main() {}
