//! Stages that copy, fill and hint at memory. Device threads do the copying, and host memory goes
//! through pinned memory of the program's own, so the device never sees a host reference.

use std::sync::Arc;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_core::__private::{any, callee_of};
use hipthreads_core::bridge::{self, Capture, layout_of};
use hipthreads_describe::Callee;
use hipthreads_describe::types::Layout;
use hipthreads_macros::{intrinsic, library};

use super::interpreter::{Loss, Step};
use super::ownership::Owned;
use super::program::{NOWHERE, Place, Program};
use super::sealed::Sealed;
use super::{Adapter, Stage};
use crate::memory::{Number, SharedSlice, Slice, SliceMut};
use crate::thread::this_thread;

/// What [`copy`] reads: a [`Slice`], a [`SharedSlice`], or a `&[T]`, `&[T; N]` or `&Vec<T>` of the
/// host's.
pub trait Source: sealed::Memory + Copy + Send {
    /// What it holds.
    type Element: Capture + Copy;

    /// The device address of its elements, and their number.
    #[doc(hidden)]
    fn locate(self, program: &mut Program) -> Result<(u64, usize)>;
}

/// A [`Source`] on the device: a [`Slice`] or a [`SharedSlice`].
pub trait View: Source {}

/// What [`copy`] and [`fill`] write: a [`SliceMut`], a [`SharedSlice`], or a `&mut [T]`,
/// `&mut [T; N]` or `&mut Vec<T>` of the host's.
pub trait Destination: sealed::Memory + Send {
    /// What it holds.
    type Element: Capture + Copy;
    /// What the stage sends: a `SliceMut` itself, for a later stage to use, and otherwise `()`.
    type Sent: Capture;

    /// `write` is given the device address of its elements, and their number.
    #[doc(hidden)]
    fn receive(
        self,
        program: &mut Program,
        write: impl FnOnce(&mut Program, u64, usize) -> Result<()>,
    ) -> Result<Place>;
}

mod sealed {
    pub trait Memory {}
}

macro_rules! views {
    ($($view:ident: $bound:path),*) => {$(
        impl<T> sealed::Memory for $view<'_, T> {}
        impl<T: Capture + Copy + $bound> View for $view<'_, T> {}

        impl<T: Capture + Copy + $bound> Source for $view<'_, T> {
            type Element = T;

            fn locate(self, program: &mut Program) -> Result<(u64, usize)> {
                crate::device::check_view(program.device, self.data as u64)?;
                Ok((self.data as u64, self.length))
            }
        }
    )*};
}
views!(Slice: Sync, SharedSlice: Number);

impl<T: Number> Destination for SharedSlice<'_, T> {
    type Element = T;
    type Sent = ();

    fn receive(
        self,
        program: &mut Program,
        write: impl FnOnce(&mut Program, u64, usize) -> Result<()>,
    ) -> Result<Place> {
        let (address, length) = self.locate(program)?;
        write(program, address, length).map(|()| NOWHERE)
    }
}

impl<T> sealed::Memory for SliceMut<'_, T> {}

impl<T: Capture + Copy> Destination for SliceMut<'_, T> {
    type Element = T;
    type Sent = Self;

    fn receive(
        self,
        program: &mut Program,
        write: impl FnOnce(&mut Program, u64, usize) -> Result<()>,
    ) -> Result<Place> {
        write(program, self.data as u64, self.length)?;
        program.constant(self)
    }
}

macro_rules! host_memory {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<T, $($generics)*> sealed::Memory for &$type {}
        impl<T, $($generics)*> sealed::Memory for &mut $type {}

        impl<T: Capture + Copy + Sync, $($generics)*> Source for &$type {
            type Element = T;

            fn locate(self, program: &mut Program) -> Result<(u64, usize)> {
                Ok((upload(program, self)?, self.len()))
            }
        }

        impl<T: Capture + Copy, $($generics)*> Destination for &mut $type {
            type Element = T;
            type Sent = ();

            fn receive(
                self,
                program: &mut Program,
                write: impl FnOnce(&mut Program, u64, usize) -> Result<()>,
            ) -> Result<Place> {
                download(program, self, write).map(|()| NOWHERE)
            }
        }
    )*};
}
host_memory!([] [T], [] Vec<T>, [const N: usize] [T; N]);

