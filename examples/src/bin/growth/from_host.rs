//! Operations that the host drives.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use anyhow::{Result, ensure};
use hipthreads::diagnostics::thread_dump;
use hipthreads::sync::{Inbox, Outbox, ToDevice, ToHost};
use hipthreads::{Event, ExecutionStream, JoinHandle, Queue, Signal, fiber, prelude::*};

use crate::from_device::{Child, chain, chain_until_stopped, child, fail, one};

#[device_thread]
pub fn count_one(count: Ref<AtomicUsize>) {
    count.fetch_add(1, Relaxed);
}

#[device_thread]
fn count_team(count: Ref<AtomicUsize>) {
    let fibers = fiber::sum(1u32);
    if this_thread::fiber_id() + 1 == fibers {
        count.fetch_add(1, Relaxed);
    }
}

#[device_thread]
fn count_received(inbox: Inbox<u32>, count: Ref<AtomicUsize>) {
    while inbox.recv().is_ok() {
        count.fetch_add(1, Relaxed);
    }
}

#[device_thread]
fn send_ones(outboxes: Slice<Outbox<usize>>, each: usize) {
    for _ in 0..each {
        assert!(outboxes[this_thread::index() % outboxes.len()].send(1).is_ok());
    }
}

#[device_thread]
fn send_in_turn(turns: Inbox<()>, outboxes: Slice<Outbox<usize>>) {
    for outbox in outboxes.iter() {
        assert!(turns.recv().is_ok() && outbox.send(1).is_ok());
    }
}

/// What `work` and its threads have counted.
pub fn counted(work: impl FnOnce(Ref<AtomicUsize>) -> Result<()>) -> Result<usize> {
    let count = DeviceBox::new(AtomicUsize::new(0))?;
    work(count.share())?;
    Ok(count.into_inner()?.into_inner())
}

fn spawn_all(n: usize, await_stop: bool) -> Vec<JoinHandle<usize>> {
    (0..n).map(|_| spawn(one::task(await_stop))).collect()
}

fn join_all(handles: Vec<JoinHandle<usize>>) -> Result<usize> {
    handles.into_iter().map(|handle| Ok(handle.join()?)).sum()
}

/// Polls each future with a waker of its own, calls `release`, and polls those that are woken.
fn await_all<F: Future + Unpin>(
    mut futures: Vec<F>,
    release: impl FnOnce() -> Result<()>,
) -> Result<Vec<F::Output>> {
    struct Ticket(usize, mpsc::Sender<usize>);
    impl Wake for Ticket {
        fn wake(self: Arc<Self>) {
            let _ = self.1.send(self.0);
        }
    }
    let (sender, woken) = mpsc::channel();
    let (n, mut outputs) = (futures.len(), Vec::new());
    let mut is_done = vec![false; n];
    let mut poll = |index: usize, outputs: &mut Vec<_>| {
        let waker = Waker::from(Arc::new(Ticket(index, sender.clone())));
        if !is_done[index]
            && let Poll::Ready(output) =
                Pin::new(&mut futures[index]).poll(&mut Context::from_waker(&waker))
        {
            is_done[index] = true;
            outputs.push(output);
        }
    };
    (0..n).for_each(|index| poll(index, &mut outputs));
    release()?;
    while outputs.len() < n {
        poll(woken.recv()?, &mut outputs);
    }
    Ok(outputs)
}

pub fn spawn_and_join(n: usize) -> Result<usize> {
    join_all(spawn_all(n, false))
}

pub fn spawn_in_scope(n: usize) -> Result<usize> {
    counted(|count| Ok(scope(|s| (0..n).for_each(|_| drop(s.spawn(count_one::task(count)))))?))
}

