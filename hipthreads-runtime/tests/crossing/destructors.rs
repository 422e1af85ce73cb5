//! A capture with a destructor is dropped once, in an owner and as an argument or a result.

use std::panic::catch_unwind;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hipthreads::execution::{just, submit, sync_wait};
use hipthreads::prelude::*;
use hipthreads::sync::{Channel, Latch, Mutex};
use hipthreads::{Capture, Result, task};

use crate::tokens::*;
use crate::watchdog::watchdog;

#[device_thread]
fn pass_later<T>(go: Ref<Latch>, value: T) -> T {
    go.wait();
    value
}

#[test]
fn a_box_drops_its_value_once() -> Result<()> {
    let ticket = DeviceBox::new(Ticket(1))?.into_inner()?;
    assert_eq!(DROPPED.take(), 0);
    let boxed = DeviceBox::new(Mutex::new(Some(ticket)))?;
    DeviceBox::new(Ticket(10))?.leak();
    assert_eq!(DROPPED.take(), 0);
    drop(boxed);
    assert_eq!(DROPPED.take(), 1);
    Ok(())
}

#[test]
fn a_buffer_drops_its_elements_once() -> Result<()> {
    // It takes several pieces to write.
    const MANY: usize = 3 << 19;
    let tickets = Buffer::from_fn(MANY, |_| Ticket(1))?.into_vec()?;
    let buffer = Buffer::from_fn(3, |index| (index > 0).then(|| Ticket(1)))?;
    assert_eq!(DROPPED.take(), 0);
    drop(buffer);
    assert_eq!(DROPPED.take(), 2);
    drop(tickets);
    assert_eq!(DROPPED.take(), MANY as u32);

    let ticket = |index| if index < MANY { Ticket(1) } else { panic!("no more") };
    assert!(catch_unwind(|| Buffer::from_fn(MANY + 1, ticket).map(drop)).is_err());
    assert_eq!(DROPPED.take(), MANY as u32);
    Ok(())
}

#[device_thread]
fn send_two(channel: Ref<Channel<Ticket, 4>>) -> u32 {
    channel.send(Ticket(1)).unwrap();
    channel.send(Ticket(10)).unwrap();
    drop(channel.recv());
    DROPPED.get()
}

#[test]
fn what_a_thread_leaves_in_a_box_is_dropped_with_it() -> Result<()> {
    let _watchdog = watchdog();
    let channel = DeviceBox::new(Channel::new())?;
    assert_eq!(send_two::task(channel.share()).run()?, 1);
    drop(channel);
    assert_eq!(DROPPED.take(), 10);
    Ok(())
}

#[test]
fn the_host_moves_arguments_and_results() -> Result<()> {
    let _watchdog = watchdog();
    assert_eq!(consume::task(Ticket(1)).run()?, 1);
    let ticket = spawn(pass::task(Ticket(1))).join()?;
    let ticket = task!(move || ticket).run()?;
    let both = join(pass::task(ticket), pass::task(Ticket(10)))?;
    assert_eq!(DROPPED.take(), 0);
    drop(both);
    assert_eq!(DROPPED.take(), 11);

    assert!(join(pass::task(Ticket(1)), fail::task(Ticket(10))).is_err());
    assert!(join(fail::task(Ticket(10)), pass::task(Ticket(100))).is_err());
    assert_eq!(DROPPED.take(), 101);
    Ok(())
}

#[test]
fn the_host_drops_a_result_that_nobody_joins() -> Result<()> {
    let _watchdog = watchdog();
    let finished = spawn(pass::task(Ticket(1)));
    finished.signal().wait()?;
    drop(finished);
    drop(spawn(pass::task(Ticket(10))).stop_on_drop());
    assert_eq!(DROPPED.take(), 11);

    let latch = DeviceBox::new(Latch::new(1))?;
    let go = latch.share();
    scope(|s| {
        s.spawn(pass_later::task(go, Ticket(1)));
        s.spawn(task!(move || go.count_down()));
    })?;
    assert_eq!(DROPPED.take(), 1);
    Ok(())
}

