//! Prints what `shared!` declared as C++.

use std::fmt::{Display, Formatter, Result};

use super::Field;

pub(super) struct Table {
    pub namespace: &'static str,
    /// Each one's type in Rust, name and value.
    pub constants: &'static [(&'static str, &'static str, u64)],
    pub enums: &'static [(&'static str, &'static [(&'static str, u32)])],
    pub records: &'static [Record],
}

pub(super) struct Record {
    pub name: &'static str,
    pub size: usize,
    pub align: usize,
    pub members: &'static [Member],
}

pub(super) struct Member {
    name: &'static str,
    ty: &'static str,
    lengths: [usize; 2],
    offset: usize,
    size: usize,
}

impl Member {
    /// `spelling` is its type in C++, or empty for the twin of `T`.
    pub const fn of<T: Field>(name: &'static str, spelling: &'static str, offset: usize) -> Self {
        let ty = if spelling.is_empty() { T::CPP } else { spelling };
        Self { name, ty, lengths: T::LENGTHS, offset, size: size_of::<T>() }
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "namespace {} {{", self.namespace)?;
        for &(ty, name, value) in self.constants {
            // With braces, a value that does not fit is an error.
            let ty = if ty == "usize" { "u32" } else { ty };
            writeln!(out, "constexpr {ty} {name}{{{value}ull}};")?;
        }
        for &(name, variants) in self.enums {
            write!(out, "enum {name} : u32 {{")?;
            for (variant, number) in variants {
                write!(out, " {variant} = {number},")?;
            }
            writeln!(out, " }};")?;
        }
        for record in self.records {
            record.fmt(out)?;
        }
        writeln!(out, "}}")
    }
}

impl Display for Record {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let Self { name: record, size, align, mut members } = *self;
        write!(out, "struct alignas({align}) {record}")?;
        if let [Member { name: "base", ty, .. }, rest @ ..] = members {
            write!(out, " : {ty}")?;
            members = rest;
        }
        writeln!(out, " {{")?;
        for Member { name, ty, lengths, size, .. } in members {
            write!(out, "  {ty}")?;
            // A `CacheLine` is only a specifier of the next member.
            if *size > 0 {
                write!(out, " {name}")?;
                for length in lengths.iter().filter(|length| **length > 0) {
                    write!(out, "[{length}]")?;
                }
                writeln!(out, ";")?;
            }
        }
        writeln!(out, "}};")?;
        writeln!(
            out,
            "static_assert(sizeof({record}) == {size} && alignof({record}) == {align});"
        )?;
        for Member { name, offset, size, .. } in members.iter().filter(|member| member.size > 0) {
            let place = format!("HT_OFFSET_OF({record}, {name}) == {offset}");
            writeln!(out, "static_assert({place} && sizeof({record}::{name}) == {size});")?;
        }
        Ok(())
    }
}
