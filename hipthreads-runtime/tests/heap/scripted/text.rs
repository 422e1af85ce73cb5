//! Searching, splitting and parsing a `str`, and Unicode's tables.

use std::num::{IntErrorKind, ParseIntError};
use std::str::{Split, Utf8Error};

use hipthreads::prelude::*;

use super::log::{Log, Seen};
use crate::panics::{caught, message_of};

const TEXTS: &[&str] = &[
    "",
    "a",
    ",",
    "aaa",
    "é€a😀",
    " a,\u{2003}é,, aa\t\n",
    ",aAa,",
    "a\r\n\nb\r\r\n\r",
    "\n",
    "ΑΣ Σ aΣ'b A\u{301}Σ\u{301}.",
    "ßŉİǅΐ ٣",
    "aaaaa\x0b\x0ca",
];

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "", "+", "-", "0", "-0", "+7", "127", "128", "-128", "-129", "255", "256", "1 ", "zZ", "--1",
    "999x", "é", "170141183460469231731687303715884105728", "-170141183460469231731687303715884105728",
];

/// The first and last byte of each kind.
const BYTES: &[u8] =
    b"a\x7f\x80\x80\x8f\x90\x90\x9f\xa0\xbf\xbf\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5";

#[device]
pub fn text(log: &Log) -> &'static str {
    TEXTS[log.below(TEXTS.len())]
}

#[device]
pub fn needle(log: &Log) -> &'static str {
    ["", "a", "aa", ",", "é,", "😀"][log.below(6)]
}

#[device]
pub fn character(log: &Log) -> char {
    ['a', ',', 'é', '€', '😀', '\n'][log.below(6)]
}

#[device]
pub fn bytes(log: &Log) -> [u8; 5] {
    std::array::from_fn(|_| BYTES[log.below(BYTES.len())])
}

/// A test that shows which characters it is asked about.
#[device]
fn is_plain(log: &Log, character: char) -> bool {
    log.event(character as u64);
    character < 'b'
}

#[device]
fn fields(text: &str) -> Split<'_, char> {
    text.split(',')
}

#[device]
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(char::is_whitespace).filter(|word| !word.is_empty())
}

#[device]
impl Seen for ParseIntError {
    fn show(&self, log: &Log) {
        log.record(match self.clone().kind() {
            IntErrorKind::Empty => 1,
            IntErrorKind::InvalidDigit => 2,
            IntErrorKind::PosOverflow => 3,
            _ => 4,
        });
    }
}

#[device]
impl Seen for Utf8Error {
    fn show(&self, log: &Log) {
        log.see((self.valid_up_to(), self.error_len(), *self == self.clone()));
    }
}

scripted! {
    fn text_is_searched_split_and_parsed(log, it: &str = text(log)) {
        it = text(log);
        (it.find(needle(log)), it.rfind(needle(log)), it.contains(&needle(log)));
        (it.find(['é', ',']), it.rfind(&['a', '€']), it.starts_with(&['a', ' '][..]));
        (it.split_once(|c| is_plain(log, c)), it.rsplit_once(needle(log)), it.ends_with(char::is_alphabetic));
        (it.trim_start_matches(needle(log)), it.trim_end_matches(needle(log)), it.strip_suffix(character(log)));
        (it.trim_matches(|c| is_plain(log, c)), it.strip_prefix(needle(log)));
        log.all(it.split(needle(log)).clone());
        log.all(it.rsplit(needle(log)));
        log.all(it.splitn(log.below(4), needle(log)));
        log.all(it.rsplitn(log.below(4), needle(log)));
        log.all(it.split_terminator(needle(log)));
        log.all(it.split_inclusive(needle(log)));
        log.all(it.rmatch_indices(needle(log)));
        log.both_ends(it.split_terminator(character(log)));
        log.both_ends(it.split_inclusive(character(log)));
        log.both_ends(it.split(|c| is_plain(log, c)));
        log.both_ends(it.match_indices(character(log)));
        log.both_ends(it.matches(character(log)));
        log.both_ends(fields(it).clone());
        log.both_ends(it.lines().clone());
        log.both_ends(it.split_ascii_whitespace());
        log.all(words(it));
        it.chars().for_each(|c| log.both_ends(c.to_uppercase().clone()));
        character(log).encode_utf8(&mut [0; 4][..if log.errs() { 1 } else { 4 }]).as_bytes();
        { let number = NUMBERS[log.below(NUMBERS.len())]; (number.parse::<i8>(), number.parse::<u8>(), number.parse::<i128>()) };
        i8::from_str_radix(NUMBERS[log.below(NUMBERS.len())], 2 + log.place(34) as u32);
        for _ in 0..20 { log.see(std::str::from_utf8(&bytes(log)[..log.below(6)])) };
        str::from_utf8(&it.as_bytes()[..log.below(it.len() + 1)]);
    }
}

/// Of the 4,096 characters from a code on.
#[device]
fn digest_of_block(first: u32) -> u64 {
    let mut digest = 0u64;
    let mut add = |value: u32| digest = (digest ^ value as u64).wrapping_mul(0x100_0000_01b3);
    for it in (first..first + 0x1000).filter_map(char::from_u32) {
        add(it.is_alphabetic() as u32 | (it.is_numeric() as u32) << 1);
        add(it.is_lowercase() as u32 | (it.is_uppercase() as u32) << 1);
        if first < 0x2_0000 {
            add(it.is_alphanumeric() as u32);
            it.to_lowercase().chain(it.to_uppercase()).for_each(|it| add(it as u32));
        }
    }
    digest
}

#[device_thread]
fn classify() -> u64 {
    digest_of_block(this_thread::index() as u32 * 0x1000)
}

#[test]
fn every_character_has_the_hosts_classes_and_cases() {
    let _watchdog = crate::watchdog::watchdog();
    let mut digests = Buffer::filled(0x110, 0).unwrap();
    classify::task().collect_into(digests.slice_mut()).run().unwrap();
    let expected = Vec::from_iter((0..0x110).map(|block| digest_of_block(block * 0x1000)));
    assert_eq!(digests.to_vec().unwrap(), expected);
}

#[device_thread]
fn fail_with_errors(case: usize) {
    let bytes: [&[u8]; 4] = [b"ab\xf0\x90", b"\xc0", b"a\xe2\x82z", b"\xf0\x9f\x98z"];
    let number = ["", "x", "300", "-300"][case].parse::<i8>().unwrap_err();
    let mut raised = 'ΐ'.to_uppercase();
    raised.next();
    panic!("{number} {number:?} {:?} {raised}", std::str::from_utf8(bytes[case]));
}

#[test]
fn errors_are_shown_as_on_the_host() {
    let _watchdog = crate::watchdog::watchdog();
    for case in 0..4 {
        let on_device = fail_with_errors::task(case).run().map_err(message_of);
        assert_eq!(on_device, caught(|| fail_with_errors(case)));
    }
}
