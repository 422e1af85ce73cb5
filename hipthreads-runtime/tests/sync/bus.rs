//! What crosses between the host and running threads: channels, and the host's use of atomics.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI16, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use hipthreads::ErrorKind;
use hipthreads::diagnostics::statistics;
use hipthreads::prelude::*;
use hipthreads::sync::*;

use crate::{LONG, SHORT, alone, await_blocked, scaled, watchdog};

#[device_thread]
fn relay(from: Inbox<u64>, to: Outbox<u64>) {
    while let Ok(value) = from.recv() {
        to.send(value).unwrap();
    }
}

fn pair(capacity: usize) -> (ToDevice<u64>, ToHost<u64>) {
    (ToDevice::new(capacity).unwrap(), ToHost::new(capacity).unwrap())
}

#[test]
fn one_worker_keeps_the_order_at_any_capacity() {
    let _watchdog = watchdog();
    for capacity in [1, 3, 64] {
        let ((requests, replies), count) = (pair(capacity), scaled(200, 20_000) as u64);
        let values = || (0..count).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        thread::scope(|s| {
            s.spawn(|| {
                relay::task(requests.inbox(), replies.outbox()).run().unwrap();
                assert!(replies.close());
            });
            s.spawn(|| {
                values().for_each(|value| requests.send(value).unwrap());
                assert!(requests.close() && !requests.close());
            });
            assert!(std::iter::from_fn(|| replies.recv().ok()).eq(values()));
        });
        assert_eq!(requests.send(1), Err(SendError(1)));
    }
}

#[test]
fn many_workers_and_clients_lose_and_repeat_nothing() {
    const CLIENTS: u64 = 3;
    let (_watchdog, (requests, replies)) = (watchdog(), pair(100));
    let (workers, each) = (scaled(100, 10_000), scaled(500, 100_000) as u64);
    let mut received: Vec<u64> = thread::scope(|s| {
        let (requests, replies) = (&requests, &replies);
        let readers = [(); 2]
            .map(|()| s.spawn(|| Vec::from_iter(std::iter::from_fn(|| replies.recv().ok()))));
        scope(|device| {
            device.spawn(relay::task(requests.inbox(), replies.outbox()).bulk(workers));
            thread::scope(|clients| {
                for client in 0..CLIENTS {
                    clients.spawn(move || {
                        (0..each).for_each(|n| requests.send(client * each + n).unwrap())
                    });
                }
            });
            requests.close();
        })
        .unwrap();
        replies.close();
        readers.into_iter().flat_map(|reader| reader.join().unwrap()).collect()
    });
    received.sort();
    assert!(received.into_iter().eq(0..CLIENTS * each));
}

/// Gives how many it sent.
#[device_thread]
fn count_up(to: Outbox<(usize, u32)>) -> u32 {
    let mut sent = 0;
    while to.send((this_thread::index(), sent)).is_ok() {
        sent += 1;
    }
    sent
}

#[test]
fn a_close_by_the_host_loses_nothing_that_was_sent() {
    let (_watchdog, channel, senders) = (watchdog(), ToHost::new(7).unwrap(), scaled(70, 5000));
    let (mut sent, mut received) = (Buffer::filled(senders, 0).unwrap(), vec![0; senders]);
    let mut note = |(sender, number): (usize, u32)| {
        assert_eq!(number, received[sender]);
        received[sender] += 1;
    };
    scope(|s| {
        s.spawn(count_up::task(channel.outbox()).collect_into(sent.slice_mut()));
        (0..300).for_each(|_| note(channel.recv().unwrap()));
        assert!(channel.close());
    })
    .unwrap();
    std::iter::from_fn(|| channel.try_recv().ok()).for_each(note);
    assert_eq!(
        (sent.to_vec().unwrap(), channel.try_recv()),
        (received, Err(TryRecvError::Disconnected))
    );
}

#[device_thread]
fn fill_up(to: Outbox<u64>) {
    assert!(to.try_send(1).is_ok() && to.send_timeout(2, LONG).is_ok());
    assert!(matches!(to.try_send(3), Err(TrySendError::Full(3))));
    assert!(matches!(to.send_timeout(4, SHORT), Err(TrySendError::Full(4))));
    assert!(to.close() && !to.close());
    assert!(matches!(to.send(5), Err(SendError(5))));
}

#[device_thread]
fn empty_out(from: Inbox<u64>) {
    assert!(matches!((from.try_recv(), from.recv_timeout(LONG)), (Ok(1), Ok(2))));
    assert!(matches!(from.try_recv(), Err(TryRecvError::Empty)));
    assert!(matches!(from.recv_timeout(SHORT), Err(RecvTimeoutError::Timeout)));
}

