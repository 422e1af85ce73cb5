//! Arguments and results, between the layout that rustc gives a type and the one that device code does.
//!
//! `hipthreads_describe::types` defines the second: C's, with a tag of one byte before an enum's variants.

use std::mem::{ManuallyDrop, MaybeUninit};

/// A size and an alignment in device code.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    size: usize,
    align: usize,
}

impl Layout {
    /// That of a type which is the same on both sides.
    pub const fn of<T>() -> Self {
        Self { size: size_of::<T>(), align: if size_of::<T>() == 0 { 1 } else { align_of::<T>() } }
    }

    const fn record(mut fields: &[Self]) -> Self {
        let mut whole = Self::of::<()>();
        while let [field, rest @ ..] = fields {
            whole.size = whole.size.next_multiple_of(field.align) + field.size;
            whole.align = larger(whole.align, field.align);
            fields = rest;
        }
        Self { size: whole.size.next_multiple_of(whole.align), align: whole.align }
    }

    /// Its variants start at its alignment.
    const fn either(a: Self, b: Self) -> Self {
        let variants = Self { size: larger(a.size, b.size), align: larger(a.align, b.align) };
        Self::record(&[Self::of::<u8>(), variants])
    }
}

const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// A type in the signature of a function that device code calls.
///
/// # Safety
///
/// The items must agree with the type's `DeviceType`. The defaults are for one whose bytes are the same.
pub unsafe trait Crosses: Sized {
    /// In device code.
    const LAYOUT: Layout = Layout::of::<Self>();
    /// Whether its bytes are the same there.
    const IS_PLAIN: bool = true;

    /// Moves a value out of device code's memory.
    ///
    /// # Safety
    ///
    /// One must be there.
    #[inline]
    unsafe fn read(at: *const u8) -> Self {
        let mut value = MaybeUninit::<Self>::uninit();
        // SAFETY: the caller vouches for the bytes. Those of a zero-sized value may be at any address.
        unsafe {
            if size_of::<Self>() > 0 {
                value.as_mut_ptr().copy_from_nonoverlapping(at.cast(), 1);
            }
            value.assume_init()
        }
    }

    /// Moves it there.
    ///
    /// # Safety
    ///
    /// There must be room for it.
    #[inline]
    unsafe fn write(self, at: *mut u8) {
        let value = ManuallyDrop::new(self);
        if size_of::<Self>() > 0 {
            // SAFETY: the caller vouches for the room.
            unsafe { at.cast::<Self>().copy_from_nonoverlapping(&raw const *value, 1) };
        }
    }
}

macro_rules! plain {
    ($($ty:ty)*) => {$(
        // SAFETY: a scalar is the same everywhere.
        unsafe impl Crosses for $ty {}
    )*};
}

plain!(() u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char);

// SAFETY: the address comes first on both sides.
const _: () = assert!(unsafe {
    std::mem::transmute::<*const [u8], [usize; 2]>(std::ptr::slice_from_raw_parts(
        std::ptr::null(),
        3,
    ))[1]
        == 3
});

/// What a reference can point to, whether or not it has a size.
pub trait Referent {
    /// As in [`Crosses`].
    const IS_PLAIN: bool;
}

impl<T: Crosses> Referent for T {
    const IS_PLAIN: bool = T::IS_PLAIN;
}

impl<T: Crosses> Referent for [T] {
    const IS_PLAIN: bool = T::IS_PLAIN;
}

impl Referent for str {
    const IS_PLAIN: bool = true;
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        // SAFETY: a pointer is the same on both sides, and so must be what it points to.
        unsafe impl<T: Referent + ?Sized> Crosses for $reference {
            const LAYOUT: Layout = {
                assert!(T::IS_PLAIN, "a reference to a tuple, an `Option` or a `Result` must be a parameter of its own");
                Layout::of::<Self>()
            };
        }
    )*};
}

references!(&T, &mut T);

