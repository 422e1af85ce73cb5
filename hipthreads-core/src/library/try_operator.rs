//! What `?` calls. The traits that it uses in `core` are unstable, so these take their place.

use core::ops::ControlFlow;

use hipthreads_macros::library;

use crate::bridge::DeviceType;

/// A type that `?` applies to.
#[library]
#[diagnostic::on_unimplemented(
    message = "in device code, `?` applies to `Option`, `Result` and `ControlFlow`"
)]
pub trait Try: Sized {
    /// What it goes on with.
    type Output: DeviceType;
    /// What it returns early with.
    type Residual: DeviceType;

    fn branch(self) -> Result<Self::Output, Self::Residual>;
    fn from_output(output: Self::Output) -> Self;
}

/// A type that `?` can return.
#[library]
pub trait FromResidual<R>: Sized {
    fn from_residual(residual: R) -> Self;
}

/// The residual of `None`.
#[library]
pub struct Absent;

/// The residual of `Err`.
#[library]
pub struct Failed<E>(E);

#[library]
impl<T> Try for Option<T> {
    type Output = T;
    type Residual = Absent;

    fn branch(self) -> Result<T, Absent> {
        match self {
            Some(value) => Ok(value),
            None => Err(Absent {}),
        }
    }

    fn from_output(output: T) -> Self {
        Some(output)
    }
}

#[library]
impl<T> FromResidual<Absent> for Option<T> {
    fn from_residual(_: Absent) -> Self {
        None
    }
}

#[library]
impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = Failed<E>;

    fn branch(self) -> Result<T, Failed<E>> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(Failed(error)),
        }
    }

    fn from_output(output: T) -> Self {
        Ok(output)
    }
}

#[library]
impl<T, E, F: From<E>> FromResidual<Failed<E>> for Result<T, F> {
    fn from_residual(residual: Failed<E>) -> Self {
        Err(F::from(residual.0))
    }
}

#[library(foreign)]
#[derive(Clone, PartialEq, Hash)]
enum ControlFlow<B, C> {
    Continue(C),
    Break(B),
}

/// The residual of `Break`.
#[library]
pub struct Broken<B>(B);

#[library]
impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;
    type Residual = Broken<B>;

    fn branch(self) -> Result<C, Broken<B>> {
        match self {
            ControlFlow::Continue(value) => Ok(value),
            ControlFlow::Break(value) => Err(Broken(value)),
        }
    }

    fn from_output(output: C) -> Self {
        ControlFlow::Continue(output)
    }
}

#[library]
impl<B, C> FromResidual<Broken<B>> for ControlFlow<B, C> {
    fn from_residual(residual: Broken<B>) -> Self {
        ControlFlow::Break(residual.0)
    }
}

#[library(extension = ControlFlowMethods)]
impl<B, C> ControlFlow<B, C> {
    fn is_break(&self) -> bool {
        matches!(self, ControlFlow::Break(_))
    }

    fn is_continue(&self) -> bool {
        !self.is_break()
    }

    fn break_value(self) -> Option<B> {
        match self {
            ControlFlow::Continue(_) => None,
            ControlFlow::Break(value) => Some(value),
        }
    }

    fn continue_value(self) -> Option<C> {
        match self {
            ControlFlow::Continue(value) => Some(value),
            ControlFlow::Break(_) => None,
        }
    }

    fn map_break<T>(self, convert: impl FnOnce(B) -> T) -> ControlFlow<T, C> {
        match self {
            ControlFlow::Continue(value) => ControlFlow::Continue(value),
            ControlFlow::Break(value) => ControlFlow::Break(convert(value)),
        }
    }

    fn map_continue<T>(self, convert: impl FnOnce(C) -> T) -> ControlFlow<B, T> {
        match self {
            ControlFlow::Continue(value) => ControlFlow::Continue(convert(value)),
            ControlFlow::Break(value) => ControlFlow::Break(value),
        }
    }
}
