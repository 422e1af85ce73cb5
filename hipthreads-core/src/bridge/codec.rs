//! Conversion between host values and the device's layout.
//!
//! What references and owners point to follows the value, depth first.

use std::any::Any;
use std::mem::{self, ManuallyDrop};
use std::ptr;
use std::sync::Arc;

use hipthreads_abi::error::Result;
use hipthreads_describe::types::{Layout, Scalar};

use super::parcel::{Packing, Unpacking};
use super::shown::{Copies, Reach, SHOWN, allocate, refuse_shown};
use super::{Capture, DeviceType};

/// A type's size and alignment on the device.
pub const fn layout_of<T: DeviceType>() -> Layout {
    T::__LAYOUT
}

/// Whether a type's bytes are the same on the host and the device.
pub const fn is_plain<T: DeviceType>() -> bool {
    T::__PLAIN
}

/// Whether values can go to a device as they are, with no view in them to check.
pub const fn is_plain_data<T: DeviceType>() -> bool {
    T::__PLAIN && !T::__HAS_ADDRESS
}

/// Writes a value at the start of `bytes`. Padding is left as it was.
pub fn encode<T: Capture>(value: &T, bytes: &mut [u8]) {
    value.__encode(&mut Encoder::new(bytes), 0);
}

/// As [`encode`], but it fails if `check` does for the address of a view, or if one came in a message.
pub fn encode_checked<T: Capture>(
    value: &T,
    bytes: &mut [u8],
    check: Option<&dyn Fn(u64) -> Result<()>>,
) -> Result<()> {
    let mut encoder = Encoder { check, ..Encoder::new(bytes) };
    value.__encode(&mut encoder, 0);
    encoder.outcome
}

/// Reads the value at the start of `bytes`.
///
/// # Safety
///
/// They must be a `T` in the device's layout, which nothing else will use as one.
pub unsafe fn decode<T: Capture>(bytes: &[u8]) -> T {
    // SAFETY: the caller vouches for the bytes, and a capture borrows nothing from the decoder.
    unsafe { T::__decode(&mut Decoder::new(bytes, T::__LAYOUT.size), 0) }
}

/// Calls `format` with a copy of a message's arguments, which is never dropped.
///
/// # Safety
///
/// `payload` must be an `L` that holds a reference to each argument, and then what they refer to.
/// The id of the thread that sent it may follow.
pub(crate) unsafe fn show<L: DeviceType>(payload: &[u8], format: &dyn Fn(&L) -> String) -> String {
    // SAFETY: the caller's promise.
    unsafe { show_with(payload, &|arguments, _| format(arguments)) }
}

/// # Safety
///
/// As for [`show`].
unsafe fn show_with<L: DeviceType>(
    payload: &[u8],
    format: &dyn Fn(&L, &Decoder) -> String,
) -> String {
    let mut decoder = Decoder { is_message: true, ..Decoder::new(payload, L::__LAYOUT.size) };
    // SAFETY: the caller vouches for the bytes. Whatever `format` can keep outlives the decoder.
    let arguments = ManuallyDrop::new(unsafe { L::__decode(&mut decoder, 0) });
    let speaker = payload[decoder.claimed..].try_into().ok().map(u64::from_le_bytes);
    decoder.copies.show(speaker, &|| format(&arguments, &decoder))
}

/// As [`show`], for a thread that will use the text. It panics if the copy changes, as the original would have.
///
/// # Safety
///
/// As for [`show`].
pub(crate) unsafe fn show_unchanged<L: DeviceType>(
    payload: &[u8],
    format: &dyn Fn(&L) -> String,
) -> String {
    let checked = |arguments: &L, decoder: &Decoder| {
        if !decoder.has_met_cell {
            return format(arguments);
        }
        // A `dyn` has no encoding to compare.
        assert!(
            !decoder.has_met_dyn,
            "the host cannot format both a `dyn` and a cell for device code"
        );
        let (before, text) = (encode_with_referents(arguments), format(arguments));
        assert!(
            before == encode_with_referents(arguments),
            "formatting changed a cell, but the host formats a copy of what device code gives it"
        );
        text
    };
    // SAFETY: the caller's promise.
    unsafe { show_with(payload, &checked) }
}

/// A value, followed by what it refers to.
pub(crate) fn encode_with_referents<T: DeviceType + ?Sized>(value: &T) -> Vec<u8> {
    let mut bytes = vec![0; T::__LAYOUT.size * value.__length()];
    let mut encoder = Encoder::new(&mut bytes);
    value.__encode(&mut encoder, 0);
    let referents = encoder.referents;
    [bytes, referents].concat()
}