#[test]
fn a_full_or_empty_channel_pushes_back_and_gives_the_value_back() {
    let (_watchdog, (requests, replies)) = (watchdog(), pair(2));
    assert_eq!(replies.recv_timeout(SHORT), Err(RecvTimeoutError::Timeout));
    fill_up::task(replies.outbox()).run().unwrap();
    let received = [(); 3].map(|()| replies.try_recv());
    assert_eq!(received, [Ok(1), Ok(2), Err(TryRecvError::Disconnected)]);
    assert!(!replies.close());

    assert_eq!(
        [1, 2, 3].map(|n| requests.try_send(n)),
        [Ok(()), Ok(()), Err(TrySendError::Full(3))]
    );
    assert_eq!(requests.send_timeout(4, SHORT), Err(TrySendError::Full(4)));
    empty_out::task(requests.inbox()).run().unwrap();
    assert_eq!(requests.send_timeout(5, LONG), Ok(()));
}

#[device_thread]
fn take_one(from: Inbox<u64>) -> u64 {
    from.try_recv().unwrap()
}

#[test]
fn no_thread_finds_it_empty_while_a_value_is_left() {
    let (_watchdog, threads) = (watchdog(), scaled(300, 100_000));
    let (channel, mut taken) =
        (ToDevice::new(threads).unwrap(), Buffer::filled(threads, 0).unwrap());
    (0..threads as u64).for_each(|n| channel.send(n).unwrap());
    take_one::task(channel.inbox()).collect_into(taken.slice_mut()).run().unwrap();
    let mut taken = taken.to_vec().unwrap();
    taken.sort();
    assert!(taken.into_iter().eq(0..threads as u64));
}

