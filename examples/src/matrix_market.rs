//! Matrix Market files.
//!
//! The crates that read this format reject some valid files, and do not say on which line.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::sparse::{Entry, Matrix};

/// The examples take memory for each row and column, however few entries a file has.
const LONGEST_SIDE: usize = 1 << 28;

/// Reads a real, integer or pattern matrix: general, symmetric or skew, sparse or dense.
pub fn read(path: &Path) -> Result<Matrix> {
    let matrix = std::fs::read(path).map_err(Into::into).and_then(|bytes| parse(&decode(&bytes)?));
    matrix.with_context(|| format!("cannot read {}", path.display()))
}

/// Writes a general real matrix.
pub fn write(path: &Path, matrix: &Matrix) -> Result<()> {
    let write = || {
        let mut file = BufWriter::new(File::create(path)?);
        writeln!(file, "%%MatrixMarket matrix coordinate real general")?;
        writeln!(file, "{} {} {}", matrix.rows(), matrix.columns(), matrix.elements().count())?;
        for (row, Entry { column, value }) in matrix.elements() {
            writeln!(file, "{} {} {value:e}", row + 1, column + 1)?;
        }
        file.flush()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// The data is ASCII, so a comment in any 8-bit encoding does no harm.
fn decode(bytes: &[u8]) -> Result<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    Ok(match bytes {
        [0x1f, 0x8b, ..] => bail!("it is compressed; unpack it with gunzip or tar first"),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    })
}

fn parse(text: &str) -> Result<Matrix> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let mut lines =
        (1..).zip(text.split(ending).map(str::trim)).filter(|(_, line)| !line.is_empty());
    let (number, line) = lines.next().context("it is empty")?;
    let header = Header::parse(line).with_context(|| format!("line {number}"))?;

    let mut lines = lines.filter_map(|(number, line)| {
        let words: Vec<&str> = line.split('%').next()?.split_whitespace().collect();
        (!words.is_empty()).then_some((number, words))
    });
    let (size_line, words) = lines.next().context("it ends before the line with its size")?;
    let mut body = Body::new(header, &words).with_context(|| format!("line {size_line}"))?;
    for (number, words) in lines {
        body.add(&words).with_context(|| format!("line {number}"))?;
    }
    let Body { promised, found, .. } = body;
    ensure!(
        found == promised,
        "line {size_line} promises {promised} entries, but the file has {found}"
    );
    Ok(Matrix::new(body.rows, body.columns, body.elements))
}

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
}

struct Header {
    is_dense: bool,
    is_pattern: bool,
    symmetry: Symmetry,
}

impl Header {
    fn parse(line: &str) -> Result<Self> {
        let line = line.to_lowercase();
        let words: Vec<&str> = line.trim_start_matches('%').split_whitespace().collect();
        let ["matrixmarket", "matrix", format, field, symmetry] = words[..] else {
            bail!("expected a header such as `%%MatrixMarket matrix coordinate real general`");
        };
        let is_dense = match format {
            "coordinate" => false,
            "array" => true,
            _ => bail!("the format is `{format}`, not coordinate or array"),
        };
        let is_pattern = match field {
            "real" | "double" | "integer" | "unsigned-integer" => false,
            "pattern" if is_dense => bail!("an array cannot be a pattern"),
            "pattern" => true,
            _ => bail!("the values are `{field}`; only real, integer and pattern are supported"),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" | "hermitian" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            _ => bail!("the symmetry is `{symmetry}`, not general, symmetric or skew-symmetric"),
        };
        Ok(Self { is_dense, is_pattern, symmetry })
    }
}

struct Body {
    header: Header,
    rows: usize,
    columns: usize,
    promised: usize,
    found: usize,
    /// The row and column of an array's next value.
    cursor: (usize, usize),
    /// For a symmetric file, the places off the diagonal that it has listed.
    listed: std::collections::HashSet<(usize, usize)>,
    elements: Vec<(usize, Entry)>,
}

