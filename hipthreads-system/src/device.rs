//! What the device offers. The translation knows these by the first word of their names.
//!
//! An *intrinsic* is one of `hipthreads_abi::intrinsics`, a *service* is device Rust in the runtime's
//! `services.rs`, and a *builtin* is written out by the translation.

macro_rules! offers {
    ($abi:literal $($kind:literal $safety:ident fn $name:ident($($parameters:tt)*) $(-> $output:ty)?;)*) => {
        unsafe extern $abi {$(
            #[link_name = concat!($kind, ":", stringify!($name))]
            pub $safety fn $name($($parameters)*) $(-> $output)?;
        )*}
    };
}

offers! { "C"
    "intrinsic" safe fn heap_allocate(bytes: usize, align: usize) -> *mut u8;
    "intrinsic" unsafe fn heap_free(block: *mut u8, bytes: usize, align: usize);
    "intrinsic" unsafe fn heap_resize(block: *mut u8, bytes: usize, new_bytes: usize, align: usize) -> bool;
    "intrinsic" unsafe fn heap_copy(to: *mut u8, from: *const u8, bytes: usize);
    "intrinsic" safe fn heap_refusal() -> u64;
    "intrinsic" safe fn clock_nanoseconds() -> u64;
    "intrinsic" safe fn unit_count() -> u64;
    "intrinsic" safe fn wake(address: *const u32, count: u32) -> u32;
    "intrinsic" safe fn wake_all(address: *const u32);
    "intrinsic" unsafe fn send_text(is_error: bool, text: *const u8, bytes: usize);
    "intrinsic" unsafe fn send_panic(file: *const u8, file_bytes: usize, line: u32, column: u32, text: *const u8, bytes: usize) -> u64;
    "intrinsic" unsafe fn abort_process(text: *const u8, bytes: usize) -> !;

    "service" safe fn await_output();
    "service" safe fn await_memory() -> u64;
    "service" safe fn yield_now();
    "service" safe fn sleep_until(deadline: u64);
    "service" unsafe fn wait_until(address: *const u32, expected: u32, deadline: u64) -> bool;
    "service" unsafe fn start_detached(made: u64);

    "builtin" unsafe fn create_thread(argument: *mut u8) -> u64;
    "builtin" safe fn thread_slot() -> *mut ThreadSlot;
    "builtin" safe fn locals_template() -> *const u8;
    "builtin" safe fn locals_size() -> usize;
    "builtin" safe fn locals_align() -> usize;
    "builtin" safe fn entropy() -> *const Entropy;
}

offers! { "C-unwind"
    "builtin" unsafe fn unwind(code: u64) -> !;
}

/// Where a thread keeps the address of its thread-local values. The loader gives it the same shape.
#[repr(C)]
pub struct ThreadSlot {
    pub is_set: bool,
    pub block: *mut u8,
}

/// Random bytes, which the host writes at the start of the module's data.
#[repr(C)]
pub struct Entropy {
    pub key: [u32; 8],
    pub hash_keys: [u64; 2],
}
