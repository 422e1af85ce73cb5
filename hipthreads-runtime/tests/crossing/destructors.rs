//! A capture with a destructor is dropped once, or refused and then dropped once.

use std::cell::Cell;
use std::panic::catch_unwind;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hipthreads::execution::*;
use hipthreads::prelude::*;
use hipthreads::sync::{Channel, Latch, Mutex};
use hipthreads::{ErrorKind, Event, ExecutionStream, Result, task};

use crate::watchdog::watchdog;

hipthreads::thread_local!(static DROPPED: Cell<u32> = Cell::new(0));

/// Adds its number to the count of the thread that drops it.
#[derive(Debug, DeviceType)]
struct Ticket(u32);

#[device]
impl Drop for Ticket {
    fn drop(&mut self) {
        DROPPED.set(DROPPED.get() + self.0);
    }
}

/// Adds its number to a count that all device threads share.
#[derive(DeviceType)]
struct Token<'a>(Ref<'a, AtomicU32>, u32);

#[device]
impl Drop for Token<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(self.1, Relaxed);
    }
}

#[device_thread]
fn pass<T>(value: T) -> T {
    value
}

#[device_thread]
fn consume<T>(value: T) -> u32 {
    drop(value);
    DROPPED.get()
}

#[device_thread]
fn fail<T>(_value: T) -> T {
    panic!("failed")
}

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

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, dropped: u32) {
    let error = outcome.unwrap_err();
    assert_eq!((error.kind(), DROPPED.take()), (ErrorKind::InvalidArgument, dropped));
    assert!(error.to_string().contains("has a destructor"), "{error}");
}

#[test]
fn a_task_that_may_be_skipped_is_refused() -> Result<()> {
    let _watchdog = watchdog();
    assert_refused(consume::task(Ticket(1)).after(Event::new()?.signal()).run(), 1);
    assert_refused(ExecutionStream::new().submit(consume::task(Ticket(1))).join(), 1);
    Ok(())
}

#[test]
fn a_sender_hands_a_value_on_or_is_refused() -> Result<()> {
    let _watchdog = watchdog();
    let make = || just(()) | submit(task!(move || Ticket(1)));
    let ticket = sync_wait(make() | then(device_fn!(|ticket: Ticket| ticket)))?;
    assert_eq!(DROPPED.take(), 0);
    drop(ticket);
    assert_eq!(DROPPED.take(), 1);

    assert_refused(sync_wait(just(Ticket(1))), 1);
    assert_refused(sync_wait(just(()) | submit(consume::task(Ticket(1)))), 1);
    assert_refused(sync_wait(make() | submit(pass::task(0))), 0);
    assert_refused(sync_wait(when_any([make(), make()])), 0);
    assert_refused(make().into_signal().wait(), 0);
    Ok(())
}
