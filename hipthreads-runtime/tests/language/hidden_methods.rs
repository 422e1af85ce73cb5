//! A call goes to the method that rustc finds, or is refused if that one has no `#[device]`.

use std::ops::Deref;

use hipthreads::prelude::*;

use crate::same;

/// Asserts that a body is refused at its first spawn, with this text in the error.
#[track_caller]
fn assert_refused<R: std::fmt::Debug>(run: impl FnOnce() -> hipthreads::Result<R>, text: &str) {
    let _watchdog = crate::watchdog::watchdog();
    let error = run().unwrap_err().to_string();
    assert!(error.contains(text), "`{error}` should say `{text}`");
}

#[device]
trait Figure {
    fn surface(&self) -> u32;

    fn corners(&self) -> u32 {
        4
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Square(u32);

#[device]
impl Figure for Square {
    fn surface(&self) -> u32 {
        self.0 * self.0
    }
}

#[derive(DeviceType)]
struct Scaled<T>(T);

#[device]
impl<T: Figure> Figure for Scaled<T> {
    fn surface(&self) -> u32 {
        2 * self.0.surface()
    }
}

impl Scaled<Square> {
    fn surface(&self) -> u32 {
        0
    }

    fn corners(&self) -> u32 {
        0
    }
}

#[device_thread]
fn by_path(n: u32) -> u32 {
    Scaled::<Square>::surface(&Scaled(Square(n)))
}

#[device_thread]
fn as_a_value(n: u32) -> u32 {
    [Scaled(Square(n))].iter().map(Scaled::<Square>::corners).sum()
}

#[device]
impl Scaled<Square> {
    fn twice(&self) -> u32 {
        2 * Self::corners(self)
    }
}

#[device_thread]
fn by_self(n: u32) -> u32 {
    Scaled(Square(n)).twice()
}

#[test]
fn a_path_to_a_method_without_the_attribute_is_refused() {
    let text = "has no `#[device]`, but hides a method that has";
    assert_refused(|| by_path::task(3).run(), text);
    assert_refused(|| as_a_value::task(3).run(), text);
    assert_refused(|| by_self::task(3).run(), text);
}

#[device]
trait Real: Copy {}

#[device]
impl Real for f32 {}

#[device]
impl Real for f64 {}

#[device]
#[derive(Clone, DeviceType)]
struct Length<T>(T);

#[device]
impl<T: Real> Figure for Length<T> {
    fn surface(&self) -> u32 {
        1
    }
}

#[allow(dead_code)]
impl<T: Real> Length<T> {
    fn corners(&self) -> u32 {
        0
    }
}

#[allow(dead_code)]
impl Length<f32> {
    fn surface(&self) -> u32 {
        0
    }

    fn clone(&self) -> Self {
        Self(0.0)
    }
}

#[derive(DeviceType)]
struct Endless;

#[device]
impl Iterator for Endless {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        Some(1)
    }
}

#[allow(dead_code)]
impl Endless {
    fn into_iter(self) -> Option<u32> {
        None
    }
}

#[derive(DeviceType)]
struct Turned<T>(T);

#[device]
impl<T: Figure> Figure for Turned<T> {
    fn surface(&self) -> u32 {
        self.0.surface()
    }
}

#[device]
impl<T: Figure> Iterator for Turned<T> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        Some(self.0.corners())
    }
}

#[allow(dead_code)]
impl<T: Figure> Turned<T> {
    fn surface(&self) -> u32 {
        0
    }

    fn corners(&self) -> u32 {
        0
    }

    fn next(&mut self) -> Option<u32> {
        None
    }
}

#[device_thread]
fn other_instances() -> [u32; 4] {
    fn by_bound(shape: impl Figure) -> u32 {
        shape.surface() + shape.corners()
    }
    let first = IntoIterator::into_iter(Endless).next().unwrap();
    let first = first + by_bound(Turned(Square(2))) + Turned(Square(2)).take(2).sum::<u32>();
    [Length(1f64).surface(), Length(2f64).clone().0 as u32, by_bound(Length(1f32)), first]
}

#[test]
fn a_call_that_rustc_sends_to_the_trait_is_not() {
    same!(other_instances());
}

#[derive(DeviceType)]
struct Framed(Square);

#[device]
impl Deref for Framed {
    type Target = Square;

    fn deref(&self) -> &Square {
        &self.0
    }
}

/// rustc finds none of these first.
#[allow(dead_code)]
impl Framed {
    fn surface() {}
}

#[allow(dead_code)]
trait Later {
    fn corners(&mut self) -> u32 {
        0
    }
}

impl Later for Square {}

#[derive(Clone, Copy, DeviceType)]
#[repr(C, packed)]
struct Packed(u8, u32, Option<u32>);

