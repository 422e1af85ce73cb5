//! Priorities: who has which, who goes first, and that the lowest still gets on.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use hipthreads::Priority::{self, High, Low, Normal};
use hipthreads::execution::{just, submit, sync_wait};
use hipthreads::prelude::*;
use hipthreads::sync::Mutex;
use hipthreads::{Result, fiber, hardware_concurrency};

use crate::{alone, panic_text, watchdog};

const LEVELS: [Priority; 3] = [Low, Normal, High];

#[device_thread]
fn own_priority() -> Priority {
    this_thread::priority()
}

#[derive(DeviceType)]
struct Owned;

#[device]
impl Drop for Owned {
    fn drop(&mut self) {}
}

#[device_thread]
fn priority_of_owner<T: Capture>(_owned: T) -> Priority {
    this_thread::priority()
}

#[device_thread]
fn check_after_waits(expected: Priority, lock: Ref<Mutex<u32>>) {
    fiber::barrier();
    this_thread::yield_now();
    let mut count = lock.lock();
    *count += 1;
    assert_eq!(own_priority::task().run().unwrap(), expected);
    drop(count);
    assert_eq!(spawn(own_priority::task()).join().unwrap(), expected);
}

#[device_thread]
fn check_children(expected: Priority, other: Priority, lock: Ref<Mutex<u32>>) {
    assert_eq!(this_thread::priority(), expected);
    let (inherits, given) =
        (own_priority::task(), own_priority::task().priority(High).priority(other));
    assert_eq!(join(inherits, given).unwrap(), (expected, other));
    let owners = (priority_of_owner::task(Owned).priority(other), priority_of_owner::task(Owned));
    assert_eq!(join(owners.0, owners.1).unwrap(), (other, expected));
    assert_eq!(spawn(given).join().unwrap(), other);
    let (inherits, given) =
        (check_after_waits::task(expected, lock), check_after_waits::task(other, lock));
    join(inherits.width(3).bulk(10), given.priority(other).bulk(10)).unwrap();
    given.bulk(10).priority(other).run().unwrap();
}

#[test]
fn children_inherit_a_priority_unless_they_are_given_one() -> Result<()> {
    let (_watchdog, lock) = (watchdog(), DeviceBox::new(Mutex::new(0))?);
    assert_eq!(own_priority::task().run()?, Normal);
    scope(|s| {
        for (level, other) in
            LEVELS.into_iter().flat_map(|level| LEVELS.map(|other| (level, other)))
        {
            s.spawn(check_children::task(level, other, lock.share()).priority(Low).priority(level));
        }
    })?;
    assert_eq!(lock.into_inner()?.into_inner(), 9 * 50);
    for level in LEVELS {
        let mut levels = Buffer::filled(100, Normal)?;
        own_priority::task()
            .after(spawn(own_priority::task()).signal())
            .priority(level)
            .collect_into(levels.slice_mut())
            .run()?;
        assert_eq!(levels.to_vec()?, [level; 100]);
        assert_eq!(
            sync_wait(just(()) | submit(own_priority::task().priority(level)))?,
            Some(level)
        );
    }
    Ok(())
}

/// Its children are of the other two priorities, and one leaf panics.
#[device_thread]
fn fail_deep(depth: u32, path: u32) -> u32 {
    if depth == 0 {
        assert!(path != 37, "leaf {path}");
        return 1;
    }
    let child = |side| {
        fail_deep::task(depth - 1, 2 * path + side).priority(LEVELS[(path + side) as usize % 3])
    };
    let (a, b) = join(child(0), child(1)).unwrap();
    a + b
}

#[test]
fn results_and_panics_pass_between_priorities() {
    let _watchdog = watchdog();
    assert_eq!(fail_deep::task(8, 1).run(), Ok(256));
    assert!(panic_text(fail_deep::task(8, 0).run()).contains("leaf 37"));
}

#[derive(Default, DeviceType)]
struct Race {
    started: AtomicUsize,
    finished: AtomicUsize,
    rounds: [AtomicU64; 3],
}

/// Counts its turns from when all have started until the first has had enough.
#[device_thread]
fn take_turns(race: Ref<Race>, runners: usize) {
    race.started.fetch_add(1, Relaxed);
    while race.started.load(Relaxed) < runners {
        this_thread::yield_now();
    }
    let mut rounds = 0;
    while race.finished.load(Relaxed) < runners / 6 {
        rounds += 1;
        race.finished.fetch_add(usize::from(rounds == 200), Relaxed);
        this_thread::yield_now();
    }
    race.rounds[this_thread::priority() as usize].fetch_add(rounds, Relaxed);
}

/// It ends only if all have started, while those above them keep every lane busy.
fn does_the_highest_get_most_turns() -> bool {
    let (each, race) = (2 * hardware_concurrency(), DeviceBox::new(Race::default()).unwrap());
    let task = take_turns::task(race.share(), 3 * each);
    scope(|s| _ = [High, Normal, Low].map(|level| s.spawn(task.priority(level).bulk(each))))
        .unwrap();
    let [low, normal, high] = race.into_inner().unwrap().rounds.map(AtomicU64::into_inner);
    high > low + normal
}

#[test]
fn the_highest_gets_most_turns_and_the_lowest_gets_some() {
    alone(&[("HIPTHREADS_PRECOMPILE", "0"), ("HIPTHREADS_CPU_WAVES", "1")], || {
        // Where waves are host threads, the system may stop the one that holds the highest for a whole race.
        let wins = (0..9).filter(|_| does_the_highest_get_most_turns()).take(3).count();
        assert_eq!(wins, 3);
    });
}
