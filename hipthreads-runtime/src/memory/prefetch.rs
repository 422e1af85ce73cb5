//! Asking for memory before it is needed.

use hipthreads_core::bridge::DeviceType;
use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

use super::{SharedSlice, Slice};

#[intrinsic]
fn prefetch_range(address: u64, bytes: u64);

macro_rules! prefetch {
    ($($view:ident)*) => {$(
        impl<T: DeviceType> $view<'_, T> {
            /// Starts to bring the elements into the GPU's cache, and does not wait for them. It is a
            /// hint, which changes no result. Only NVIDIA's GPUs follow it, for the first 512 KiB.
            pub fn prefetch(&self) {}
        }

        #[library]
        impl<'a, T: DeviceType> $view<'a, T> {
            pub fn prefetch(&self) {
                let address: usize = builtin::cast(self.data);
                prefetch_range(address as u64, self.length.wrapping_mul(builtin::size_of::<T>()) as u64)
            }
        }
    )*};
}
prefetch!(Slice SharedSlice);
