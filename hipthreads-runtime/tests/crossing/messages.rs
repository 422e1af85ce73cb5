//! What a user's `Display` can do with the host's copy of a message's arguments.

use std::cell::Cell;
use std::fmt::{self, Display, Formatter};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use hipthreads::execution::{fill, just, sync_wait};
use hipthreads::prelude::*;
use hipthreads::sync::{Mutex, MutexGuard, ReentrantMutex};
use hipthreads::{ErrorKind, JoinHandle, StopOnDrop};

use crate::watchdog::watchdog;

const UNFORMATTED: &str = "<a message whose formatting panicked>";

/// The text of a thread's panic.
fn said(task: impl Task<Output = ()>) -> String {
    let _watchdog = watchdog();
    task.run().unwrap_err().to_string().split_once('\n').unwrap().1.trim_end().to_owned()
}

/// Overwrites memory that has been freed.
fn churn() {
    let blocks = (1..64).flat_map(|size| (0..16).map(move |_| vec![0xff_u8; size]));
    std::hint::black_box(blocks.collect::<Vec<_>>());
}

#[derive(DeviceType)]
struct Label<'a> {
    name: &'a str,
    parts: &'a [Part<'a>],
}

#[derive(Debug, PartialEq, DeviceType)]
struct Part<'a>(&'a str, u32);

#[derive(Debug, PartialEq, DeviceType)]
struct Rank(u64);

static LABELS: std::sync::Mutex<Vec<(&str, &[Part])>> = std::sync::Mutex::new(Vec::new());
static RANKS: std::sync::Mutex<Vec<&Rank>> = std::sync::Mutex::new(Vec::new());

impl Display for Label<'static> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        LABELS.lock().unwrap().push((self.name, self.parts));
        f.write_str(self.name)
    }
}

impl Display for &'static Rank {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        RANKS.lock().unwrap().push(*self);
        write!(f, "{}", self.0)
    }
}

#[device_thread]
fn labelled(first: bool) {
    let (label, rank) = match first {
        true => (Label { name: "first", parts: &[Part("a", 1), Part("b", 2)] }, &Rank(1)),
        false => (Label { name: "other", parts: &[Part("c", 3), Part("d", 4)] }, &Rank(2)),
    };
    panic!("{label} {rank}");
}

#[test]
fn a_static_reference_can_be_kept() {
    let texts = [true, false, true].map(|first| said(labelled::task(first)));
    assert_eq!(texts, ["first 1", "other 2", "first 1"]);
    churn();
    let (labels, ranks) = (LABELS.lock().unwrap(), RANKS.lock().unwrap());
    assert_eq!(labels[0], ("first", &[Part("a", 1), Part("b", 2)][..]));
    assert_eq!(labels[1], ("other", &[Part("c", 3), Part("d", 4)][..]));
    assert_eq!(*ranks, [&Rank(1), &Rank(2), &Rank(1)]);
    assert!(std::ptr::eq(labels[0].1, labels[2].1), "one copy serves both messages");
}

#[derive(DeviceType)]
struct Row<'a>(&'a [usize]);

static ROWS: std::sync::Mutex<Vec<(usize, usize)>> = std::sync::Mutex::new(Vec::new());

impl Display for Row<'_> {
    fn fmt(&self, _: &mut Formatter) -> fmt::Result {
        ROWS.lock().unwrap().push((self.0[0], self.0.as_ptr().addr()));
        Ok(())
    }
}

#[device_thread]
fn print_rows(count: usize) {
    for index in 0..count {
        print!("{}", Row(&[index; 40]));
    }
}

#[test]
fn printing_what_changes_uses_its_memory_again() {
    let _watchdog = watchdog();
    print_rows::task(5000).run().unwrap();
    let (values, mut addresses): (Vec<_>, Vec<_>) = ROWS.lock().unwrap().iter().copied().unzip();
    assert!(values.into_iter().eq(0..5000));
    addresses.sort_unstable();
    addresses.dedup();
    assert!(addresses.len() < 2500, "{} copies were at different places", addresses.len());
}

