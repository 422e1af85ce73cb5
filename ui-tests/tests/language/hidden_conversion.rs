//! Inherent conversions that are as generic as the traits'.
#![allow(warnings)]

use hipthreads::prelude::*;

#[derive(DeviceType)]
struct Count<T>(T);

#[device]
impl TryFrom<Count<u32>> for u32 {
    type Error = ();

    fn try_from(count: Count<u32>) -> Result<u32, ()> {
        Ok(count.0)
    }
}

impl Count<u32> {
    fn try_into<T: TryFrom<Self>>(self) -> Result<T, T::Error> {
        T::try_from(Self(0))
    }
}

#[device]
fn tried() -> u32 {
    Count(1u32).try_into().unwrap_or(0)
}

hipthreads_downstream::hides_into!();

fn main() {}
