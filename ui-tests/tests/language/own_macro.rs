use hipthreads::prelude::*;

mod quiet {
    macro_rules! nothing {
        ($($any:tt)*) => {};
    }
    pub(crate) use {nothing as panic, nothing as println};
}

#[device]
fn declared_inside() -> bool {
    macro_rules! matches {
        ($value:expr, $pattern:pat) => {
            false
        };
    }
    matches!(1, 1)
}

#[device]
fn imported() {
    use quiet::println;
    println!("one");
}

#[device]
fn by_path() {
    quiet::println!("one");
}

#[device]
fn does_not_panic() {
    quiet::panic!("one");
}

macro_rules! assert {
    ($condition:expr) => {};
}

#[device]
fn declared_outside() {
    debug_assert!(true);
    assert!(false);
}

fn main() {}
