//! Scratch memory that the fibers of a wide thread share. `core/team_memory.h` has the device's side.

use std::fmt::{self, Debug, Formatter};
use std::marker::PhantomData;

use hipthreads_abi::records::collectives::{MAXIMUM, MINIMUM, SUM};
use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

use super::fiber::{self, Value};
use super::this_thread::{fiber_id, width};
use crate::intrinsics::await_memory;

#[intrinsic]
fn open_team_memory(bytes: u32) -> u64;

#[intrinsic]
fn close_team_memory(block: u64);

#[intrinsic]
fn team_memory_start(block: u64) -> u32;

#[intrinsic]
fn team_memory_data(block: u64, start: u32, bytes: u32) -> *mut u8;

#[intrinsic]
fn team_load<T>(at: *mut T) -> T;

#[intrinsic]
fn team_store<T>(at: *mut T, value: T);

#[intrinsic]
fn team_update<T>(at: *mut T, value: T, how: u32) -> T;

#[intrinsic]
fn team_compare_swap<T>(at: *mut T, expected: T, value: T) -> T;

const MOST_BYTES: usize = 1 << 16;

/// `N` numbers that all fibers of a [wide](crate::Task::width) thread can read and write.
///
/// A little of it is on the chip, where it is many times faster than a buffer: see
/// `docs/execution-model.md`. Each access is atomic and orders nothing, so put a
/// [`barrier`](fiber::barrier) between one fiber's writes and another's reads. A loop that waits for
/// another fiber's write must call [`yield_now`](super::this_thread::yield_now).
///
/// ```
/// use hipthreads::fiber::{self, TeamMemory};
/// use hipthreads::prelude::*;
///
/// #[device_thread]
/// fn multiples_of_three() -> u32 {
///     TeamMemory::<u32, 3>::scope(|counts| {
///         counts.fetch_add(this_thread::fiber_id() as usize % 3, 1);
///         fiber::barrier();
///         counts.load(0)
///     })
/// }
///
/// assert_eq!(multiples_of_three::task().width(32).run()?, 11);
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[library(no_capture)]
pub struct TeamMemory<T, const N: usize> {
    /// On the host, the address of the numbers.
    block: u64,
    /// Where it is in the team's share of the chip.
    start: u32,
    marker: PhantomData<*mut T>,
}

/// What fiber 0 tells the others. Its type makes them agree on the numbers' type and count.
#[library(no_capture)]
struct Opened<T, const N: usize> {
    block: u64,
    shape: [[T; N]; 0],
}

/// Frees the memory of a thread that has no team to do so after a panic.
#[library(no_capture)]
struct Lone(u64);

#[library]
impl Drop for Lone {
    #[host]
    fn drop(&mut self) {}

    fn drop(&mut self) {
        if width() == 1 {
            close_team_memory(self.0);
        }
    }
}

#[library]
impl<T: Value, const N: usize> TeamMemory<T, N> {
    const BYTES: u32 = {
        assert!(N <= MOST_BYTES / size_of::<T>(), "team memory has at most 64 KiB");
        (N * size_of::<T>()).next_multiple_of(16) as u32
    };

    /// Calls `body` with new memory, which is all zeros.
    ///
    /// Its start and its end are [collectives](fiber), so every fiber must call it. Calls may nest.
    /// If the memory limit is reached, the thread ends with that error.
    #[host]
    pub fn scope<R, F: FnOnce(&Self) -> R>(body: F) -> R {
        let mut numbers = vec![T::from_word(0); Self::BYTES as usize / size_of::<T>()];
        let block = numbers.as_mut_ptr().expose_provenance() as u64;
        body(&TeamMemory { block, start: 0, marker: PhantomData })
    }

