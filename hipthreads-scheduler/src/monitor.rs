//! The host thread that launches the kernel, serves it while it is resident, and sleeps otherwise.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, Result};
use hipthreads_abi::records::host_page::RESIDENT;
use hipthreads_driver::log_at;
use log::Level;

use crate::machine::Machine;
use crate::watching::Kernel;
use crate::{Runtime, lock};

const SHORTEST_NAP: Duration = Duration::from_micros(30);
const LONGEST_NAP: Duration = Duration::from_millis(1);
/// How often the driver is asked whether the kernel has faulted.
const FAULT_CHECK: Duration = Duration::from_millis(5);
/// How long a grown arena is kept with the kernel out.
const ARENA_GRACE: Duration = Duration::from_secs(1);
/// How long the end of the process waits for the kernel to leave.
pub(crate) const EXIT_PATIENCE: Duration = Duration::from_millis(200);
/// The same if there is a trace, which can be read only once the kernel has left.
const TRACE_PATIENCE: Duration = Duration::from_secs(10);

impl Runtime {
    /// Has the monitor look at what is being waited for.
    pub fn wake_monitor(&self) {
        if let Some(monitor) = self.monitor.get() {
            monitor.unpark();
        }
    }

    pub(crate) fn run_monitor(&self) {
        let mut tidied = true;
        while self.failure().is_none() {
            if self.pauses.load(SeqCst) > 0 {
                thread::park();
                continue;
            }
            let mut machine = lock(&self.machine);
            match self.do_what_is_due(&mut machine, &mut tidied) {
                Ok(Some(time)) => {
                    drop(machine);
                    thread::park_timeout(time.saturating_duration_since(Instant::now()));
                }
                Ok(None) => {
                    drop(machine);
                    thread::park();
                }
                Err(error) => self.fail(&machine, error),
            }
        }
    }

    /// Does what is due while the kernel is out, and returns when to look again.
    fn do_what_is_due(&self, machine: &mut Machine, tidied: &mut bool) -> Result<Option<Instant>> {
        // A submitter reads `leaving` under this lock, so it is seen here or it wakes us.
        let tail = lock(&self.submissions).ring.tail;
        let (now, alarm) = (Instant::now(), machine.next_alarm());
        if machine.has_kernel() && (machine.has_work(tail) || alarm.is_some_and(|due| due <= now)) {
            *lock(&self.stalled_since) = None;
            self.run_kernel(machine)?;
            *lock(&self.stalled_since) = machine.next_alarm().is_none().then_some(machine.left_at);
            *tidied = !machine.arena.has_grown();
            return Ok(Some(now));
        }
        self.wake_watchers(if machine.has_kernel() { Kernel::Out } else { Kernel::Missing });
        let report_at = self.report_failures(false);
        let tidy_at = (!*tidied).then(|| machine.left_at + ARENA_GRACE);
        if tidy_at.is_some_and(|due| due <= now) {
            *tidied = true;
            machine.trim_arena()?;
            if machine.root.frame_pages == 0 {
                machine.root.most_frame_pages = 0;
            }
        }
        Ok([alarm, tidy_at, report_at].into_iter().flatten().min())
    }

    fn run_kernel(&self, machine: &mut Machine) -> Result<()> {
        // Whoever pauses sets `pauses` and then `drain`, so one of the two is seen.
        self.page.drain.store(0, SeqCst);
        if self.pauses.load(SeqCst) > 0 {
            return Ok(());
        }
        machine.launch()?;
        let (mut eventful, mut checked) = (Instant::now(), Instant::now());
        while !machine.kernel_is_gone() {
            let now = Instant::now();
            let closing =
                self.page.leaving.load(Relaxed) != RESIDENT && now - eventful < 16 * LONGEST_NAP;
            if machine.arena.serve()? | self.read_messages() | self.wake_watchers(Kernel::Resident)
            {
                eventful = now;
            }
            if now - checked >= FAULT_CHECK {
                checked = now;
                self.report_failures(false);
                self.device.is_idle()?;
                if self.device.wants_idle() || machine.arena.is_bloated() {
                    self.page.drain.store(1, SeqCst);
                }
            }
            let nap = if closing { Duration::ZERO } else { (now - eventful) / 32 };
            let nap = nap.clamp(SHORTEST_NAP, LONGEST_NAP);
            thread::park_timeout(nap);
            if now.elapsed() < nap {
                eventful = now;
            }
        }
        machine.collect()?;
        if machine.arena.is_bloated() || self.device.wants_idle() {
            machine.trim_arena()?;
        }
        while self.read_messages() {}
        self.wake_watchers(Kernel::Out);
        Ok(())
    }

    /// Makes every pending and later wait return `error`. Waits guard borrowed memory, so first the
    /// kernel must be gone, or the driver must keep saying that it has faulted.
    pub(crate) fn fail(&self, machine: &Machine, error: Error) {
        self.page.drain.store(1, SeqCst);
        // No lane may wait for the arena to grow.
        self.page.denied.store(1, Relaxed);
        let mut faults = 0;
        while !machine.kernel_is_gone() && faults < 50 {
            match self.device.is_idle() {
                Ok(true) => break,
                Ok(false) => faults = 0,
                Err(_) => faults += 1,
            }
            self.read_messages();
            thread::sleep(LONGEST_NAP);
        }
        log_at!(Level::Error, "the scheduler on {} has stopped: {error}", self.device);
        let _ = self.failure.compare_exchange(0, error.code(), Release, Acquire);
        self.wake_watchers(Kernel::Missing);
        self.wake_monitor();
    }

    fn request_pause(&self) {
        self.pauses.fetch_add(1, SeqCst);
        self.page.drain.store(1, SeqCst);
        self.wake_monitor();
    }

    /// Runs `work` with the kernel out. Threads are suspended where they next can be, and go on
    /// afterwards.
    pub(crate) fn paused<T>(&self, work: impl FnOnce(&mut Machine) -> Result<T>) -> Result<T> {
        self.request_pause();
        let outcome = {
            let mut machine = lock(&self.machine);
            self.check().and_then(|()| work(&mut machine))
        };
        self.pauses.fetch_sub(1, SeqCst);
        self.wake_monitor();
        outcome
    }

    /// Takes the kernel off the device for good, so that the driver can shut down.
    pub(crate) fn shut_down(&self) {
        self.leave_device();
        self.await_backlog(EXIT_PATIENCE);
        self.output.await_all(EXIT_PATIENCE);
    }

    fn leave_device(&self) {
        self.request_pause();
        let is_traced = self.settings.trace.is_some();
        let deadline = Instant::now() + if is_traced { TRACE_PATIENCE } else { EXIT_PATIENCE };
        let machine = loop {
            match self.machine.try_lock() {
                Ok(machine) => break machine,
                Err(_) if Instant::now() < deadline => thread::sleep(SHORTEST_NAP),
                Err(_) if is_traced => {
                    return eprintln!("hipthreads: no trace was written, as a thread still runs");
                }
                Err(_) => return,
            }
        };
        self.report_failures(true);
        if let Some(trace) = &machine.trace
            && let Err(error) = trace.write(&machine, &self.code.program())
        {
            eprintln!("hipthreads: {error}");
        }
    }
}
