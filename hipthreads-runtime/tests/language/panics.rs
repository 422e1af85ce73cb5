//! Panics: Rust's message, operands, file and line.

use std::fmt;

use hipthreads::prelude::*;

use crate::same;
use crate::watchdog::watchdog;

#[derive(Debug, DeviceType)]
struct Report<'a> {
    name: &'a str,
    values: &'a [Option<&'a u8>],
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}: {}>", self.name.to_uppercase(), self.values.len())
    }
}

#[device_thread]
fn failing(choice: usize, x: u8) -> u8 {
    let (width, float) = (7, 1.0f32 / 3.0);
    let report = Report { name: "né", values: &[Some(&x), None] };
    match choice {
        0 => panic!(),
        1 => panic!("quotes \" and \\ and */ and {{braces}} and %s\n"),
        2 => panic!("{x:#04x} {float:width$.3} {0:?} {0} {name}", report, name = report.name),
        3 => assert!(x > 200 && x < 100),
        4 => assert!(x == 0, "x is {}", x),
        5 => assert_eq!((x, 'a'), (1, 'b')),
        6 => assert_ne!(x, 5, "at {:.*}", 2, float),
        7 => unreachable!(),
        8 => unreachable!("{x}"),
        9 => todo!(),
        10 => unimplemented!("not {}", "yet"),
        11 => debug_assert_eq!(x, 0),
        12 => return [1, 2, 3][x as usize],
        13 => return None.unwrap(),
        14 => return Err::<u8, _>(report).expect("a report"),
        15 => return x * 60,
        _ => assert!(matches!(x, 0..=9)),
    }
    x
}

#[test]
fn messages_are_rusts() {
    for choice in 0..17 {
        same!(failing(choice, 5));
    }
}

#[device_thread]
fn located(choice: u32) -> u32 {
    const FIRST: u32 = line!();
    let value = [FIRST][(choice == 1) as usize];
    let value = value / (choice != 2) as u32;
    let value = Some(value).filter(|_| choice != 3).unwrap();
    unless_four(choice, value)
}

#[device]
#[track_caller]
fn unless_four(choice: u32, value: u32) -> u32 {
    assert_ne!(choice, 4);
    value
}

#[test]
fn a_panic_names_the_users_line() {
    let _watchdog = watchdog();
    let first = located::task(0).run().unwrap();
    for choice in 1..=4 {
        let error = located::task(choice).run().unwrap_err().to_string();
        assert!(error.contains(&format!("{}:{}:", file!(), first + choice)), "{error}");
    }
}

#[device]
trait Limit {
    #[track_caller]
    fn tracked(&self, choice: u32);
    #[cfg_attr(test, track_caller)]
    fn tracked_here(&self, choice: u32);
    #[cfg_attr(not(test), track_caller)]
    fn untracked(&self, choice: u32);
}

#[derive(DeviceType)]
struct Fussy(u32);

#[device]
impl Limit for Fussy {
    fn tracked(&self, choice: u32) {
        assert_ne!(choice, 1);
    }

    fn tracked_here(&self, choice: u32) {
        assert_ne!(choice, 2);
    }

    fn untracked(&self, choice: u32) {
        assert_ne!(choice, 5, "on line {}.", line!());
    }
}

#[device]
impl std::ops::Index<u32> for Fussy {
    type Output = u32;

    fn index(&self, choice: u32) -> &u32 {
        assert_ne!(choice, 3);
        &self.0
    }
}

#[device]
impl std::ops::IndexMut<u32> for Fussy {
    fn index_mut(&mut self, choice: u32) -> &mut u32 {
        assert_ne!(choice, 4);
        &mut self.0
    }
}

#[device_thread]
fn inheriting(choice: u32) -> u32 {
    let mut fussy = Fussy(line!());
    fussy.tracked(choice);
    fussy.tracked_here(choice);
    let first = fussy[choice];
    fussy[choice] = 0;
    fussy.untracked(choice);
    first
}

#[test]
fn a_method_inherits_track_caller_from_its_trait() {
    let _watchdog = watchdog();
    let first = inheriting::task(0).run().unwrap();
    let error = |choice| inheriting::task(choice).run().unwrap_err().to_string();
    for choice in 1..=4 {
        let error = error(choice);
        assert!(error.contains(&format!("{}:{}:", file!(), first + choice)), "{error}");
    }
    let error = error(5);
    let line = error.split("on line ").nth(1).unwrap().split('.').next().unwrap();
    assert!(error.contains(&format!("{}:{line}:", file!())), "{error}");
}

#[device_thread]
fn trailing_comma(x: u32) {
    assert!(matches!(x, 0..=3) || x.is_power_of_two(),);
}

#[test]
fn an_assertion_keeps_its_spacing() {
    same!(trailing_comma(5));
}

#[device]
#[cfg_attr(test, cfg_attr(not(test), track_caller), cfg_attr(test, track_caller))]
fn tracked_by_a_later_part(choice: u32) {
    assert_ne!(choice, 1);
}

#[device]
trait Parts {
    #[cfg_attr(test, cfg_attr(not(test), track_caller), inline, track_caller)]
    fn inherited(&self, choice: u32) {
        assert_ne!(choice, 0);
    }
}

#[device]
impl Parts for Fussy {
    fn inherited(&self, choice: u32) {
        assert_ne!(choice, 2);
    }
}

#[device_thread]
fn in_parts(choice: u32) -> u32 {
    let first = line!();
    tracked_by_a_later_part(choice);
    Fussy(0).inherited(choice);
    first
}

#[test]
fn any_part_of_a_cfg_attr_may_give_track_caller() {
    let _watchdog = watchdog();
    let first = in_parts::task(0).run().unwrap();
    for choice in 1..=2 {
        let error = in_parts::task(choice).run().unwrap_err().to_string();
        assert!(error.contains(&format!("{}:{}:", file!(), first + choice)), "{error}");
    }
}