/// Each of the scopes is within the one before, and the innermost spawns into them all.
pub fn nest_scopes(n: usize) -> Result<usize> {
    struct Open<'a>(&'a dyn Fn(), Option<&'a Open<'a>>);
    fn nest(left: usize, count: Ref<AtomicUsize>, outer: Option<&Open>) -> Result<()> {
        if left == 0 {
            std::iter::successors(outer, |open| open.1).for_each(|open| open.0());
            return Ok(());
        }
        scope(|s| {
            nest(left - 1, count, Some(&Open(&|| drop(s.spawn(count_one::task(count))), outer)))
        })?
    }
    let builder = std::thread::Builder::new().stack_size((1 << 20) + n * (8 << 10));
    let thread = builder.spawn(move || counted(|count| nest(n, count, None)))?;
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn bulk(n: usize, width: u32) -> Result<usize> {
    counted(|count| Ok(count_team::task(count).width(width).bulk(n).run()?))
}

pub fn collect(n: usize) -> Result<usize> {
    let mut ones = Buffer::filled(n, 0)?;
    one::task(false).collect_into(ones.slice_mut()).run()?;
    Ok(ones.to_vec()?.iter().sum())
}

pub fn stop_each(n: usize) -> Result<usize> {
    let stop = |handle: JoinHandle<usize>| {
        handle.request_stop();
        Ok(handle.join()?)
    };
    spawn_all(n, true).into_iter().map(stop).sum()
}

pub fn time_out_joins(n: usize) -> Result<usize> {
    let time_out = |handle: JoinHandle<_>| handle.join_timeout(Duration::from_micros(1)).err();
    let handles: Vec<_> = spawn_all(n, true).into_iter().filter_map(time_out).collect();
    handles.iter().for_each(JoinHandle::request_stop);
    join_all(handles)
}

pub fn join_panics(n: usize) -> Result<usize> {
    let handles: Vec<_> = (0..n).map(|_| spawn(fail::task())).collect();
    Ok(handles.into_iter().filter_map(|handle| handle.join().err()).count())
}

/// They end one after another, so all that wait are there at each wake.
pub fn await_threads(n: usize) -> Result<usize> {
    let go = Event::new()?;
    let link = |previous: &mut Signal, _| {
        let handle = spawn(one::task(false).after(previous.clone()));
        *previous = handle.signal();
        Some(handle)
    };
    let ones = await_all((0..n).scan(go.signal(), link).collect(), || {
        go.set();
        Ok(())
    })?;
    ones.into_iter().map(|one| Ok(one?)).sum()
}

pub fn access_atomics(n: usize) -> Result<usize> {
    counted(|count| (0..n).try_for_each(|_| Ok(count.write_atomic(count.read_atomic()? + 1)?)))
}

pub fn dump_threads(n: usize) -> Result<usize> {
    counted(|count| {
        let dump = scope(|s| {
            s.spawn(child::task(count, Child::Sleeps).bulk(n));
            while count.read_atomic().is_ok_and(|started| started < n) {}
            let dump = thread_dump();
            s.request_stop();
            dump
        })??;
        let listed: usize = dump.groups.iter().map(|group| group.threads as usize).sum();
        ensure!(listed >= n, "the dump lists only {listed} threads");
        Ok(())
    })
}

pub fn unwrap_chain(depth: usize) -> Result<usize> {
    let outcome = chain::task(depth, true).run();
    let has_cause = outcome.is_err_and(|error| error.to_string().contains("the root cause"));
    ensure!(has_cause, "the panic's root cause is lost");
    Ok(depth)
}

pub fn stop_deep_chain(depth: usize) -> Result<usize> {
    let is_built = DeviceBox::new(AtomicBool::new(false))?;
    Ok(scope(|s| {
        let top = s.spawn(chain_until_stopped::task(depth, is_built.share()));
        while !top.is_finished() && !is_built.read_atomic()? {}
        top.request_stop();
        top.join()
    })??)
}

pub fn to_device(messages: usize, receivers: usize) -> Result<usize> {
    let channel = ToDevice::new(1024)?;
    counted(|count| {
        Ok(scope(|s| {
            s.spawn(count_received::task(channel.inbox(), count).bulk(receivers));
            let sent = (0..messages).try_for_each(|_| channel.send(1));
            channel.close();
            sent
        })??)
    })
}

