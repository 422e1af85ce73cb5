//! A value with all that it owns, on its way between the host's heap and the device's.
//!
//! To the device go its blocks and a list of the pointers to them, so that the device needs to know no
//! type. Back comes a stream of the blocks, depth first, which `translate/packing.rs` writes.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop, MaybeUninit};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::{ptr, slice};

use hipthreads_abi::error::{Error, Result};
use hipthreads_abi::records::messages::{PACKED_ALIGNMENT, PACKED_LIMIT};

use super::DeviceType;
use super::codec::{Decoder, Encoder};
use super::crossable::Findings;
pub use super::crossable::check;
use super::deep::{Stacks, on_new_stack};
use super::shown::allocate;

/// Plain data of this size goes to the device straight from where it is.
const LARGE_BYTES: usize = 256 << 10;

/// Memory that a value owns.
pub struct Block {
    /// The offset in the stream of the pointer to it.
    pub pointer: usize,
    /// That of its bytes, unless they have been sent.
    pub start: usize,
    /// The device address that they have been sent to.
    pub sent_to: Option<u64>,
    /// Its size.
    pub bytes: usize,
}

/// A value in the device's layout, with null for each pointer to a block.
#[derive(Default)]
pub struct Parcel {
    /// Its own bytes.
    pub value: Vec<u8>,
    /// Those, and then the bytes of its blocks, each aligned and padded as on the heap.
    pub stream: Vec<MaybeUninit<u8>>,
    /// Every block, at any depth.
    pub blocks: Vec<Block>,
    pub(super) shares: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Parcel {
    /// Says that the value is on the device, and so has its shares in what was handed over.
    pub fn has_arrived(self) {
        self.shares.into_iter().for_each(mem::forget);
    }

    fn reserve(&mut self, bytes: usize) -> usize {
        let start = self.stream.len();
        let more = bytes.next_multiple_of(PACKED_ALIGNMENT);
        self.stream.reserve(more);
        // SAFETY: there is room, and the elements need no values.
        unsafe { self.stream.set_len(start + more) };
        start
    }

    /// # Safety
    /// `from` has that many bytes.
    unsafe fn write(&mut self, start: usize, from: *const u8, bytes: usize) {
        // SAFETY: the caller's promise.
        self.stream[start..][..bytes]
            .copy_from_slice(unsafe { slice::from_raw_parts(from.cast(), bytes) });
    }
}

/// Copies so many bytes to the device, and gives their address there.
type SendLarge<'a> = &'a dyn Fn(*const u8, usize) -> Result<u64>;

/// What the encoders of one parcel share.
pub(super) struct Packing<'a> {
    pub parcel: RefCell<Parcel>,
    check: &'a dyn Fn(u64) -> Result<()>,
    send: SendLarge<'a>,
    stacks: Stacks,
}

impl Packing<'_> {
    /// Writes a value to the stream, and says where.
    fn encode<T: DeviceType + ?Sized>(&self, value: &T, bytes: &mut [u8]) -> Result<usize> {
        let start = self.parcel.borrow_mut().reserve(bytes.len());
        let mut encoder = Encoder::packing(bytes, self.check, self, start);
        value.__encode(&mut encoder, 0);
        encoder.outcome?;
        // SAFETY: it is a slice's length.
        unsafe { self.parcel.borrow_mut().write(start, bytes.as_ptr(), bytes.len()) };
        Ok(start)
    }

    /// Adds what the pointer at an offset of the stream owns.
    pub(super) fn add<T: DeviceType + ?Sized>(&self, pointer: usize, value: &T) -> Result<()> {
        let (bytes, from) =
            (T::__LAYOUT.size * value.__length(), ptr::from_ref(value).cast::<u8>());
        let mut block = Block { pointer, start: 0, sent_to: None, bytes };
        if !T::__PLAIN || T::__HAS_ADDRESS {
            let mut start = Ok(0);
            self.stacks.descend(&mut || start = self.encode(value, &mut vec![0; bytes]))?;
            block.start = start?;
        } else if bytes >= LARGE_BYTES {
            block.sent_to = Some((self.send)(from, bytes)?);
        } else {
            let mut parcel = self.parcel.borrow_mut();
            block.start = parcel.reserve(bytes);
            // SAFETY: a plain value has the size that it has on the device.
            unsafe { parcel.write(block.start, from, bytes) };
        }
        self.parcel.borrow_mut().blocks.push(block);
        Ok(())
    }
}

/// A value of the host's that is given to a thread. However deep it is, dropping this is safe.
pub struct Outgoing<T: Send> {
    value: ManuallyDrop<T>,
    /// How many stacks it may take to drop it. 0 if the caller's will do.
    stacks: usize,
}

