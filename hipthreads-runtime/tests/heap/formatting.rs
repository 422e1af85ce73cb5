//! `format!`, `write!` and `to_string`.

use std::cell::{Cell, RefCell};
use std::fmt::{self, Display, Write};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hipthreads::prelude::*;
use hipthreads::sync::Mutex;

use crate::alone::alone;
use crate::watchdog::watchdog;
use crate::{Log, same};

#[device_thread(owned)]
fn plain(bits: u128, letter: char, name: String) -> String {
    let mut text = format!(
        "{} {} {} {} {bits} {{{}}}",
        bits as u8, bits as u16, bits as u32, bits as u64, bits as usize
    );
    write!(text, "{1} {0} {1}", bits as i8, bits as i16).unwrap();
    writeln!(&mut text, " {} {wide} {}", bits as i32, bits as i128, wide = bits as i64).unwrap();
    writeln!(text).unwrap();
    let (boxed, counted): (Box<str>, _) = (name.as_str().into(), Rc::new(&letter));
    write!(text, "{letter}{}{name}{}{boxed}{counted}{}", bits % 2 == 0, &name[..], text.len())
        .unwrap();
    text + &letter.to_string() + &(bits as isize).to_string() + &"é".to_string() + &format!("")
}

#[test]
fn plain_placeholders_need_no_host() {
    let _watchdog = watchdog();
    let powers =
        (0..=38).map(|it| 10u128.pow(it)).chain([7, 15, 31, 63, 64, 127].map(|it| 1 << it));
    for bits in powers.flat_map(|it| [it - 1, it, it.wrapping_neg()]) {
        let letter = char::from_u32(bits as u32 % 0x11_0000).unwrap_or('a');
        assert_eq!(
            plain::task(bits, letter, "ß".into()).run(),
            Ok(plain(bits, letter, "ß".into()))
        );
    }
    // The host would refuse so much.
    let long = "long".repeat(1 << 19);
    assert!(plain::task(1, 'a', long.clone()).run() == Ok(plain(1, 'a', long)));
}

#[derive(Debug, DeviceType)]
struct Metres(f32, Vec<Option<String>>);

impl Display for Metres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} m", self.0)
    }
}

#[device]
fn append<T: Display>(out: &mut String, value: T) -> fmt::Result {
    writeln!(out, "{value} {}", value.to_string())?;
    out.write_char('.')?;
    out.write_str("..")
}

#[device_thread(owned)]
fn by_the_host(number: u32, width: usize) -> String {
    let length = Metres(number as f32 / 8.0, vec![None, Some("\n".into())]);
    let mut text = format!("{number:#x} {:>width$} {length:#?} {}", "right", 0.1 + number as f64);
    append(&mut text, &length).unwrap();
    append(&mut text, number).unwrap();
    append(&mut text, Box::new(number) as Box<dyn Display>).unwrap();
    let (cell, locked) = (RefCell::new(Cell::new(number)), Mutex::new(String::new()));
    write!(locked.lock(), concat!("{:?}", "{:?}"), cell, Mutex::new(number)).unwrap();
    text + &locked.into_inner()
}

#[test]
fn all_else_has_the_hosts_text() {
    let _watchdog = watchdog();
    for width in (0..70).chain([60_000]) {
        assert_eq!(by_the_host::task(77, width).run(), Ok(by_the_host(77, width)));
    }
}

/// Its own method hides the trait's.
#[derive(DeviceType)]
struct Renamed;

impl Display for Renamed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("shown")
    }
}

#[device]
impl Renamed {
    fn to_string(&self) -> &'static str {
        "own"
    }
}

#[device]
fn length_of(value: impl ToString) -> usize {
    value.to_string().len()
}

/// Each argument is evaluated once and in order, and the temporaries last as long as on the host.
#[device_thread]
fn in_order(fuse: u32, last: Option<u8>) -> Option<(u64, usize)> {
    let log = Log::new(fuse);
    let first = (format!("{1}{0}{1}", log.noisy(1).id, log.noisy(2).id), log.note(3)).0;
    let mut text = format!("{:?}{}", log.noisy(4).id, format!("{first:3}{}", last?));
    let mut append = |id| (write!(text, "{}", log.noisy(id).id), log.note(6)).0;
    append(5).ok()?;
    let lengths = [Renamed.to_string().len(), length_of(Renamed), length_of(-12)];
    let digits: usize = lengths.iter().map(ToString::to_string).map(|it| it.len()).sum();
    text.bytes().for_each(|byte| log.note(byte as u64));
    Some((log.digest.get(), 100 * digits + 10 * lengths[0] + lengths[1] + lengths[2]))
}