fn upload<T: Capture + Copy>(program: &mut Program, values: &[T]) -> Result<u64> {
    let stride = layout_of::<T>().size;
    let staging = program.pinned(stride * values.len())?;
    // SAFETY: the memory is new and has this length, and the device does not use it yet.
    let bytes = unsafe { std::slice::from_raw_parts_mut(staging.host(), stride * values.len()) };
    for (index, value) in values.iter().enumerate() {
        crate::device::encode_for(program.device, value, &mut bytes[index * stride..][..stride])?;
    }
    Ok(staging.address())
}

fn download<T: Capture + Copy>(
    program: &mut Program,
    values: &mut [T],
    write: impl FnOnce(&mut Program, u64, usize) -> Result<()>,
) -> Result<()> {
    let stride = layout_of::<T>().size;
    let flag = (stride * values.len()).next_multiple_of(8);
    let staging = program.pinned(flag + 8)?;
    write(program, staging.address(), values.len())?;
    program.push(Step::Publish { flag: staging.address() + flag as u64 });

    let staging = Arc::clone(&staging);
    let duty = move || {
        // SAFETY: the memory has this length, and the program has ended or never started.
        let bytes = unsafe { std::slice::from_raw_parts(staging.host(), flag + 8) };
        if bytes[flag] != 0 {
            for (index, value) in values.iter_mut().enumerate() {
                // SAFETY: the flag says that every element was written.
                *value = unsafe { bridge::decode(&bytes[index * stride..][..stride]) };
            }
        }
    };
    let duty: Box<dyn FnOnce() + Send + '_> = Box::new(duty);
    // SAFETY: only the lifetime changes. Whoever starts a sender that borrows does its duties
    // before the borrow ends.
    program.duties.0.push(unsafe {
        std::mem::transmute::<Box<dyn FnOnce() + Send + '_>, super::operation::Duty>(duty)
    });
    Ok(())
}

#[intrinsic]
fn move_unit(to: u64, from: u64, bytes: u64);

#[intrinsic]
fn prefetch_line(address: u64);

/// Each thread moves one unit. The source repeats every `period` units, unless that is 0.
#[library]
fn move_memory(to: u64, from: u64, unit: u64, period: u64) {
    let index = this_thread::index() as u64;
    let source = match period {
        0 => index,
        1 => 0,
        _ => index % period,
    };
    move_unit(to + index * unit, from + source * unit, unit);
}

const LINE_BYTES: u64 = 128;

#[library]
fn prefetch_memory(address: u64) {
    prefetch_line(address + this_thread::index() as u64 * LINE_BYTES);
}

pub(super) fn mover() -> Callee {
    callee_of(|| move_memory::on_device(any(), any(), any(), any()))
}

pub(super) fn prefetcher() -> Callee {
    callee_of(|| prefetch_memory::on_device(any()))
}

/// `period` is 0, or a multiple of 8 bytes after which the source repeats.
fn transfer(program: &mut Program, to: u64, from: u64, bytes: usize, period: usize) -> Result<()> {
    // The widest unit that fits. It is never narrower than a number, so none is torn.
    let unit = 1u64 << (to | from | bytes as u64 | 8).trailing_zeros();
    let arguments = (to, from, unit, period as u64 / unit);
    let launch = program.bulk(mover(), arguments, bytes / unit as usize)?;
    program.push(Step::Run(launch));
    Ok(())
}

/// Copies elements to, from or within the device. Lengths that differ are an error.
///
/// Host memory is read when the sender starts, and is written before [`sync_wait`](super::sync_wait)
/// returns if the stage ran. Where two `SharedSlice`s overlap, the copy races with itself.
pub fn copy<'a, S, D>(from: S, to: D) -> Stage<'a, Transfer<S, D>>
where
    S: Source + 'a,
    D: Destination<Element = S::Element> + 'a,
{
    Stage::new(Transfer { from, to })
}

