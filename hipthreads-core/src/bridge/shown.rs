//! The host's copies of what a message shows, and how long each of them lives.
//!
//! Lifetimes are gone by now, and a `Display` may be written for `'static` alone. So a reference
//! that a user's code can reach may be kept for ever, unless the device proves otherwise: what a
//! `&'static` points to never changes, so a copy is freed when its address shows something else.

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::{self, MaybeUninit};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use hipthreads_abi::error::{Error, ErrorKind, Result};

use super::DeviceType;
use super::codec::encode_with_referents;

/// Set in the address of every view in a message. Its thread has gone on, and may have freed it.
pub(crate) const SHOWN: u64 = 1 << 63;

/// Fails for the address of a view that came in a message.
pub fn refuse_shown(address: u64) -> Result<()> {
    if address & SHOWN == 0 { Ok(()) } else { Err(only_shown("view")) }
}

/// The error for a use of something that came in a message.
pub fn only_shown(what: &str) -> Error {
    let text = format!("this {what} is a copy that a device thread sent only to be formatted");
    Error::new(ErrorKind::InvalidArgument, text)
}

/// What a user's code can do with the value that is being decoded.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// It is the message's own reference to an argument.
    Argument,
    /// Nothing: only `core` and the library format it.
    Hidden,
    /// Borrow it, as it is part of a user's type.
    Borrow,
    /// Take it, as it is in a cell or a lock there.
    Take,
}

impl Reach {
    /// Whether a reference to a `T` here can outlast the message.
    pub(crate) fn lets_keep<T: DeviceType + ?Sized>(self, mutable: bool) -> bool {
        match self {
            Self::Argument => false,
            // A user can write `impl Display for &'static Mine`.
            Self::Hidden => T::__IS_USERS && !mutable,
            Self::Borrow => !mutable,
            Self::Take => true,
        }
    }

    pub(crate) fn behind_reference(self, mutable: bool) -> Self {
        match self {
            Self::Argument => Self::Hidden,
            Self::Take if !mutable => Self::Borrow,
            same => same,
        }
    }
}

/// Memory for values whose destructors never run, as the device drops the real ones.
struct Block {
    start: NonNull<u8>,
    layout: Layout,
    is_leaked: bool,
    /// Frees the host's heap memory in it, given its start and size.
    drop_values: unsafe fn(NonNull<u8>, usize),
}

impl Drop for Block {
    fn drop(&mut self) {
        if !self.is_leaked && self.layout.size() != 0 {
            // SAFETY: `allocate` made it with this layout, and `drop_values` was chosen for what it holds.
            unsafe {
                (self.drop_values)(self.start, self.layout.size());
                alloc::dealloc(self.start.as_ptr(), self.layout);
            }
        }
    }
}

fn layout_of<T>(count: usize) -> Layout {
    Layout::array::<T>(count).expect("values are no larger than their message")
}

/// Room for `count` values, as a `Box` would have it.
pub(crate) fn allocate<T>(count: usize) -> NonNull<T> {
    let layout = layout_of::<T>(count);
    if layout.size() == 0 {
        return NonNull::dangling();
    }
    // SAFETY: the size is not zero.
    let start = NonNull::new(unsafe { alloc::alloc(layout) });
    start.unwrap_or_else(|| alloc::handle_alloc_error(layout)).cast()
}

/// All that one value's references point to.
#[derive(Default)]
pub(crate) struct Copies {
    blocks: Vec<Block>,
    kept: Vec<Arc<Kept>>,
    /// Whether any of it can change behind a shared reference.
    pub has_cell: bool,
}

/// The copy of what was last seen at one device address.
struct Kept {
    /// A `*mut T`, which may have a length.
    pointer: MaybeUninit<[*mut u8; 2]>,
    /// Its encoding, which has no padding to differ in.
    content: Vec<u8>,
    copies: Copies,
}

// SAFETY: it has no cell, so threads only read it, and dropping its values only frees memory.
unsafe impl Send for Kept {}
// SAFETY: as above.
unsafe impl Sync for Kept {}

/// A type, a device address and a length.
type Original = (TypeId, u64, usize);

static KEPT: LazyLock<Mutex<HashMap<Original, Arc<Kept>>>> = LazyLock::new(Mutex::default);

