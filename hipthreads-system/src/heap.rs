//! Rust's allocator and C's, on the device's heap.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;

use crate::device;

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: the device's heap has this contract.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        device::heap_allocate(layout.size(), layout.align())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: it came from `alloc` with this layout.
        unsafe { device::heap_free(block, layout.size(), layout.align()) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the block is live with this layout, and a new one does not overlap it.
        unsafe {
            if device::heap_resize(block, layout.size(), size, layout.align()) {
                return block;
            }
            let moved = device::heap_allocate(size, layout.align());
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// The host would abort. A device thread unwinds with `OutOfMemory`.
#[unsafe(export_name = "device::alloc::handle_alloc_error")]
#[inline(never)]
pub(crate) fn refuse() -> ! {
    // SAFETY: this is an error code.
    unsafe { device::unwind(device::heap_refusal()) }
}

/// C's `free` is told no size, so a block's layout lies just before the address that C sees.
const HEADER: usize = size_of::<Layout>();

#[unsafe(export_name = "device:memalign")]
extern "C" fn allocate_aligned(align: usize, size: usize) -> *mut u8 {
    let align = align.max(HEADER);
    let Ok(layout) = Layout::from_size_align(size.saturating_add(align), align) else {
        return null_mut();
    };
    let block = device::heap_allocate(layout.size(), align);
    if block.is_null() {
        return block;
    }
    // SAFETY: the block starts with `align` spare bytes.
    unsafe {
        block.add(align - HEADER).cast::<Layout>().write(layout);
        block.add(align)
    }
}

#[unsafe(export_name = "device:malloc")]
extern "C" fn allocate(size: usize) -> *mut u8 {
    allocate_aligned(1, size)
}

#[unsafe(export_name = "device:calloc")]
extern "C" fn allocate_zeros(count: usize, size: usize) -> *mut u8 {
    let size = count.saturating_mul(size);
    let start = allocate(size);
    if !start.is_null() {
        // SAFETY: it has that size.
        unsafe { start.write_bytes(0, size) };
    }
    start
}

#[unsafe(export_name = "device:posix_memalign")]
extern "C" fn allocate_into(start: &mut *mut u8, align: usize, size: usize) -> i32 {
    const NO_MEMORY: i32 = 12;
    *start = allocate_aligned(align, size);
    if start.is_null() { NO_MEMORY } else { 0 }
}

#[unsafe(export_name = "device:realloc")]
unsafe extern "C" fn reallocate(start: *mut u8, size: usize) -> *mut u8 {
    let moved = allocate(size);
    if !start.is_null() && !moved.is_null() {
        // SAFETY: it came from `allocate_aligned`, and so follows its layout.
        unsafe {
            let layout = start.sub(HEADER).cast::<Layout>().read();
            moved.copy_from_nonoverlapping(start, size.min(layout.size() - layout.align()));
            free(start);
        }
    }
    moved
}

#[unsafe(export_name = "device:free")]
unsafe extern "C" fn free(start: *mut u8) {
    if !start.is_null() {
        // SAFETY: as in `reallocate`.
        unsafe {
            let layout = start.sub(HEADER).cast::<Layout>().read();
            device::heap_free(start.sub(layout.align()), layout.size(), layout.align());
        }
    }
}
