use std::rc::Rc;

use hipthreads::prelude::*;

#[derive(DeviceType)]
struct Borrowing<'a>(Option<&'a u32>);

#[device_thread(owned)]
fn reference(_values: Vec<&u32>) {}

#[device_thread(owned)]
fn hidden_reference(_value: Borrowing<'_>) {}

#[device_thread(owned)]
fn not_send(_value: Rc<u32>) {}

#[device_thread(own)]
fn misspelt() {}

#[device(skip)]
fn outside_a_module() {}

fn main() {}