#[test]
fn arguments_and_names_mean_what_they_do_on_the_host() {
    for fuse in 0..5 {
        same!(in_order(fuse, Some(9)));
    }
    same!(in_order(0, None));
}

#[derive(DeviceType)]
enum Odd {
    Panics,
    Counts(Cell<u32>),
    Adds(AtomicU64),
    Locks(Mutex<u8>),
    Long(usize),
    Holds(Vec<u8>),
}

impl Display for Odd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Odd::Panics => panic!("no text for {}", 1 + 1),
            Odd::Counts(count) => write!(f, "{}", count.replace(count.get() + 1)),
            Odd::Adds(count) => write!(f, "{}", count.fetch_add(1, Relaxed)),
            Odd::Locks(count) => write!(f, "{}", std::mem::replace(&mut *count.lock(), 1)),
            Odd::Long(length) => f.write_str(&"x".repeat(*length)),
            Odd::Holds(bytes) => write!(f, "{}", bytes.len()),
        }
    }
}

#[device_thread(owned)]
fn show(odd: Odd) -> usize {
    odd.to_string().len()
}

#[device_thread]
fn show_what_is_not_sent(which: u32) -> usize {
    let counted = Rc::new(1);
    match which {
        0 => format!("{:?}", Rc::downgrade(&counted)).len(),
        1 => format!("{:?}", Mutex::new(counted)).len(),
        _ => {
            let hidden: &dyn Display = &Odd::Counts(Cell::new(0));
            hidden.to_string().len()
        }
    }
}

#[test]
fn a_thread_panics_rather_than_get_other_text() {
    let _watchdog = watchdog();
    let failure = |odd| show::task(odd).run().unwrap_err().to_string();
    assert!(failure(Odd::Panics).ends_with("no text for 2"));
    assert!(failure(Odd::Panics).contains("formatting.rs"));
    for odd in [Odd::Counts(Cell::new(0)), Odd::Adds(0.into()), Odd::Locks(0.into())] {
        assert!(failure(odd).contains("changed a cell"));
    }
    assert_eq!(show::task(Odd::Locks(1.into())).run(), Ok(1));
    assert_eq!(show::task(Odd::Long(1 << 20)).run(), Ok(1 << 20));
    assert!(failure(Odd::Long((1 << 20) + 1)).contains("at most 1 MiB"));
    assert_eq!(show::task(Odd::Holds(vec![0; 65_000])).run(), Ok(5));
    assert!(failure(Odd::Holds(vec![0; 65_536])).contains("64 KiB"));
    for which in 0..3 {
        let error = show_what_is_not_sent::task(which).run().unwrap_err();
        assert!(error.to_string().contains("the host cannot format"), "{error}");
    }
}

#[device_thread]
fn count_wrong(wrong: Ref<AtomicU64>) {
    let index = this_thread::index();
    let text = format!("{index:?}");
    wrong.fetch_add((text != index.to_string()) as u64, Relaxed);
}

#[device_thread]
fn say() {
    println!("said");
}

#[test]
fn a_crowd_is_answered_while_stdout_is_blocked() {
    alone(&[], || {
        let (stream, wrong) =
            (std::io::stdout().lock(), DeviceBox::new(AtomicU64::new(0)).unwrap());
        let speaker = spawn(say::task());
        count_wrong::task(wrong.share()).bulk(65_536).run().unwrap();
        assert_eq!((wrong.read_atomic(), speaker.is_finished()), (Ok(0), false));
        drop(stream);
        speaker.join().unwrap();
    });
}

#[derive(Clone, Copy, DeviceType)]
struct Tally(u8);

#[expect(clippy::to_string_trait_impl, reason = "it has no `Display`")]
impl ToString for Tally {
    fn to_string(&self) -> String {
        "|".repeat(self.0.into())
    }
}

#[device_thread]
fn text_length<T: Capture + ToString>(value: T) -> usize {
    value.to_string().len()
}

#[test]
fn a_bound_on_to_string_needs_no_device_side() {
    fn on_device<T: Capture + ToString + 'static>(value: T) -> usize {
        spawn(text_length::task(value)).join().unwrap()
    }
    let _watchdog = watchdog();
    assert_eq!((on_device(-120), on_device(1.5), on_device(Tally(7))), (4, 3, 7));
}
