use hipthreads::prelude::*;

#[device_thread]
fn write(shared: SharedSlice<u32>) {
    shared[this_thread::index()] = 1;
}

#[device_thread]
fn read(shared: SharedSlice<u32>) -> u32 {
    shared[0]
}

fn main() {}