/// Writes values in the device's layout.
pub struct Encoder<'a> {
    bytes: &'a mut [u8],
    referents: Vec<u8>,
    check: Option<&'a dyn Fn(u64) -> Result<()>>,
    /// The first address that was refused.
    pub(super) outcome: Result<()>,
    /// What takes the referents of an `owned` value, and where the bytes go in its stream.
    packing: Option<(&'a Packing<'a>, usize)>,
}

impl<'a> Encoder<'a> {
    #[inline]
    fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, referents: Vec::new(), check: None, outcome: Ok(()), packing: None }
    }

    pub(super) fn packing(
        bytes: &'a mut [u8],
        check: &'a dyn Fn(u64) -> Result<()>,
        packing: &'a Packing<'a>,
        start: usize,
    ) -> Self {
        Self { check: Some(check), packing: Some((packing, start)), ..Self::new(bytes) }
    }

    /// Gives the device's value a share in something of the host's, if that value is an `owned` one.
    pub fn hand_over(&mut self, share: Arc<dyn Any + Send + Sync>) {
        if let Some((packing, _)) = self.packing {
            packing.parcel.borrow_mut().shares.push(share);
        }
    }

    #[inline]
    pub(crate) fn address(&mut self, at: usize, address: u64) {
        self.put(at, &address.to_le_bytes());
        if address & SHOWN != 0 || self.check.is_some() {
            let check = |()| self.check.map_or(Ok(()), |check| check(address));
            self.outcome = self.outcome.and_then(|()| refuse_shown(address)).and_then(check);
        }
    }

    /// Writes bytes at an offset.
    #[inline]
    pub fn put(&mut self, at: usize, bytes: &[u8]) {
        self.bytes[at..at + bytes.len()].copy_from_slice(bytes);
    }

    /// Writes the tag of an enum that has `count` variants.
    #[inline]
    pub fn tag(&mut self, at: usize, variant: usize, count: usize) {
        self.put(at, &variant.to_le_bytes()[..Scalar::tag_for(count).size()]);
    }

    /// Writes a reference or an owner, and adds what it points to.
    pub fn reference<T: DeviceType + ?Sized>(&mut self, at: usize, referent: &T) {
        if T::__POINTER == Layout::SLICE_POINTER {
            self.put(at + Layout::POINTER.size, &referent.__length().to_le_bytes());
        }
        match self.packing {
            Some((packing, start)) => {
                self.outcome = self.outcome.and_then(|()| packing.add(start + at, referent))
            }
            None => self.referents.extend(encode_with_referents(referent)),
        }
    }
}

/// Reads values in the device's layout, and owns what their references point to.
pub struct Decoder<'a> {
    bytes: &'a [u8],
    /// Where the next referent starts.
    claimed: usize,
    is_message: bool,
    reach: Reach,
    copies: Copies,
    /// Whether the next referent's memory goes to a `Box`.
    gives_away: bool,
    /// How many boxes are being decoded.
    depth: usize,
    /// Whether the referent that is being decoded has a destructor that only the device may run.
    has_destructor: bool,
    has_met_cell: bool,
    pub(super) has_met_dyn: bool,
    /// What has the referents of an `owned` value.
    unpacking: Option<&'a Unpacking<'a>>,
}

impl<'a> Decoder<'a> {
    #[inline]
    fn new(bytes: &'a [u8], claimed: usize) -> Self {
        Self {
            bytes,
            claimed,
            is_message: false,
            reach: Reach::Argument,
            copies: Copies::default(),
            gives_away: false,
            depth: 0,
            has_destructor: false,
            has_met_cell: false,
            has_met_dyn: false,
            unpacking: None,
        }
    }

    pub(super) fn unpacking(bytes: &'a [u8], unpacking: &'a Unpacking<'a>) -> Self {
        Self { unpacking: Some(unpacking), ..Self::new(bytes, 0) }
    }

    /// Says whether the type that is being decoded has `Drop`.
    #[inline]
    pub fn note_destructor(&mut self, has_one: bool) {
        self.has_destructor |= has_one;
    }

    /// Says that the copy can change, or has no one encoding, so that it cannot stand for a later one.
    #[inline]
    pub fn never_keep(&mut self) {
        self.copies.has_cell = true;
    }