#[derive(DeviceType)]
struct Writable {
    counter: &'static AtomicU32,
    level: Cell<Option<&'static mut u64>>,
}

static WRITABLE: std::sync::Mutex<Vec<(&AtomicU32, &mut u64)>> = std::sync::Mutex::new(Vec::new());

impl Display for Writable {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let level = self.level.take().unwrap();
        write!(f, "{} {level}", self.counter.load(Relaxed))?;
        WRITABLE.lock().unwrap().push((self.counter, level));
        Ok(())
    }
}

#[device_thread]
fn show_writable(counters: Slice<'static, AtomicU32>, levels: SliceMut<'static, u64>) {
    let counter = counters.into_iter().next().unwrap();
    counter.fetch_add(1, Relaxed);
    panic!("{}", Writable { counter, level: Cell::new(levels.into_iter().next()) });
}

#[test]
fn a_reference_that_can_be_written_through_can_be_kept() {
    let counters = Buffer::from_fn(1, |_| AtomicU32::new(0)).unwrap().leak().into_slice();
    let texts = [7, 8].map(|level| {
        said(show_writable::task(counters, Buffer::from_slice(&[level]).unwrap().leak()))
    });
    assert_eq!(texts, ["1 7", "2 8"]);
    churn();
    let kept = WRITABLE.lock().unwrap();
    let kept: Vec<_> =
        kept.iter().map(|(counter, level)| (counter.load(Relaxed), **level)).collect();
    assert_eq!(kept, [(1, 7), (2, 8)]);
}

#[device_thread]
fn seven() -> u32 {
    7
}

#[derive(DeviceType)]
struct Job(JoinHandle<u32>);

impl Display for Job {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.0.is_finished())
    }
}

#[device_thread]
fn ask_handle() {
    let job = Job(spawn(seven::task()));
    panic!("{job}");
}

#[test]
fn a_threads_handle_cannot_be_asked_on_the_host() {
    assert_eq!(said(ask_handle::task()), UNFORMATTED);
}

type Owned = (JoinHandle<u32>, StopOnDrop<u32>, [DeviceBox<u32>; 2]);

#[derive(DeviceType)]
struct Owners(Cell<Option<Owned>>);

static BOX_ERROR: std::sync::Mutex<Option<ErrorKind>> = std::sync::Mutex::new(None);

impl Display for Owners {
    fn fmt(&self, _: &mut Formatter) -> fmt::Result {
        let (_handle, _stopper, [opened, _dropped]) = self.0.take().unwrap();
        *BOX_ERROR.lock().unwrap() = opened.into_inner().err().map(|error| error.kind());
        Ok(())
    }
}

#[device_thread]
fn show_owners() -> u32 {
    let boxes = [DeviceBox::new(10).unwrap(), DeviceBox::new(20).unwrap()];
    let stopper = spawn(seven::task()).stop_on_drop();
    let owners = Owners(Cell::new(Some((spawn(seven::task()), stopper, boxes))));
    print!("{owners}");
    let (handle, stopper, [a, b]) = owners.0.take().unwrap();
    handle.join().unwrap() + stopper.join().unwrap() + *a.share() + *b.share()
}

#[test]
fn copies_of_handles_and_boxes_own_nothing() {
    let _watchdog = watchdog();
    assert_eq!(show_owners::task().run(), Ok(44));
    assert_eq!(*BOX_ERROR.lock().unwrap(), Some(ErrorKind::InvalidArgument));
}

#[derive(DeviceType)]
struct Window<'a>(SharedSlice<'a, u32>);

impl Display for Window<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let errors = [show_window::task(self.0).run().err(), Buffer::from_slice(&[self.0]).err()];
        write!(f, "{} {:?}", self.0.len(), errors.map(|error| error.map(|it| it.kind())))?;
        let filled = sync_wait(just(()) | fill(self.0, 1));
        write!(f, " {:?}", filled.map_err(|error| error.kind()))
    }
}

#[device_thread]
fn show_window(view: SharedSlice<u32>) {
    panic!("{}", Window(view));
}

