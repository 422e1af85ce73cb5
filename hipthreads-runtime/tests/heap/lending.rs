//! Views that a thread makes of its heap data and its locals.

use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hipthreads::prelude::*;
use hipthreads::sync::{Channel, Mutex, OnceLock, RwLock};
use hipthreads::task;

use crate::watchdog::watchdog;

#[device]
trait Shape: Send + Sync {
    fn area(&self) -> u64;
}

#[derive(DeviceType)]
struct Square(u64);

#[device]
impl Shape for Square {
    fn area(&self) -> u64 {
        this_thread::yield_now();
        self.0 * self.0
    }
}

#[device_thread]
fn measure(
    shapes: Slice<Box<dyn Shape>>,
    unit: Ref<dyn Shape + Sync>,
    name: Ref<str>,
    scale: Ref<dyn Fn(&u64) -> u64 + Sync>,
) -> u64 {
    scale(&shapes[this_thread::index()].area()) + unit.area() + name.len() as u64
}

#[device_thread]
fn lend_the_heap(count: u64) -> u64 {
    let shapes: Vec<Box<dyn Shape>> =
        (0..count).map(|side| Box::new(Square(side)) as Box<dyn Shape>).collect();
    let (unit, name): (Box<dyn Shape + Sync>, _) = (Box::new(Square(10)), String::from("four"));
    let scale: &(dyn Fn(&u64) -> u64 + Sync) = &move |area| area * count;
    let mut areas = vec![0; shapes.len()];
    let task = measure::task(
        Slice::from(&shapes),
        Ref::new(&*unit),
        name.as_str().into(),
        Ref::new(scale),
    );
    task.collect_into(SliceMut::new(&mut areas)).run().unwrap();
    areas.iter().sum()
}

#[test]
fn a_thread_lends_what_it_has_built() {
    let _watchdog = watchdog();
    for count in [0, 1, 300] {
        let expected = (0..count).map(|side| side * side * count + 104).sum();
        assert_eq!(lend_the_heap::task(count).run(), Ok(expected));
    }
}

/// Overwrites the stack where a suspended thread's locals were.
#[device]
fn scribble(seed: usize) -> u32 {
    let mut junk = [u32::MAX; 400];
    junk[seed % 400] = 0;
    std::hint::black_box(&mut junk)[seed % 400]
}

#[device_thread]
fn add_to(mut part: SliceMut<u32>, amount: Ref<u32>) {
    for number in part.iter_mut() {
        *number += *amount + scribble(*number as usize);
    }
}

#[device_thread]
fn add_at_index(all: SharedSlice<u32>, count: Ref<AtomicU32>) {
    let index = this_thread::index();
    all.store(index, all.load(index) + 1 + scribble(index));
    count.fetch_add(1, Relaxed);
}

/// Lends what its caller has, from each level of a recursion.
#[device]
fn lend_from_below(numbers: &mut [u32], depth: u32) {
    let mut own = [depth; 3];
    if depth > 0 {
        lend_from_below(&mut own, depth - 1);
    }
    add_to::task(SliceMut::new(numbers), Ref::new(&own[1])).run().unwrap();
}

/// `numbers` is an argument and the result, and `N` decides whether it is passed in registers.
#[device_thread]
fn lend_locals<const N: usize>(mut numbers: [u32; N], amount: u32) -> [u32; N] {
    let count = AtomicU32::new(0);
    add_at_index::task(SharedSlice::new(&mut numbers), Ref::new(&count)).bulk(N).run().unwrap();
    for round in 0..2 {
        let (left, right) = SliceMut::from(&mut numbers).split_at_mut(N / 2);
        join(add_to::task(left, Ref::new(&round)), add_to::task(right, Ref::new(&round))).unwrap();
    }
    scope(|s| {
        for part in SliceMut::new(&mut numbers).chunks_mut(3) {
            s.spawn(add_to::task(part, Ref::new(&amount)));
        }
    })
    .unwrap();
    lend_from_below(&mut numbers, 3);
    numbers[0] += count.load(Relaxed);
    numbers
}

/// Each node lends a local to children of its own kind, some of which need no thread.
#[device_thread]
fn lend_down(depth: u32, above: Slice<u32>) -> u32 {
    if depth == 0 {
        return above[0] + above[1];
    }
    let own = [above[1], above[0] + 1];
    let task = lend_down::task(depth - 1, Slice::new(&own));
    let (left, right) = join(task, task).unwrap();
    left + right
}

#[test]
fn a_lent_local_stays_where_other_threads_reach_it() {
    fn check<const N: usize>() {
        let numbers: [u32; N] = std::array::from_fn(|index| index as u32);
        let mut expected = numbers.map(|it| it + 1 + 1 + 100 + 6);
        expected[0] += N as u32;
        assert_eq!(lend_locals::task(numbers, 100).run(), Ok(expected));
        let mut results = Buffer::filled(200, [0; N]).unwrap();
        lend_locals::task(numbers, 100).collect_into(results.slice_mut()).run().unwrap();
        assert_eq!(results.to_vec().unwrap(), [expected; 200]);
    }
    let _watchdog = watchdog();
    check::<4>();
    check::<70>();
    let tree = task!(move || lend_down::task(12, Slice::new(&[0, 0])).run());
    assert_eq!(tree.run(), Ok(Ok(12 << 12)));
    let alone = task!(move || {
        let mut own = [1, 2];
        let view = SharedSlice::new(&mut own);
        view.store(0, view.load(1) + 5);
        own
    });
    assert_eq!(alone.run(), Ok([7, 2]));
}

#[test]
fn the_host_cannot_lend_its_memory() {
    let attempts: [fn(); 4] = [
        || _ = Slice::new(&[1]),
        || _ = SliceMut::from(&mut vec![1]),
        || _ = SharedSlice::new(&mut [1]),
        || _ = Ref::<str>::new("one"),
    ];
    for attempt in attempts {
        let text = catch_unwind(attempt).unwrap_err().downcast::<String>().unwrap();
        assert!(text.contains("of its own memory") && text.contains("`Buffer`"), "{text}");
    }
}

#[derive(DeviceType)]
struct Shared {
    names: RwLock<Vec<String>>,
    first: OnceLock<Box<u32>>,
    queue: Channel<Vec<u32>, 4>,
}

#[device_thread(owned)]
fn contribute(all: Arc<Mutex<Vec<u32>>>, shared: Arc<Shared>, number: u32) {
    all.lock().push(**shared.first.get_or_init(|| Box::new(1000)) + number);
    shared.names.write().push(number.to_string());
    shared.queue.send(vec![number; 3]).unwrap();
}

#[device_thread]
fn share_through_locks(count: u32) -> (u32, usize, u32) {
    let all = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::new(Shared {
        names: RwLock::new(Vec::new()),
        first: OnceLock::new(),
        queue: Channel::new(),
    });
    let threads: Vec<_> =
        (0..count).map(|it| spawn(contribute::task(all.clone(), shared.clone(), it))).collect();
    // Two are left in the channel, for its destructor.
    let received = (2..count).map(|_| shared.queue.recv().unwrap().len() as u32).sum();
    for thread in threads {
        thread.join().unwrap();
    }
    let letters = shared.names.read().iter().map(|name| name.len()).sum();
    (all.lock().iter().sum(), letters, received)
}

#[test]
fn locks_and_channels_hold_heap_values() {
    let _watchdog = watchdog();
    assert_eq!(share_through_locks::task(100).run(), Ok((104_950, 190, 294)));
}
