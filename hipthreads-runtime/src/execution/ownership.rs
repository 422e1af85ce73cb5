//! Values with destructors in a program. Types without one add no step.
//!
//! A strand owns its value for exactly as long as it has no error. So wherever an error can arise,
//! or a thread can be skipped, steps follow that drop what was left behind.

use std::mem;

use hipthreads_abi::error::Result;
use hipthreads_core::bridge::Capture;

use super::interpreter::{Loss, Step};
use super::program::{Place, Program};
use crate::thread::Destructor;

/// A value in a program's memory.
#[derive(Clone, Copy)]
pub(super) struct Owned {
    pub place: Place,
    pub destructor: Option<Destructor>,
}

impl Owned {
    pub(super) fn at<T: Capture>(place: Place) -> Self {
        Self { place, destructor: Destructor::of::<T>() }
    }
}

impl Program<'_> {
    /// Owns a value that has been written to the image, and that the caller must now forget.
    pub(super) fn take_over(&mut self, value: Owned) {
        if let Some(Destructor { on_host, bytes, .. }) = value.destructor {
            let bytes = self.image_at(value.place)[..bytes].to_vec();
            // SAFETY: the original is forgotten, and this runs only if the device never gets it.
            self.undo.add(move || unsafe { on_host(&bytes) });
        }
    }

    /// Moves a value into the image.
    pub(super) fn give<T: Capture>(&mut self, value: T) -> Result<Place> {
        let place = self.constants(std::slice::from_ref(&value))?;
        self.take_over(Owned::at::<T>(place));
        mem::forget(value);
        Ok(place)
    }

    /// Adds `steps`, and after them drops each value that they have lost in the given way.
    pub(super) fn guard(
        &mut self,
        values: &[(Loss, Owned)],
        steps: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if values.iter().any(|(_, value)| value.destructor.is_some()) {
            self.push(Step::Watch);
        }
        steps(self)?;
        values.iter().try_for_each(|&(loss, value)| self.discard_on(loss, value))
    }

    /// Drops the strand's value, which nothing takes.
    pub(super) fn discard(&mut self, value: Owned) -> Result<()> {
        self.guard(&[(Loss::Unwanted, value)], |_| Ok(()))
    }

    pub(super) fn discard_on(&mut self, loss: Loss, value: Owned) -> Result<()> {
        if let Some(destructor) = value.destructor {
            let entry = self.entry(destructor.on_device)?;
            self.push(Step::Discard { loss, entry, value: value.place });
        }
        Ok(())
    }
}
