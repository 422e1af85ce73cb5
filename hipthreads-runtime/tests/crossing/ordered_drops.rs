//! A value with a destructor is dropped once in work that is skipped, stopped or left to itself.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use hipthreads::execution::*;
use hipthreads::prelude::*;
use hipthreads::sync::Latch;
use hipthreads::{Error, ErrorKind, Event, ExecutionStream, Queue, Result, Signal, task};

use crate::tokens::*;
use crate::watchdog::watchdog;

type Owned = Token<'static>;
type Gate = Ref<'static, Latch>;

fn abandoned() -> Signal {
    Event::new().unwrap().signal()
}

fn failure<T: hipthreads::Capture>() -> BoxSender<'static, T> {
    just_error(abandoned().wait().unwrap_err())
}

/// The number of the token that a sender gives, or the kind of its error.
fn outcome(sender: impl Sender<Value = Owned>) -> Result<Option<u32>, ErrorKind> {
    sync_wait(sender).map(|token| token.map(number_of)).map_err(|error| error.kind())
}

const FAILED: Result<Option<u32>, ErrorKind> = Err(ErrorKind::Abandoned);

/// Drops its capture, and passes its value on.
fn spend(token: Owned) -> impl DeviceFn<Owned, Output = Owned> {
    device_fn!(|value: Owned| {
        drop(token);
        value
    })
}

/// Opens the gate, and passes its value on when it is asked to stop.
fn linger(gate: Gate) -> impl DeviceFn<Owned, Output = Owned> + Copy {
    device_fn!(|value: Owned| {
        gate.count_down();
        while !this_thread::stop_requested() {
            this_thread::yield_now();
        }
        value
    })
}

#[device_thread]
fn wait_at(gate: Gate) {
    gate.wait();
}

#[test]
fn a_task_that_waits_drops_its_arguments_whether_it_runs_or_not() -> Result<()> {
    let _watchdog = watchdog();
    let count = counter();
    let hand_on = |number| pass::task(Token(count, number));

    let go = Event::new()?;
    let waiting = spawn(hand_on(1).after(go.signal()));
    waiting.request_stop();
    assert_eq!((take(count), waiting.is_finished()), (0, false));
    go.set();
    assert_eq!((waiting.join().map(number_of), take(count)), (Ok(1), 0));

    let never = Event::new()?;
    let skipped = spawn(hand_on(1).after(go.signal()).after(never.signal()));
    drop(never);
    assert_eq!(
        (skipped.join().map(number_of).unwrap_err().kind(), take(count)),
        (ErrorKind::Abandoned, 1)
    );
    assert!(scope(|s| drop(s.spawn(hand_on(1).after(abandoned())))).is_err());
    assert_eq!(take(count), 1);

    assert_eq!(Queue::new().submit(hand_on(1)).join().map(number_of), Ok(1));
    let stream = ExecutionStream::new();
    let first = stream.submit(hand_on(1));
    stream.submit(hand_on(10).after(abandoned()));
    stream.submit(hand_on(100));
    assert!(stream.wait().is_err());
    assert_eq!((first.join().map(number_of), take(count)), (Ok(1), 110));
    Ok(())
}

#[test]
fn a_chain_drops_what_no_stage_takes() {
    let _watchdog = watchdog();
    let (count, queue) = (counter(), Queue::new());
    let token = |number| Token(count, number);
    let check = |sender: BoxSender<Owned>| (outcome(sender), take(count));
    let stages =
        || then(spend(token(10))) | continues_on(queue.scheduler()) | then(spend(token(100)));

    assert_eq!(check(just(token(1))), (Ok(Some(1)), 0));
    assert_eq!(check(just(token(1)) | stages()), (Ok(Some(1)), 110));
    assert_eq!(check(failure::<Owned>() | stages()), (FAILED, 110));
    assert_eq!(check(just_stopped::<Owned>() | stages()), (Ok(None), 110));
    assert_eq!(check(just(token(1)) | submit(pass::task(token(10)))), (Ok(Some(10)), 1));
    assert_eq!(check(just(token(1)) | submit(fail::task(token(10)))), (Err(ErrorKind::Panic), 11));
    let both = submit(pass::task(token(10))) | submit(pass::task(token(100)));
    assert_eq!(check(just(token(1)) | both), (Ok(Some(100)), 11));
    let late = pass::task(token(10)).after(abandoned());
    assert_eq!(check(just(token(1)) | submit(late)), (FAILED, 11));
    assert_eq!(
        check(just(token(1)) | let_value(|token| just(token) | stages())),
        (Ok(Some(1)), 110)
    );

    let recover = |spare: Owned| upon_error(device_fn!(|_: Error| spare));
    assert_eq!(check(just(token(1)) | recover(token(10))), (Ok(Some(1)), 10));
    assert_eq!(check(failure::<Owned>() | recover(token(10))), (Ok(Some(10)), 0));
    assert_eq!(check(just_stopped::<Owned>() | recover(token(10))), (Ok(None), 10));

    queue.barrier_and([abandoned()]);
    assert_eq!(check(just(token(1)) | stages()), (FAILED, 111));
}

