//! The hashers of `std`, and the one that its maps use in their place on the device.

use core::any::TypeId;
use core::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};
use core::marker::PhantomData;
use std::hash::{DefaultHasher, RandomState};

use hipthreads_macros::library;

use crate::bridge::{Capture, DeviceType};
use crate::library::builtin::{from_mirror, mirror};

/// SipHash-1-3, with a key of zeros.
#[library(mirrors = DefaultHasher, no_capture)]
#[derive(Clone, Copy)]
pub struct Sip {
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    /// The bytes that do not yet fill a word.
    tail: u64,
    length: u64,
}

#[library]
impl Sip {
    fn round(&mut self) {
        self.a = self.a.wrapping_add(self.b);
        self.c = self.c.wrapping_add(self.d);
        self.b = self.b.rotate_left(13) ^ self.a;
        self.d = self.d.rotate_left(16) ^ self.c;
        self.a = self.a.rotate_left(32).wrapping_add(self.d);
        self.c = self.c.wrapping_add(self.b);
        self.b = self.b.rotate_left(17) ^ self.c;
        self.d = self.d.rotate_left(21) ^ self.a;
        self.c = self.c.rotate_left(32);
    }

    fn absorb_tail(&mut self) {
        self.d ^= self.tail;
        self.round();
        self.a ^= self.tail;
        self.tail = 0;
    }
}

#[library(extension = DefaultHasherMethods)]
impl DefaultHasher {
    fn new() -> DefaultHasher {
        let (a, b) = (0x736f_6d65_7073_6575, 0x646f_7261_6e64_6f6d);
        let (c, d) = (0x6c79_6765_6e65_7261, 0x7465_6462_7974_6573);
        from_mirror(Sip { a, b, c, d, tail: 0, length: 0 })
    }
}

#[library]
impl Hasher for DefaultHasher {
    fn write(&mut self, bytes: &[u8]) {
        let sip = mirror(self);
        for byte in bytes {
            sip.tail |= (*byte as u64).wrapping_shl((sip.length as u32 & 7) << 3);
            sip.length = sip.length.wrapping_add(1);
            if sip.length & 7 == 0 {
                sip.absorb_tail();
            }
        }
    }

    fn finish(&self) -> u64 {
        let mut sip = *mirror(self);
        sip.tail |= sip.length << 56;
        sip.absorb_tail();
        sip.c ^= 0xff;
        for _ in 0..3u32 {
            sip.round();
        }
        sip.a ^ sip.b ^ sip.c ^ sip.d
    }
}

/// A fast hasher that takes a word at a time. No step loses a bit of its state.
#[library(no_capture)]
pub struct Mixer(u64);

impl Mixer {
    /// One that has seen nothing.
    pub const NEW: Self = Self(0x243f_6a88_85a3_08d3);
}

#[library(both)]
impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(8) {
            let mut word = piece.len() as u64;
            for byte in piece {
                word = word << 8 | *byte as u64;
            }
            Hasher::write_u64(self, word);
        }
    }

    fn write_u8(&mut self, value: u8) {
        Hasher::write_u64(self, value as u64);
    }

    fn write_u16(&mut self, value: u16) {
        Hasher::write_u64(self, value as u64);
    }

    fn write_u32(&mut self, value: u32) {
        Hasher::write_u64(self, value as u64);
    }

    fn write_usize(&mut self, value: usize) {
        Hasher::write_u64(self, value as u64);
    }

    fn write_u64(&mut self, value: u64) {
        let mut state = (self.0 ^ value).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        state = (state ^ state >> 32).wrapping_mul(0x94d0_49bb_1331_11eb);
        self.0 = state ^ state >> 29;
    }
}

#[library(both)]
fn mixed<T: Hash + ?Sized>(key: &T) -> u64 {
    let mut state = Mixer::NEW;
    Hash::hash(key, &mut state);
    state.0
}

/// What `table_hash` gives on the device.
pub fn table_hash_on_host<S: BuildHasher, T: Hash>(builder: &S, key: &T) -> u64 {
    if typeid::of::<S>() == TypeId::of::<RandomState>() {
        mixed(key)
    } else {
        builder.hash_one(key)
    }
}

#[library(no_capture)]
pub struct FixedState;

crate::__mirror!([] RandomState => FixedState [], |_| FixedState, |_| RandomState::new());

#[library(extension = RandomStateMethods)]
impl RandomState {
    fn new() -> RandomState {
        from_mirror(FixedState)
    }
}

#[library]
impl BuildHasher for RandomState {
    fn build_hasher(&self) -> DefaultHasher {
        DefaultHasher::new()
    }

    fn table_hash<T: Hash + ?Sized>(&self, key: &T) -> u64 {
        mixed(key)
    }
}

#[library(no_capture)]
pub struct ByDefault<H>(PhantomData<H>);

crate::__mirror!(
    [<H: DeviceType>] BuildHasherDefault<H> => ByDefault<H> [],
    |_| ByDefault(PhantomData),
    |_| BuildHasherDefault::new()
);

// SAFETY: it holds nothing.
unsafe impl<H: DeviceType> Capture for BuildHasherDefault<H> {}

#[library(extension = BuildHasherDefaultMethods)]
impl<H> BuildHasherDefault<H> {
    fn new() -> BuildHasherDefault<H> {
        from_mirror(ByDefault::<H>(PhantomData))
    }
}

#[library]
impl<H: Default + Hasher> BuildHasher for BuildHasherDefault<H> {
    fn build_hasher(&self) -> H {
        H::default()
    }
}

macro_rules! made_by_new {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[library]
        impl<$($generics)*> Default for $ty {
            fn default() -> Self {
                Self::new()
            }
        }

        #[library]
        impl<$($generics)*> Clone for $ty {
            fn clone(&self) -> Self {
                crate::library::builtin::read(self)
            }
        }
    )*};
}

made_by_new!([] DefaultHasher; [] RandomState; [H] BuildHasherDefault<H>;);
