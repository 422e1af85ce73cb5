//! The methods of `str` that make a `String`.

use hipthreads_macros::library;

use crate::library::builtin::transmute;
use crate::library::text::{Needle, between, starts_with_cased};

#[library(extension = StrCopies)]
impl str {
    fn repeat(&self, count: usize) -> String {
        transmute(self.as_bytes().repeat(count))
    }

    fn replace<P: Needle>(&self, needle: P, with: &str) -> String {
        self.replacen(needle, with, usize::MAX)
    }

    fn replacen<P: Needle>(&self, needle: P, with: &str, count: usize) -> String {
        let (mut replaced, mut start) = (String::new(), 0);
        for (at, found) in self.match_indices(needle).take(count) {
            replaced.push_str(between(self, start, at));
            replaced.push_str(with);
            start = at + found.len();
        }
        replaced + between(self, start, self.len())
    }

    fn to_ascii_uppercase(&self) -> String {
        transmute(self.as_bytes().to_ascii_uppercase())
    }

    fn to_ascii_lowercase(&self) -> String {
        transmute(self.as_bytes().to_ascii_lowercase())
    }

    fn to_uppercase(&self) -> String {
        let mut raised = String::with_capacity(self.len());
        self.chars().for_each(|it| raised.extend(it.to_uppercase()));
        raised
    }

    fn to_lowercase(&self) -> String {
        let mut lowered = String::with_capacity(self.len());
        for (at, character) in self.char_indices() {
            // A sigma has another form at the end of a word.
            let is_final = character == 'Σ'
                && starts_with_cased(between(self, 0, at).chars().rev())
                && !starts_with_cased(between(self, at, self.len()).chars().skip(1));
            lowered.extend(if is_final { 'ς' } else { character }.to_lowercase());
        }
        lowered
    }
}

#[library(extension = ByteStringCopies)]
impl [u8] {
    fn to_ascii_uppercase(&self) -> Vec<u8> {
        self.iter().map(|byte| byte.to_ascii_uppercase()).collect()
    }

    fn to_ascii_lowercase(&self) -> Vec<u8> {
        self.iter().map(|byte| byte.to_ascii_lowercase()).collect()
    }
}

#[library(extension = BoxedStrMethods)]
impl Box<str> {
    fn into_string(self) -> String {
        transmute(transmute::<Box<str>, Box<[u8]>>(self).into_vec())
    }
}
