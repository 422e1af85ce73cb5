//! `String`.

use std::borrow::Cow;

use hipthreads::prelude::*;

use super::log::Log;
use super::text::{bytes, character, needle, text};

/// A boundary, unless the script errs.
#[device]
fn boundary(log: &Log, text: &str) -> usize {
    let mut at = log.place(text.len());
    while !log.errs() && !text.is_char_boundary(at) {
        at -= 1;
    }
    at
}

#[device]
fn part(log: &Log, text: &str) -> std::ops::Range<usize> {
    let (first, second) = (boundary(log, text), boundary(log, text));
    first.min(second)..first.max(second)
}

scripted! {
    fn strings_change_as_on_the_host(log, it: String = String::from(text(log))) {
        it.push(character(log));
        it += text(log);
        it = String::with_capacity(log.below(9)) + &it + needle(log);
        (it.pop(), it.len(), it.is_empty());
        it.insert(boundary(log, &it), character(log));
        it.insert_str(boundary(log, &it), needle(log));
        { let at = boundary(log, &it); (at < it.len() || log.errs()).then(|| it.remove(at)) };
        it.truncate(boundary(log, &it));
        it.split_off(boundary(log, &it));
        log.both_ends(it.drain(part(log, &it)));
        it.replace_range(part(log, &it), needle(log));
        it.retain(|c| { log.event(c as u64); c != 'a' && c != '€' });
        { let range = part(log, &it); it[range.clone()].make_ascii_uppercase(); it[range].to_owned() };
        { it.reserve(log.below(40)); it.shrink_to_fit(); it.make_ascii_lowercase() };
        { it.extend(text(log).chars()); it.extend([needle(log)]); it.extend(&[character(log)]) };
        (it.chars().rev().collect::<String>(), it.split(',').map(String::from).collect::<String>());
        { let other = String::from(character(log)); (it == other, it < other, it.cmp(&other)) };
        (it == text(log), text(log) == it, it.contains(&String::from(needle(log))));
        (it.replace(needle(log), "<>"), it.replacen(char::is_alphabetic, "", log.below(3)), needle(log).repeat(log.below(3)));
        (it.to_uppercase(), it.to_lowercase(), (it.to_ascii_uppercase(), it.to_ascii_lowercase()));
        { let words: Vec<&str> = it.split(',').collect(); (words.join(&it), words.concat(), [it.clone(), String::new()].join("-")) };
        String::from_utf8(bytes(log)[..log.below(4)].to_vec()).map_err(|error| (error.utf8_error(), error.clone() == error, error.into_bytes()));
        it = String::from_utf8(std::mem::take(&mut it).into_boxed_str().into_string().into_bytes()).unwrap();
        { let raw = bytes(log); let lossy = String::from_utf8_lossy(&raw[..log.below(6)]); (matches!(lossy, Cow::Owned(_)), lossy == it, lossy.clone().into_owned()) };
        { let mut cow = Cow::from(text(log)); if log.below(2) == 0 { cow.to_mut().push('!') } (cow.to_string(), cow.as_ref().len(), String::from(cow)) };
        if log.below(4) == 0 { it.clear() };
    }
}
