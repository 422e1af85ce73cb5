use hipthreads::execution::parallel_for;
use hipthreads::{prelude::*, task};

fn main() {
    let mut buffer = Buffer::from_slice(&[1]).unwrap();
    let mut values = buffer.slice_mut();
    let _ = parallel_for(1, task!(move || values[this_thread::index()] = 0));
}
