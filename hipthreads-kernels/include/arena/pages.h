// The arena's pages. The host adds them in *regions*, and the memory limit is on how many are in use.
//
// A *segment* is 64 pages, whose free ones are the bits of one word. It is in the set of order k if it has
// 2^k free pages in a row, or had.

namespace ht::scheduler {

// These two read only regions that are no newer than what they look for.
HT_INLINE const Region& region_of(u32 page) {
  const Region* region = root().regions;
  HT_ROLLED while (page - region->first_page >= region->pages) region++;
  return *region;
}

HT_INLINE const Region& region_at(u64 address) {
  const Region* region = root().regions;
  HT_ROLLED while (address - region->address >= u64(region->pages) * PAGE_BYTES) region++;
  return *region;
}

HT_INLINE u64 address_in(const Region& region, u32 page) { return region.address + u64(page - region.first_page) * PAGE_BYTES; }
HT_INLINE u32 page_in(const Region& region, u64 address) { return region.first_page + u32((address - region.address) / PAGE_BYTES); }

// The places where `count` bits in a row begin.
HT_INLINE u64 run_starts(u64 bits, u32 count) {
  HT_ROLLED for (u32 length = 1, more; length < count; length += more) bits &= bits >> (more = least(length, count - length));
  return bits;
}

HT_INLINE void offer_segment(u32 segment, u64 free) {
  u32 order = 0;
  HT_ROLLED for (u64 starts = free; order < RUN_ORDERS - 1 && (starts &= starts >> (1 << order));) order++;
  if (free) add_to_set(order, segment);
}

// The pages from `first` up to `end` that are in the segment of `first`, and where the next segment begins.
HT_INLINE u64 page_mask(u32 first, u32 end) { return ~0ull >> (64 - least(end - first, 64u)) << first % 64; }
HT_INLINE u32 next_segment(u32 page) { return (page | 63) + 1; }

// Of the first segment, it leaves out the pages in `but`.
HT_NOINLINE void mark_free(u32 first, u32 end, u64 but) {
  HT_ROLLED for (; first < end; first = next_segment(first), but = 0) {
    const u64 mask = page_mask(first, end) & ~but, before = fetch_or(root().free_pages + first / 64, mask, RELEASE);
    HT_CHECK(!(before & mask));
    offer_segment(first / 64, before | mask);
  }
}

// Takes all of them or none.
HT_NOINLINE bool mark_taken(u32 first, u32 end) {
  u64* const free = root().free_pages;
  u64 missing = 0;
  HT_ROLLED for (u32 page = first; (page < end) & !missing; page = next_segment(page)) missing = page_mask(page, end) & ~load(free + page / 64);
  if (missing) return false;
  u32 page = first;
  HT_ROLLED for (u32 next = first; (next < end) & !missing; next = next_segment(next)) {
    const u64 mask = page_mask(page = next, end);
    missing = mask & ~update<AND>(free + page / 64, ~mask, ACQUIRE);
  }
  if (!missing) return true;
  mark_free(first, page, 0);
  mark_free(page, least(next_segment(page), end), missing);
  return false;
}

// ---- The limit ----

// The heap leaves a little for frames, which a thread needs to drop what has filled it.
HT_INLINE u64 limit_for(u32 bin) { return root().page_limit - (bin & OF_HEAP ? root().page_limit / 64 : 0); }

HT_INLINE bool is_within_limit(u32 pages, u32 bin) { return load(&root().pages_used) + pages <= limit_for(bin); }

HT_INLINE bool charge_pages(u32 pages, u32 bin) {
  if (!is_within_limit(pages, bin)) return false;
  const bool fits = fetch_add(&root().pages_used, pages) + pages <= limit_for(bin);
  if (!fits) fetch_add(&root().pages_used, -u64(pages));
  return fits;
}

HT_INLINE void give_pages(u32 first, u32 count, u32 bin) {
  mark_free(first, first + count, 0);
  if (!(bin & OF_HEAP)) fetch_add(&root().frame_pages, -u64(count));
  fetch_add(&root().pages_used, -u64(count), RELEASE);
}

// ---- Growth ----

// How many segments in a row are sure to hold so many pages, aligned to so many.
HT_INLINE u32 segments_for(u32 pages, u32 alignment) { return (pages + alignment + 62) / 64; }

HT_INLINE bool is_denied(u32 segments) { return load(&root().denied) - 1 < segments; }

// Follows a search of so many regions. It adopts the next, or else asks for one. One lane at a time
// does so, and the others come back later.
HT_NOINLINE void seek_region(u32 searched, u32 segments) {
  Root& shared = root();
  HostPage& host = *this_wave().host;
  if (load(&shared.is_growing) || exchange(&shared.is_growing, 1, ACQUIRE)) return;
  if (load(&shared.region_count) == searched) {
    if (host_poll(&host.region_count) > searched) {
      acquire_polled();
      const u64 pages = host_load(host.regions[searched] + 1);
      const u32 first = u32(pages), count = pages >> 32;
      shared.regions[searched] = {host_load(host.regions[searched]), first, count};
      mark_free(first, first + count, 0);
      store(&shared.region_count, ++searched, RELEASE);
      segments = segments > count / 64 ? segments : 0;
    }
    store(&shared.denied, host_load(&host.denied));
    host_store(&host.request, ++shared.requests << SERIAL_SHIFT | u64(searched) << ADOPTED_SHIFT | segments);
  }
  store(&shared.is_growing, 0, RELEASE);
}

// ---- Finding pages ----

HT_INLINE u32 first_aligned(u32 page, u32 alignment) {
  return alignment == 1 ? page : page + u32(-(address_in(region_of(page), page) / PAGE_BYTES)) % alignment;
}

// Within one segment: the one with the least to spare. A wave keeps to one of the oldest, unless others get in its way.
HT_NOINLINE u32 find_few_pages(u32 count, u32 alignment) {
  const u32 span = count + alignment - 1, noise = lane_noise(), home = (this_wave().index & root().shard_mask) / 16;
  u32 found = NOT_FOUND;
  HT_ROLLED for (u32 order = highest_bit(2 * span - 1), spread = 0; order < RUN_ORDERS && found == NOT_FOUND;) {
    const u32 segment = find_in_set(order, home ^ (noise & spread));
    if (segment == NOT_FOUND) {
      order++;
      continue;
    }
    const u64* const free = root().free_pages + segment;
    if (const u64 starts = run_starts(load(free, alignment == 1 ? RELAXED : ACQUIRE), span)) {
      const u32 first = first_aligned(segment * 64 + bit_from(starts, span == 1 ? noise >> 14 : 0), alignment);
      if (mark_taken(first, first + count)) found = first;
      spread = spread * 64 + 63;
    } else {
      remove_from_set(order, segment);
      offer_segment(segment, load(free));
    }
  }
  return found;
}

// It tries only multiples of their length, so that lanes which want as many do not get in each other's way.
HT_NOINLINE u32 find_many_pages(u32 count, u32 alignment, u32 regions) {
  const u32 stride = 64 * segments_for(count, alignment);
  u32 found = NOT_FOUND;
  HT_ROLLED for (u32 number = 0, offset = 0; number < regions && found == NOT_FOUND;) {
    const Region& region = root().regions[number];
    if ((offset += stride) > region.pages) {
      number++, offset = 0;
      continue;
    }
    const u32 first = first_aligned(region.first_page + offset - stride, alignment);
    if (mark_taken(first, first + count)) found = first;
  }
  return found;
}

// The first of so many pages in a row, aligned to so many. If there are none now, more have been asked for.
HT_INLINE u32 take_pages(u32 count, u32 alignment, u32 bin) {
  Root& shared = root();
  if (!charge_pages(count, bin)) return NOT_FOUND;
  const u32 regions = load(&shared.region_count, ACQUIRE), segments = segments_for(count, alignment);
  const u32 first = segments == 1 ? find_few_pages(count, alignment) : find_many_pages(count, alignment, regions);
  if (first == NOT_FOUND) {
    fetch_add(&shared.pages_used, -u64(count));
    seek_region(regions, segments);
  } else if (!(bin & OF_HEAP)) {
    fetch_max(&shared.most_frame_pages, fetch_add(&shared.frame_pages, count) + count);
  }
  return first;
}

}  // namespace ht::scheduler