pub fn to_host(senders: usize, each: usize) -> Result<usize> {
    let channel = ToHost::new(1024)?;
    let outboxes = Buffer::from_slice(&[channel.outbox()])?;
    scope(|s| {
        s.spawn(send_ones::task(outboxes.slice(), each).bulk(senders));
        (0..senders * each).map(|_| Ok(channel.recv()?)).sum()
    })?
}

pub fn await_channels(n: usize) -> Result<usize> {
    let channels: Vec<_> = (0..n).map(|_| ToHost::new(1)).collect::<Result<_, _>>()?;
    let outboxes = Buffer::from_fn(n, |index| channels[index].outbox())?;
    let futures = channels.iter().map(|channel| Box::pin(channel.recv_async())).collect();
    let ones = await_all(futures, || Ok(send_ones::task(outboxes.slice(), 1).bulk(n).run()?))?;
    ones.into_iter().map(|one| Ok(one?)).sum()
}

/// All are awaited, and each gets its message only when the one before has had its own.
pub fn await_channels_in_turn(n: usize) -> Result<usize> {
    let channels: Vec<_> = (0..n).map(|_| ToHost::new(1)).collect::<Result<_, _>>()?;
    let outboxes = Buffer::from_fn(n, |index| channels[index].outbox())?;
    let turns = ToDevice::new(1)?;
    let receive = async |index: usize| -> Result<usize> {
        let one = channels[index].recv_async().await?;
        turns.send(())?;
        Ok(one)
    };
    scope(|s| {
        s.spawn(send_in_turn::task(turns.inbox(), outboxes.slice()));
        let futures = (0..n).map(|index| Box::pin(receive(index))).collect();
        let ones = await_all(futures, || Ok(turns.send(())?));
        turns.close();
        ones?.into_iter().sum()
    })?
}

pub fn chain_signals(n: usize) -> Result<usize> {
    counted(|count| {
        let (go, link) = (Event::new()?, count_one::task(count));
        Ok(scope(|s| {
            (0..n).fold(go.signal(), |previous, _| s.spawn(link.after(previous)).signal());
            go.set();
        })?)
    })
}

fn spawn_after(event: &Event, n: usize) -> Vec<JoinHandle<usize>> {
    (0..n).map(|_| spawn(one::task(false).after(event.signal()))).collect()
}

pub fn follow_one_signal(n: usize) -> Result<usize> {
    let go = Event::new()?;
    let handles = spawn_after(&go, n);
    go.set();
    join_all(handles)
}

pub fn await_one_signal(n: usize) -> Result<usize> {
    let go = Event::new()?;
    let outcomes = await_all(vec![spawn_after(&go, 1)[0].signal(); n], || {
        go.set();
        Ok(())
    })?;
    Ok(outcomes.iter().flatten().count())
}

pub fn combine_signals(n: usize, combine: fn(Vec<Signal>) -> Signal) -> Result<usize> {
    let go = Event::new()?;
    let handles = spawn_after(&go, n);
    let combined = combine(handles.iter().map(JoinHandle::signal).collect());
    go.set();
    combined.wait()?;
    join_all(handles)
}

pub fn fill_queue(n: usize, has_barriers: bool) -> Result<usize> {
    let queue = Queue::new();
    let submit = |_| {
        let handle = queue.submit(one::task(false));
        if has_barriers {
            queue.barrier_and([handle.signal()]);
        }
        handle
    };
    let handles = (0..n).map(submit).collect();
    queue.wait()?;
    join_all(handles)
}

pub fn fill_stream(n: usize) -> Result<usize> {
    let stream = ExecutionStream::new();
    let handles = (0..n).map(|_| stream.submit(one::task(false))).collect();
    stream.wait()?;
    join_all(handles)
}

pub fn make_buffers(n: usize) -> Result<usize> {
    let buffers: Vec<_> = (0..n).map(|_| Buffer::from_slice(&[1])).collect::<Result<_, _>>()?;
    buffers.into_iter().map(|buffer| Ok(buffer.into_vec()?[0])).sum()
}

pub fn copy_buffer(n: usize) -> Result<usize> {
    Ok(Buffer::from_slice(&vec![1u32; n])?.to_vec()?.iter().sum::<u32>() as usize)
}
