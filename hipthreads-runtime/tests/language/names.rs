//! Names: shadowed, reserved in C++, renamed, and made by macros.

use std::mem::{replace, swap};

use hipthreads::prelude::*;

use self::outer::inner::triple as thrice;
use crate::same;

mod outer {
    pub mod inner {
        #[hipthreads::device]
        pub fn triple(x: u32) -> u32 {
            super::double(x) + x
        }
    }

    #[hipthreads::device]
    pub(super) fn double(x: u32) -> u32 {
        2 * x
    }
}

#[derive(DeviceType)]
#[allow(non_snake_case)]
struct Class {
    r#struct: u32,
    größe: u32,
    threadIdx: u32,
}

#[device]
fn r#typeof(int: u32, r#loop: u32) -> u32 {
    int - r#loop
}

/// Has the name of a function of `core`.
#[device]
fn min(a: u32, b: u32) -> u32 {
    a + b
}

#[device_thread]
#[allow(non_snake_case)]
fn awkward(mut this: u32, N: u32) -> (u32, u32, u32) {
    fn local(x: u32) -> u32 {
        x + BIAS
    }
    const BIAS: u32 = 2;
    this += 1;
    let namespace = Class { r#struct: this, größe: 2, threadIdx: N };
    let this = this * 10;
    let mut template = {
        let this = this + 1;
        this
    };
    let mut lane = thrice(outer::double(namespace.größe)) + min(1, 2) + std::cmp::min(1, 2);
    swap(&mut template, &mut lane);
    let min = |x: u32| x + 1000;
    (
        this,
        r#typeof(replace(&mut lane, 0), namespace.r#struct) + lane,
        min(local(template + namespace.threadIdx)),
    )
}

#[test]
fn any_rust_name_works() {
    same!(awkward(4, 5));
}

macro_rules! with_own_names {
    ($name:ident, $parameter:ident, $value:expr, $label:lifetime) => {
        #[device_thread]
        fn $name($parameter: u32) -> u32 {
            let mut x = 100;
            $label: loop {
                'rounds: loop {
                    x += 1;
                    if x > 101 {
                        break 'rounds;
                    }
                    break $label;
                }
                x += 1000;
            }
            x + $value * 2
        }
    };
}

