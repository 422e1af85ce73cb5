//! What a `str` can be searched for.

use core::str::Split;

use hipthreads_describe::describe::Describer;
use hipthreads_describe::types::TypeRef;
use hipthreads_macros::library;

use super::search::Pieces;
use crate::bridge::DeviceType;
use crate::bridge::device_type::Opaque;

/// The device side of `Pattern`, which is unstable. It may be a closure, so the macros describe a
/// parameter that has this bound by `describe`.
#[library]
#[diagnostic::on_unimplemented(
    message = "in device code a `str` is searched for a `char`, a string, several `char`s or a closure"
)]
pub trait Needle: Sized {
    /// The same as a device type.
    type Matcher: Matcher;
    /// What `split` returns. `core`'s own type cannot be named for a pattern in general.
    type Split<'a>: DeviceType;

    /// Its type.
    #[host]
    fn describe(describer: &mut Describer) -> TypeRef;

    fn matcher(needle: Self) -> Self::Matcher;
}

macro_rules! needles {
    ($([$($generics:tt)*] $needle:ty $(as $described:ty)? => $matcher:ty $(, $split:ty)?:
        |$value:ident| $convert:expr;)*) => {$(
        #[library]
        impl<$($generics)*> Needle for $needle {
            type Matcher = $matcher;
            type Split<'a> = first!($($split,)? Pieces<'a, $matcher>);

            #[host]
            fn describe(describer: &mut Describer) -> TypeRef {
                <first!($($described,)? Self)>::__describe(describer)
            }

            fn matcher($value: $needle) -> $matcher {
                $convert
            }
        }
    )*};
}

macro_rules! first {
    ($first:ty $(, $second:ty)?) => {
        $first
    };
}

needles! {
    [] char => char, Split<'a, char>: |it| it;
    ['b] &'b str => &'b str: |it| it;
    ['b, 'c] &'c &'b str => &'b str: |it| *it;
    ['b] &'b String => &'b str: |it| it.as_str();
    ['b] &'b [char] => &'b [char]: |it| it;
    [const N: usize] [char; N] => [char; N]: |it| it;
    ['b, const N: usize] &'b [char; N] => &'b [char]: |it| it;
    [F: FnMut(char) -> bool] F as Opaque<F> => Test<F>: |test| Test { test };
}

/// Tells whether some text starts or ends with a match, and how many bytes that has.
#[library]
pub trait Matcher: DeviceType {
    fn match_at_start(&mut self, text: &str) -> Option<usize>;
    fn match_at_end(&mut self, text: &str) -> Option<usize>;
}

#[library]
impl Matcher for &str {
    fn match_at_start(&mut self, text: &str) -> Option<usize> {
        text.as_bytes().starts_with(self.as_bytes()).then_some(self.len())
    }

    fn match_at_end(&mut self, text: &str) -> Option<usize> {
        text.as_bytes().ends_with(self.as_bytes()).then_some(self.len())
    }
}

/// A matcher of single characters.
#[library]
pub trait Class: DeviceType {
    fn has(&mut self, character: char) -> bool;
}

#[library]
impl<C: Class> Matcher for C {
    fn match_at_start(&mut self, text: &str) -> Option<usize> {
        let character = text.chars().next()?;
        self.has(character).then_some(character.len_utf8())
    }

    fn match_at_end(&mut self, text: &str) -> Option<usize> {
        let character = text.chars().next_back()?;
        self.has(character).then_some(character.len_utf8())
    }
}

#[library(no_capture)]
pub struct Test<#[callable] F> {
    test: F,
}

impl<F: Copy> Copy for Test<F> {}

impl<F: Copy> Clone for Test<F> {
    fn clone(&self) -> Self {
        *self
    }
}

macro_rules! classes {
    ($([$($generics:tt)*] $class:ty: |$this:ident, $character:ident| $has:expr;)*) => {$(
        #[library]
        impl<$($generics)*> Class for $class {
            fn has(&mut self, $character: char) -> bool {
                let $this = self;
                $has
            }
        }
    )*};
}

classes! {
    [] char: |wanted, character| *wanted == character;
    [] &[char]: |wanted, character| <[char]>::contains(*wanted, &character);
    [const N: usize] [char; N]: |wanted, character| <[char]>::contains(wanted, &character);
    [F: FnMut(char) -> bool] Test<F>: |wanted, character| (wanted.test)(character);
}
