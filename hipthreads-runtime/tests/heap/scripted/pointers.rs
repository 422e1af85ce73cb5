//! The methods of `Box`, `Rc`, `Arc` and `RefCell`.

use std::cell::{self, RefCell, RefMut};
use std::rc::{self, Rc};
use std::sync::{self, Arc};

use hipthreads::prelude::*;

use super::log::{Log, Seen, Token};
use super::text::text;
use crate::panics::{caught, message_of};

#[device]
trait Grows {
    fn grow(&mut self) -> u64;
}

#[device]
impl Grows for Token<'_> {
    fn grow(&mut self) -> u64 {
        self.value += 1;
        self.key()
    }
}

macro_rules! counted {
    ($($name:ident $strong:ident $module:ident;)*) => {$(
        #[device]
        impl<T: Seen> Seen for $strong<T> {
            fn show(&self, log: &Log) {
                log.see((&**self, $strong::strong_count(self), $strong::weak_count(self)));
            }
        }

        #[device]
        impl<T: Seen> Seen for $module::Weak<T> {
            fn show(&self, log: &Log) {
                log.see((self.upgrade(), self.strong_count(), self.weak_count()));
            }
        }

        scripted! {
            fn $name(log, it: $strong<Token> = $strong::new(log.token()), other: Option<$strong<Token>> = None, weak: $module::Weak<Token> = $module::Weak::new()) {
                other = Some($strong::clone(&it));
                other = weak.clone().upgrade();
                it = log.token().into();
                weak = $strong::downgrade(&it);
                (std::mem::take(&mut weak).ptr_eq(&$strong::downgrade(&it)), other.as_ref().map(|other| $strong::ptr_eq(other, &it)));
                $strong::get_mut(&mut it).map(|token| token.grow());
                $strong::make_mut(&mut it).grow();
                other.take().map($strong::try_unwrap);
                other.take().and_then($strong::into_inner);
                other.take().map($strong::unwrap_or_clone);
                it = $strong::new_cyclic(|own| { weak = own.clone(); log.see(own); log.event(1); log.token() });
                { let items: $strong<[Token]> = log.tokens().collect(); log.see(&*items.clone()) };
                { let boxed: Box<dyn Grows> = Box::new(log.token()); $strong::get_mut(&mut $strong::<dyn Grows>::from(boxed)).map(|it| it.grow()) };
                { let (a, b) = ($strong::<str>::from(text(log)), $strong::from(String::from(text(log)))); (a == b, a < b, a.cmp(&b)) };
            }
        }
    )*};
}

counted! {
    an_rc_counts_as_on_the_host Rc rc;
    an_arc_counts_as_on_the_host Arc sync;
}

#[device]
impl<T: Seen> Seen for RefCell<T> {
    fn show(&self, log: &Log) {
        log.see((self.try_borrow().ok().as_deref(), self.try_borrow_mut().is_ok()));
    }
}

scripted! {
    fn boxes_and_cells(log, cell: RefCell<Token> = log.token().into(), number: RefCell<u64> = RefCell::default()) {
        { let mut boxed = Box::new(log.token()); boxed.clone_from(&boxed.clone()); (boxed.as_mut().grow(), boxed == Box::from(log.token())) };
        { let mut items: Box<[Token]> = log.tokens().collect(); items.clone_from(&Box::from([log.token()])); for item in &mut items { item.grow(); } log.all((&items).into_iter()) };
        { let (a, b): (Box<str>, Box<str>) = (text(log).into(), Box::default()); (a.clone() >= b, String::from(a), Box::<[u8]>::default().len()) };
        (*Box::<u8>::default(), Box::new(log.below(3)).max(Box::new(1)).as_ref().clone());
        { let first = cell.borrow(); let part = cell::Ref::map(cell::Ref::clone(&first), |it| &it.value); drop(first); log.see(&cell); *part };
        { let mut part = RefMut::map(cell.borrow_mut(), |it| &mut it.value); *part += 1; log.see(&cell) };
        { let _guard = log.errs().then(|| cell.borrow()); cell.replace(log.token()) };
        { let _guard = log.errs().then(|| cell.borrow_mut()); cell.clone() == cell };
        (cell.replace_with(|old| old.clone()), cell.get_mut().grow());
        { let other = RefCell::new(log.token()); cell.swap(&other); other.into_inner() };
        { *number.borrow_mut() += log.below(9) as u64; (number.cmp(&RefCell::new(4)), number < 2.into(), number.take()) };
        { let shared: Rc<RefCell<dyn Grows>> = Rc::new(cell.clone()); let mut guard = shared.borrow_mut(); (guard.grow(), shared.try_borrow().is_ok()) };
        { let row: &RefCell<[u8]> = &RefCell::new([1, 2, 3]); row.borrow_mut()[log.place(2)] = 9; row.borrow().to_vec() };
    }
}

#[device_thread]
fn show_borrows() {
    let (text, items) = (RefCell::new(String::from("é")), RefCell::new(vec![1, 2]));
    let (reader, writer) = (text.borrow(), items.borrow_mut());
    let errors = (text.try_borrow_mut().unwrap_err(), items.try_borrow().unwrap_err());
    panic!("{reader} {writer:?} {errors:?} {:?}", String::from_utf8(vec![b'a', 0xff]));
}

#[test]
fn borrows_are_shown_as_on_the_host() {
    let _watchdog = crate::watchdog::watchdog();
    assert_eq!(show_borrows::task().run().map_err(message_of), caught(show_borrows));
}

/// Goes from strong to weak and back while the others do, and gives the value if it ends up last.
#[device_thread(owned)]
fn contend(mut shared: Arc<Vec<u32>>) -> Option<u32> {
    for _ in 0..20 {
        let (weak, mut copy) = (Arc::downgrade(&shared), shared.clone());
        assert!(Arc::get_mut(&mut copy).is_none());
        drop(shared);
        shared = weak.upgrade().expect("the copy keeps it alive");
        drop((weak, copy));
        Arc::get_mut(&mut shared).into_iter().for_each(|items| items.reverse());
        this_thread::yield_now();
    }
    Arc::into_inner(shared).map(|items| items.iter().sum())
}

#[device_thread]
fn race(count: usize) -> (usize, u32) {
    let copies = vec![Arc::new(vec![1, 2, 3]); count];
    let threads = Vec::from_iter(copies.into_iter().map(|copy| spawn(contend::task(copy))));
    let sums = Vec::from_iter(threads.into_iter().filter_map(|thread| thread.join().unwrap()));
    (sums.len(), sums[0])
}

#[test]
fn of_the_threads_that_share_an_arc_just_one_gets_its_value() {
    let _watchdog = crate::watchdog::watchdog();
    assert_eq!(race::task(500).run(), Ok((1, 6)));
}
