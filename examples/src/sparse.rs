//! Sparse matrices in compressed rows, on the host and on the device.

use hipthreads::{Result, prelude::*};

/// A stored element of a row.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
pub struct Entry {
    /// Counted from 0.
    pub column: u32,
    /// The element.
    pub value: f64,
}

/// A matrix on the host. Each row's entries are in order of column.
#[derive(Debug, PartialEq)]
pub struct Matrix {
    columns: usize,
    /// Where each row starts in `entries`, and then where the last one ends.
    starts: Vec<usize>,
    entries: Vec<Entry>,
}

impl Matrix {
    /// From (row, entry) pairs in any order. Those in one place are added up.
    pub fn new(rows: usize, columns: usize, mut elements: Vec<(usize, Entry)>) -> Self {
        elements.sort_by_key(|(row, entry)| (*row, entry.column));
        let (mut starts, mut entries) = (vec![0; rows + 1], Vec::new());
        for place in elements.chunk_by(|a, b| (a.0, a.1.column) == (b.0, b.1.column)) {
            let (row, Entry { column, .. }) = place[0];
            entries.push(Entry { column, value: place.iter().map(|(_, entry)| entry.value).sum() });
            starts[row + 1] += 1;
        }
        for row in 0..rows {
            starts[row + 1] += starts[row];
        }
        Self { columns, starts, entries }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The entries of one row.
    pub fn row(&self, row: usize) -> &[Entry] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    /// Every entry with its row, in order.
    pub fn elements(&self) -> impl Iterator<Item = (usize, Entry)> {
        (0..self.rows()).flat_map(|row| self.row(row).iter().map(move |entry| (row, *entry)))
    }

    /// With rows and columns exchanged.
    pub fn transposed(&self) -> Self {
        let flip = |(row, entry): (usize, Entry)| {
            (entry.column as usize, Entry { column: row as u32, ..entry })
        };
        Self::new(self.columns, self.rows(), self.elements().map(flip).collect())
    }

    /// Copies the matrix to the device.
    pub fn to_device(&self) -> Result<DeviceMatrix> {
        Ok(DeviceMatrix {
            starts: Buffer::from_slice(&self.starts)?,
            entries: Buffer::from_slice(&self.entries)?,
        })
    }
}

impl std::fmt::Display for Matrix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} by {} with {} entries", self.rows(), self.columns, self.entries.len())
    }
}

/// Owns a matrix in device memory.
pub struct DeviceMatrix {
    starts: Buffer<usize>,
    entries: Buffer<Entry>,
}

impl DeviceMatrix {
    /// Borrows the matrix for threads to read.
    pub fn view(&self) -> MatrixView<'_> {
        MatrixView { starts: self.starts.slice(), entries: self.entries.slice() }
    }
}

/// A struct of views is itself something that a thread can take.
#[derive(Clone, Copy, DeviceType)]
pub struct MatrixView<'a> {
    starts: Slice<'a, usize>,
    entries: Slice<'a, Entry>,
}

#[device]
impl MatrixView<'_> {
    /// The entries of one row.
    pub fn row(&self, row: usize) -> &[Entry] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }
}
