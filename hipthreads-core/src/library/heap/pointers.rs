//! What `Box`, `Rc` and `Arc` have in common, and the rest of `Box`.

use core::cmp::Ordering;
use std::rc::Rc;
use std::sync::Arc;

use hipthreads_macros::library;

use crate::library::builtin::transmute;

macro_rules! pointers {
    ($($pointer:ident)*) => {$(
        #[library]
        impl<T: ?Sized + PartialEq> PartialEq for $pointer<T> {
            fn eq(&self, other: &Self) -> bool {
                **self == **other
            }

            fn ne(&self, other: &Self) -> bool {
                **self != **other
            }
        }

        #[library]
        impl<T: ?Sized + PartialOrd> PartialOrd for $pointer<T> {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                PartialOrd::partial_cmp(&**self, &**other)
            }

            fn lt(&self, other: &Self) -> bool {
                **self < **other
            }

            fn le(&self, other: &Self) -> bool {
                **self <= **other
            }

            fn gt(&self, other: &Self) -> bool {
                **self > **other
            }

            fn ge(&self, other: &Self) -> bool {
                **self >= **other
            }
        }

        #[library]
        impl<T: ?Sized + Ord> Ord for $pointer<T> {
            fn cmp(&self, other: &Self) -> Ordering {
                Ord::cmp(&**self, &**other)
            }
        }

        #[library]
        impl<T: ?Sized> AsRef<T> for $pointer<T> {
            fn as_ref(&self) -> &T {
                &**self
            }
        }

        #[library]
        impl<T: Default> Default for $pointer<T> {
            fn default() -> Self {
                $pointer::new(T::default())
            }
        }

        #[library]
        impl<T> FromIterator<T> for $pointer<[T]> {
            fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
                Self::from(Vec::<T>::from_iter(items))
            }
        }

        conversions! {
            [T] T => $pointer<T>: |value| $pointer::new(value);
            [T: Clone] &[T] => $pointer<[T]>: |items| Self::from(items.to_vec());
            [] &str => $pointer<str>: |text| transmute($pointer::<[u8]>::from(text.as_bytes()));
            [] String => $pointer<str>: |text| transmute($pointer::<[u8]>::from(text.into_bytes()));
        }
    )*};
}

pointers!(Box Rc Arc);

conversions! {
    [T] Vec<T> => Box<[T]>: |items| items.into_boxed_slice();
    [T, const N: usize] [T; N] => Box<[T]>: |items| Vec::<T>::from(items).into_boxed_slice();
}

#[library(extension = BoxMethods)]
impl<T: ?Sized> Box<T> {
    fn leak<'a>(boxed: Box<T>) -> &'a mut T {
        transmute(boxed)
    }
}

#[library]
impl<T: ?Sized> AsMut<T> for Box<T> {
    fn as_mut(&mut self) -> &mut T {
        &mut **self
    }
}

#[library]
impl<T: Clone> Clone for Box<T> {
    fn clone(&self) -> Self {
        Box::new(T::clone(&**self))
    }

    fn clone_from(&mut self, source: &Self) {
        T::clone_from(&mut **self, &**source);
    }
}

#[library]
impl<T: Clone> Clone for Box<[T]> {
    fn clone(&self) -> Self {
        self.to_vec().into_boxed_slice()
    }

    fn clone_from(&mut self, source: &Self) {
        if self.len() == source.len() {
            self.clone_from_slice(source)
        } else {
            *self = source.clone()
        }
    }
}

#[library]
impl Clone for Box<str> {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

#[library]
impl<T> Default for Box<[T]> {
    fn default() -> Self {
        transmute(<&[T]>::default())
    }
}

#[library]
impl Default for Box<str> {
    fn default() -> Self {
        transmute("")
    }
}

#[library]
impl<'a, T> IntoIterator for &'a Box<[T]> {
    fn into_iter(self) -> core::slice::Iter<'a, T> {
        self.iter()
    }
}

#[library]
impl<'a, T> IntoIterator for &'a mut Box<[T]> {
    fn into_iter(self) -> core::slice::IterMut<'a, T> {
        self.iter_mut()
    }
}
