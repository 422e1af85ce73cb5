// The heap: blocks with no header, whose owner knows their size and alignment. They share no slab with frames,
// so a thread dump never looks at them.

namespace ht::scheduler {

// A block's size is a multiple of each alignment that leads to its bin, and so is its address.
HT_INLINE u32 heap_bin(u64 bytes, u64 align) {
  const u64 last = (bytes - 1) | (align - 1);
  if (last >= LARGEST_SMALL) return LARGE | OF_HEAP;
  if (last < 128) return u32(last) / 16 * 2 | OF_HEAP;
  const u32 power = highest_bit(last);
  return (2 * power - 6 + (u32(last) >> (power - 1) & 1)) * 2 | OF_HEAP;
}

HT_NOINLINE void* allocate_on_heap(u32 bin, u32 pages, u32 alignment) { return allocate_in(bin, pages, alignment); }
HT_NOINLINE void release_on_heap(void* block, u32 bin, u32 pages) { release_in(block, bin, pages); }

HT_NOINLINE bool resize_large(void* block, u32 pages, u32 new_pages) {
  const Region& region = region_at(u64(block));
  const u32 first = page_in(region, u64(block)), more = new_pages - pages;
  if (new_pages < pages) {
    give_pages(first + new_pages, -more, OF_HEAP);
  } else if (first + new_pages > region.first_page + region.pages || !charge_pages(more, OF_HEAP)) {
    return false;
  } else if (!mark_taken(first + pages, first + new_pages)) {
    fetch_add(&root().pages_used, -u64(more));
    return false;
  }
  fetch_add(state_of(first), i64(i32(more)));
  return true;
}

}  // namespace ht::scheduler

namespace ht::intrinsic {

// `bytes` is not 0, and `align` is a power of two. Null if there is no room.
HT_INLINE u8* heap_allocate(u64 bytes, u64 align) {
  using namespace scheduler;
  return (u8*)allocate_on_heap(heap_bin(bytes, align), pages_for(bytes), pages_for(align));
}

// With what it was asked for with. Any lane may free it.
HT_INLINE void heap_free(u8* block, u64 bytes, u64 align) {
  using namespace scheduler;
  compiler_barrier();
  release_on_heap(block, heap_bin(bytes, align), pages_for(bytes));
}

// True if the block can stay where it is. It then counts as having `new_bytes`, which is not 0.
HT_INLINE bool heap_resize(u8* block, u64 bytes, u64 new_bytes, u64 align) {
  using namespace scheduler;
  const u32 bin = heap_bin(bytes, align), pages = pages_for(bytes), new_pages = pages_for(new_bytes);
  return bin == heap_bin(new_bytes, align) && (pages == new_pages || resize_large(block, pages, new_pages));
}

// Copies from a block to a multiple of 16, and may round the size up to one. Four loads are in flight at a time.
HT_INLINE void heap_copy(u8* to, const u8* from, u64 bytes) {
  // A deque's items can start anywhere in their block.
  if ((u64)from % 16 != 0) {
    HT_ROLLED for (u64 done = 0; done < bytes; done++) to[done] = from[done];
    return;
  }
  struct alignas(16) Unit { u64 words[2]; };
  struct Units { Unit units[4]; };
  u64 done = 0;
  HT_ROLLED for (; bytes - done >= sizeof(Units); done += sizeof(Units)) {
    const Units copy = *(const Units*)(from + done);
    *(Units*)(to + done) = copy;
  }
  HT_ROLLED for (; done < bytes; done += sizeof(Unit)) *(Unit*)(to + done) = *(const Unit*)(from + done);
}

// The error for a null block.
HT_INLINE u64 heap_refusal() { return scheduler::root().out_of_memory; }

}  // namespace ht::intrinsic
