//! Byte strings.

use hipthreads_macros::library;

use super::part;

#[library(extension = ByteStringMethods)]
impl [u8] {
    fn is_ascii(&self) -> bool {
        self.iter().all(|byte| *byte < 0x80)
    }

    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    fn make_ascii_uppercase(&mut self) {
        self.iter_mut().for_each(|byte| byte.make_ascii_uppercase());
    }

    fn make_ascii_lowercase(&mut self) {
        self.iter_mut().for_each(|byte| byte.make_ascii_lowercase());
    }

    fn trim_ascii_start(&self) -> &[u8] {
        let spaces = self.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        &*part(self, spaces, self.len() - spaces)
    }

    fn trim_ascii_end(&self) -> &[u8] {
        let last = self.iter().rposition(|byte| !byte.is_ascii_whitespace());
        &*part(self, 0, last.map_or(0, |at| at + 1))
    }

    fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}