#[test]
fn the_copy_of_a_view_reaches_no_memory() {
    let mut buffer = Buffer::from_slice(&[0; 3]).unwrap();
    let _watchdog = watchdog();
    sync_wait(just(()) | fill(buffer.shared(), 2)).unwrap();
    assert_eq!(
        said(show_window::task(buffer.shared())),
        "3 [Some(InvalidArgument), Some(InvalidArgument)] Err(InvalidArgument)"
    );
    assert_eq!(buffer.to_vec().unwrap(), [2; 3]);
}

#[derive(DeviceType)]
struct Account(Mutex<u32>);

impl Display for Account {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.0.lock())
    }
}

#[device_thread]
fn show_account(is_locked: bool) {
    let account = Account(Mutex::new(5));
    let _guard = is_locked.then(|| account.0.lock());
    panic!("{account}");
}

#[test]
fn nothing_waits_for_the_copy_of_a_lock() {
    assert_eq!(said(show_account::task(false)), "5");
    assert_eq!(said(show_account::task(true)), UNFORMATTED);
}

#[device_thread]
fn show_reentrant(mutex: Ref<ReentrantMutex<u32>>) {
    panic!("{:?}", *mutex);
}

#[device_thread]
fn hold_and_show(in_child: bool) {
    let mutex = DeviceBox::new(ReentrantMutex::new(5)).unwrap();
    let mutex = mutex.share();
    let _guard = mutex.lock();
    if in_child {
        show_reentrant::task(mutex).run().unwrap();
    }
    show_reentrant(mutex);
}

#[test]
fn a_reentrant_mutex_shows_its_value_only_to_its_holder() {
    assert_eq!(said(hold_and_show::task(false)), "ReentrantMutex { data: 5 }");
    assert!(said(hold_and_show::task(true)).contains("ReentrantMutex { data: <locked> }"));
}

hipthreads::thread_local!(static DROPS: Cell<u32> = Cell::new(0));

#[derive(Debug, DeviceType)]
struct Counted;

#[device]
impl Drop for Counted {
    fn drop(&mut self) {
        DROPS.set(DROPS.get() + 1);
    }
}

#[derive(Debug, DeviceType)]
struct Timed(Counted, (Counted, [(Counted, Option<Instant>); 2]));

/// Shows how many drops the host thread that formats it has seen.
#[derive(DeviceType)]
struct Drops;

impl Display for Drops {
    fn fmt(&self, _: &mut Formatter) -> fmt::Result {
        MOST_DROPS.fetch_max(DROPS.get(), Relaxed);
        Ok(())
    }
}

static MOST_DROPS: AtomicU32 = AtomicU32::new(0);

#[device_thread]
fn show_timed() {
    let timed = Timed(Counted, (Counted, [(Counted, None), (Counted, Some(Instant::now()))]));
    for _ in 0..2 {
        eprint!("{timed:?}");
        print!("{}", Drops);
    }
}

#[test]
fn a_message_that_cannot_be_copied_drops_nothing() {
    let _watchdog = watchdog();
    show_timed::task().run().unwrap();
    assert_eq!(MOST_DROPS.load(Relaxed), 0);
}

#[derive(Debug, DeviceType)]
struct Held<'a> {
    guard: MutexGuard<'a, u32>,
    handle: hipthreads::Result<JoinHandle<u32>>,
    boxed: DeviceBox<u8>,
    text: &'a mut [&'a str],
}

#[device_thread]
fn show_held() {
    let mutex = Mutex::new(5);
    let (handle, boxed) = (Ok(spawn(seven::task())), DeviceBox::new(1).unwrap());
    let held = Held { guard: mutex.lock(), handle, boxed, text: &mut ["a", "b"] };
    panic!("{held:?} {mutex:?} {}", held.guard);
}

#[test]
fn guards_handles_and_boxes_print_as_on_the_host() {
    let host = std::panic::catch_unwind(show_held).unwrap_err();
    assert_eq!(Some(&said(show_held::task())), host.downcast_ref());
}