/// Its destructor calls `Display`, which is for the host, to count on any thread.
#[derive(DeviceType)]
struct Notice;

static NOTICES: AtomicU32 = AtomicU32::new(0);

impl std::fmt::Display for Notice {
    fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result {
        NOTICES.fetch_add(1, Relaxed);
        Ok(())
    }
}

#[device]
impl Drop for Notice {
    fn drop(&mut self) {
        print!("{}", self);
    }
}

#[test]
fn the_result_of_a_detached_thread_is_dropped_when_it_ends() -> Result<()> {
    let _watchdog = watchdog();
    let go = DeviceBox::new(Latch::new(1))?.leak();
    drop(spawn(pass_later::task(go, Notice)));
    assert_eq!(NOTICES.load(Relaxed), 0);
    task!(move || go.count_down()).run()?;
    while NOTICES.load(Relaxed) == 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(NOTICES.load(Relaxed), 1);
    Ok(())
}

/// As `Notice`, but it notes the host thread.
#[derive(DeviceType)]
struct Witness;

static WITNESSED: std::sync::Mutex<Vec<std::thread::ThreadId>> = std::sync::Mutex::new(Vec::new());

impl std::fmt::Display for Witness {
    fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result {
        WITNESSED.lock().unwrap().push(std::thread::current().id());
        Ok(())
    }
}

#[device]
impl Drop for Witness {
    fn drop(&mut self) {
        print!("{}", self);
    }
}

#[test]
fn the_results_of_many_detached_threads_take_one_host_thread() -> Result<()> {
    const THREADS: usize = 600;
    let _watchdog = watchdog();
    let go = DeviceBox::new(Latch::new(1))?.leak();
    (0..THREADS).for_each(|_| drop(spawn(pass_later::task(go, Witness))));
    task!(move || go.count_down()).run()?;
    while WITNESSED.lock().unwrap().len() < THREADS {
        std::thread::sleep(Duration::from_millis(1));
    }
    let mut droppers = WITNESSED.lock().unwrap();
    assert_eq!(droppers.len(), THREADS);
    droppers.dedup();
    assert_eq!(droppers.len(), 1);
    Ok(())
}

#[device_thread]
fn on_device(choice: u32) -> Result<u32> {
    let (count, latch) = (DeviceBox::new(AtomicU32::new(0))?, DeviceBox::new(Latch::new(1))?);
    let (token, go) = (|number| Token(count.share(), number), latch.share());
    match choice {
        0 => drop((DeviceBox::new(token(1))?, DeviceBox::new(token(10))?.into_inner()?)),
        1 => drop((pass::task(token(1)).run()?, consume::task(token(10)).run()?)),
        2 => drop(join(pass::task(token(1)), consume::task(token(10)))?),
        3 => assert!(fail::task((token(1), token(10))).run().is_err()),
        4 => assert!(join(pass::task(token(1)), fail::task(token(10))).is_err()),
        5 => assert!(join(fail::task(token(1)), pass::task(token(10))).is_err()),
        6 => scope(|s| {
            s.spawn(pass_later::task(go, token(1)));
            drop(s.spawn(pass::task(token(10))).join());
            go.count_down();
        })?,
        7 => scope(|s| {
            let handle = s.spawn(pass::task((token(1), token(10))));
            while !handle.is_finished() {
                this_thread::yield_now();
            }
        })?,
        8 => assert!(scope(|s| drop(s.spawn(fail::task((token(1), token(10)))))).is_err()),
        _ => {
            let count = DeviceBox::new(AtomicU32::new(0))?.leak();
            drop(spawn(task!(move || Token(count, 1))).stop_on_drop());
            drop(spawn(task!(move || Token(count, 10))));
            while count.load(Relaxed) < 11 {
                this_thread::yield_now();
            }
            return Ok(count.load(Relaxed));
        }
    }
    Ok(count.share().load(Relaxed))
}