impl<T: DeviceType + Send> Outgoing<T> {
    /// Fails, and drops the value, if its type cannot cross.
    pub fn new(value: T) -> Result<Self> {
        let stacks = if Findings::of::<T>().is_recursive { 4 } else { 0 };
        let outgoing = Self { value: ManuallyDrop::new(value), stacks };
        check::<T>().map(|()| outgoing)
    }

    /// Converts the value, and drops it. `check` gets the address of each view.
    ///
    /// `send` gets large plain data, which is valid only during that call.
    pub fn pack(mut self, check: &dyn Fn(u64) -> Result<()>, send: SendLarge) -> Result<Parcel> {
        let stacks = Stacks::new(self.stacks > 0);
        let packing = Packing { parcel: RefCell::default(), check, send, stacks };
        let mut value = vec![0; T::__LAYOUT.size];
        packing.encode::<T>(&self.value, &mut value)?;
        // A destructor's frames are smaller than an encoder's.
        self.stacks = packing.stacks.most_in_use();
        Ok(Parcel { value, ..packing.parcel.into_inner() })
    }
}

impl<T: Send> Drop for Outgoing<T> {
    fn drop(&mut self) {
        // SAFETY: it is called once, as a thread that could not be started has not called it.
        let mut drop_value = || unsafe { ManuallyDrop::drop(&mut self.value) };
        if self.stacks == 0 || on_new_stack(self.stacks, &mut drop_value).is_err() {
            drop_value();
        }
    }
}

/// Copies so many bytes from a device address.
type Fetch<'a> = &'a dyn Fn(u64, *mut u8, usize) -> Result<()>;

/// What the decoders of one result share.
pub(super) struct Unpacking<'a> {
    stream: &'a [u8],
    /// How much of that has been read.
    claimed: Cell<usize>,
    /// The device address of the next block.
    pub address: Cell<u64>,
    fetch: Fetch<'a>,
    stacks: Stacks,
}

/// Leaves a decoder, which cannot fail in any other way.
fn or_unwind(outcome: Result<()>) {
    outcome.unwrap_or_else(|error| resume_unwind(Box::new(error)));
}

impl Unpacking<'_> {
    /// # Safety
    /// The next block has that many bytes, and `to` has room for them.
    unsafe fn read_block(&self, to: *mut u8, bytes: usize) {
        if bytes >= PACKED_LIMIT {
            return or_unwind((self.fetch)(self.address.get(), to, bytes));
        }
        let start =
            self.claimed.replace(self.claimed.get() + bytes.next_multiple_of(PACKED_ALIGNMENT));
        let block = &self.stream[start..][..bytes];
        // SAFETY: the caller's promise.
        unsafe { to.copy_from(block.as_ptr(), bytes) };
    }

    /// Decodes the next block, to memory that a `Box` can take.
    ///
    /// # Safety
    /// It must be that many values of `T`.
    pub(super) unsafe fn values<T: DeviceType>(&self, count: usize) -> *mut [T] {
        let (memory, size) = (allocate::<T>(count).as_ptr(), T::__LAYOUT.size);
        // SAFETY: the caller vouches for the bytes, and the memory has room for the values.
        unsafe {
            if T::__PLAIN {
                self.read_block(memory.cast(), size * count);
            } else {
                let mut bytes = vec![0; size * count];
                self.read_block(bytes.as_mut_ptr(), bytes.len());
                or_unwind(self.stacks.descend(&mut || {
                    let decoder = &mut Decoder::unpacking(&bytes, self);
                    (0..count).for_each(|at| memory.add(at).write(T::__decode(decoder, at * size)));
                }));
            }
        }
        ptr::slice_from_raw_parts_mut(memory, count)
    }
}

/// Makes the host's copy of a value, given the device address and the size of its stream.
///
/// # Safety
/// `value` starts with a `T` that passes [`check`]. That stays whole on the device meanwhile, and is
/// then only dropped.
pub unsafe fn unpack<T: DeviceType + Send>(
    value: &[u8],
    (address, bytes): (u64, usize),
    fetch: Fetch,
) -> Result<T> {
    let mut stream = vec![0; bytes];
    if bytes > 0 {
        fetch(address, stream.as_mut_ptr(), bytes)?;
    }
    let stacks = Stacks::new(Findings::of::<T>().is_recursive);
    let unpacking =
        Unpacking { stream: &stream, claimed: Cell::new(0), address: Cell::new(0), fetch, stacks };
    // SAFETY: the caller's promise.
    let decode = || unsafe { T::__decode(&mut Decoder::unpacking(value, &unpacking), 0) };
    catch_unwind(AssertUnwindSafe(decode))
        .map_err(|panic| *panic.downcast::<Error>().unwrap_or_else(|panic| resume_unwind(panic)))
}
