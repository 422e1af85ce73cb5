//! Threads that take and return heap values. The watchdog checks that each is freed.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hipthreads::prelude::*;
use hipthreads::{ErrorKind, Event, Priority, Queue, Result, task};

use crate::alone::alone;
use crate::watchdog::watchdog;

#[derive(Clone, Debug, PartialEq, DeviceType)]
enum Value {
    Nothing,
    Text(String),
    Bytes(Box<[u8]>),
    Numbers(Vec<u64>, Vec<()>),
    Pairs(Vec<(u8, Option<char>)>),
    Many(Vec<Value>),
    Link(u32, Box<Value>),
}

/// It has the sizes on both sides of each limit at which a block goes another way.
fn sample() -> Value {
    let lengths =
        [0, 1, 15, 16, 17, 511, 512, 513, 4095, 4096, 4097, (256 << 10) - 1, 256 << 10, 300_001];
    let bytes =
        lengths.map(|length| Value::Bytes((0..length).map(|it| (it % 251) as u8).collect()));
    Value::Many(vec![
        Value::Many(bytes.into()),
        Value::Link(7, Box::new(Value::Text("größe".into()))),
        Value::Numbers((0..100_000).collect(), vec![(); 5]),
        Value::Pairs((0..3000).map(|it| (it as u8, char::from_u32(it * 23))).collect()),
        Value::Many((0..500).map(|it| Value::Text("x".repeat(it))).collect()),
        Value::Text(String::with_capacity(100)),
    ])
}

/// Grows what it was given, so capacities must be right.
#[device]
fn grow(value: &mut Value) {
    match value {
        Value::Text(text) => text.push('!'),
        Value::Bytes(bytes) => bytes.reverse(),
        Value::Numbers(numbers, _) => numbers.push(numbers.len() as u64),
        Value::Many(values) => {
            values.iter_mut().for_each(|it| grow(it));
            values.push(Value::Nothing);
        }
        _ => {}
    }
}

#[device_thread(owned)]
fn change(mut value: Value, fails: bool) -> Value {
    grow(&mut value);
    assert!(!fails, "it was told to");
    value
}

