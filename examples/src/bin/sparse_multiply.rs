//! The product of two sparse matrices, with a thread for every row.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::ensure;
use clap::Parser;
use hipthreads::prelude::*;
use hipthreads_examples::matrix_market;
use hipthreads_examples::report::{start_device, timed, timed_with_spinner, with_progress};
use hipthreads_examples::sparse::{Entry, Matrix, MatrixView};
use rayon::prelude::*;

/// Multiplies two sparse matrices from Matrix Market files.
#[derive(Parser)]
struct Options {
    /// The left factor
    a: PathBuf,
    /// The right factor [default: the transpose of A]
    b: Option<PathBuf>,
    /// Writes the product to this file
    #[arg(long, short)]
    output: Option<PathBuf>,
}

/// One row of the product, which grows as its columns turn up.
#[device]
fn multiply_row(a: &MatrixView, b: &MatrixView, row: usize) -> Vec<Entry> {
    let mut sums = BTreeMap::new();
    for left in a.row(row) {
        for right in b.row(left.column as usize) {
            *sums.entry(right.column).or_insert(0.0) += left.value * right.value;
        }
    }
    sums.into_iter().map(|(column, value)| Entry { column, value }).collect()
}

/// Fills in `rows`, the first of which is row `first`, with a thread for each.
#[device_thread]
fn multiply_rows(
    (a, b): (MatrixView<'_>, MatrixView<'_>),
    first: usize,
    mut rows: SliceMut<Vec<Entry>>,
    done: Ref<AtomicUsize>,
) {
    if rows.len() > 1 {
        let middle = rows.len() / 2;
        let (upper, lower) = rows.split_at_mut(middle);
        let upper = multiply_rows::task((a, b), first, upper, done);
        join(upper, multiply_rows::task((a, b), first + middle, lower, done)).unwrap();
    } else if let Some(row) = rows.first_mut() {
        *row = multiply_row(&a, &b, first);
        done.fetch_add(1, Relaxed);
    }
}

/// Its result is on the device's heap, and is copied to the host's.
#[device_thread(owned)]
fn product(
    a: MatrixView<'_>,
    b: MatrixView<'_>,
    rows: usize,
    done: Ref<AtomicUsize>,
) -> Vec<Vec<Entry>> {
    let mut rows = vec![Vec::new(); rows];
    multiply_rows::task((a, b), 0, SliceMut::new(&mut rows), done).run().unwrap();
    rows
}

fn multiply(a: &Matrix, b: &Matrix) -> hipthreads::Result<Matrix> {
    let (left, right) = (a.to_device()?, b.to_device()?);
    let rows = with_progress("multiplying", a.rows(), |done| {
        product::task(left.view(), right.view(), a.rows(), done).run()
    })?;
    let elements = (0..).zip(rows).flat_map(|(row, entries)| std::iter::repeat(row).zip(entries));
    Ok(Matrix::new(a.rows(), b.columns(), elements.collect()))
}

/// The host adds the same terms in the same order, so the sums must be equal exactly.
fn row_is_right(a: &Matrix, b: &Matrix, product: &Matrix, row: usize) -> bool {
    let mut sums = BTreeMap::new();
    for left in a.row(row) {
        for right in b.row(left.column as usize) {
            *sums.entry(right.column).or_insert(0.0) += left.value * right.value;
        }
    }
    let same = |(entry, (&column, &sum)): (&Entry, (&u32, &f64))| {
        entry.column == column && (entry.value == sum || (entry.value.is_nan() && sum.is_nan()))
    };
    product.row(row).len() == sums.len() && product.row(row).iter().zip(&sums).all(same)
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let a = matrix_market::read(&options.a)?;
    let b = options.b.map_or_else(|| Ok(a.transposed()), |path| matrix_market::read(&path))?;
    ensure!(a.columns() == b.rows(), "A has {} columns, but B has {} rows", a.columns(), b.rows());
    start_device()?;

    let (product, time) = timed(|| multiply(&a, &b));
    let product = product?;
    println!("A is {a}, B is {b}: {time:.1?}");
    let is_wrong = |&row: &usize| !row_is_right(&a, &b, &product, row);
    let (wrong, _) =
        timed_with_spinner("checking", || (0..a.rows()).into_par_iter().find_first(is_wrong));
    ensure!(wrong.is_none(), "row {} differs from the host's", wrong.unwrap_or_default() + 1);
    if let Some(path) = options.output {
        matrix_market::write(&path, &product)?;
    }
    let sum = product.elements().fold(0.0, |sum, (_, entry)| sum + entry.value);
    println!("the product is {product} that add up to {sum}, which matches the host");
    Ok(())
}
