//! Crates that start threads and wait for them.

#[macro_use]
#[path = "../../../hipthreads-runtime/tests/support/agree.rs"]
mod agree;
#[path = "../../../hipthreads-runtime/tests/support/watchdog.rs"]
mod watchdog;

use hipthreads::prelude::*;

#[device(rustc)]
mod together {
    use std::time::Duration;

    use rayon::prelude::*;

    pub fn with_crossbeam_channel(seed: u64) -> u64 {
        let ((requests, inbox), (outbox, replies)) =
            (crossbeam_channel::bounded(1), crossbeam_channel::unbounded());
        std::thread::scope(|scope| {
            for (inbox, outbox) in vec![(inbox, outbox); 3] {
                scope.spawn(move || inbox.iter().try_for_each(|it: u64| outbox.send(it * it)));
            }
            scope.spawn(move || (0..seed % 30).try_for_each(|it| requests.send(it)));
            let mut sum = 0;
            loop {
                crossbeam_channel::select! {
                    recv(replies) -> reply => match reply {
                        Ok(square) => sum += square,
                        Err(_) => return sum,
                    },
                    default(Duration::from_millis(50)) => {}
                }
            }
        })
    }

    pub fn with_rayon(count: u64) -> u64 {
        let squares: Vec<u64> = (0..count).into_par_iter().map(|it| it * it % 1009).collect();
        squares.par_iter().filter(|it| *it % 3 == 0).sum()
    }
}

agree!(together: with_crossbeam_channel);

#[test]
fn a_parallel_iterator_runs_on_the_global_pool() {
    // The pool's threads stay, with what they hold on the heap.
    std::mem::forget(watchdog::watchdog());
    assert_eq!(
        hipthreads::task!(move || together::with_rayon(100_000)).run(),
        Ok(together::with_rayon(100_000))
    );
}
