//! No type tells this `into` from the trait's.
#![allow(warnings)]

use hipthreads::prelude::*;

#[derive(DeviceType)]
struct Count(u32);

#[device]
impl From<Count> for u32 {
    fn from(count: Count) -> u32 {
        count.0
    }
}

impl Count {
    fn into<T>(self) -> T
    where
        Self: Into<T>,
    {
        Into::into(Self(0))
    }
}

#[device]
fn converted() -> u32 {
    Count(1).into()
}

fn main() {}