impl Kept {
    fn equals(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.copies.kept.iter(), other.copies.kept.iter());
        self.content == other.content && ours.map(Arc::as_ptr).eq(theirs.map(Arc::as_ptr))
    }
}

impl Copies {
    /// Takes what [`allocate`] gave, and says which block that is.
    pub(crate) fn adopt<T>(&mut self, start: NonNull<T>, count: usize) -> usize {
        let (start, layout) = (start.cast(), layout_of::<T>(count));
        self.blocks.push(Block { start, layout, is_leaked: false, drop_values: |_, _| {} });
        self.blocks.len() - 1
    }

    /// Has a block drop its values before it is freed.
    ///
    /// # Safety
    /// It is full of values of `T`, which the host may drop.
    pub(crate) unsafe fn drop_values<T>(&mut self, block: usize) {
        self.blocks[block].drop_values = |start, bytes| {
            let values = NonNull::slice_from_raw_parts(start.cast::<T>(), bytes / size_of::<T>());
            // SAFETY: the caller's promise.
            unsafe { values.drop_in_place() };
        };
    }

    /// Takes over `copies` for good, which suits what may be written to.
    pub(crate) fn leak(&mut self, copies: Self) {
        let Self { mut blocks, kept, has_cell } = copies;
        blocks.iter_mut().for_each(|block| block.is_leaked = true);
        self.blocks.extend(blocks);
        self.kept.extend(kept);
        self.has_cell |= has_cell;
    }

    /// A value equal to `fresh` that lives as long as this, and for ever if its original does.
    ///
    /// # Safety
    /// `fresh` is a copy of what is at `address`. `copies` holds all of it, and has no cell.
    pub(crate) unsafe fn keep<T: DeviceType + ?Sized>(
        &mut self,
        address: u64,
        fresh: *mut T,
        copies: Self,
    ) -> *mut T {
        let mut pointer = MaybeUninit::<[*mut u8; 2]>::uninit();
        // SAFETY: a device type's pointer is one word or two, and the caller vouches for `fresh`.
        let value = unsafe {
            pointer.as_mut_ptr().cast::<*mut T>().write(fresh);
            &*fresh
        };
        let original = (typeid::of::<T>(), address, value.__length());
        let fresh = Arc::new(Kept { pointer, content: encode_with_referents(value), copies });
        let mut table = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = table.entry(original).or_insert_with(|| Arc::clone(&fresh));
        if !kept.equals(&fresh) {
            *kept = fresh;
        }
        self.kept.push(Arc::clone(kept));
        // SAFETY: it was written above, for the same type.
        unsafe { kept.pointer.as_ptr().cast::<*mut T>().read() }
    }

    /// Calls `format`, during which [`is_being_shown`] and [`speaker_of`] know these copies.
    pub(crate) fn show(&self, speaker: Option<u64>, format: &dyn Fn() -> String) -> String {
        struct Restore(Showing);
        impl Drop for Restore {
            fn drop(&mut self) {
                let _ = SHOWING.try_with(|showing| showing.replace(mem::take(&mut self.0)));
            }
        }
        let range = |Block { start, layout, .. }: &Block| {
            start.addr().get()..start.addr().get() + layout.size()
        };
        let message = Showing { ranges: self.blocks.iter().map(range).collect(), speaker };
        let _restore = SHOWING.try_with(|showing| Restore(showing.replace(message)));
        format()
    }
}

/// The message that a thread is formatting.
#[derive(Default)]
struct Showing {
    ranges: Vec<Range<usize>>,
    speaker: Option<u64>,
}

thread_local! {
    static SHOWING: RefCell<Showing> = RefCell::default();
}

/// The id of the device thread whose message holds this lock, while that is being formatted.
pub fn speaker_of<T>(lock: &T) -> Option<u64> {
    is_being_shown(lock).then(|| SHOWING.with_borrow(|showing| showing.speaker))?
}

/// Whether this is part of the message that this thread is formatting.
pub fn is_being_shown<T>(value: &T) -> bool {
    let address = std::ptr::from_ref(value).addr();
    let holds = |showing: &Showing| showing.ranges.iter().any(|range| range.contains(&address));
    SHOWING.try_with(|showing| holds(&showing.borrow())) == Ok(true)
}
