//! The methods of `RefCell`, and its guards.

use core::cell::{BorrowError, BorrowMutError, Ref, RefCell, RefMut};
use core::cmp::Ordering;
use core::ops::{Deref, DerefMut};

use hipthreads_describe::describe::pointers::TAIL_OFFSET;
use hipthreads_macros::library;

use crate::bridge::DeviceType;
use crate::library::builtin::{
    self, cast, from_mirror, into_mirror, mirror, offset, transmute, with_address, wrapping_add,
    wrapping_sub,
};

/// One borrow of a cell, which it sees without the value.
#[library(no_capture)]
pub struct Loan<'a>(&'a mut RefCell<()>);

destructor! {
    [] Loan<'_>: |this| {
        let count = borrows(this.0);
        *count = if *count < 0 { 0 } else { wrapping_sub(*count, 1) };
    }
}

impl<'a> Loan<'a> {
    /// A message's copy of the cell, free to be borrowed by the host.
    fn into_cell(self) -> &'a RefCell<()> {
        // SAFETY: the loan is not dropped, so the reference is not used again.
        let cell = unsafe { core::ptr::read(&core::mem::ManuallyDrop::new(self).0) };
        *cell = RefCell::new(());
        cell
    }
}

#[library]
fn borrows<'a, T: ?Sized>(cell: &RefCell<T>) -> &'a mut isize {
    builtin::deref(cast::<&RefCell<T>, *const isize>(cell))
}

#[library]
fn value_of<'a, T: ?Sized>(cell: &RefCell<T>) -> &'a mut T {
    with_address(cell, offset(cast::<&RefCell<T>, *const u8>(cell), TAIL_OFFSET))
}

/// Counts one more reader, or with -1 the writer.
#[library]
fn lend<'a, T: ?Sized>(cell: &RefCell<T>, change: isize) -> Loan<'a> {
    *borrows(cell) = wrapping_add(*borrows(cell), change);
    Loan(transmute(borrows(cell)))
}

#[library(extension = RefCellValues)]
impl<T> RefCell<T> {
    fn new(value: T) -> RefCell<T> {
        transmute((0isize, 0isize, value))
    }

    fn into_inner(self) -> T {
        transmute::<Self, (isize, isize, T)>(self).2
    }

    fn replace(&self, value: T) -> T {
        core::mem::replace(&mut *self.borrow_mut(), value)
    }

    fn replace_with<F: FnOnce(&mut T) -> T>(&self, make: F) -> T {
        let mut old = self.borrow_mut();
        let new = make(&mut old);
        core::mem::replace(&mut *old, new)
    }

    fn swap(&self, other: &Self) {
        core::mem::swap(&mut *self.borrow_mut(), &mut *other.borrow_mut());
    }

    fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }
}

#[library(extension = RefCellMethods)]
impl<T: ?Sized> RefCell<T> {
    fn try_borrow(&self) -> Result<Ref<'_, T>, BorrowError> {
        if *borrows(self) < 0 {
            return Err(from_mirror(Written));
        }
        Ok(from_mirror(Reading { value: value_of(self), loan: lend(self, 1) }))
    }

    fn try_borrow_mut(&self) -> Result<RefMut<'_, T>, BorrowMutError> {
        if *borrows(self) != 0 {
            return Err(from_mirror(Borrowed));
        }
        Ok(from_mirror(Writing { value: value_of(self), loan: lend(self, -1) }))
    }

    fn borrow(&self) -> Ref<'_, T> {
        let Ok(guard) = self.try_borrow() else { panic!("RefCell already mutably borrowed") };
        guard
    }

    fn borrow_mut(&self) -> RefMut<'_, T> {
        let Ok(guard) = self.try_borrow_mut() else { panic!("RefCell already borrowed") };
        guard
    }

    fn get_mut(&mut self) -> &mut T {
        value_of(self)
    }
}

#[library]
pub struct Written;

#[library]
pub struct Borrowed;

crate::__mirror!([] BorrowError => Written [], |_| Written, |_| {
    let cell = RefCell::new(());
    let _guard = cell.borrow_mut();
    cell.try_borrow().unwrap_err()
});

crate::__mirror!([] BorrowMutError => Borrowed [], |_| Borrowed, |_| {
    let cell = RefCell::new(());
    let _guard = cell.borrow();
    cell.try_borrow_mut().unwrap_err()
});

macro_rules! guards {
    ($($real:ident $mirror:ident $methods:ident $borrow:ident $($unique:ident)?;)*) => {$(
        #[library(no_capture)]
        pub struct $mirror<'a, T: ?Sized> {
            value: &'a $($unique)? T,
            loan: Loan<'a>,
        }

        crate::__mirror!(
            [<'a, T: DeviceType + ?Sized>] $real<'a, T> => $mirror<'a, T> [],
            |_| panic!("a borrow of a `RefCell` cannot be sent to the device"),
            |$mirror { value, loan }| {
                let value = core::ptr::NonNull::from(value).as_ptr();
                // SAFETY: this is the reference that the mirror held, for the lifetime that it had.
                $real::map(loan.into_cell().$borrow(), |_| unsafe { &$($unique)? *value })
            }
        );

        /// The translator looks for a type's `Deref` on its mirror.
        #[library(both)]
        impl<T: ?Sized> Deref for $mirror<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                self.value
            }
        }

        #[library]
        impl<T: ?Sized> Deref for $real<'_, T> {
            fn deref(&self) -> &T {
                mirror(self).value
            }
        }

        #[library(extension = $methods)]
        impl<'a, T: ?Sized> $real<'a, T> {
            fn map<U: ?Sized, F>(guard: Self, part: F) -> $real<'a, U>
            where
                F: FnOnce(&$($unique)? T) -> &$($unique)? U,
            {
                let $mirror { value, loan } = into_mirror(guard);
                from_mirror($mirror { value: part(value), loan })
            }
        }
    )*};
}

guards! {
    Ref Reading RefMethods borrow;
    RefMut Writing RefMutMethods borrow_mut mut;
}

#[library(both)]
impl<T: ?Sized> DerefMut for Writing<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value
    }
}

#[library]
impl<T: ?Sized> DerefMut for RefMut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        mirror(self).value
    }
}

#[library(extension = RefCopies)]
impl<'a, T: ?Sized> Ref<'a, T> {
    fn clone(guard: &Self) -> Self {
        from_mirror(Reading { value: mirror(guard).value, loan: lend(mirror(guard).loan.0, 1) })
    }
}

#[library]
impl<T: Clone> Clone for RefCell<T> {
    fn clone(&self) -> Self {
        RefCell::new(T::clone(&self.borrow()))
    }

    fn clone_from(&mut self, source: &Self) {
        T::clone_from(self.get_mut(), &source.borrow());
    }
}

#[library]
impl<T: Default> Default for RefCell<T> {
    fn default() -> Self {
        RefCell::new(T::default())
    }
}

conversions! {
    [T] T => RefCell<T>: |value| RefCell::new(value);
}

#[library]
impl<T: ?Sized + PartialEq> PartialEq for RefCell<T> {
    fn eq(&self, other: &Self) -> bool {
        *self.borrow() == *other.borrow()
    }
}

#[library]
impl<T: ?Sized + PartialOrd> PartialOrd for RefCell<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(&*self.borrow(), &*other.borrow())
    }
}

#[library]
impl<T: ?Sized + Ord> Ord for RefCell<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&*self.borrow(), &*other.borrow())
    }
}