#[test]
fn values_are_copied_in_full_both_ways() {
    let _watchdog = watchdog();
    for value in [Value::Nothing, Value::Many(Vec::new()), sample()] {
        assert!(change::task(value.clone(), false).run() == Ok(change(value, false)));
    }
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

#[test]
fn the_host_starts_them_in_every_way() {
    let _watchdog = watchdog();
    let task = |name: &str| change::task(text(name), false);
    assert_eq!(spawn(task("a")).join(), Ok(text("a!")));
    assert_eq!(join(task("b"), task("c").priority(Priority::Low)), Ok((text("b!"), text("c!"))));
    assert_eq!(scope(|s| s.spawn(task("d")).join()), Ok(Ok(text("d!"))));
    assert_eq!(Queue::new().submit(task("e")).join(), Ok(text("e!")));

    let (go, numbers) = (Event::new().unwrap(), vec![1, 2]);
    let closure = task!(owned, move || (numbers, this_thread::priority()));
    let later = spawn(closure.after(go.signal()).priority(Priority::High));
    let later = later.join_timeout(std::time::Duration::from_millis(5)).unwrap_err();
    go.set();
    assert_eq!(later.join(), Ok((vec![1, 2], Priority::High)));
}

#[device_thread(owned)]
fn until_stopped(value: Value) -> Value {
    while !this_thread::stop_requested() {
        this_thread::yield_now();
    }
    value
}

#[test]
fn what_the_host_does_not_take_is_freed() {
    let _watchdog = watchdog();
    let task = |fails| change::task(text("lost"), fails);
    assert_eq!(task(true).run().unwrap_err().kind(), ErrorKind::Panic);
    assert!(join(task(false), task(true)).is_err() && join(task(true), task(false)).is_err());
    drop(spawn(task(false)));
    assert_eq!(scope(|s| drop(s.spawn(task(false)))), Ok(()));
    drop(spawn(until_stopped::task(text("lost"))).stop_on_drop());

    let never = Event::new().unwrap();
    let skipped = spawn(task(false).after(never.signal()));
    drop(never);
    assert_eq!(skipped.join().unwrap_err().kind(), ErrorKind::Abandoned);
}

#[derive(Debug, DeviceType)]
struct Counted(Ref<'static, AtomicU32>, Vec<u32>);

#[device]
impl Drop for Counted {
    fn drop(&mut self) {
        self.0.fetch_add(1, Relaxed);
    }
}

#[device_thread(owned)]
fn pass(value: Counted, call: Box<dyn Fn(u32) -> u32 + Send>) -> (Counted, u32) {
    let result = call(value.1[0]);
    (value, result)
}

/// Gives the sum of the results, and whether a vector stayed where it was.
#[device_thread]
fn move_on_the_device(drops: Ref<'static, AtomicU32>) -> (u32, bool) {
    let task =
        |divisor: u32| pass::task(Counted(drops, vec![60]), Box::new(move |it| it / divisor));
    let (first, second) = join(task(1), task(2).priority(Priority::Low)).unwrap();
    let mut sum = first.1 + second.1 + task(3).run().unwrap().1 + spawn(task(4)).join().unwrap().1;
    assert!(task(0).run().is_err() && join(task(0), task(1)).is_err());
    sum += scope(|s| {
        s.spawn(task(1));
        s.spawn(task(5)).join().unwrap().1
    })
    .unwrap();
    drop((task(1), spawn(task(1)).stop_on_drop()));

    let mut roomy: Vec<u8> = Vec::with_capacity(1000);
    roomy.push(1);
    (sum, task!(owned, move || roomy).run().unwrap().capacity() >= 1000)
}

#[test]
fn between_device_threads_anything_is_moved_and_dropped_once() {
    let _watchdog = watchdog();
    let drops = DeviceBox::new(AtomicU32::new(0)).unwrap().leak();
    assert_eq!(move_on_the_device::task(drops).run(), Ok((137, true)));
    assert_eq!(drops.read_atomic(), Ok(11));
}

#[device_thread(owned)]
fn note_priority(mut seen: Vec<Priority>) -> Vec<Priority> {
    seen.push(this_thread::priority());
    seen
}

#[device_thread(owned)]
fn join_at_priorities() -> Vec<Priority> {
    let task = || note_priority::task(Vec::new());
    let (low, inherited) = join(task().priority(Priority::Low), task()).unwrap();
    let last_counts = task().priority(Priority::Low).priority(Priority::Normal);
    let (plain, normal) = join(task!(move || this_thread::priority()), last_counts).unwrap();
    [low, inherited, vec![plain], normal].concat()
}

#[test]
fn each_task_of_a_join_runs_at_its_own_priority() {
    use Priority::{High, Low, Normal};
    let _watchdog = watchdog();
    assert_eq!(join_at_priorities::task().priority(High).run(), Ok(vec![Low, High, High, Normal]));
}

#[device_thread(owned)]
fn echo<T: Send>(value: T) -> T {
    value
}

#[test]
fn what_cannot_cross_is_refused_and_dropped_where_it_was() {
    #[track_caller]
    fn assert_names<T>(outcome: Result<T>, name: &str) {
        let error = outcome.err().unwrap();
        assert!(
            error.kind() == ErrorKind::InvalidArgument && error.to_string().contains(name),
            "{error}"
        );
    }
    let _watchdog = watchdog();
    let shared = Arc::new(5u8);
    assert_names(echo::task(vec![Some(shared.clone())]).run(), "`Arc`");
    assert_eq!(Arc::strong_count(&shared), 1);
    assert_names(echo::task(u32::isqrt as fn(u32) -> u32).run(), "a function pointer");
    assert_names(echo::task(Box::new(|| 1u8) as Box<dyn Fn() -> u8 + Send>).run(), "`dyn Fn`");
    let boxed = echo::task(DeviceBox::new(1u8).unwrap());
    assert_names(spawn(boxed).join(), "`DeviceBox`, which has its own `Drop`");

    let drops = DeviceBox::new(AtomicU32::new(0)).unwrap().leak();
    assert_names(task!(owned, move || vec![Counted(drops, vec![1])]).run(), "`Counted`");
    assert_eq!(drops.read_atomic(), Ok(1));
}

#[derive(DeviceType)]
struct List(u32, Option<Box<List>>);

#[device_thread(owned)]
fn reverse(mut list: Option<Box<List>>) -> Option<Box<List>> {
    let mut reversed = None;
    while let Some(mut node) = list {
        list = std::mem::replace(&mut node.1, reversed);
        reversed = Some(node);
    }
    reversed
}

#[test]
fn a_long_list_overflows_no_stack() {
    let _watchdog = watchdog();
    let list = || (0..100_000).fold(None, |rest, number| Some(Box::new(List(number, rest))));
    let (mut rest, mut numbers) = (reverse::task(list()).run().unwrap(), Vec::new());
    while let Some(node) = rest {
        numbers.push(node.0);
        rest = node.1;
    }
    assert!(numbers.into_iter().eq(0..100_000));
    assert!(join(reverse::task(list()), change::task(Value::Nothing, true)).is_err());
}

#[device_thread(owned)]
fn keep_longest(mut buffers: Vec<Buffer<u32>>) -> Buffer<u32> {
    let longest = (0..buffers.len()).max_by_key(|it| buffers[*it].len()).unwrap();
    let mut longest = buffers.swap_remove(longest);
    longest.slice_mut()[0] = buffers.iter().map(|it| it.slice().iter().sum::<u32>()).sum();
    longest
}

#[test]
fn a_buffer_is_handed_over_as_it_is() {
    let _watchdog = watchdog();
    let buffers = Vec::from([2, 0, 4].map(|length| Buffer::filled(length, 7).unwrap()));
    let address = buffers[2].as_ptr();
    let longest = keep_longest::task(buffers).run().unwrap();
    assert_eq!((longest.as_ptr(), longest.to_vec()), (address, Ok(vec![14, 7, 7, 7])));
}

#[derive(Clone, Debug, Default, PartialEq, DeviceType)]
struct Collections {
    by_hash: HashMap<String, Vec<u32>>,
    in_order: BTreeMap<u32, BTreeSet<String>>,
    seen: HashSet<u64>,
    waiting: VecDeque<Box<u16>>,
    recent: VecDeque<u8>,
}

#[device_thread(owned)]
fn extend_all(mut all: Collections, numbers: BinaryHeap<u32>) -> Collections {
    for number in numbers.into_sorted_vec() {
        all.by_hash.entry((number % 70).to_string()).or_default().push(number);
        all.in_order.entry(number % 90).or_default().insert(number.to_string());
        all.seen.insert(number as u64);
        all.waiting.push_front(Box::new(number as u16));
        all.recent.push_back(number as u8);
    }
    all.recent.pop_front();
    all
}

#[test]
fn collections_work_on_after_each_crossing() {
    let _watchdog = watchdog();
    let (mut host, mut device) = <(Collections, Collections)>::default();
    for range in [0..0, 0..50, 20..900, 0..30] {
        host = extend_all(host, range.clone().collect());
        device = extend_all::task(device, range.collect()).run().unwrap();
        assert_eq!(device, host);
    }
}

#[test]
fn neither_a_value_that_does_not_fit_nor_a_dropped_buffer_stays_behind() {
    alone(&[("HIPTHREADS_MEMORY_LIMIT_MIB", "32")], || {
        let parts = |count| Value::Many(vec![Value::Bytes(vec![1; 1 << 20].into()); count]);
        let error = change::task(parts(40), false).run().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        // Small blocks leave no room for even one more thread.
        let crumbs = Value::Many(vec![Value::Bytes(vec![1; 100].into()); 400_000]);
        assert_eq!(change::task(crumbs, false).run().unwrap_err().kind(), ErrorKind::OutOfMemory);
        // A result needs no second copy on the heap.
        assert!(change::task(parts(20), false).run() == Ok(change(parts(20), false)));

        // The address of a buffer that was not freed would never come up again.
        let addresses = (0..200).flat_map(|_| {
            let buffers = Vec::from([1000, 1001].map(|length| Buffer::filled(length, 7).unwrap()));
            let addresses = [buffers[0].as_ptr(), buffers[1].as_ptr()];
            keep_longest::task(buffers).run().unwrap();
            addresses
        });
        let distinct = BTreeSet::from_iter(addresses).len();
        assert!(distinct < 100, "{distinct}");
    });
}

#[device_thread(owned)]
fn square(offset: usize) -> usize {
    offset + this_thread::index() * this_thread::index()
}

#[test]
fn one_that_has_only_captures_runs_in_bulk() {
    let _watchdog = watchdog();
    let mut squares = Buffer::filled(3, 0).unwrap();
    square::task(10).collect_into(squares.slice_mut()).run().unwrap();
    assert_eq!((squares.to_vec(), square::task(1).run()), (Ok(vec![10, 11, 14]), Ok(1)));
}
