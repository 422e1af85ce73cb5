use hipthreads::prelude::*;

#[derive(DeviceType)]
struct Person {
    age: u32,
    name: String,
}

#[device_thread]
fn age(person: Person) -> u32 {
    person.age
}

#[derive(DeviceType)]
struct Record {
    file: std::fs::File,
}

fn main() {}