#[device_thread]
fn not_hidden(n: u32) -> [u32; 6] {
    let (framed, packed) = (Framed(Square(n)), Packed(1, n, Some(n)));
    let field = if let Some(n) = packed.2 { packed.1.cmp_with(n) } else { 0 };
    let (nested, by_trait) = (Scaled(Scaled(Square(n))), Figure::surface(&Scaled(Square(n))));
    [
        framed.surface(),
        (&&&&&framed).corners(),
        nested.corners(),
        by_trait,
        Square::surface(&framed),
        field,
    ]
}

#[device]
trait Compare {
    fn cmp_with(self, other: u32) -> u32;
}

#[device]
impl Compare for u32 {
    fn cmp_with(self, other: u32) -> u32 {
        (self == other) as u32
    }
}

#[test]
fn a_method_that_hides_nothing_needs_no_attribute() {
    same!(not_hidden(3));
}

#[device]
trait Generic<U> {
    fn apply<R>(&self, f: impl Fn(&U) -> R) -> R;

    fn width<T>(&self, _: U) -> usize {
        size_of::<T>()
    }

    fn times<const N: u8>(&self, _: U) -> u8 {
        N
    }

    fn fresh<R: Default>(&self, _: U) -> R {
        R::default()
    }

    fn each(&self, first: U) -> impl Iterator<Item = u32> {
        let _ = first;
        1..4
    }
}

#[device]
impl Generic<u8> for Square {
    fn apply<R>(&self, f: impl Fn(&u8) -> R) -> R {
        f(&8)
    }
}

#[device]
impl Generic<bool> for Square {
    fn apply<R>(&self, f: impl Fn(&bool) -> R) -> R {
        f(&true)
    }
}

#[device]
trait Visit<V> {
    fn visit(self, visited: V) -> usize;
}

#[device]
impl<T> Visit<&[T]> for u8 {
    fn visit(self, visited: &[T]) -> usize {
        visited.len()
    }
}

#[device_thread]
fn inferred() -> (u8, usize, u8, u16, u32) {
    let square = || Square(1);
    let applied = square().apply(|n: &u8| n + n.visit(&[1, 2][..]) as u8);
    let (width, times) = (square().width::<u64>(true), square().times::<7>(1));
    (applied, width, times, square().fresh(true), square().each(false).sum())
}

#[test]
fn type_arguments_come_from_wherever_the_host_finds_them() {
    same!(inferred());
}

#[device]
trait Join<'a, B: ?Sized = Self, C = Option<u8>, const N: usize = 1> {
    fn join(&self, other: &'a B) -> u32;
}

#[device]
impl Join<'_> for Square {
    fn join(&self, other: &Self) -> u32 {
        self.0 + other.0
    }
}

#[device]
impl<'a> Join<'a, [u8], u8, 2> for Square {
    fn join(&self, other: &'a [u8]) -> u32 {
        self.0 + other.len() as u32
    }
}

#[device]
trait Counted<const N: usize> {
    fn first(&self, values: [u32; N]) -> u32 {
        values[0]
    }
}

#[device]
impl Counted<1> for Square {}

#[device]
impl Counted<{ 1 + 1 }> for Square {
    fn first(&self, values: [u32; 2]) -> u32 {
        values[1]
    }
}

#[device_thread]
fn joined() -> [u32; 4] {
    let square = || Square(1);
    let (same, bytes) = (square().join(&Square(2)), square().join(&b"abc"[..]));
    [same, bytes, square().first([5]), square().first([6, 7])]
}

#[test]
fn so_do_a_traits_own_arguments() {
    same!(joined());
}

#[device]
trait Aging: Copy {
    #[deprecated]
    fn old(self, n: u32) -> u32 {
        #[allow(deprecated)]
        if n == 0 { 1 } else { 2 * self.old(n - 1) }
    }

    #[cfg_attr(test, deprecated = "use `young`")]
    fn older(self) -> u32 {
        2
    }

    #[deprecated(since = "TBD")]
    fn soon(self) -> u32 {
        3
    }

    #[cfg_attr(not(test), deprecated)]
    fn young(self, n: u32) -> u32 {
        if n == 0 { 4 } else { self.young(n - 1) + 1 }
    }
}

#[device]
impl Aging for u8 {}

#[device_thread]
#[allow(deprecated)]
fn aged(n: u8) -> [u32; 4] {
    [n.old(3), n.older(), n.soon(), n.young(2)]
}

#[test]
fn a_traits_method_may_be_deprecated_or_call_itself() {
    same!(aged(1));
}

