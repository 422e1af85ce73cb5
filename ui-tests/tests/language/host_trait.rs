use std::borrow::BorrowMut;

use hipthreads::prelude::*;

#[derive(DeviceType)]
struct Sum(u64);

#[device]
impl BorrowMut<u64> for Sum {
    fn borrow_mut(&mut self) -> &mut u64 {
        &mut self.0
    }
}

impl std::borrow::Borrow<u64> for Sum {
    fn borrow(&self) -> &u64 {
        &self.0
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