// SAFETY: the elements follow each other.
unsafe impl<T: Crosses, const N: usize> Crosses for [T; N] {
    const LAYOUT: Layout = match N {
        0 => Layout::of::<()>(),
        _ => Layout { size: N * T::LAYOUT.size, align: T::LAYOUT.align },
    };
    const IS_PLAIN: bool = T::IS_PLAIN;

    #[inline]
    unsafe fn read(at: *const u8) -> Self {
        // SAFETY: each is there.
        std::array::from_fn(|index| unsafe { T::read(at.add(index * T::LAYOUT.size)) })
    }

    #[inline]
    unsafe fn write(self, at: *mut u8) {
        for (index, element) in self.into_iter().enumerate() {
            // SAFETY: each has room.
            unsafe { element.write(at.add(index * T::LAYOUT.size)) };
        }
    }
}

// SAFETY: `None` is variant 0.
unsafe impl<T: Crosses> Crosses for Option<T> {
    const LAYOUT: Layout = Layout::either(Layout::of::<()>(), T::LAYOUT);
    const IS_PLAIN: bool = false;

    #[inline]
    unsafe fn read(at: *const u8) -> Self {
        // SAFETY: the tag says what follows.
        unsafe { (*at == 1).then(|| T::read(at.add(Self::LAYOUT.align))) }
    }

    #[inline]
    unsafe fn write(self, at: *mut u8) {
        // SAFETY: there is room for the tag and the value.
        unsafe {
            *at = self.is_some().into();
            self.into_iter().for_each(|value| value.write(at.add(Self::LAYOUT.align)));
        }
    }
}

// SAFETY: `Ok` is variant 0.
unsafe impl<T: Crosses, E: Crosses> Crosses for Result<T, E> {
    const LAYOUT: Layout = Layout::either(T::LAYOUT, E::LAYOUT);
    const IS_PLAIN: bool = false;

    #[inline]
    unsafe fn read(at: *const u8) -> Self {
        // SAFETY: the tag says what follows.
        unsafe {
            let value = at.add(Self::LAYOUT.align);
            if *at == 0 { Ok(T::read(value)) } else { Err(E::read(value)) }
        }
    }

    #[inline]
    unsafe fn write(self, at: *mut u8) {
        // SAFETY: there is room for the tag and either value.
        unsafe {
            *at = self.is_err().into();
            match self {
                Ok(value) => value.write(at.add(Self::LAYOUT.align)),
                Err(error) => error.write(at.add(Self::LAYOUT.align)),
            }
        }
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($field:ident)*) => {
        // SAFETY: the fields are in order.
        unsafe impl<$($field: Crosses),*> Crosses for ($($field,)*) {
            const LAYOUT: Layout = Layout::record(&[$($field::LAYOUT),*]);
            const IS_PLAIN: bool = false;

            #[inline]
            unsafe fn read(at: *const u8) -> Self {
                let mut fields = Arguments::at(at.cast_mut());
                // SAFETY: each is there.
                unsafe { ($(fields.take::<$field>(),)*) }
            }

            #[inline]
            #[allow(non_snake_case)]
            unsafe fn write(self, at: *mut u8) {
                let (mut fields, ($($field,)*)) = (Arguments::at(at), self);
                // SAFETY: each has room.
                unsafe { $($field.write(fields.next($field::LAYOUT));)* }
            }
        }
    };
}

tuples!(A B C D E F G H I J K L M N O P);

/// The fields of a tuple in device code, in turn.
#[derive(Debug)]
pub struct Arguments {
    start: *mut u8,
    offset: usize,
}

impl Arguments {
    /// Those of the tuple at an address.
    #[inline]
    pub fn at(start: *mut u8) -> Self {
        Self { start, offset: 0 }
    }

    #[inline]
    fn next(&mut self, field: Layout) -> *mut u8 {
        let at = self.offset.next_multiple_of(field.align);
        self.offset = at + field.size;
        self.start.wrapping_add(at)
    }