impl Body {
    fn new(header: Header, words: &[&str]) -> Result<Self> {
        let side = |word: &str| {
            let side = word.parse::<usize>().ok().filter(|side| *side <= LONGEST_SIDE);
            side.with_context(|| format!("`{word}` is not a size from 0 to {LONGEST_SIDE}"))
        };
        let (rows, columns, promised) = match (words, header.is_dense) {
            ([rows, columns, count], false) => {
                let count =
                    count.parse().map_err(|_| anyhow!("`{count}` is not a number of entries"))?;
                (side(rows)?, side(columns)?, count)
            }
            ([rows, columns], true) => {
                let (rows, columns) = (side(rows)?, side(columns)?);
                let count = match header.symmetry {
                    Symmetry::General => rows * columns,
                    Symmetry::Symmetric => rows * (rows + 1) / 2,
                    Symmetry::Skew => rows * rows.saturating_sub(1) / 2,
                };
                (rows, columns, count)
            }
            (_, false) => bail!("expected the numbers of rows, columns and entries"),
            (_, true) => bail!("expected the numbers of rows and columns"),
        };
        let is_general = header.symmetry == Symmetry::General;
        ensure!(is_general || rows == columns, "a {rows} by {columns} matrix cannot be symmetric");
        let cursor = (usize::from(header.symmetry == Symmetry::Skew), 0);
        let (listed, elements) = Default::default();
        Ok(Self { header, rows, columns, promised, found: 0, cursor, listed, elements })
    }

    fn add(&mut self, words: &[&str]) -> Result<()> {
        ensure!(
            self.found < self.promised,
            "there are more than the {} entries promised",
            self.promised
        );
        self.found += 1;
        let place = |row, column| {
            anyhow::Ok((index(row, "row", self.rows)?, index(column, "column", self.columns)?))
        };
        let ((row, column), value) = match (words, self.header.is_dense, self.header.is_pattern) {
            ([word], true, _) => (self.advance(), value(word)?),
            ([row, column], false, true) => (place(row, column)?, 1.0),
            ([row, column, word], false, false) => (place(row, column)?, value(word)?),
            (_, true, _) => bail!("expected one value, found `{}`", words.join(" ")),
            (_, _, true) => bail!("expected a row and a column, found `{}`", words.join(" ")),
            _ => bail!("expected a row, a column and a value, found `{}`", words.join(" ")),
        };
        if self.header.is_dense && value == 0.0 {
            return Ok(());
        }
        self.elements.push((row, Entry { column: column as u32, value }));
        let is_skew = self.header.symmetry == Symmetry::Skew;
        if row == column {
            ensure!(!is_skew || value == 0.0, "the diagonal of a skew-symmetric matrix must be 0");
        } else if self.header.symmetry != Symmetry::General {
            // Mirroring both would silently double the element.
            ensure!(
                !self.listed.contains(&(column, row)),
                "its mirror image is listed too; list one triangle, or call the matrix general"
            );
            self.listed.insert((row, column));
            let value = if is_skew { -value } else { value };
            self.elements.push((column, Entry { column: row as u32, value }));
        }
        Ok(())
    }

    /// An array goes down each column, and leaves out what its symmetry implies.
    fn advance(&mut self) -> (usize, usize) {
        let (row, column) = self.cursor;
        self.cursor = match self.header.symmetry {
            _ if row + 1 < self.rows => (row + 1, column),
            Symmetry::General => (0, column + 1),
            Symmetry::Symmetric => (column + 1, column + 1),
            Symmetry::Skew => (column + 2, column + 1),
        };
        (row, column)
    }
}

fn index(word: &str, what: &str, count: usize) -> Result<usize> {
    match word.parse::<usize>() {
        Ok(index) if (1..=count).contains(&index) => Ok(index - 1),
        _ => bail!("the {what} is `{word}`, not a whole number from 1 to {count}"),
    }
}