/// [`copy`], with the destination first.
pub fn memcpy<'a, D, S>(to: D, from: S) -> Stage<'a, Transfer<S, D>>
where
    S: Source + 'a,
    D: Destination<Element = S::Element> + 'a,
{
    copy(from, to)
}

#[derive(Clone, Copy)]
pub struct Transfer<S, D> {
    from: S,
    to: D,
}

impl<S, D> Sealed for Transfer<S, D> {}

impl<T, S: Source, D: Destination<Element = S::Element>> Adapter<T> for Transfer<S, D> {
    type Output = D::Sent;

    fn lower(self, program: &mut Program, _: Place) -> Result<Place> {
        let (from, count) = self.from.locate(program)?;
        self.to.receive(program, |program, to, room| {
            if count != room {
                let text = format!("cannot copy {count} elements to a place that holds {room}");
                return Err(Error::new(ErrorKind::InvalidArgument, text));
            }
            transfer(program, to, from, count * layout_of::<S::Element>().size, 0)
        })
    }
}

/// Sets every element to a value.
pub fn fill<'a, D: Destination + 'a>(to: D, value: D::Element) -> Stage<'a, Fill<D>> {
    Stage::new(Fill { to, value })
}

/// Sets every byte of some numbers.
pub fn memset<'a, D: Destination<Element: Number> + 'a>(to: D, byte: u8) -> Stage<'a, Fill<D>> {
    // SAFETY: a number has at most eight bytes, and any are valid.
    fill(to, unsafe { bridge::decode(&[byte; 8]) })
}

#[derive(Clone, Copy)]
pub struct Fill<D: Destination> {
    to: D,
    value: D::Element,
}

impl<D: Destination> Sealed for Fill<D> {}

impl<T, D: Destination> Adapter<T> for Fill<D> {
    type Output = D::Sent;

    fn lower(self, program: &mut Program, _: Place) -> Result<Place> {
        let Layout { size, .. } = layout_of::<D::Element>();
        let copies = 8 >> (size | 8).trailing_zeros();
        let pattern = program.constants(&[self.value; 8][..copies])?;
        self.to.receive(program, |program, to, length| {
            transfer(program, to, pattern, length * size, copies * size)
        })
    }
}

/// A hint that a view is about to be read. It passes the value on.
///
/// On CUDA it loads the view into the L2 cache. On HIP and the CPU it does nothing.
pub fn prefetch<'a, V: View + 'a>(view: V) -> Stage<'a, Hint<V>> {
    Stage::new(Hint { view, prefetches: true })
}

/// How memory will be used, for [`mem_advise`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Advice {
    /// It is about to be read, as for [`prefetch`].
    WillNeed,
    /// It is read often and seldom written.
    ReadMostly,
    /// The device uses it more than the host does.
    PreferDevice,
}

/// A hint at how a view will be used. It passes the value on.
///
/// [`Advice::WillNeed`] is a [`prefetch`]. The rest do nothing on any backend, because a buffer
/// always lives on its device and its pages never migrate.
pub fn mem_advise<'a, V: View + 'a>(view: V, advice: Advice) -> Stage<'a, Hint<V>> {
    Stage::new(Hint { view, prefetches: advice == Advice::WillNeed })
}

#[derive(Clone, Copy)]
pub struct Hint<V> {
    view: V,
    prefetches: bool,
}

impl<V> Sealed for Hint<V> {}

impl<T: Capture, V: View> Adapter<T> for Hint<V> {
    type Output = T;
    const HANDS_ON: bool = true;

    fn lower(self, program: &mut Program, input: Place) -> Result<Place> {
        let (address, length) = self.view.locate(program)?;
        if self.prefetches && program.device.backend() == hipthreads_driver::Backend::Cuda {
            let lines = (length * layout_of::<V::Element>().size).div_ceil(LINE_BYTES as usize);
            let launch = program.bulk(prefetcher(), address, lines)?;
            program.guard(&[(Loss::Failed, Owned::at::<T>(input))], |program| {
                program.push(Step::Run(launch));
                Ok(())
            })?;
        }
        Ok(input)
    }
}