    /// Decodes what the owner at `at` points to.
    ///
    /// # Safety
    ///
    /// It must be an owner of a `T`, whose referent is the next.
    pub unsafe fn boxed<T: DeviceType + ?Sized>(&mut self, at: usize) -> Box<T> {
        /// Formatting recurses as deep as decoding does.
        const DEEPEST_MESSAGE: usize = 256;
        assert!(!self.is_message || self.depth < DEEPEST_MESSAGE, "a message is nested too deeply");
        self.unpacking.inspect(|it| it.address.set(u64::from_le_bytes(self.get(at))));
        (self.gives_away, self.depth) = (true, self.depth + 1);
        // SAFETY: the caller's promise. `referents` then allocates as a box does, and keeps nothing.
        let value = unsafe { Box::from_raw(T::__decode_referent(self, at)) };
        self.depth -= 1;
        value
    }

    /// Starts on the fields of a user's type. The result is for [`leave`](Self::leave).
    #[inline]
    pub fn enter_users_type(&mut self) -> Reach {
        let inner = if self.reach == Reach::Take { Reach::Take } else { Reach::Borrow };
        mem::replace(&mut self.reach, inner)
    }

    /// The same for a type that can change behind a shared reference.
    #[inline]
    pub fn enter_cell(&mut self) -> Reach {
        (self.copies.has_cell, self.has_met_cell) = (true, true);
        let inner = if self.reach == Reach::Borrow { Reach::Take } else { self.reach };
        mem::replace(&mut self.reach, inner)
    }

    /// Ends the fields of such a type.
    #[inline]
    pub fn leave(&mut self, outer: Reach) {
        self.reach = outer;
    }

    #[inline]
    pub(crate) fn address(&self, at: usize) -> u64 {
        u64::from_le_bytes(self.get(at)) | if self.is_message { SHOWN } else { 0 }
    }

    /// Decodes what the reference at `at` points to.
    ///
    /// # Safety
    ///
    /// It must be a reference to a `T`, whose referent is the next.
    pub(crate) unsafe fn reference<T>(&mut self, at: usize, mutable: bool) -> *mut T
    where
        T: DeviceType + ?Sized,
    {
        let outer = self.reach;
        let earlier = outer.lets_keep::<T>(mutable).then(|| mem::take(&mut self.copies));
        self.reach = outer.behind_reference(mutable);
        // SAFETY: the caller's promise.
        let fresh = unsafe { T::__decode_referent(self, at) };
        self.reach = outer;
        let Some(earlier) = earlier else { return fresh };
        let copies = mem::replace(&mut self.copies, earlier);
        if mutable || copies.has_cell {
            self.copies.leak(copies);
            return fresh;
        }
        // SAFETY: `copies` has all that was decoded for `fresh`.
        unsafe { self.copies.keep(u64::from_le_bytes(self.get(at)), fresh, copies) }
    }

    /// So many bytes at an offset.
    pub fn bytes(&self, at: usize, count: usize) -> &[u8] {
        &self.bytes[at..at + count]
    }

    /// The bytes at an offset.
    #[inline]
    pub fn get<const N: usize>(&self, at: usize) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.bytes[at..at + N]);
        bytes
    }

    /// The tag of an enum that has `count` variants.
    #[inline]
    pub fn tag(&self, at: usize, count: usize) -> usize {
        match Scalar::tag_for(count) {
            Scalar::U8 => self.bytes[at].into(),
            _ => u32::from_le_bytes(self.get(at)) as usize,
        }
    }

    /// Reports a tag that names no variant.
    pub fn bad_tag(tag: usize) -> ! {
        panic!("the device returned an enum with the invalid tag {tag}")
    }

    /// Decodes the next referent as `count` values.
    ///
    /// # Safety
    ///
    /// It must be that many values of `T`.
    pub unsafe fn referents<T: DeviceType>(&mut self, count: usize) -> *mut [T] {
        if let Some(unpacking) = self.unpacking {
            // SAFETY: the caller's promise.
            return unsafe { unpacking.values(count) };
        }
        let start = self.claimed;
        self.claimed += T::__LAYOUT.size * count;
        assert!(self.claimed <= self.bytes.len(), "a message is shorter than its arguments");
        let memory = allocate::<T>(count);
        let block = (!mem::take(&mut self.gives_away))
            .then(|| (self.copies.adopt(memory, count), mem::take(&mut self.has_destructor)));
        for index in 0..count {
            // SAFETY: the caller vouches for the bytes, and the allocation holds `count` values.
            unsafe { memory.add(index).write(T::__decode(self, start + index * T::__LAYOUT.size)) };
        }
        if let Some((block, outer)) = block
            && !mem::replace(&mut self.has_destructor, outer)
            && mem::needs_drop::<T>()
        {
            // SAFETY: the values are whole, and all that dropping them does is free the host's memory.
            unsafe { self.copies.drop_values::<T>(block) };
        }
        ptr::slice_from_raw_parts_mut(memory.as_ptr(), count)
    }
}