/// As `relay`, but every wait keeps timing out.
#[device_thread]
fn relay_impatiently(from: Inbox<u64>, to: Outbox<u64>) {
    let timeout = Duration::from_micros(1 + 20 * this_thread::index() as u64 % 500);
    loop {
        match from.recv_timeout(timeout) {
            Ok(value) => while to.send_timeout(value, timeout).is_err() {},
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

#[test]
fn timeouts_on_both_sides_lose_nothing() {
    let (_watchdog, (requests, replies), count) = (watchdog(), pair(4), scaled(100, 3000) as u64);
    let mut received = Vec::new();
    scope(|s| {
        s.spawn(relay_impatiently::task(requests.inbox(), replies.outbox()).bulk(scaled(8, 200)));
        let (mut sent, timeout) = (0, Duration::from_micros(50));
        while received.len() < count as usize {
            while sent < count && requests.send_timeout(sent, timeout).is_ok() {
                sent += 1;
            }
            received.extend(replies.recv_timeout(timeout));
        }
        requests.close();
    })
    .unwrap();
    received.sort();
    assert!(received.into_iter().eq(0..count));
}

#[device_thread]
fn wait_unless_stopped(from: Inbox<u64>, to: Outbox<u64>) {
    assert!(to.send_unless_stopped(1).is_ok());
    assert!(matches!(from.recv_unless_stopped(), Err(TryRecvError::Empty)));
    assert!(matches!(to.send_unless_stopped(2), Err(TrySendError::Full(2))));
}

#[test]
fn a_stop_request_ends_a_wait() {
    let (_watchdog, (requests, replies)) = (watchdog(), pair(1));
    scope(|s| {
        s.spawn(wait_unless_stopped::task(requests.inbox(), replies.outbox()));
        thread::sleep(5 * SHORT);
        s.request_stop();
    })
    .unwrap();
    assert_eq!(replies.try_recv(), Ok(1));
}

#[test]
fn idle_workers_let_the_kernel_leave_and_a_message_brings_it_back() {
    alone(&[], || {
        let (requests, replies) = pair(4);
        scope(|s| {
            s.spawn(relay::task(requests.inbox(), replies.outbox()).bulk(40));
            for value in 0..3 {
                await_blocked("relay", 40);
                let launches = statistics().unwrap().launches;
                thread::sleep(5 * SHORT);
                assert_eq!(statistics().unwrap().launches, launches);
                requests.send(value).unwrap();
                assert_eq!(replies.recv(), Ok(value));
            }
            requests.close();
        })
        .unwrap();
        assert_eq!(statistics().unwrap().live_frames, 0);
    });
}

struct Unparker(thread::Thread, AtomicBool);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.1.store(true, Relaxed);
        self.0.unpark();
    }
}

/// It polls again only when it is woken.
fn block_on<F: Future>(future: F) -> F::Output {
    let (mut future, unparker) =
        (pin!(future), Arc::new(Unparker(thread::current(), false.into())));
    loop {
        let waker = Waker::from(Arc::clone(&unparker));
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        while !unparker.1.swap(false, Relaxed) {
            thread::park();
        }
    }
}

#[test]
fn the_hosts_ends_can_be_awaited() {
    let (_watchdog, (requests, replies)) = (watchdog(), pair(1));
    assert!(pin!(replies.recv_async()).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    thread::scope(|s| {
        s.spawn(|| {
            relay::task(requests.inbox(), replies.outbox()).run().unwrap();
            replies.close();
        });
        s.spawn(|| {
            (0..20).for_each(|n| block_on(requests.send_async(n)).unwrap());
            requests.close();
        });
        assert!(std::iter::from_fn(|| block_on(replies.recv_async()).ok()).eq(0..20));
    });
    assert_eq!(block_on(requests.send_async(1)), Err(SendError(1)));
}

#[test]
fn the_host_does_not_keep_looking_at_many_awaited_channels() {
    const PAIRS: usize = 200;
    alone(&[], || {
        let pairs: Vec<_> = (0..PAIRS).map(|_| pair(1)).collect();
        let (spare_requests, _) = pair(1);
        let new_unparker = || Arc::new(Unparker(thread::current(), false.into()));
        let mut waits = Vec::new();
        for (requests, replies) in &pairs {
            requests.send(1).unwrap();
            let mut futures = (Box::pin(requests.send_async(2)), Box::pin(replies.recv_async()));
            let unparkers = [new_unparker(), new_unparker()];
            let [first, second] = unparkers.clone().map(Waker::from);
            assert!(futures.0.as_mut().poll(&mut Context::from_waker(&first)).is_pending());
            assert!(futures.1.as_mut().poll(&mut Context::from_waker(&second)).is_pending());
            waits.push((futures, unparkers));
        }
        let looks = || statistics().unwrap().host_looks;
        let is_calm = |_| {
            let before = looks();
            spare_requests.send(0).unwrap();
            take_one::task(spare_requests.inbox()).run().unwrap();
            thread::sleep(Duration::from_millis(1));
            looks() - before < PAIRS as u64 / 4
        };
        assert!((0..1000).any(is_calm));

        for (index, (requests, replies)) in pairs.iter().enumerate().take(6) {
            let ((room, reply), unparkers) = waits.remove(0);
            assert!(!unparkers.iter().any(|unparker| unparker.1.load(Relaxed)));
            let expected = match index % 3 {
                0 => pass_one::task(requests.inbox(), replies.outbox())
                    .run()
                    .map(|()| (true, Some(1))),
                1 => {
                    assert!(requests.close() && replies.close());
                    Ok((false, None))
                }
                _ => take_and_close::task(requests.inbox(), replies.outbox())
                    .run()
                    .map(|()| (true, None)),
            };
            while !unparkers.iter().all(|unparker| unparker.1.load(Relaxed)) {
                thread::park();
            }
            assert_eq!(Ok((block_on(room).is_ok(), block_on(reply).ok())), expected);
        }
    });
}

#[device_thread]
fn take_and_close(from: Inbox<u64>, to: Outbox<u64>) {
    assert!(from.try_recv().is_ok() && to.close());
}

#[device_thread]
fn pass_one<T: Capture>(from: Inbox<T>, to: Outbox<T>) {
    assert!(from.recv().is_ok_and(|value| to.send(value).is_ok()));
}

fn there_and_back<T: Capture>(value: T) -> T {
    let (requests, replies) = (ToDevice::new(2).unwrap(), ToHost::new(2).unwrap());
    assert!(requests.send(value).is_ok());
    pass_one::task(requests.inbox(), replies.outbox()).run().unwrap();
    replies.try_recv().unwrap()
}

#[test]
fn a_value_of_any_shape_crosses_whole() {
    let _watchdog = watchdog();
    there_and_back(());
    let odd = (Some([1u8, 2, 255]), Err::<u128, bool>(true), [u16::MAX; 35]);
    assert_eq!(there_and_back(odd), odd);
}

/// Its destructor panics, unless it has been disarmed.
#[derive(DeviceType)]
struct Token(u32);

#[device]
impl Drop for Token {
    fn drop(&mut self) {
        assert!(self.0 == 0, "an armed token was dropped");
    }
}

#[test]
fn a_value_with_a_destructor_is_moved_and_dropped_once() {
    let _watchdog = watchdog();
    let mut back = there_and_back(Token(1));
    assert_eq!(std::mem::take(&mut back.0), 1);
    let left_behind = |is_passed_on: bool| {
        let (requests, replies) = (ToDevice::new(2).unwrap(), ToHost::new(2).unwrap());
        assert!(requests.send(Token(1)).is_ok());
        if is_passed_on {
            pass_one::task(requests.inbox(), replies.outbox()).run().unwrap();
        }
        let panics = |drop: Box<dyn FnOnce()>| {
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(drop)).is_err()
        };
        [panics(Box::new(|| drop(requests))), panics(Box::new(|| drop(replies)))]
    };
    assert_eq!([left_behind(false), left_behind(true)], [[true, false], [false, true]]);
}

#[test]
fn a_mistake_gets_a_clear_error() {
    let _watchdog = watchdog();
    for capacity in [0, usize::MAX] {
        assert_eq!(ToDevice::<u8>::new(capacity).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    assert_eq!(ToHost::<[u8; 65_537]>::new(1).unwrap_err().kind(), ErrorKind::InvalidArgument);

    let text = |mistake: &dyn Fn()| {
        *std::panic::catch_unwind(std::panic::AssertUnwindSafe(mistake))
            .unwrap_err()
            .downcast::<String>()
            .unwrap()
    };
    let ((requests, _), channel) = (pair(1), DeviceBox::new(Channel::<u8, 1>::new()).unwrap());
    assert!(text(&|| _ = requests.inbox().recv()).contains("the other end, the `ToDevice`"));
    assert!(text(&|| _ = channel.share().send(1)).contains("`sync::ToDevice` and `sync::ToHost`"));
}

#[device_thread]
fn count_to_bound(
    progress: Ref<AtomicU64>,
    bounds: Slice<AtomicI16>,
    scale: Ref<AtomicF32>,
) -> f32 {
    while bounds[1].load(Relaxed) >= 0 {
        progress.fetch_add(1 << 32, Relaxed);
    }
    bounds[1].load(Relaxed) as f32 * scale.load(Relaxed)
}

#[test]
fn the_host_follows_and_steers_a_running_thread() {
    let _watchdog = watchdog();
    let (progress, scale) =
        (DeviceBox::new(AtomicU64::new(0)).unwrap(), DeviceBox::new(AtomicF32::new(0.0)).unwrap());
    let bounds = Buffer::from_fn(3, |index| AtomicI16::new(index as i16 + 7)).unwrap();
    let result = scope(|s| {
        let thread = s.spawn(count_to_bound::task(progress.share(), bounds.slice(), scale.share()));
        while progress.read_atomic().unwrap() < 5 << 32 {}
        scale.write_atomic(1.5).unwrap();
        bounds.write_atomic(1, -2).unwrap();
        thread.join()
    });
    assert_eq!(result, Ok(Ok(-3.0)));
    assert_eq!([0, 1, 2].map(|index| bounds.read_atomic(index).unwrap()), [7, -2, 9]);
    assert_eq!(bounds.read_atomic(3).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

/// The first two keep sending until each of the others has sent once.
#[device_thread]
fn send_beside_eager_ones(values: Outbox<u32>, done: Ref<AtomicU32>, others: u32) {
    let me = this_thread::index() as u32;
    if me < 2 {
        while done.load(Relaxed) < others {
            values.send(0).unwrap();
        }
    } else {
        values.send(me).unwrap();
        done.fetch_add(1, Relaxed);
    }
}

#[test]
fn a_sender_that_sleeps_gets_room_however_eager_others_are() {
    let (_watchdog, others) = (watchdog(), scaled(40, 1000) as u32);
    let (values, done) = (ToHost::new(1).unwrap(), DeviceBox::new(AtomicU32::new(0)).unwrap());
    let task = send_beside_eager_ones::task(values.outbox(), done.share(), others);
    let mut senders = scope(|s| {
        let all = s.spawn(task.bulk(2 + others as usize));
        let mut senders = Vec::new();
        while !all.is_finished() {
            senders.extend(values.recv_timeout(SHORT));
        }
        senders
    })
    .unwrap();
    senders.extend(values.try_recv());
    senders.retain(|&sender| sender != 0);
    senders.sort();
    assert!(senders.into_iter().eq(2..2 + others));
}

#[device_thread]
fn send_index(to: Outbox<u64>) {
    to.send(this_thread::index() as u64).unwrap();
}

#[test]
fn a_crowd_that_sleeps_at_either_end_is_served() {
    let (_watchdog, crowd, (requests, replies)) = (watchdog(), scaled(300, 200_000), pair(64));
    let all_come_back = || {
        let mut values: Vec<_> = (0..crowd).map(|_| replies.recv().unwrap()).collect();
        values.sort_unstable();
        values.into_iter().eq(0..crowd as u64)
    };
    scope(|s| {
        s.spawn(send_index::task(replies.outbox()).bulk(crowd));
        assert!(all_come_back());
        s.spawn(relay::task(requests.inbox(), replies.outbox()).bulk(crowd));
        thread::scope(|s| {
            s.spawn(|| (0..crowd as u64).for_each(|value| requests.send(value).unwrap()));
            assert!(all_come_back());
        });
        requests.close();
    })
    .unwrap();
}
