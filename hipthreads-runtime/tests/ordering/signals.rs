use hipthreads::prelude::*;
use hipthreads::{ErrorKind, Event, Result, Signal, barrier_and, barrier_or};

use crate::bodies::*;
use crate::{assert_fails_with, block_on, linger, watchdog};

fn events(count: usize) -> Result<Vec<Event>> {
    (0..count).map(|_| Event::new()).collect()
}

#[test]
fn a_task_waits_for_every_after() -> Result<()> {
    let _watchdog = watchdog();
    let (a, b, log) = (Event::new()?, Event::new()?, log());
    let handle = spawn(append::task(log, 1).after(a.signal()).after(b.signal()));
    b.set();
    linger();
    assert!(!handle.signal().is_set());
    assert_eq!(logged(log), 0);
    a.set();
    a.set();
    assert!(a.signal().is_set());
    handle.join()?;
    assert_eq!(logged(log), 1);
    Ok(())
}

#[test]
fn a_failure_skips_dependents_and_keeps_its_cause() -> Result<()> {
    let _watchdog = watchdog();
    let (go, log) = (Event::new()?, log());
    let first = spawn(fail::task(7).after(go.signal()));
    let second = spawn(append::task(log, 1).after(first.signal()));
    let third = spawn(increment::task(log).bulk(1).after(barrier_or([second.signal()])));
    go.set();
    let signal = first.signal();
    let cause = first.join().unwrap_err();
    assert_eq!((second.join(), third.join()), (Err(cause), Err(cause)));
    assert_eq!(append::task(log, 2).after(signal.clone()).run(), Err(cause));
    assert_fails_with(block_on(signal), "failure 7.");
    assert_eq!(logged(log), 0);
    Ok(())
}

