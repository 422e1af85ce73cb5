use hipthreads::prelude::*;

mod steps {
    #[hipthreads::device]
    pub fn next(n: u32) -> u32 {
        n + 1
    }
}

#[device]
fn apply(n: u32) -> u32 {
    let next = |n: u32| n + 2;
    next(n) + {
        use steps::*;
        next(n)
    }
}

fn main() {
    let next = 1u32;
    let _ = hipthreads::task!(move || {
        let outside = next;
        {
            use steps::*;
            let _ = next;
            outside
        }
    });
}
