//! `char`, `bool`, and the ASCII methods that `char` shares with `u8`.

use hipthreads_macros::library;

use super::builtin::{cast, transmute, wrapping_sub};
use super::slice::{element, part};

pub trait Character: Copy {}

impl Character for u8 {}
impl Character for char {}

/// A byte as the character with its code.
#[library]
fn text<T: Character>(character: &T) -> char {
    cast(*character)
}

#[library(extension = AsciiMethods)]
impl<T: Character> T {
    fn is_ascii(&self) -> bool {
        text(self) <= '\x7f'
    }

    fn is_ascii_alphabetic(&self) -> bool {
        matches!(text(self), 'A'..='Z' | 'a'..='z')
    }

    fn is_ascii_uppercase(&self) -> bool {
        matches!(text(self), 'A'..='Z')
    }

    fn is_ascii_lowercase(&self) -> bool {
        matches!(text(self), 'a'..='z')
    }

    fn is_ascii_alphanumeric(&self) -> bool {
        matches!(text(self), '0'..='9' | 'A'..='Z' | 'a'..='z')
    }

    fn is_ascii_digit(&self) -> bool {
        matches!(text(self), '0'..='9')
    }

    fn is_ascii_hexdigit(&self) -> bool {
        matches!(text(self), '0'..='9' | 'A'..='F' | 'a'..='f')
    }

    fn is_ascii_punctuation(&self) -> bool {
        matches!(text(self), '!'..='/' | ':'..='@' | '['..='`' | '{'..='~')
    }

    fn is_ascii_graphic(&self) -> bool {
        matches!(text(self), '!'..='~')
    }

    fn is_ascii_whitespace(&self) -> bool {
        matches!(text(self), '\t' | '\n' | '\x0c' | '\r' | ' ')
    }

    fn is_ascii_control(&self) -> bool {
        matches!(text(self), '\0'..='\x1f' | '\x7f')
    }

    fn to_ascii_uppercase(&self) -> T {
        if self.is_ascii_lowercase() { cast(text(self) as u8 ^ 0x20) } else { *self }
    }

    fn to_ascii_lowercase(&self) -> T {
        if self.is_ascii_uppercase() { cast(text(self) as u8 ^ 0x20) } else { *self }
    }

    fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }

    fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
    }

    fn eq_ignore_ascii_case(&self, other: &T) -> bool {
        text(&self.to_ascii_lowercase()) == text(&other.to_ascii_lowercase())
    }
}

#[library(extension = CharMethods)]
impl char {
    fn from_u32(code: u32) -> Option<char> {
        matches!(code, 0..0xd800 | 0xe000..=0x10ffff).then_some(cast(code))
    }

    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
        let zero = if digit < 10 { b'0' } else { b'a' - 10 };
        (digit < radix).then_some(zero.wrapping_add(digit as u8) as char)
    }

    fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(
            matches!(radix, 2..=36),
            "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive"
        );
        let digit = match self.to_ascii_lowercase() {
            digit @ '0'..='9' => digit as u32 - '0' as u32,
            letter @ 'a'..='z' => letter as u32 - 'a' as u32 + 10,
            _ => return None,
        };
        (digit < radix).then_some(digit)
    }

    fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    fn is_control(self) -> bool {
        matches!(self, '\0'..='\x1f' | '\x7f'..='\u{9f}')
    }

    fn is_whitespace(self) -> bool {
        matches!(self as u32, 0x9..=0xd | 0x20 | 0x85 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000)
    }

    fn len_utf8(self) -> usize {
        match self as u32 {
            ..0x80 => 1,
            ..0x800 => 2,
            ..0x10000 => 3,
            _ => 4,
        }
    }

    fn encode_utf8(self, buffer: &mut [u8]) -> &mut str {
        let (code, count, room) = (self as u32, self.len_utf8(), buffer.len());
        assert!(
            count <= room,
            "encode_utf8: need {count} bytes to encode U+{code:04X} but buffer has just {room}"
        );
        // The byte so many before the last has these six bits of the code.
        let put = |before: usize| {
            if before < count {
                let byte = element(buffer, wrapping_sub(wrapping_sub(count, 1), before));
                *byte = 0x80 | code.wrapping_shr(6u32.wrapping_mul(before as u32)) as u8 & 0x3f;
            }
        };
        put(0);
        put(1);
        put(2);
        put(3);
        let first = element(buffer, 0);
        *first = if count == 1 { code as u8 } else { *first | !0xffu8.wrapping_shr(count as u32) };
        transmute(part(buffer, 0, count))
    }

    fn len_utf16(self) -> usize {
        if self <= '\u{ffff}' { 1 } else { 2 }
    }
}

#[library(extension = BoolMethods)]
impl bool {
    fn then<T, F: FnOnce() -> T>(self, make: F) -> Option<T> {
        if self { Some(make()) } else { None }
    }

    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}
