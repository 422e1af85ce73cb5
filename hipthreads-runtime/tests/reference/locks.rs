//! Programs in which a wrong drop loses a write or keeps a lock, with their right results.

use hipthreads::sync::{Mutex, MutexGuard};

use crate::events::*;
use crate::watchdog::watchdog;

#[derive(Debug, DeviceType)]
struct Stats {
    sum: u32,
}

#[device_thread]
fn total(values: [u32; 3]) -> u32 {
    let mut stats = Stats { sum: 0 };
    values.iter().for_each(|value| {
        stats.sum += value;
        assert!(stats.sum < 1000, "too large: {stats:?}");
    });
    stats.sum
}

#[test]
fn a_closure_that_shows_a_variable_still_writes_to_it() {
    let _watchdog = watchdog();
    assert_eq!(total::task([1, 2, 3]).run().unwrap(), 6);
    let error = total::task([1, 2, 999]).run().unwrap_err().to_string();
    assert!(error.ends_with("too large: Stats { sum: 1002 }"), "{error}");
}

#[device_thread]
fn cached() -> u32 {
    let cache = Mutex::new(None);
    let Some(value) = &*cache.lock() else {
        *cache.lock() = Some(7);
        return 7;
    };
    *value
}

#[test]
fn a_failed_let_releases_its_lock() {
    let _watchdog = watchdog();
    assert_eq!(cached::task().run().unwrap(), 7);
}

#[device_thread]
fn pick() -> u32 {
    let table = Mutex::new([None, Some(2)]);
    match (0, 1) {
        (slot, _) | (_, slot) if let Some(found) = table.lock()[slot] => found,
        _ => 0,
    }
}

#[test]
fn a_failed_guard_releases_its_lock() {
    let _watchdog = watchdog();
    assert_eq!(pick::task().run().unwrap(), 2);
}

#[derive(DeviceType)]
struct Check(bool);

#[device]
impl Drop for Check {
    fn drop(&mut self) {
        assert!(self.0, "left unfinished");
    }
}

#[device_thread]
fn abandon(lock: Ref<Mutex<u32>>, shape: u32) {
    match shape {
        0 => drop((Check(false), lock.lock(), Check(true)).2),
        1 => {
            let [_, _middle, _] = [Ok(lock.lock()), Err(Check(true)), Err(Check(false))];
        }
        _ => {
            let mut slot: Result<MutexGuard<u32>, _> = Err(Check(false));
            slot = Ok(lock.lock());
        }
    }
}

#[device_thread]
fn is_free(lock: Ref<Mutex<u32>>) -> bool {
    lock.try_lock().is_some()
}

#[test]
fn a_destructor_that_panics_leaves_no_lock_held() {
    let _watchdog = watchdog();
    for shape in 0..3 {
        let lock = DeviceBox::new(Mutex::new(0)).unwrap();
        assert!(abandon::task(lock.share(), shape).run().is_err());
        assert!(is_free::task(lock.share()).run().unwrap(), "shape {shape}");
    }
}