#[test]
fn a_thread_drops_each_value_once() {
    let _watchdog = watchdog();
    for choice in 0..10 {
        assert_eq!(on_device::task(choice).run(), Ok(Ok(11)), "choice {choice}");
    }
    crate::watchdog::expect_leak(1);
}

#[device_thread]
fn abandon_many(count: Ref<AtomicU32>) {
    scope(|s| {
        for _ in 0..20 {
            s.spawn(task!(move || {
                this_thread::yield_now();
                Token(count, 1)
            }));
        }
    })
    .unwrap();
}

#[test]
fn many_scopes_drop_the_results_that_nobody_joins() -> Result<()> {
    let _watchdog = watchdog();
    let count = DeviceBox::new(AtomicU32::new(0))?;
    abandon_many::task(count.share()).bulk(2000).run()?;
    assert_eq!(count.into_inner()?.into_inner(), 40_000);
    Ok(())
}

/// Fiber 0 gives a token of 1, and any other one of 10.
#[device_thread]
fn token_of_fiber<T: Tokens>(count: Count, failing_fiber: u32) -> T {
    assert!(this_thread::fiber_id() != failing_fiber, "failed");
    T::of(count, if this_thread::fiber_id() == 0 { 1 } else { 10 })
}

/// Hides the destructor from a signature.
#[device]
trait Tokens {
    fn of(count: Count, number: u32) -> Self;
}

type Slot = Option<Token<'static>>;

#[device]
impl Tokens for Slot {
    fn of(count: Count, number: u32) -> Self {
        Some(Token(count, number))
    }
}

/// Three fibers run, of which one may fail.
#[device_thread]
fn run_wide(count: Count, failing_fiber: u32) -> (bool, u32) {
    let outcome = token_of_fiber::task::<Slot>(count, failing_fiber).width(3).run();
    (outcome.is_ok(), count.load(Relaxed))
}

#[test]
fn a_wide_thread_drops_the_results_that_it_does_not_give() -> Result<()> {
    let _watchdog = watchdog();
    let count = counter();
    for (failing, succeeds, early, all) in
        [(3, true, 20, 21), (0, false, 20, 20), (2, false, 11, 11)]
    {
        assert_eq!(run_wide::task(count, failing).run()?, (succeeds, early));
        assert_eq!(take(count), all);

        let wide = token_of_fiber::task::<Slot>(count, failing).width(3);
        for in_sender in [false, true] {
            let outcome = match in_sender {
                true => sync_wait(just(()) | submit(wide)).map(Option::unwrap),
                false => wide.run(),
            };
            assert_eq!(take(count), early);
            match outcome {
                Ok(token) => assert_eq!(number_of(token.unwrap()), 1),
                Err(error) => assert!(!succeeds && error.to_string().contains("failed"), "{error}"),
            }
        }
    }
    Ok(())
}

#[device_thread]
fn collect<T: Tokens + Capture>(count: Count, slots: SliceMut<T>) {
    token_of_fiber::task::<T>(count, 2).collect_into(slots).width(2).run().unwrap();
}

#[test]
fn collect_into_drops_what_it_overwrites() -> Result<()> {
    let _watchdog = watchdog();
    let count = counter();
    let mut slots = Buffer::from_fn(3, |index| (index > 0).then(|| Token(count, 100)))?;
    let fill = |failing| token_of_fiber::task::<Slot>(count, failing);
    assert!(fill(0).collect_into(slots.slice_mut()).run().is_err());
    assert_eq!(take(count), 0);
    fill(1).collect_into(slots.slice_mut()).run()?;
    assert_eq!(take(count), 200);
    sync_wait(just(()) | submit(fill(2).collect_into(slots.slice_mut()).width(2)))?;
    assert_eq!(take(count), 33);
    collect::task(count, slots.slice_mut()).run()?;
    assert_eq!(take(count), 33);
    let left: Vec<_> = slots.into_vec()?.into_iter().flatten().map(number_of).collect();
    assert_eq!(left, [1, 1, 1]);
    Ok(())
}
