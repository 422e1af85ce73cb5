//! A slice's iterators. Each walks a range of indexes, and turns an index into an element or a part.

use core::ops::Range;
use core::slice::{
    Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks, RChunksMut, Windows,
};

use hipthreads_macros::library;

use super::{element, part};
use crate::library::builtin::{
    from_mirror, length, mirror, wrapping_add, wrapping_mul, wrapping_sub,
};
use crate::library::iterator::{Hint, clone_by_fields, trust};

#[library(no_capture)]
pub struct Walk<'a, T> {
    slice: &'a [T],
    /// Of a part.
    size: usize,
    indexes: Range<usize>,
}

#[library]
impl<'a, T> Walk<'a, T> {
    fn over_elements(slice: &'a [T]) -> Self {
        Walk { slice, size: 1, indexes: 0..length(slice) }
    }

    fn over_exact_chunks(slice: &'a [T], size: usize) -> Self {
        assert!(size != 0, "chunk size must be non-zero");
        Walk { slice, size, indexes: 0..length(slice) / size }
    }

    fn over_chunks(slice: &'a [T], size: usize) -> Self {
        let mut walk = Self::over_exact_chunks(slice, size);
        walk.indexes.end = wrapping_add(walk.indexes.end, (length(slice) % size != 0) as usize);
        walk
    }

    fn over_windows(slice: &'a [T], size: usize) -> Self {
        assert!(size != 0, "window size must be non-zero");
        Walk { slice, size, indexes: 0..length(slice).saturating_sub(wrapping_sub(size, 1)) }
    }

    fn next_index(&mut self) -> Option<usize> {
        let index = self.indexes.start;
        if index < self.indexes.end {
            self.indexes.start = wrapping_add(index, 1);
            Some(index)
        } else {
            None
        }
    }

    fn remaining(&self) -> usize {
        wrapping_sub(self.indexes.end, self.indexes.start)
    }

    fn element(&self, index: usize) -> &'a mut T {
        element(self.slice, index)
    }

    fn window(&self, index: usize) -> &'a mut [T] {
        part(self.slice, index, self.size)
    }

    fn exact_chunk(&self, index: usize) -> &'a mut [T] {
        part(self.slice, wrapping_mul(index, self.size), self.size)
    }

    fn chunk(&self, index: usize) -> &'a mut [T] {
        let start = wrapping_mul(index, self.size);
        part(self.slice, start, self.size.min(wrapping_sub(length(self.slice), start)))
    }

    fn chunk_from_end(&self, index: usize) -> &'a mut [T] {
        let end = wrapping_sub(length(self.slice), wrapping_mul(index, self.size));
        let size = self.size.min(end);
        part(self.slice, wrapping_sub(end, size), size)
    }

    fn unvisited(&self) -> &'a mut [T] {
        part(self.slice, self.indexes.start, self.remaining())
    }

    fn remainder(&self) -> &'a mut [T] {
        let count = length(self.slice) % self.size;
        part(self.slice, wrapping_sub(length(self.slice), count), count)
    }
}

macro_rules! walks {
    ($($real:ident $mirror:ident $item:ident $($unique:ident)?;)*) => {$(
        #[library(mirrors = $real<'a, T>, no_capture)]
        pub struct $mirror<'a, T> {
            walk: Walk<'a, T>,
        }

        #[library]
        impl<'a, T> Iterator for $real<'a, T> {
            fn next(&mut self) -> Option<Self::Item> {
                let walk = &mut mirror(self).walk;
                let index = walk.next_index()?;
                Some(&$($unique)? *walk.$item(index))
            }

            fn trust() -> u8 {
                trust::INDEX
            }

            fn size_hint(&self) -> Hint {
                let count = mirror(self).walk.remaining();
                (count, Some(count))
            }

            fn nth(&mut self, n: usize) -> Option<Self::Item> {
                let walk = &mut mirror(self).walk;
                let index = walk.indexes.nth(n)?;
                Some(&$($unique)? *walk.$item(index))
            }
        }

        #[library]
        impl<'a, T> DoubleEndedIterator for $real<'a, T> {
            fn next_back(&mut self) -> Option<Self::Item> {
                self.nth_back(0)
            }

            fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
                let walk = &mut mirror(self).walk;
                let index = walk.indexes.nth_back(n)?;
                Some(&$($unique)? *walk.$item(index))
            }
        }

        #[library]
        impl<T> ExactSizeIterator for $real<'_, T> {}
    )*};
}

walks! {
    Iter IterFields element;
    IterMut IterMutFields element mut;
    Windows WindowsFields window;
    Chunks ChunksFields chunk;
    ChunksMut ChunksMutFields chunk mut;
    ChunksExact ChunksExactFields exact_chunk;
    ChunksExactMut ChunksExactMutFields exact_chunk mut;
    RChunks RChunksFields chunk_from_end;
    RChunksMut RChunksMutFields chunk_from_end mut;
}

clone_by_fields! {
    [T] Iter<'_, T> => IterFields { ; walk }
    [T] Windows<'_, T> => WindowsFields { ; walk }
    [T] Chunks<'_, T> => ChunksFields { ; walk }
    [T] ChunksExact<'_, T> => ChunksExactFields { ; walk }
    [T] RChunks<'_, T> => RChunksFields { ; walk }
}

#[library(extension = SliceIterators)]
impl<T> [T] {
    fn iter(&self) -> Iter<'_, T> {
        from_mirror(IterFields { walk: Walk::over_elements(self) })
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        from_mirror(IterMutFields { walk: Walk::over_elements(self) })
    }

    fn windows(&self, size: usize) -> Windows<'_, T> {
        from_mirror(WindowsFields { walk: Walk::over_windows(self, size) })
    }

    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        from_mirror(ChunksFields { walk: Walk::over_chunks(self, size) })
    }

    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        from_mirror(ChunksMutFields { walk: Walk::over_chunks(self, size) })
    }

    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        from_mirror(ChunksExactFields { walk: Walk::over_exact_chunks(self, size) })
    }

    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        from_mirror(ChunksExactMutFields { walk: Walk::over_exact_chunks(self, size) })
    }

    fn rchunks(&self, size: usize) -> RChunks<'_, T> {
        from_mirror(RChunksFields { walk: Walk::over_chunks(self, size) })
    }

    fn rchunks_mut(&mut self, size: usize) -> RChunksMut<'_, T> {
        from_mirror(RChunksMutFields { walk: Walk::over_chunks(self, size) })
    }
}

#[library]
impl<'a, T> IntoIterator for &'a [T] {
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

#[library]
impl<'a, T> IntoIterator for &'a mut [T] {
    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}

#[library(extension = IterMethods)]
impl<'a, T> Iter<'a, T> {
    fn as_slice(&self) -> &'a [T] {
        &*mirror(self).walk.unvisited()
    }
}

#[library(extension = IterMutMethods)]
impl<'a, T> IterMut<'a, T> {
    fn as_slice(&self) -> &[T] {
        &*mirror(self).walk.unvisited()
    }

    fn into_slice(self) -> &'a mut [T] {
        mirror(&self).walk.unvisited()
    }
}

#[library(extension = RemainderMethods)]
impl<'a, T> ChunksExact<'a, T> {
    fn remainder(&self) -> &'a [T] {
        &*mirror(self).walk.remainder()
    }
}

#[library(extension = RemainderMutMethods)]
impl<'a, T> ChunksExactMut<'a, T> {
    fn into_remainder(self) -> &'a mut [T] {
        mirror(&self).walk.remainder()
    }
}