with_own_names!(hygienic, x, x + 1, 'rounds);

#[test]
fn a_macros_names_are_its_own() {
    assert_eq!(hygienic(1), 105);
    same!(hygienic(1));
}

#[device_thread]
#[allow(non_snake_case)]
fn capitals((M, N): (usize, usize)) -> usize {
    let [A, B] = [M + 1, N * 2];
    let mut sum = 0;
    for (I, J) in (0..A).zip(B..) {
        sum += I * J;
    }
    sum
}

#[test]
fn a_pattern_that_cannot_fail_binds_capitals() {
    same!(capitals((3, 4)));
}

mod shadowing {
    use ::hipthreads::{device, device_thread};

    /// Has the name of a crate.
    #[device]
    fn hipthreads_kernels(x: u32) -> u32 {
        x + 1
    }

    #[device_thread]
    pub fn count(n: u32) -> u32 {
        fn count(n: u32, total: u32) -> u32 {
            if n == 0 { total } else { count(n - 1, total + n) }
        }
        hipthreads_kernels(count(n, 0))
    }
}

#[test]
fn a_function_may_shadow_a_crate_or_another_function() {
    use shadowing::count;
    assert_eq!(count(4), 11);
    same!(count(4));
}

mod hidden_variables {
    use hipthreads::prelude::*;
    use hipthreads::task;

    use super::outer::inner;
    use crate::same;

    mod sizes {
        pub const WIDE: u32 = 100;
    }

    #[device_thread]
    #[allow(non_snake_case)]
    fn imports(WIDE: u32) -> [u32; 7] {
        let (triple, min, iter) = (|x: u32| x + 1, |a: u32, b: u32| a + b, 5);
        let outside = triple(min(WIDE, 1));
        {
            use std::cmp::min;
            use std::iter;

            use inner::triple;
            use sizes::WIDE;
            let (called, passed) = (triple(2), [4].map(triple)[0]);
            let inside = (|| triple(WIDE))();
            let spawned = task!(move || triple(iter)).run().unwrap();
            let triple = |x: u32| x + 1000;
            [outside, called, passed, inside, spawned, triple(min(1, 2)), iter::once(iter).sum()]
        }
    }

    #[test]
    fn an_import_hides_one_unless_it_is_a_module() {
        assert_eq!(imports(3), [5, 6, 12, 300, 15, 1001, 5]);
        same!(imports(3));
    }

    #[device_thread]
    #[allow(unused_imports)]
    fn unused_imports(fmt: u32) -> [u32; 4] {
        let (atomic, inner, support) = (2, |x: u32| x + 3, 4);
        {
            use std::fmt;
            use std::sync::atomic;

            use self::inner;
            use crate::watchdog as support;
            [fmt, atomic, inner(fmt), support]
        }
    }

    #[test]
    fn nor_does_a_module_that_no_path_starts_with() {
        assert_eq!(unused_imports(1), [1, 2, 4, 4]);
        same!(unused_imports(1));
    }

    #[device_thread]
    #[allow(non_snake_case, non_upper_case_globals)]
    fn constants(n: u32, N: u32) -> [u32; 3] {
        let inside = {
            const n: u32 = 10;
            const N: u32 = 20;
            [n + N, (|| n.pow(2))()]
        };
        [inside[0], inside[1], n + N]
    }

    #[test]
    fn so_does_a_constant() {
        same!(constants(1, 2));
    }

    #[test]
    #[allow(non_upper_case_globals)]
    fn a_task_captures_no_hidden_variable() {
        let (_watchdog, n, triple) = (crate::watchdog::watchdog(), 1u32, 2u32);
        let task = task!(move || {
            let outside = n + triple;
            {
                use inner::triple;
                const n: u32 = 10;
                outside + [n].map(triple)[0]
            }
        });
        assert_eq!(task.run(), Ok(33));
    }
}

mod swapped_variants {
    use std::convert::Infallible;

    use hipthreads::prelude::*;
    use hipthreads::sync::Mutex;

    use crate::same;

    #[derive(Clone, Copy, Debug, DeviceType)]
    pub enum Step<T> {
        Up { from: T, to: T },
        Down { from: T, to: T },
    }

    use Step::{Down as Up, Up as Down};

    type Alias = Step<i32>;

    #[device]
    fn parameter((Up { from: a, to: b } | Down { from: b, to: a }): Step<i32>) -> i32 {
        a - b
    }

    #[device_thread]
    fn named_fields(n: i32) -> (Step<i32>, Step<i32>, [i32; 8]) {
        let step = Up { from: n, to: 1 };
        let (Up { from: a, to: b } | Down { from: b, to: a }) = step;
        let closure = |(Up { from: a, to: b } | Down { from: b, to: a }): Step<i32>| a - b;
        let mut looped = 0;
        for Up { from: a, to: b } | Down { from: b, to: a } in [step] {
            looped = a - b;
        }
        let matched = match &step {
            Up { from, .. } => *from,
            Down { to, .. } => *to,
        };
        let tested = if let self::Down { .. } = step { 1 } else { 2 };
        let aliased = matches!(step, Alias::Down { .. }) as i32;
        let Up { from, .. } = step else { panic!() };
        let all = [a - b, closure(step), parameter(step), looped, matched, tested, aliased, from];
        (step, Alias::Up { from: n, to: 2 }, all)
    }

    #[test]
    fn a_variant_with_named_fields_is_the_one_that_is_imported() {
        same!(named_fields(5));
    }

    #[derive(DeviceType)]
    enum Sure {
        First(u32, Infallible),
        Second(u8, u32),
        Third { never: [Infallible; 1], value: u32 },
    }

    #[device_thread]
    fn cannot_fail(n: u32) -> [u32; 4] {
        use Sure::{Second as First, Second as Third};
        #[device]
        fn parameter(First(_, value): Sure) -> u32 {
            value
        }
        let First(_, a) = First(1, n);
        let (b, c);
        First(_, b) = First(1, n + 1);
        Third { 1: c, .. } = Third { 0: 1, 1: n + 2 };
        [a, b, c, parameter(First(1, n + 3))]
    }

    #[test]
    fn so_is_one_in_a_pattern_that_cannot_fail() {
        same!(cannot_fail(7));
    }

    #[device_thread]
    #[allow(unreachable_code, unused_variables)]
    fn left_out(n: u32) -> u32 {
        use Sure::Second as First;
        let pair = (First(1, n), ());
        match pair.0 {
            First(_, 0) => match return 5 {
                Sure::Second(_, value) => value,
            },
            First(_, value) => value,
        }
    }

    #[test]
    fn a_match_may_leave_out_a_variant_that_has_no_value() {
        same!(left_out(0));
        same!(left_out(7));
    }

    #[derive(Clone, Copy, Debug, DeviceType)]
    enum Answer {
        Some(u32),
        Many(u32),
        None,
        Unknown,
    }

    #[device_thread]
    fn prelude_names(n: u32) -> (Result<u32, u32>, Answer, Answer, [u32; 3]) {
        use Answer::{Many as Some, Unknown as None};
        use Result::{Err as Ok, Ok as Err};
        let (result, many) = (Ok(n), Some(n));
        let (Ok(a) | Err(a)) = result.map(|n| n + 1);
        let b = match Result::Ok(n) {
            Ok(n) => n,
            Err(n) => n + 1,
        };
        let score = |answer| match answer {
            Some(_) => 1,
            None => 2,
            _ => 3,
        };
        let all = [Answer::Some(0), Answer::Many(0), Answer::None, Answer::Unknown];
        (result, many, None, [a, b, all.into_iter().fold(0, |sum, it| 10 * sum + score(it))])
    }

    #[test]
    fn so_is_one_with_a_name_of_the_prelude() {
        same!(prelude_names(7));
    }

    /// The host has to make a value of each of these variants.
    #[derive(DeviceType)]
    enum Chain<'a> {
        Link { next: &'a Chain<'a>, text: &'a str },
        View { values: Option<Slice<'a, u32>>, lock: Mutex<u8> },
        End { text: &'a str },
    }

    #[device_thread]
    fn references() -> usize {
        use Chain::{End as Link, Link as View, View as End};
        let last = Link { text: "end" };
        let all = [&View { next: &last, text: "a" }, &End { values: None, lock: Mutex::new(0) }];
        all.into_iter().chain([&last]).fold(0, |sum, it| match it {
            Link { text } => 10 * sum + text.len(),
            View { text, .. } => 10 * sum + text.len(),
            End { .. } => 10 * sum + 7,
        })
    }

    #[test]
    fn so_is_one_that_holds_references() {
        same!(references());
    }
}

#[device_thread]
fn standard_macros(matches: u32) -> bool {
    use core::{assert, panic};
    assert!(matches > 0);
    if matches > 100 {
        panic!("too many");
    }
    std::assert_ne!(matches, 1);
    matches!(matches, 2..5)
}

#[test]
fn a_standard_macro_may_be_imported_or_share_a_variables_name() {
    same!(standard_macros(3));
    same!(standard_macros(101));
}

mod traits_and_globs {
    use hipthreads::prelude::*;

    use crate::same;

    /// Comes before its trait.
    #[device]
    impl Double for u32 {
        fn double(self) -> u32 {
            2 * self
        }
    }

    #[device]
    trait Double {
        fn double(self) -> u32;
    }

    /// Has a name of the prelude.
    #[device]
    trait Buffer {
        fn size(self) -> u32;
    }

    #[device]
    impl Buffer for u32 {
        fn size(self) -> u32 {
            self + 1
        }
    }

    #[device_thread]
    fn both(n: u32) -> u32 {
        let zero: u32 = <_>::default();
        n.double().size() + zero
    }

    #[test]
    fn a_trait_may_follow_its_impl_or_shadow_a_glob() {
        same!(both(3));
    }
}
