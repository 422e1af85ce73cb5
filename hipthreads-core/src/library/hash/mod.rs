//! `core::hash`. A hasher gets the calls that it gets on the host.

mod hashers;
mod standard;
pub mod users;

use core::hash::{BuildHasher, Hash, Hasher};

use hipthreads_macros::library;

pub use self::hashers::{
    BuildHasherDefaultMethods, DefaultHasherMethods, Mixer, RandomStateMethods, table_hash_on_host,
};
use super::operators::counterpart;
use crate::bridge::DeviceType;

/// What the host needs to build a collection. A bound through this name gets no device counterpart.
pub mod key_traits {
    pub use core::cmp::{Eq, Ord};
    pub use core::hash::{BuildHasher, Hash};
}

// A bound gives the calls of `Hash`, and the macros' `body/imported.rs` does where it is imported.
counterpart! {
    #[library(calls = HashCalls)]
    pub trait DeviceHash: Hash + DeviceType + HashCalls {
        fn hash<H: Hasher>(&self, state: &mut H);

        fn hash_slice<H: Hasher>(data: &[Self], state: &mut H) where Self: Sized {
            for piece in data {
                Hash::hash(piece, state);
            }
        }
    }
}

macro_rules! hasher {
    ($($write:ident($unsigned:ty) $write_signed:ident($signed:ty);)*) => {
        counterpart! {
            #[library(calls = HasherCalls, if_marked)]
            pub trait DeviceHasher: Hasher + DeviceType {
                fn finish(&self) -> u64;

                fn write(&mut self, bytes: &[u8]);

                $(
                    fn $write(&mut self, value: $unsigned) {
                        Hasher::write(self, &value.to_ne_bytes());
                    }

                    fn $write_signed(&mut self, value: $signed) {
                        Hasher::$write(self, value as $unsigned);
                    }
                )*
            }
        }

        #[library]
        impl<H: Hasher + ?Sized> Hasher for &mut H {
            fn finish(&self) -> u64 {
                Hasher::finish(&**self)
            }

            fn write(&mut self, bytes: &[u8]) {
                Hasher::write(&mut **self, bytes);
            }

            $(
                fn $write(&mut self, value: $unsigned) {
                    Hasher::$write(&mut **self, value);
                }

                fn $write_signed(&mut self, value: $signed) {
                    Hasher::$write_signed(&mut **self, value);
                }
            )*
        }

        $(standard::integer!($unsigned, $write); standard::integer!($signed, $write_signed);)*
    };
}

hasher! {
    write_u8(u8) write_i8(i8);
    write_u16(u16) write_i16(i16);
    write_u32(u32) write_i32(i32);
    write_u64(u64) write_i64(i64);
    write_u128(u128) write_i128(i128);
    write_usize(usize) write_isize(isize);
}

counterpart! {
    #[library(calls = BuildHasherCalls, if_marked)]
    pub trait DeviceBuildHasher: BuildHasher<Hasher: DeviceHasher> + DeviceType {
        fn build_hasher(&self) -> Self::Hasher;

        fn hash_one<T: Hash>(&self, value: T) -> u64 where Self: Sized {
            let mut state = BuildHasher::build_hasher(self);
            Hash::hash(&value, &mut state);
            Hasher::finish(&state)
        }

        // What a map files a key under.
        fn table_hash<T: Hash + ?Sized>(&self, key: &T) -> u64 where Self: Sized {
            BuildHasher::hash_one(self, key)
        }
    }
}
