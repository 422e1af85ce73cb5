//! A `Display` that waits for the device, while it formats what a device thread said.

use std::fmt::{self, Display, Formatter};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use hipthreads::prelude::*;
use hipthreads::{Event, Signal};

use crate::watchdog::watchdog;

/// For each test: where its `Display` gets a signal to wait for, and says that it does.
type Errand = (Receiver<Signal>, Sender<()>);
static ERRANDS: Mutex<[Option<Errand>; 3]> = Mutex::new([const { None }; 3]);

fn errand(test: usize) -> (Sender<Signal>, Receiver<()>) {
    let ((signals, given), (says, said)) = (channel(), channel());
    ERRANDS.lock().unwrap()[test] = Some((given, says));
    (signals, said)
}

#[derive(DeviceType)]
struct Waits(usize);

impl Display for Waits {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (given, says) = ERRANDS.lock().unwrap()[self.0].take().unwrap();
        let signal = given.recv().unwrap();
        says.send(()).unwrap();
        let outcome = signal.wait();
        says.send(()).unwrap();
        if self.0 == 0 { Ok(()) } else { write!(f, "{:?}", outcome.map_err(|it| it.kind())) }
    }
}

#[device_thread]
fn prints() -> u32 {
    print!("{}", Waits(0));
    7
}

#[device_thread]
fn panics() {
    panic!("{}", Waits(1));
}

#[test]
fn that_of_a_print_or_a_panic_can_wait_for_its_own_thread() {
    let _watchdog = watchdog();
    let ((signals, said), thread) = (errand(0), spawn(prints::task()));
    signals.send(thread.signal()).unwrap();
    assert_eq!((thread.join(), said.iter().count()), (Ok(7), 2));

    let ((signals, _said), thread) = (errand(1), spawn(panics::task()));
    signals.send(thread.signal()).unwrap();
    let error = thread.join().unwrap_err().to_string();
    assert!(error.ends_with("Err(Panic)"), "{error}");
}

#[device_thread]
fn formats(value: f32) -> usize {
    format!("{value:?}").len()
}

#[derive(DeviceType)]
struct Spawns;

impl Display for Spawns {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:?}", formats::task(1.25).run())
    }
}

#[device_thread]
fn shows_a_result() {
    let text = format!("{Spawns}");
    panic!("{Spawns} {text}");
}

#[test]
fn it_can_run_a_thread_that_formats() {
    let _watchdog = watchdog();
    let error = shows_a_result::task().run().unwrap_err().to_string();
    assert!(error.ends_with("Ok(4) Ok(4)"), "{error}");
}

#[device_thread]
fn is_kept_waiting() -> bool {
    format!("{}", Waits(2)) == "Ok(())"
}

#[test]
fn that_of_format_holds_up_no_other_thread() {
    let _watchdog = watchdog();
    let ((signals, said), event) = (errand(2), Event::new().unwrap());
    let kept = spawn(is_kept_waiting::task());
    signals.send(event.signal()).unwrap();
    said.recv().unwrap();
    assert_eq!((formats::task(0.5).run(), kept.is_finished()), (Ok(3), false));
    event.set();
    assert_eq!(kept.join(), Ok(true));
}
