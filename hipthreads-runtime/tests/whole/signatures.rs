//! Values that pass between ordinary device code and a module.

use hipthreads::ErrorKind;
use hipthreads::prelude::*;
use hipthreads::task;

use crate::panics::message_of;
use crate::watchdog::watchdog;

#[device(rustc)]
mod passing {
    pub type Outcome<T> = Result<T, (u8, u128)>;

    pub fn mixed(
        a: u8,
        (b, c): (u16, f64),
        d: Option<char>,
        _: (),
        e: [(bool, i64); 2],
    ) -> (Option<u64>, u8, [Option<bool>; 2]) {
        (d.map(|d| d as u64 + u64::from(b) + c as u64 + e[1].1 as u64), a, [Some(e[0].0), None])
    }

    pub fn nested(value: Outcome<Option<(u8, u32)>>) -> Outcome<Option<(u32, u8)>> {
        value.map(|it| it.map(|(a, b)| (b, a))).map_err(|(a, b)| (a + 1, b + 1))
    }

    pub fn longest<'a>(words: &[&'a str], otherwise: Option<&'a str>) -> &'a str {
        words.iter().copied().max_by_key(|it| it.len()).or(otherwise).unwrap_or("none at all")
    }

    pub fn halves(values: &mut [f32]) -> (&mut [f32], &mut [f32]) {
        values.split_at_mut(values.len() / 2)
    }

    pub fn sort(pairs: &mut [(u8, u32)], least: &mut Option<u32>, by: &(u8, u64)) {
        pairs.sort_unstable();
        *least = pairs.first().map(|it| it.1 + by.1 as u32);
        assert!(by.0 == 0, "afterwards");
    }

    pub fn never(text: &str) -> ! {
        panic!("{text}")
    }

    /// Only the host can call it.
    pub fn generic<T: Default>(_: Vec<T>) -> T {
        T::default()
    }

    pub struct Stack {
        pub items: Vec<u64>,
        drops: *mut u32,
    }

    impl Stack {
        pub fn new(drops: &mut u32) -> Self {
            Self { items: Vec::new(), drops }
        }

        pub fn push(&mut self, item: u64) -> &mut Self {
            self.items.push(item);
            self
        }

        pub fn items(&self) -> &[u64] {
            &self.items
        }

        pub fn unless_empty(self) -> Option<Stack> {
            (!self.items.is_empty()).then_some(self)
        }
    }

    impl Drop for Stack {
        fn drop(&mut self) {
            // SAFETY: the tests keep the count alive.
            unsafe { *self.drops += 1 };
        }
    }

    #[derive(Clone, Copy)]
    pub enum Sign {
        Plus,
        Minus,
    }

    pub fn sign(x: i32) -> Sign {
        if x < 0 { Sign::Minus } else { Sign::Plus }
    }

    /// Its names mean other things than in `text`.
    pub mod namesakes {
        use std::fmt::Error as Words;

        pub type Length = String;

        pub fn for_the_host(length: Length, _: Words) -> usize {
            length.len()
        }
    }

    pub mod text {
        use super::*;

        pub type Length = i64;

        pub fn count(words: Words<'_>, _: Sign) -> Outcome<Length> {
            Ok(words.0.count() as Length)
        }

        pub struct Words<'a>(std::str::SplitWhitespace<'a>);

        impl<'a> Words<'a> {
            pub fn new(text: &'a str) -> Self {
                Self(text.split_whitespace())
            }

            pub fn next_length(&mut self, sign: super::Sign) -> Option<i64> {
                self.0.next().map(|it| it.len() as i64 * [1, -1][sign as usize])
            }
        }
    }
}

macro_rules! same {
    ($($name:ident -> $output:ty $body:block)*) => {$(
        #[test]
        fn $name() {
            #[device_thread]
            fn body() -> $output $body

            let _watchdog = watchdog();
            assert_eq!(body::task().run().unwrap(), body());
        }
    )*};
}

same! {
    tuples_arrays_and_options -> (Option<u64>, u8, [Option<bool>; 2]) {
        passing::mixed(1, (2, 3.5), Some('é'), (), [(true, 4), (false, 5)])
    }

    results_behind_an_alias -> [passing::Outcome<Option<(u32, u8)>>; 3] {
        [passing::nested(Ok(Some((1, 2)))), passing::nested(Ok(None)), passing::nested(Err((3, 1 << 100)))]
    }

    references_and_strings -> (usize, u8, [f32; 5]) {
        let mut values = [0.0; 5];
        let (low, high) = passing::halves(&mut values);
        (low[1], high[0]) = (1.0, 2.0);
        (passing::longest(&["a", "ccc", "bb"], None).len(), passing::longest(&[], None).as_bytes()[5], values)
    }

    references_to_what_is_laid_out_differently -> ([(u8, u32); 3], Option<u32>) {
        let (mut pairs, mut least) = ([(3, 30), (1, 10), (2, 20)], None);
        passing::sort(&mut pairs, &mut least, &(0, 7));
        (pairs, least)
    }

    own_types_are_held_across_waits_and_dropped_once -> (u64, u32, bool) {
        let mut drops = 0;
        let mut stacks = vec![passing::Stack::new(&mut drops)];
        for item in 0..100 {
            stacks[0].push(item).push(1);
            this_thread::yield_now();
        }
        let stack = stacks.pop().unwrap().unless_empty().unwrap();
        this_thread::yield_now();
        let sum = stack.items().iter().sum();
        drop(stack);
        let is_gone = passing::Stack::new(&mut drops).unless_empty().is_none();
        (sum, drops, is_gone)
    }

    own_types_may_borrow_and_be_copied -> [Option<i64>; 3] {
        let (text, sign) = (String::from(" one three"), passing::sign(-1));
        let mut words = passing::text::Words::new(&text);
        let first = words.next_length(sign);
        this_thread::yield_now();
        [first, words.next_length(sign), passing::text::count(words, passing::sign(1)).ok()]
    }
}

#[test]
fn a_panic_drops_what_the_caller_holds() {
    let _watchdog = watchdog();
    let error = task!(move || -> () {
        let mut drops = 0;
        let mut stack = passing::Stack::new(&mut drops);
        stack.push(1);
        let (mut pairs, mut least) = (vec![(2, 2), (1, 1)], None);
        passing::sort(&mut pairs, &mut least, &(1, 0));
        passing::never("too late")
    });
    assert_eq!(message_of(error.run().unwrap_err()), "afterwards");
    assert_eq!(
        message_of(task!(move || -> u32 { passing::never("at once") }).run().unwrap_err()),
        "at once"
    );
    assert_eq!(
        passing::generic(vec![1]),
        passing::namesakes::for_the_host("".into(), std::fmt::Error)
    );
}

#[device]
mod wrapper {
    pub struct Wrapper(pub super::passing::Stack);

    impl std::ops::Deref for Wrapper {
        type Target = super::passing::Stack;

        fn deref(&self) -> &Self::Target {
            &self.0
        }
    }
}

/// Any other use of a field is a compile error.
#[test]
fn a_field_behind_a_deref_of_the_program_is_the_modules_own() {
    let _watchdog = watchdog();
    let task = task!(move || wrapper::Wrapper(passing::Stack::new(&mut 0)).items.len());
    let error = task.run().unwrap_err();
    assert!(
        error.kind() == ErrorKind::Compile && error.to_string().contains("fields and variants"),
        "{error}"
    );
}
