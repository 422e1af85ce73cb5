//! Views that a device thread makes of its own data, to lend it to other threads.

use std::marker::PhantomData;

use hipthreads_core::bridge::DeviceType;
use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

use super::{Number, Ref, SharedSlice, Slice, SliceMut};

#[cold]
#[track_caller]
fn host_data(view: &str) -> ! {
    panic!(
        "the host cannot make a `{view}` of its own memory, which a device thread cannot reach. \
         Copy the data to a `Buffer` or a `DeviceBox` and take a view of that, or move it to an \
         `owned` thread"
    )
}

impl<'a, T: DeviceType + Sync> Slice<'a, T> {
    /// In device code, a view of a vector, an array or any other slice, for threads that this one
    /// waits for.
    ///
    /// ```
    /// use hipthreads::prelude::*;
    ///
    /// #[device_thread]
    /// fn longest(words: Slice<String>) -> usize {
    ///     words.iter().map(|word| word.len()).max().unwrap_or(0)
    /// }
    ///
    /// #[device_thread]
    /// fn lend() -> usize {
    ///     let words = vec![String::from("one"), String::from("three")];
    ///     longest::task(Slice::new(&words)).run().unwrap()
    /// }
    ///
    /// assert_eq!(lend::task().run()?, 5);
    /// # Ok::<(), hipthreads::Error>(())
    /// ```
    ///
    /// # Panics
    /// On the host.
    #[track_caller]
    pub fn new(elements: &'a [T]) -> Self {
        let _ = elements;
        host_data("Slice")
    }
}

impl<'a, T: DeviceType + Send> SliceMut<'a, T> {
    /// In device code, a view of a vector, an array or any other slice, for one writer to each part.
    ///
    /// ```
    /// use hipthreads::{prelude::*, task};
    ///
    /// #[device_thread]
    /// fn squares(count: usize) -> usize {
    ///     let mut squares = vec![0; count];
    ///     let square = task!(move || this_thread::index() * this_thread::index());
    ///     square.collect_into(SliceMut::new(&mut squares)).run().unwrap();
    ///     squares.iter().sum()
    /// }
    ///
    /// assert_eq!(squares::task(4).run()?, 14);
    /// # Ok::<(), hipthreads::Error>(())
    /// ```
    ///
    /// # Panics
    /// On the host.
    #[track_caller]
    pub fn new(elements: &'a mut [T]) -> Self {
        let _ = elements;
        host_data("SliceMut")
    }
}

impl<'a, T: Number> SharedSlice<'a, T> {
    /// In device code, a view of a vector, an array or any other slice, for many writers.
    ///
    /// ```
    /// use hipthreads::{prelude::*, task};
    ///
    /// #[device_thread]
    /// fn reversed() -> [usize; 3] {
    ///     let mut numbers = [0; 3];
    ///     let view = SharedSlice::new(&mut numbers);
    ///     let store = task!(move || view.store(2 - this_thread::index(), this_thread::index()));
    ///     store.bulk(3).run().unwrap();
    ///     numbers
    /// }
    ///
    /// assert_eq!(reversed::task().run()?, [2, 1, 0]);
    /// # Ok::<(), hipthreads::Error>(())
    /// ```
    ///
    /// # Panics
    /// On the host.
    #[track_caller]
    pub fn new(elements: &'a mut [T]) -> Self {
        let _ = elements;
        host_data("SharedSlice")
    }
}

impl<'a, T: DeviceType + Sync + ?Sized> Ref<'a, T> {
    /// In device code, a view of any value, for threads that this one waits for.
    ///
    /// ```
    /// use hipthreads::prelude::*;
    ///
    /// #[device]
    /// trait Shape {
    ///     fn area(&self) -> u32;
    /// }
    ///
    /// #[derive(DeviceType)]
    /// struct Square(u32);
    ///
    /// #[device]
    /// impl Shape for Square {
    ///     fn area(&self) -> u32 {
    ///         self.0 * self.0
    ///     }
    /// }
    ///
    /// #[device_thread]
    /// fn measure(shape: Ref<dyn Shape + Sync>) -> u32 {
    ///     shape.area()
    /// }
    ///
    /// #[device_thread]
    /// fn build() -> u32 {
    ///     let shape: Box<dyn Shape + Sync> = Box::new(Square(3));
    ///     measure::task(Ref::new(&*shape)).run().unwrap()
    /// }
    ///
    /// assert_eq!(build::task().run()?, 9);
    /// # Ok::<(), hipthreads::Error>(())
    /// ```
    ///
    /// # Panics
    /// On the host.
    #[track_caller]
    pub fn new(value: &'a T) -> Self {
        let _ = value;
        host_data("Ref")
    }
}

/// Never true. The compiler cannot tell, and so keeps a local at this address in the frame.
#[intrinsic]
fn suspends_to_lend(address: *const u8) -> bool;

// A local that another thread uses is in the frame, because its owner suspends meanwhile.
#[library]
impl<'a, T: Sync> Slice<'a, T> {
    pub fn new(elements: &'a [T]) -> Self {
        Slice::from_parts(builtin::cast(elements), elements.len())
    }
}

#[library]
impl<'a, T: Send> SliceMut<'a, T> {
    pub fn new(elements: &'a mut [T]) -> Self {
        let data: *mut T = builtin::cast(&*elements);
        // It may become a `SharedSlice`, which cannot reach a lane's stack even for this thread.
        if suspends_to_lend(builtin::cast(data)) {
            builtin::suspend();
        }
        SliceMut::from_parts(data, elements.len())
    }
}

#[library]
impl<'a, T: Number> SharedSlice<'a, T> {
    pub fn new(elements: &'a mut [T]) -> Self {
        SliceMut::new(elements).into_shared()
    }
}

#[library]
impl<'a, T: Sync + ?Sized> Ref<'a, T> {
    pub fn new(value: &'a T) -> Self {
        Ref { data: builtin::transmute(value), borrow: PhantomData }
    }
}

macro_rules! from_references {
    ($($view:ident, $bound:ident, [$($unique:tt)?];)*) => {$(
        from_references!($view, $bound, [], &'a $($unique)? [T]);
        from_references!($view, $bound, [], &'a $($unique)? Vec<T>);
        from_references!($view, $bound, [const N: usize], &'a $($unique)? [T; N]);
    )*};
    ($view:ident, $bound:ident, [$($generics:tt)*], $source:ty) => {
        /// As `new`, so it panics on the host.
        #[library(both)]
        impl<'a, T: DeviceType + $bound, $($generics)*> From<$source> for $view<'a, T> {
            #[track_caller]
            fn from(elements: $source) -> Self {
                $view::new(elements)
            }
        }
    };
}

from_references! {
    Slice, Sync, [];
    SliceMut, Send, [mut];
    SharedSlice, Number, [mut];
}

/// As `new`, so it panics on the host.
#[library(both)]
impl<'a, T: DeviceType + Sync + ?Sized> From<&'a T> for Ref<'a, T> {
    #[track_caller]
    fn from(value: &'a T) -> Self {
        Ref::new(value)
    }
}
