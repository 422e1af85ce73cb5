//! The traits of `String`.

use core::cmp::Ordering;
use std::borrow::Cow;

use hipthreads_macros::library;

use crate::library::text::Extent;

#[library]
impl Deref for String {
    fn deref(&self) -> &str {
        self.as_str()
    }
}

#[library]
impl DerefMut for String {
    fn deref_mut(&mut self) -> &mut str {
        self.as_mut_str()
    }
}

#[library]
impl<I: Extent> Index<I> for String {
    fn index(&self, range: I) -> &str {
        &self.as_str()[range]
    }
}

#[library]
impl<I: Extent> IndexMut<I> for String {
    fn index_mut(&mut self, range: I) -> &mut str {
        &mut self.as_mut_str()[range]
    }
}

#[library]
impl Default for String {
    fn default() -> Self {
        String::new()
    }
}

#[library]
impl Clone for String {
    fn clone(&self) -> Self {
        self.as_str().to_owned()
    }
}

#[library]
impl Add<&str> for String {
    fn add(mut self, text: &str) -> String {
        self.push_str(text);
        self
    }
}

#[library]
impl AddAssign<&str> for String {
    fn add_assign(&mut self, text: &str) {
        self.push_str(text);
    }
}

macro_rules! made_of {
    ($([$($life:lifetime)?] $item:ty: |$string:ident, $value:ident| $add:expr;)*) => {$(
        #[library]
        impl$(<$life>)? Extend<$item> for String {
            fn extend<I: IntoIterator<Item = $item>>(&mut self, items: I) {
                let $string = self;
                items.into_iter().for_each(|$value| $add);
            }
        }

        #[library]
        impl$(<$life>)? FromIterator<$item> for String {
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> String {
                let mut string = String::new();
                <String as Extend<$item>>::extend(&mut string, items);
                string
            }
        }
    )*};
}

made_of! {
    [] char: |string, item| string.push(item);
    ['a] &'a char: |string, item| string.push(*item);
    ['a] &'a str: |string, item| string.push_str(item);
    [] String: |string, item| string.push_str(&item);
}

macro_rules! equal_as_text {
    ($($left:ty, $right:ty;)*) => {$(
        #[library]
        impl PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                self.as_bytes() == other.as_bytes()
            }
        }
    )*};
}

equal_as_text!(String, String; String, str; String, &str; str, String; &str, String;);
equal_as_text! {
    Cow<'_, str>, Cow<'_, str>; Cow<'_, str>, str; Cow<'_, str>, &str; Cow<'_, str>, String;
    str, Cow<'_, str>; &str, Cow<'_, str>; String, Cow<'_, str>;
}

#[library]
impl PartialOrd for String {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

#[library]
impl Ord for String {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(self.as_bytes(), other.as_bytes())
    }
}

#[library]
impl AsRef<str> for String {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

#[library]
impl AsRef<[u8]> for String {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

conversions! {
    [] &str => String: |text| text.to_owned();
    [] &String => String: |text| text.clone();
    [] char => String: |character| String::from(&*character.encode_utf8(&mut [0; 4]));
    [] Box<str> => String: |text| text.into_string();
    [] String => Vec<u8>: |text| text.into_bytes();
    [] &str => Vec<u8>: |text| text.as_bytes().to_vec();
}