    /// Moves the next one out.
    ///
    /// # Safety
    ///
    /// It must be a `T`.
    #[inline]
    pub unsafe fn take<T: Crosses>(&mut self) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { T::read(self.next(T::LAYOUT)) }
    }

    /// Copies what the next one refers to.
    ///
    /// # Safety
    ///
    /// It must be a reference to a `T`, which is mutable if it says so.
    #[inline]
    pub unsafe fn borrow<T: Crosses>(&mut self, is_mutable: bool) -> Lent<T, [ManuallyDrop<T>; 1]> {
        // SAFETY: the caller vouches for it.
        unsafe {
            let home = self.take::<usize>() as *mut u8;
            Lent::new([ManuallyDrop::new(T::read(home))], home, is_mutable)
        }
    }

    /// The same for a slice.
    ///
    /// # Safety
    ///
    /// As for [`borrow`](Self::borrow).
    #[inline]
    pub unsafe fn borrow_slice<T: Crosses>(
        &mut self,
        is_mutable: bool,
    ) -> Lent<T, Vec<ManuallyDrop<T>>> {
        // SAFETY: the caller vouches for it.
        unsafe {
            let (home, length) = (self.take::<usize>() as *mut u8, self.take::<usize>());
            let read = |index| ManuallyDrop::new(T::read(home.add(index * T::LAYOUT.size)));
            Lent::new((0..length).map(read).collect(), home, is_mutable)
        }
    }
}

/// Copies of values whose layout differs in device code. If they can change, they go back when this is dropped.
#[derive(Debug)]
pub struct Lent<T: Crosses, Copies: AsMut<[ManuallyDrop<T>]>> {
    copies: Copies,
    home: Option<*mut u8>,
    element: std::marker::PhantomData<T>,
}

impl<T: Crosses, Copies: AsMut<[ManuallyDrop<T>]>> Lent<T, Copies> {
    fn new(copies: Copies, home: *mut u8, is_mutable: bool) -> Self {
        Self { copies, home: is_mutable.then_some(home), element: std::marker::PhantomData }
    }

    /// All of them.
    #[inline]
    pub fn all(&mut self) -> &mut [T] {
        // SAFETY: `ManuallyDrop` is transparent.
        unsafe { &mut *(std::ptr::from_mut(self.copies.as_mut()) as *mut [T]) }
    }

    /// The only one.
    #[inline]
    pub fn one(&mut self) -> &mut T {
        &mut self.all()[0]
    }
}

impl<T: Crosses, Copies: AsMut<[ManuallyDrop<T>]>> Drop for Lent<T, Copies> {
    #[inline]
    fn drop(&mut self) {
        let Some(home) = self.home else { return };
        for (index, copy) in self.copies.as_mut().iter_mut().enumerate() {
            // SAFETY: each came from there, and is not used again.
            unsafe { ManuallyDrop::take(copy).write(home.add(index * T::LAYOUT.size)) };
        }
    }
}

/// Asks whether a type has `Drop` itself. If it has not, the constant of [`Lacking`] is found.
#[derive(Debug)]
pub struct Probe<T>(std::marker::PhantomData<T>);

/// See [`Probe`].
pub trait Lacking {
    /// It has none.
    const HAS_DESTRUCTOR: bool = false;
}

impl<T> Lacking for Probe<T> {}

#[expect(drop_bounds, reason = "the question is whether the type itself implements `Drop`")]
impl<T: Drop> Probe<T> {
    /// It has one.
    pub const HAS_DESTRUCTOR: bool = true;
}

/// What must be the same in the host's copy of a type. `hipthreads-core`'s `opaque::agrees` has the same sum.
pub const fn shape<T>(has_destructor: bool) -> u64 {
    (size_of::<T>() as u64) << 8 | (align_of::<T>().ilog2() as u64) << 1 | has_destructor as u64
}
