use std::ops::Deref;

use hipthreads::prelude::*;

#[derive(DeviceType)]
struct Stack([u32; 4]);

#[device]
impl Deref for Stack {
    type Target = [u32; 4];

    fn deref(&self) -> &[u32; 4] {
        &self.0
    }
}

impl Stack {
    fn len(&self) -> usize {
        0
    }
}

#[device]
fn behind_deref(stack: &&Stack) -> usize {
    stack.len()
}

#[derive(DeviceType)]
struct Pair<T>(T, T);

#[device]
impl<T> Pair<T> {
    fn pick(&mut self, _: bool) {}
}

trait ByValue: Sized {
    fn pick(self, _: bool) {}
}

impl ByValue for Pair<f32> {}

#[device]
fn by_a_host_trait(pair: Pair<f32>) {
    pair.pick(true)
}

#[derive(DeviceType)]
struct Countdown(u32);

#[device]
impl Deref for Countdown {
    type Target = u32;

    fn deref(&self) -> &u32 {
        &self.0
    }
}

impl Countdown {
    fn min(self, _: u32) -> u32 {
        0
    }
}

#[device]
fn of_the_library(countdown: Countdown) -> u32 {
    countdown.min(3)
}

#[derive(DeviceType)]
struct Layer<T>(T);

#[device]
impl<T> Deref for Layer<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[device]
fn far_before_the_twin(layers: Layer<Layer<Far>>) -> u32 {
    layers.pow(2)
}

type Far = Layer<Layer<Layer<Layer<Layer<Layer<Layer<Layer<u32>>>>>>>>;

impl Layer<Far> {
    fn pow(&self, _: u32) -> u32 {
        0
    }
}

fn main() {}