#[device]
fn conversions<A: Into<u32>, B, I: Iterator<Item = u32>>(
    (a, b): (A, B),
    (first, second): (I, impl IntoIterator<Item = u32>),
) -> u32
where
    u32: From<B>,
{
    let (a, b): (u32, u32) = (a.into(), b.into());
    #[allow(clippy::useless_conversion)]
    let first = first.into_iter();
    a + b + first.chain(second.into_iter().skip(1)).sum::<u32>()
}

#[device_thread]
fn converted() -> u32 {
    conversions((1u8, 2u16), (3..5, [5, 6]))
}

#[test]
fn a_type_parameter_converts_by_a_bound_or_by_a_blanket_impl() {
    same!(converted());
}

#[device]
impl From<Scaled<u8>> for u32 {
    fn from(scaled: Scaled<u8>) -> u32 {
        2 * u32::from(scaled.0)
    }
}

#[device]
fn by_clauses<T, I: Iterator>(scaled: Scaled<T>, mut items: I) -> u32
where
    Scaled<T>: Into<u32>,
    I::Item: TryInto<u8>,
{
    scaled.into() + items.next().map_or(0, |it| it.try_into().map_or(1, u32::from))
}

#[device_thread]
fn converted_by_clauses() -> (u32, u32, bool) {
    let narrow: Result<u8, _> = 300u32.try_into();
    (by_clauses(Scaled(3u8), 7u32..9), Scaled(4u8).into(), narrow.is_ok())
}

#[test]
fn so_does_any_type_by_a_where_clause() {
    same!(converted_by_clauses());
}

#[derive(DeviceType)]
struct Layer<T>(T);

#[device]
impl<T> Deref for Layer<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[device]
fn layered<T>(value: T) -> Layer<Layer<Layer<Layer<T>>>> {
    Layer(Layer(Layer(Layer(value))))
}

#[device_thread]
fn far(n: u32) -> [u32; 5] {
    fn by_bound(shape: &&&&&&&&impl Figure) -> u32 {
        shape.surface()
    }
    let (square, mut array) = (Square(n), layered([n, 1]));
    [
        (&&&&&&&&&&&&square).surface(),
        layered(layered(layered(&Framed(square)))).corners(),
        layered(&mut layered(&mut array)).len() as u32,
        layered(layered(n)).pow(2),
        by_bound(&&&&&&&&square),
    ]
}

#[test]
fn a_receiver_may_be_any_number_of_dereferences_away() {
    same!(far(3));
}

#[device]
trait Pick<const WIDE: bool, T = Option<u8>> {
    fn pick(&self, from: Flagged<WIDE, T>) -> u32;
}

#[derive(DeviceType)]
struct Flagged<const WIDE: bool, T>(T);

#[device]
impl Pick<false> for Square {
    fn pick(&self, _: Flagged<false, Option<u8>>) -> u32 {
        1
    }
}

#[device]
impl Pick<true> for Square {
    fn pick(&self, _: Flagged<true, Option<u8>>) -> u32 {
        2
    }
}

#[device]
impl Pick<true, u8> for Square {
    fn pick(&self, _: Flagged<true, u8>) -> u32 {
        3
    }
}

#[device_thread]
fn picked() -> [u32; 3] {
    let square = || Square(1);
    [
        square().pick(Flagged::<false, _>(Some(0))),
        square().pick(Flagged::<true, _>(Some(0))),
        square().pick(Flagged::<true, _>(0)),
    ]
}

#[test]
fn impls_may_differ_only_in_a_constant_or_a_defaulted_parameter() {
    same!(picked());
}

#[device]
trait Depth: Copy {
    fn depth(self, n: u32) -> u32 {
        fn below(n: u32) -> u32 {
            if n == 0 { 0 } else { 0u8.depth(n - 1) }
        }
        below(n) + 1
    }
}

#[device]
impl Depth for u8 {}

#[device_thread]
fn depth(n: u32) -> u32 {
    1u8.depth(n)
}

#[test]
fn a_function_inside_a_default_method_may_call_that_method() {
    same!(depth(3));
}

/// The checks of a call use methods of these names.
#[device]
trait Helpers: Sized {
    fn receiver(self) -> u32 {
        1
    }

    fn way(&self) -> u32 {
        2
    }

    fn search(&self, n: u32) -> u32 {
        n
    }

    fn rivals(&self) -> u32 {
        4
    }

    fn deref(&self) -> u32 {
        5
    }
}

mod without_deref {
    use super::{Helpers, Square};

    #[hipthreads::device]
    impl Helpers for Square {}

    #[hipthreads::device_thread]
    pub fn helpers() -> [u32; 5] {
        let square = Square(1);
        [square.receiver(), square.way(), square.search(3), square.rivals(), square.deref()]
    }
}

#[test]
fn a_method_may_have_the_name_of_a_helper() {
    use without_deref::helpers;
    same!(helpers());
}
