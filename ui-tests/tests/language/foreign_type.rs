use hipthreads::prelude::*;

/// Stands for another crate.
mod vectors {
    #[derive(Clone, Copy)]
    pub struct Vector(pub f32);

    impl Vector {
        pub fn length(self) -> f32 {
            self.0.abs()
        }
    }

    impl std::ops::Add for Vector {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0 + other.0)
        }
    }
}

#[device]
fn twice(vector: vectors::Vector) -> f32 {
    (vector + vector).length() + vector.length()
}

#[device]
fn total(values: &mut std::collections::LinkedList<u32>) -> u32 {
    values.push_back(1);
    values.iter().sum::<u32>()
}

#[device]
fn locked(lock: &std::sync::Mutex<u32>) -> u32 {
    *lock.lock().unwrap()
}

fn main() {}