#[test]
fn a_task_that_cannot_start_has_a_failed_signal() {
    let _watchdog = watchdog();
    let signal = spawn(echo::task(1).width(0)).signal();
    assert_eq!(echo::task(1).after(signal).run().unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn an_event_that_is_dropped_unset_fails() -> Result<()> {
    let _watchdog = watchdog();
    let (unset, set) = (Event::new()?, Event::new()?);
    let handles = [&unset, &set].map(|event| spawn(echo::task(1).after(event.signal())));
    set.set();
    drop((unset, set));
    let outcomes = handles.map(|handle| handle.join().map_err(|error| error.kind()));
    assert_eq!(outcomes, [Err(ErrorKind::Abandoned), Ok(1)]);
    Ok(())
}

#[test]
fn empty_barriers() {
    assert_eq!(barrier_and([]).wait(), Ok(()));
    assert_eq!(barrier_or([]).wait().unwrap_err().kind(), ErrorKind::Abandoned);
}

#[test]
fn a_failed_and_still_waits_for_the_rest() -> Result<()> {
    let _watchdog = watchdog();
    let (failed, late) = (spawn(fail::task(1)).signal(), Event::new()?);
    let cause = failed.wait();
    let barrier = barrier_and([failed, barrier_or([]), late.signal(), late.signal()]);
    linger();
    assert!(!barrier.is_set());
    late.set();
    assert_eq!(barrier.wait(), cause);
    Ok(())
}

#[test]
fn after_combines_with_every_shape() -> Result<()> {
    let _watchdog = watchdog();
    let (mut counts, mut echoes) = (Buffer::filled(1000, 0)?, Buffer::filled(3, 0)?);
    let (view, go) = (counts.shared(), Event::new()?);
    scope(|s| {
        let none = s.spawn(increment::task(view).bulk(0).after(go.signal()));
        let first = s.spawn(increment::task(view).bulk(1000).after(none.signal()));
        let second = s.spawn(increment::task(view).after(first.signal()).bulk(1000));
        s.spawn(echo::task(5).after(second.signal()).collect_into(echoes.slice_mut()));
        let wide = s.spawn(read::task(view).after(second.signal()).width(4));
        go.set();
        assert_eq!(wide.join(), Ok(2));
    })?;
    assert_eq!((counts.to_vec()?, echoes.to_vec()?), (vec![2; 1000], vec![5; 3]));
    Ok(())
}

#[test]
fn and_of_100_000_waits_for_the_last() -> Result<()> {
    let _watchdog = watchdog();
    let events = events(100_000)?;
    let barrier = barrier_and(events.iter().map(Event::signal));
    let (early, late) = events.split_at(54_321);
    early.iter().chain(&late[1..]).for_each(Event::set);
    echo::task(0).run()?;
    linger();
    assert!(!barrier.is_set());
    late[0].set();
    barrier.wait()
}

#[test]
fn or_of_100_000_needs_any_one_and_fails_only_with_all() -> Result<()> {
    let _watchdog = watchdog();
    let mut events = events(100_000)?;
    let mut signals: Vec<Signal> = events.iter().map(Event::signal).collect();
    let any = barrier_or(signals.clone());
    signals.remove(77_777);
    let (rest, winner) = (barrier_or(signals), events.remove(77_777));
    events.truncate(50_000);
    linger();
    assert!(!any.is_set());
    winner.set();
    any.wait()?;
    assert!(!rest.is_set());
    drop(events);
    assert_eq!(rest.wait().unwrap_err().kind(), ErrorKind::Abandoned);
    Ok(())
}

#[device_thread]
fn link(log: SharedSlice<u64>, position: u64, work: u32, fails_at: u64) -> [u64; 2] {
    assert!(position != fails_at, "link {position}.");
    let before = log.load(0);
    // Some links take long enough to end a batch early.
    for _ in 0..=work {
        log.store(0, log.load(0).wrapping_mul(3));
    }
    log.store(0, before + 1);
    [before, position]
}

#[test]
fn each_link_of_a_chain_has_its_own_outcome() -> Result<()> {
    let _watchdog = watchdog();
    let (go, log) = (Event::new()?, log());
    let (mut last, mut links, mut branches) = (go.signal(), Vec::new(), Vec::new());
    for position in 0..1000 {
        let work = if position % 101 == 50 { 200_000 } else { 0 };
        links.push(spawn(link::task(log, position, work, 900).after(last)));
        last = links[position as usize].signal();
        if position % 77 == 0 {
            branches.push(spawn(read::task(log).after(barrier_and([last.clone(), last.clone()]))));
        }
    }
    go.set();
    for (position, link) in (0..).zip(links) {
        match position {
            ..900 => assert_eq!(link.join()?, [position; 2]),
            _ => assert_fails_with(link.join(), "link 900."),
        }
    }
    let succeeded = branches.into_iter().map(|branch| branch.join().is_ok());
    assert!(succeeded.eq((0..13).map(|index| index < 12)));
    assert_eq!(logged(log), 900);
    Ok(())
}

#[test]
fn one_signal_releases_many() -> Result<()> {
    let _watchdog = watchdog();
    let (mut counts, go) = (Buffer::filled(20_000, 0)?, Event::new()?);
    scope(|s| {
        for cell in counts.shared().chunks(1) {
            s.spawn(increment::task(cell).after(go.signal()));
        }
        go.set();
    })?;
    assert_eq!(counts.to_vec()?, [1; 20_000]);
    Ok(())
}

#[test]
fn tasks_that_come_while_their_signal_completes_all_get_its_outcome() -> Result<()> {
    let _watchdog = watchdog();
    for round in 0..20 {
        let (go, fails) = (Event::new()?, round % 2 == 1);
        let signal = spawn(echo::task(0).after(go.signal())).signal();
        let follow = |value| spawn(echo::task(value).after(signal.clone()));
        let early: Vec<_> = (0..5 * round).map(follow).collect();
        if fails {
            drop(go)
        } else {
            go.set()
        }
        let late: Vec<_> = (5 * round..150).map(follow).collect();
        for (value, task) in (0..).zip(early.into_iter().chain(late)) {
            let outcome = task.join().map_err(|error| error.kind());
            assert_eq!(outcome, if fails { Err(ErrorKind::Abandoned) } else { Ok(value) });
        }
    }
    Ok(())
}

#[test]
fn races_that_are_still_open_survive_pruning() -> Result<()> {
    let _watchdog = watchdog();
    let (slow, never) = (Event::new()?, events(20)?);
    let wide = || never.iter().map(Event::signal).chain([slow.signal()]);
    let open = [barrier_or(wide()), barrier_or([never[0].signal(), slow.signal()])];
    let dependent = spawn(echo::task(3).after(slow.signal()));
    for _ in 0..500 {
        let fast = Event::new()?;
        let race = barrier_or(wide().chain([fast.signal()]));
        fast.set();
        race.wait()?;
    }
    assert!(!open.iter().any(Signal::is_set) && !dependent.is_finished());
    slow.set();
    barrier_and(open).wait()?;
    assert_eq!(dependent.join()?, 3);
    Ok(())
}