    pub fn scope<R, F: FnOnce(&Self) -> R>(body: F) -> R {
        let mut block = 0;
        while fiber_id() == 0 && block == 0 {
            block = open_team_memory(Self::BYTES);
            let error = if block == 0 { await_memory() } else { 0 };
            if error != 0 {
                builtin::resume_unwind(error);
            }
        }
        let block = fiber::exchange(Opened::<T, N> { block, shape: [] }, 0).block;
        let _lone = Lone(block);
        let memory = TeamMemory { block, start: team_memory_start(block), marker: PhantomData };
        let mut index = fiber_id() as usize;
        while index < N {
            memory.store(index, T::from_word(0));
            index += width() as usize;
        }
        fiber::barrier();
        let result = body(&memory);
        fiber::end_memory();
        if width() > 1 && fiber_id() == 0 {
            close_team_memory(block);
        }
        result
    }

    #[both]
    #[track_caller]
    fn check(index: usize) {
        [(); N][index]
    }

    /// Replaces a number with what `change` makes of it, and returns the old one.
    #[host]
    #[track_caller]
    fn replace(&self, index: usize, change: impl FnOnce(T) -> T) -> T {
        Self::check(index);
        let at = std::ptr::with_exposed_provenance_mut::<T>(self.block as usize);
        // SAFETY: `scope` keeps `N` numbers there while it lends `self`, to its own thread alone.
        unsafe { at.add(index).replace(change(at.add(index).read())) }
    }

    /// It is valid only until the thread suspends.
    #[track_caller]
    fn address(&self, index: usize) -> *mut T {
        Self::check(index);
        builtin::offset(
            builtin::cast::<*mut u8, *const T>(team_memory_data(
                self.block,
                self.start,
                Self::BYTES,
            )),
            index,
        )
    }

    #[host]
    #[track_caller]
    fn update(&self, index: usize, value: T, how: u32) -> T {
        self.replace(index, |old| old.combine(value, how))
    }

    #[track_caller]
    fn update(&self, index: usize, value: T, how: u32) -> T {
        team_update(self.address(index), value, how)
    }

    /// Reads a number. Like the methods below, it panics unless `index < N`.
    #[host]
    #[track_caller]
    pub fn load(&self, index: usize) -> T {
        self.replace(index, |old| old)
    }

    #[track_caller]
    pub fn load(&self, index: usize) -> T {
        team_load(self.address(index))
    }

    /// Writes a number.
    #[host]
    #[track_caller]
    pub fn store(&self, index: usize, value: T) {
        self.replace(index, |_| value);
    }

    #[track_caller]
    pub fn store(&self, index: usize, value: T) {
        team_store(self.address(index), value);
    }

    /// Adds to a number, and returns what it was. Integers wrap.
    #[both]
    #[track_caller]
    pub fn fetch_add(&self, index: usize, value: T) -> T {
        self.update(index, value, SUM)
    }

    /// Keeps the lesser of a number and `value`, and returns what it was. A NaN is ignored.
    #[both]
    #[track_caller]
    pub fn fetch_min(&self, index: usize, value: T) -> T {
        self.update(index, value, MINIMUM)
    }

    /// Keeps the greater of a number and `value`, and returns what it was. A NaN is ignored.
    #[both]
    #[track_caller]
    pub fn fetch_max(&self, index: usize, value: T) -> T {
        self.update(index, value, MAXIMUM)
    }

    /// Stores `new` if the number has the same bits as `current`. Either way it gives what it was.
    #[host]
    #[track_caller]
    pub fn compare_exchange(&self, index: usize, current: T, new: T) -> Result<T, T> {
        let is_current = |old: T| old.into_word() == current.into_word();
        let old = self.replace(index, |old| if is_current(old) { new } else { old });
        if is_current(old) { Ok(old) } else { Err(old) }
    }

    #[track_caller]
    pub fn compare_exchange(&self, index: usize, current: T, new: T) -> Result<T, T> {
        let old = team_compare_swap(self.address(index), current, new);
        if old.into_word() == current.into_word() { Ok(old) } else { Err(old) }
    }
}

impl<T, const N: usize> Debug for TeamMemory<T, N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("TeamMemory").field("len", &N).finish_non_exhaustive()
    }
}
