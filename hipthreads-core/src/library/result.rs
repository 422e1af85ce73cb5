//! `Result`.

use core::fmt::Debug;
use core::ops::{Deref, DerefMut};

use hipthreads_macros::library;

#[library(foreign)]
#[derive(Clone, PartialEq, PartialOrd, Ord, Hash)]
enum Result<T, E> {
    Ok(T),
    Err(E),
}

#[library(extension = ResultMethods)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }

    fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool {
        match self {
            Ok(value) => test(value),
            Err(_) => false,
        }
    }

    fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool {
        match self {
            Ok(_) => false,
            Err(error) => test(error),
        }
    }

    fn ok(self) -> Option<T> {
        match self {
            Ok(value) => Some(value),
            Err(_) => None,
        }
    }

    fn err(self) -> Option<E> {
        match self {
            Ok(_) => None,
            Err(error) => Some(error),
        }
    }

    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn as_deref(&self) -> Result<&T::Target, &E>
    where
        T: Deref,
    {
        match self {
            Ok(value) => Ok(Deref::deref(value)),
            Err(error) => Err(error),
        }
    }

    fn as_deref_mut(&mut self) -> Result<&mut T::Target, &mut E>
    where
        T: DerefMut,
    {
        match self {
            Ok(value) => Ok(DerefMut::deref_mut(value)),
            Err(error) => Err(error),
        }
    }

    fn map<U, F: FnOnce(T) -> U>(self, convert: F) -> Result<U, E> {
        match self {
            Ok(value) => Ok(convert(value)),
            Err(error) => Err(error),
        }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, convert: F) -> U {
        match self {
            Ok(value) => convert(value),
            Err(_) => default,
        }
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, convert: F) -> U {
        match self {
            Ok(value) => convert(value),
            Err(error) => default(error),
        }
    }

    fn map_err<U, F: FnOnce(E) -> U>(self, convert: F) -> Result<T, U> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(convert(error)),
        }
    }

    fn inspect<F: FnOnce(&T)>(self, look: F) -> Result<T, E> {
        if let Ok(value) = &self {
            look(value);
        }
        self
    }

    fn inspect_err<F: FnOnce(&E)>(self, look: F) -> Result<T, E> {
        if let Err(error) = &self {
            look(error);
        }
        self
    }

    fn unwrap(self) -> T
    where
        E: Debug,
    {
        match self {
            Ok(value) => value,
            Err(error) => panic!("called `Result::unwrap()` on an `Err` value: {error:?}"),
        }
    }

    fn expect(self, message: &str) -> T
    where
        E: Debug,
    {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{message}: {error:?}"),
        }
    }

    fn unwrap_err(self) -> E
    where
        T: Debug,
    {
        match self {
            Ok(value) => panic!("called `Result::unwrap_err()` on an `Ok` value: {value:?}"),
            Err(error) => error,
        }
    }

    fn expect_err(self, message: &str) -> E
    where
        T: Debug,
    {
        match self {
            Ok(value) => panic!("{message}: {value:?}"),
            Err(error) => error,
        }
    }

    fn unwrap_or(self, default: T) -> T {
        match self {
            Ok(value) => value,
            Err(_) => default,
        }
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        match self {
            Ok(value) => value,
            Err(error) => default(error),
        }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        match self {
            Ok(value) => value,
            Err(_) => T::default(),
        }
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        match self {
            Ok(_) => other,
            Err(error) => Err(error),
        }
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, next: F) -> Result<U, E> {
        match self {
            Ok(value) => next(value),
            Err(error) => Err(error),
        }
    }

    fn or<U>(self, other: Result<T, U>) -> Result<T, U> {
        match self {
            Ok(value) => Ok(value),
            Err(_) => other,
        }
    }

    fn or_else<U, F: FnOnce(E) -> Result<T, U>>(self, other: F) -> Result<T, U> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => other(error),
        }
    }
}

#[library(extension = ResultRefMethods)]
impl<T, E> Result<&T, E> {
    fn copied(self) -> Result<T, E>
    where
        T: Copy,
    {
        match self {
            Ok(value) => Ok(*value),
            Err(error) => Err(error),
        }
    }

    fn cloned(self) -> Result<T, E>
    where
        T: Clone,
    {
        match self {
            Ok(value) => Ok(T::clone(value)),
            Err(error) => Err(error),
        }
    }
}

#[library(extension = ResultMutMethods)]
impl<T, E> Result<&mut T, E> {
    fn copied(self) -> Result<T, E>
    where
        T: Copy,
    {
        match self {
            Ok(value) => Ok(*value),
            Err(error) => Err(error),
        }
    }

    fn cloned(self) -> Result<T, E>
    where
        T: Clone,
    {
        match self {
            Ok(value) => Ok(T::clone(value)),
            Err(error) => Err(error),
        }
    }
}

#[library(extension = ResultResultMethods)]
impl<T, E> Result<Result<T, E>, E> {
    fn flatten(self) -> Result<T, E> {
        match self {
            Ok(value) => value,
            Err(error) => Err(error),
        }
    }
}

#[library(extension = ResultOptionMethods)]
impl<T, E> Result<Option<T>, E> {
    fn transpose(self) -> Option<Result<T, E>> {
        match self {
            Ok(Some(value)) => Some(Ok(value)),
            Ok(None) => None,
            Err(error) => Some(Err(error)),
        }
    }
}