fn value(word: &str) -> Result<f64> {
    // Fortran writes the exponent of a double with a D.
    let value = word.parse().or_else(|_| word.replace(['d', 'D'], "e").parse());
    value.map_err(|_| anyhow!("the value `{word}` is not a number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dense(bytes: &[u8]) -> Vec<Vec<f64>> {
        let matrix = parse(&decode(bytes).unwrap()).unwrap();
        let mut rows = vec![vec![0.0; matrix.columns()]; matrix.rows()];
        matrix.elements().for_each(|(row, entry)| rows[row][entry.column as usize] = entry.value);
        rows
    }

    #[test]
    fn one_matrix_reads_the_same_in_every_form() {
        let plain = "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 1\n2 1 2\n1 2 2\n";
        let utf16: Vec<u8> =
            format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let forms: [&[u8]; 8] = [
            plain.as_bytes(),
            &utf16,
            b"\xef\xbb\xbf%%MATRIXMARKET Matrix Coordinate Integer SYMMETRIC\r\n% caf\xe9\r\n\r\n2 2 2\r\n1 1 1\r\n\r\n2 1 2",
            b"%%MatrixMarket matrix coordinate real symmetric\r2 2 2\r 1\t1 +.1D1 % one\r1 2 20e-1\r",
            b"%%MatrixMarket matrix coordinate real general\n2 2 4\n1 2 2\n2 1 0.5\n1 1 1\n2 1 1.5\n",
            b"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 3\n1 1\n2 1\n2 1\n",
            b"%%MatrixMarket matrix array real general\n2 2\n1\n2\n2\n0\n",
            b"%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n0\n",
        ];
        for form in forms {
            assert_eq!(dense(form), [[1.0, 2.0], [2.0, 0.0]], "{}", form.escape_ascii());
        }
    }

    #[test]
    fn an_array_goes_down_its_columns() {
        let general = dense(b"%%MatrixMarket matrix array real general\n2 3\n1\n2\n3\n4\n5\n6");
        assert_eq!(general, [[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]);
        let skew = dense(b"%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3");
        assert_eq!(skew, [[0.0, -1.0, -2.0], [1.0, 0.0, -3.0], [2.0, 3.0, 0.0]]);
    }

    #[test]
    fn a_bad_file_gets_its_line_and_cause() {
        for (kind, body, message) in [
            ("real", "", "line 1: expected a header"),
            ("complex general", "", "line 1: the values are `complex`"),
            ("real general", "% only this", "it ends before"),
            ("real general", "\n2 2", "line 3: expected the numbers of rows, columns and entries"),
            (
                "real general",
                "2 2 1\n0 1 1",
                "line 3: the row is `0`, not a whole number from 1 to 2",
            ),
            (
                "real general",
                "4000000000 2 0",
                "line 2: `4000000000` is not a size from 0 to 268435456",
            ),
            ("real general", "2 2 1\n1 3 1", "line 3: the column is `3`"),
            ("real general", "2 2 1\n%\n1 1 1,5", "line 4: the value `1,5` is not a number"),
            ("real general", "2 2 1\n1 1", "line 3: expected a row, a column and a value"),
            ("real general", "2 2 2\n1 1 1", "line 2 promises 2 entries, but the file has 1"),
            ("real general", "2 2 1\n1 1 1\n2 2 1", "line 4: there are more than the 1 entries"),
            ("real symmetric", "2 3 0", "line 2: a 2 by 3 matrix cannot be symmetric"),
            ("real symmetric", "2 2 2\n2 1 1\n1 2 1", "line 4: its mirror image is listed too"),
            ("real skew-symmetric", "2 2 1\n1 1 1", "line 3: the diagonal"),
        ] {
            let error =
                parse(&format!("%%MatrixMarket matrix coordinate {kind}\n{body}")).unwrap_err();
            assert!(format!("{error:#}").starts_with(message), "{error:#}");
        }
    }
}
