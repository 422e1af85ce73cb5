use hipthreads::execution::*;
use hipthreads::{Event, ExecutionStream, Queue, Result, Task};

use crate::bodies::*;
use crate::{assert_fails_with, block_on, linger, watchdog};

#[test]
fn a_queue_starts_work_in_any_order() -> Result<()> {
    let _watchdog = watchdog();
    let (queue, go, log) = (Queue::new(), Event::new()?, log());
    queue.submit(append::task(log, 1).after(go.signal()));
    queue.submit(append::task(log, 2)).join()?;
    go.set();
    queue.wait()?;
    assert_eq!(logged(log), 21);
    Ok(())
}

#[test]
fn barriers_hold_back_only_what_follows() -> Result<()> {
    let _watchdog = watchdog();
    let (queue, log) = (Queue::new(), log());
    let [a, b, never] = [Event::new()?, Event::new()?, Event::new()?];
    queue.barrier_and([a.signal()]);
    let first = queue.submit(append::task(log, 1));
    queue.barrier_or([never.signal(), b.signal()]);
    let second = queue.submit(echo::task(2));
    let third = (schedule(queue.scheduler()) | submit(append::task(log, 3))).into_signal();
    linger();
    assert!(!first.is_finished());
    a.set();
    first.join()?;
    linger();
    assert!(!second.is_finished() && !third.is_set());
    b.set();
    queue.wait()?;
    assert_eq!((logged(log), second.join()?), (13, 2));
    Ok(())
}

#[test]
fn a_failed_barrier_fails_later_work_until_it_is_reported() {
    let _watchdog = watchdog();
    let queue = Queue::new();
    let failure = queue.submit(fail::task(1));
    queue.barrier_and([failure.signal()]);
    assert_fails_with(failure.join(), "failure 1.");
    assert_fails_with(queue.submit(echo::task(1)).join(), "failure 1.");
    assert_fails_with(queue.wait(), "failure 1.");
    assert_eq!((queue.submit(echo::task(1)).join(), queue.wait()), (Ok(1), Ok(())));
}

#[test]
fn wait_reports_a_failure_that_nobody_joined_once() {
    let _watchdog = watchdog();
    let queue = Queue::new();
    assert!(queue.submit(fail::task(1)).join().is_err());
    queue.submit(fail::task(2));
    (0..500).for_each(|value| _ = queue.submit(echo::task(value)));
    assert_fails_with(queue.wait(), "failure 2.");
    assert_eq!(queue.wait(), Ok(()));
}

#[test]
fn a_stream_runs_tasks_and_senders_in_order() -> Result<()> {
    let _watchdog = watchdog();
    let (stream, go, log) = (ExecutionStream::new(), Event::new()?, log());
    let on_stream = |digit| schedule(stream.scheduler()) | submit(append::task(log, digit));
    let built_early = on_stream(4);
    stream.submit(append::task(log, 1).after(go.signal()));
    on_stream(2).into_signal();
    stream.submit(append::task(log, 3));
    built_early.into_signal();
    when_all((on_stream(5), when_all([on_stream(6), on_stream(7)]), on_stream(8))).into_signal();
    (just(()) | continues_on(stream.scheduler()) | submit(append::task(log, 9))).into_signal();
    go.set();
    stream.wait()?;
    assert_eq!(logged(log), 123_456_789);
    Ok(())
}

#[test]
fn a_stream_skips_what_follows_a_failure_until_it_is_reported() {
    let _watchdog = watchdog();
    let (stream, log) = (ExecutionStream::new(), log());
    stream.submit(fail::task(1));
    stream.submit(append::task(log, 1));
    assert_fails_with(stream.wait(), "failure 1.");
    stream.submit(append::task(log, 2));
    assert_fails_with(
        sync_wait(schedule(stream.scheduler()) | submit(fail::task(2))),
        "failure 2.",
    );
    stream.submit(append::task(log, 3));
    assert_fails_with(stream.submit(fail::task(3)).join(), "failure 3.");
    stream.submit(append::task(log, 4));
    assert_eq!((stream.wait(), logged(log)), (Ok(()), 234));
}

#[test]
fn a_reported_failure_is_not_passed_on_while_earlier_work_runs() -> Result<()> {
    let _watchdog = watchdog();
    type Consumer = fn(BoxSender<'static, u32>) -> Result<Option<u32>>;
    let consumers: [Consumer; 4] = [
        sync_wait,
        block_on,
        |sender| sync_wait(sender.ensure_started()),
        |sender| sync_wait(sender.split()),
    ];
    for consume in consumers {
        let (stream, go, log) = (ExecutionStream::new(), Event::new()?, log());
        stream.submit(append::task(log, 1).after(go.signal()));
        let failing = just(()) | submit(fail::task(1)) | continues_on(stream.scheduler());
        assert_fails_with(consume(failing), "failure 1.");
        stream.submit(append::task(log, 2));
        go.set();
        assert_eq!((stream.wait(), logged(log)), (Ok(()), 12));
    }
    Ok(())
}

#[test]
fn a_reported_failure_is_not_passed_on_from_between_two_running_items() -> Result<()> {
    let _watchdog = watchdog();
    let (stream, go, log) = (ExecutionStream::new(), Event::new()?, log());
    stream.submit(append::task(log, 1).after(go.signal()));
    let failing = just(()) | submit(fail::task(1)) | continues_on(stream.scheduler());
    let failing = failing.ensure_started();
    (schedule(stream.scheduler()) | then(constant(1)) | upon_error(recover(1))).into_signal();
    assert_fails_with(sync_wait(failing), "failure 1.");
    stream.submit(append::task(log, 2));
    go.set();
    assert_eq!((stream.wait(), logged(log)), (Ok(()), 12));
    Ok(())
}

#[test]
fn a_failure_that_an_eager_stage_handles_is_not_passed_on() -> Result<()> {
    let _watchdog = watchdog();
    let (stream, go, log) = (ExecutionStream::new(), Event::new()?, log());
    let failing = schedule(stream.scheduler().eager()) | submit(fail::task(1).after(go.signal()));
    let _handled = failing | upon_error(recover(1));
    stream.submit(append::task(log, 1));
    go.set();
    assert_eq!((stream.wait(), logged(log)), (Ok(()), 1));
    Ok(())
}

#[test]
fn joining_an_item_that_could_not_start_reports_its_failure() {
    let _watchdog = watchdog();
    let (stream, queue) = (ExecutionStream::new(), Queue::new());
    let refused = stream.submit(echo::task(1).width(0));
    let skipped = stream.submit(echo::task(2));
    assert_fails_with(refused.join(), "width");
    assert_fails_with(skipped.join(), "width");
    assert_eq!((stream.submit(echo::task(3)).join(), stream.wait()), (Ok(3), Ok(())));

    assert_fails_with(queue.submit(echo::task(1).width(0)).join(), "width");
    assert_eq!(queue.wait(), Ok(()));
}

#[test]
fn a_sender_made_by_let_value_may_use_its_own_stream() -> Result<()> {
    let _watchdog = watchdog();
    let (stream, log) = (ExecutionStream::new(), log());
    let on_stream = |digit| schedule(stream.scheduler()) | submit(append::task(log, digit));
    sync_wait(on_stream(1) | let_value(|()| on_stream(2)) | submit(append::task(log, 3)))?;
    assert_eq!(logged(log), 123);
    Ok(())
}
