//! Programs that must compile, and give the right answer.

#![forbid(unsafe_code)]

#[path = "../../hipthreads-runtime/tests/support/watchdog.rs"]
mod watchdog;

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use hipthreads::prelude::*;
use hipthreads_downstream::{Cents, Marker, Priced, drop_order, total, two_editions};
use watchdog::watchdog;

#[derive(Clone, Copy, DeviceType)]
struct Ticket(u64);

#[device]
impl Priced for Ticket {
    fn price(&self) -> Cents {
        Cents(self.0)
    }
}

#[device_thread]
fn bill(tickets: Slice<Ticket>) -> Cents {
    total(&tickets).max(Cents(1)) + Cents(u64::from(drop_order(0)))
}

#[test]
fn helpers_come_from_other_crates() {
    let _watchdog = watchdog();
    let tickets = Buffer::from_slice(&[Ticket(10_000), Ticket(20_000)]).unwrap();
    assert_eq!(bill::task(tickets.slice()).run().unwrap(), Cents(61_243));
}

#[test]
fn temporaries_follow_their_crates_edition() {
    let _watchdog = watchdog();
    assert_eq!(drop_order(0), 1243);
    assert_eq!(drop_order::task(0).run().unwrap(), 1243);
}

two_editions!(mixed, Marker, order, {
    let _local = Marker(&order, 3);
    Marker(&order, 4).1
});

#[test]
fn each_block_follows_the_edition_that_it_is_written_in() {
    let _watchdog = watchdog();
    assert_eq!(mixed(), 1243);
    assert_eq!(mixed::task().run().unwrap(), 1243);
}

/// Has the name of a type that cannot be captured.
#[derive(Clone, Copy, DeviceType)]
struct Vec<T>(T, PhantomData<u8>);

#[derive(Clone, Copy, DeviceType)]
struct Views<'a> {
    values: Slice<'a, u32>,
    count: Ref<'a, AtomicU32>,
}

type Nested = (Option<[Vec<u8>; 2]>, Result<char, ()>);

#[device_thread]
fn captures(views: Views<'_>, (vectors, _): Nested, _: ()) -> Slice<'_, u32> {
    views.count.fetch_add(vectors.map_or(0, |both| u32::from(both[1].0)), Ordering::Relaxed);
    views.values.split_at(1).1
}

#[test]
fn plain_data_views_and_atomics_are_captures() {
    let _watchdog = watchdog();
    let (values, count) =
        (Buffer::from_slice(&[1, 2, 3]).unwrap(), DeviceBox::new(AtomicU32::new(1)).unwrap());
    let views = Views { values: values.slice(), count: count.share() };
    let rest = captures::task(views, (Some([Vec(6, PhantomData); 2]), Ok('x')), ()).run().unwrap();
    assert_eq!(rest.len(), 2);
    assert_eq!(count.into_inner().unwrap().into_inner(), 7);
}

#[device_thread]
fn open(letters: Inbox<u32>) -> u32 {
    letters.0
}

#[derive(DeviceType)]
struct Inbox<T>(T);

#[test]
fn a_type_may_have_the_name_of_a_channels_end() {
    let _watchdog = watchdog();
    assert_eq!(open::task(Inbox(3)).run(), Ok(3));
}