#[test]
fn branches_drop_the_values_that_their_group_does_not_send() -> Result<()> {
    let _watchdog = watchdog();
    let count = counter();
    let give = |number| just(Token(count, number));
    let (one, [ten, hundred]) =
        sync_wait(when_all((give(1), when_all([give(10), give(100)]))))?.unwrap();
    assert_eq!(([one, ten, hundred].map(number_of), take(count)), ([1, 10, 100], 0));
    assert!(sync_wait(when_all([give(1), failure(), give(10)])).is_err());
    assert_eq!(take(count), 11);

    type Loser = fn(Owned, Gate) -> BoxSender<'static, Owned>;
    let losers: [(Loser, u32); 3] = [
        (|token, gate| just(token) | then(linger(gate)), 1),
        (|token, gate| just(token) | repeat(2, then(linger(gate))), 1),
        (
            |token, gate| {
                let other = Token(token.0, 100);
                just(token) | then(linger(gate)) | then(spend(other))
            },
            101,
        ),
    ];
    for (loser, dropped) in losers {
        let gate = DeviceBox::new(Latch::new(1))?.leak();
        let winner = just(()) | submit(wait_at::task(gate)) | submit(pass::task(Token(count, 10)));
        let race = when_any([loser(Token(count, 1), gate), winner]);
        assert_eq!((outcome(race), take(count)), (Ok(Some(10)), dropped));
    }
    Ok(())
}

#[test]
fn a_started_sender_gives_its_value_or_drops_it() -> Result<()> {
    let _watchdog = watchdog();
    let (count, mut context) = (counter(), Context::from_waker(Waker::noop()));
    let make = || just(()) | submit(task!(move || Token(count, 1)));
    let eager = || schedule(Queue::new().scheduler().eager()) | submit(pass::task(Token(count, 1)));
    assert_eq!(outcome(make().ensure_started()), Ok(Some(1)));
    assert_eq!(outcome(eager() | then(spend(Token(count, 10)))), Ok(Some(1)));
    let mut future = pin!(make().into_future());
    let token = loop {
        match future.as_mut().poll(&mut context) {
            Poll::Ready(token) => break token?,
            Poll::Pending => std::thread::yield_now(),
        }
    };
    assert_eq!((token.map(number_of), take(count)), (Some(1), 10));
    make().into_signal().wait()?;
    assert_eq!(take(count), 1);

    let go = Event::new()?;
    let later = go.signal() | submit(pass::task(Token(count, 1)));
    assert!(pin!(later.into_future()).poll(&mut context).is_pending());
    go.set();
    drop((make().ensure_started(), eager()));
    assert!(sync_wait(make().ensure_started() | submit(pass::task(0).width(0))).is_err());
    let mut dropped = 0;
    while dropped < 4 {
        dropped += take(count);
    }
    assert_eq!(dropped + take(count), 4);
    Ok(())
}

#[test]
fn the_host_drops_what_a_sender_that_cannot_start_was_given() {
    let _watchdog = watchdog();
    let sender = just(Ticket(1))
        | submit(pass::task(Ticket(10)))
        | submit(pass::task(0).width(0))
        | submit(pass::task(Ticket(100)));
    assert_eq!(sync_wait(sender).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(DROPPED.take(), 111);
}
