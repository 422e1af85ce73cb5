//! Boxes made by the host and by threads.

use hipthreads::prelude::*;

use crate::{Reading, reading};

#[device_thread]
fn copy_out(value: Ref<Reading>) -> Reading {
    *value
}

#[test]
fn a_host_box_is_shared_leaked_or_taken_back() {
    let _watchdog = crate::watchdog();
    let boxed = DeviceBox::new(reading(4)).unwrap();
    assert_eq!(copy_out::task(boxed.share()).run(), Ok(reading(4)));
    assert_eq!(boxed.into_inner(), Ok(reading(4)));
    assert_eq!(DeviceBox::new(()).unwrap().into_inner(), Ok(()));

    let leaked = DeviceBox::new(reading(5)).unwrap().leak();
    assert_eq!(spawn(copy_out::task(leaked)).join(), Ok(reading(5)));
}

#[device_thread]
fn lend(level: u32) -> hipthreads::Result<(Reading, Reading)> {
    let boxed = DeviceBox::new(Reading::Value { valid: true, level })?;
    DeviceBox::new(())?.into_inner()?;
    Ok((copy_out::task(boxed.share()).run()?, boxed.into_inner()?))
}

#[test]
fn a_thread_lends_its_own_box_to_a_child() {
    let _watchdog = crate::watchdog();
    assert_eq!(lend::task(7).run(), Ok(Ok((reading(7), reading(7)))));
}

#[derive(Clone, Copy, DeviceType)]
struct Link {
    value: u64,
    next: Option<Ref<'static, Link>>,
}

#[device_thread]
fn build_list(length: u64) -> Option<Ref<'static, Link>> {
    let mut next = None;
    for value in 1..=length {
        next = Some(DeviceBox::new(Link { value, next }).unwrap().leak());
    }
    next
}

#[device_thread]
fn digits(mut list: Option<Ref<'static, Link>>) -> u64 {
    let mut number = 0;
    while let Some(link) = list {
        number = number * 10 + link.value;
        list = link.next;
    }
    number
}

#[test]
fn a_type_can_hold_a_view_of_its_own_kind() {
    let _watchdog = crate::watchdog();
    let next = build_list::task(4).run().unwrap();
    crate::watchdog::expect_leak(4);
    let head = DeviceBox::new(Link { value: 9, next }).unwrap().leak();
    assert_eq!(digits::task(Some(head)).run(), Ok(94321));
}

#[device_thread]
fn keep_apart() {
    let own = this_thread::index() as u64;
    for round in 0..20 {
        let boxed = DeviceBox::new([own + round; 5]).unwrap();
        this_thread::yield_now();
        assert!(boxed.share()[0] == own + round && boxed.share()[4] == own + round);
    }
}

#[test]
fn boxes_that_are_alive_at_once_never_overlap() {
    let _watchdog = crate::watchdog();
    keep_apart::task().bulk(500).run().unwrap();
}
