//! `Cow`.

use core::borrow::Borrow;
use core::hash::{Hash, Hasher};
use std::borrow::Cow;

use hipthreads_macros::library;

// The translator finds a `Deref` only if the type's own bounds give it.
#[library(foreign, no_capture)]
enum Cow<'a, B: ToOwned + ?Sized + 'a>
where
    B::Owned: Borrow<B>,
{
    Borrowed(&'a B),
    Owned(B::Owned),
}

#[library(extension = CowMethods)]
impl<B: ToOwned + ?Sized> Cow<'_, B>
where
    B::Owned: Borrow<B>,
{
    fn into_owned(self) -> B::Owned {
        match self {
            Cow::Borrowed(value) => B::to_owned(value),
            Cow::Owned(value) => value,
        }
    }

    fn to_mut(&mut self) -> &mut B::Owned {
        if let Cow::Borrowed(value) = *self {
            *self = Cow::Owned(B::to_owned(value));
        }
        match self {
            Cow::Owned(value) => value,
            Cow::Borrowed(_) => crate::library::builtin::unreachable(),
        }
    }
}

/// Implements traits that go by the borrowed value.
macro_rules! as_borrowed {
    ($($name:path $(: $bound:path)? { $($method:tt)* })*) => {$(
        #[library]
        impl<B: ToOwned + ?Sized $(+ $bound)?> $name for Cow<'_, B> where B::Owned: Borrow<B> {
            $($method)*
        }
    )*};
}

as_borrowed! {
    Deref {
        fn deref(&self) -> &B {
            match self {
                Cow::Borrowed(value) => *value,
                Cow::Owned(value) => <B::Owned as Borrow<B>>::borrow(value),
            }
        }
    }

    AsRef<B> {
        fn as_ref(&self) -> &B {
            &**self
        }
    }

    Clone {
        fn clone(&self) -> Self {
            match *self {
                Cow::Borrowed(value) => Cow::Borrowed(value),
                Cow::Owned(_) => Cow::Owned(B::to_owned(&**self)),
            }
        }
    }

    Hash: Hash {
        fn hash<H: Hasher>(&self, state: &mut H) {
            Hash::hash(&**self, state);
        }
    }
}

conversions! {
    ['a] &'a str => Cow<'a, str>: |text| Cow::Borrowed(text);
    ['a] String => Cow<'a, str>: |text| Cow::Owned(text);
    ['a] Cow<'a, str> => String: |text| text.into_owned();
}
