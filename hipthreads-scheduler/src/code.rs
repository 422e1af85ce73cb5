//! Which thread bodies the kernel has, and loading more while threads are alive.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, RwLock};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_describe::Callee;
use hipthreads_kernels::headers::{self, Options};
use hipthreads_kernels::{Generated, Program};

use crate::{Runtime, lock};

/// The kernel has 14 bits for an entry.
const MAX_ENTRIES: usize = 1 << 14;

#[derive(Default)]
pub(crate) struct Code {
    program: Mutex<Program>,
    /// The bodies that the host has asked for and the loaded kernel has.
    ready: RwLock<HashMap<Callee, u32>>,
    /// How many entries the loaded kernel has, once there is one. Held while compiling.
    loaded: Mutex<Option<usize>>,
    printing: EntrySet,
}

/// Every spawn reads it, so it has no lock.
struct EntrySet([AtomicU64; MAX_ENTRIES / 64]);

impl Default for EntrySet {
    fn default() -> Self {
        Self([const { AtomicU64::new(0) }; MAX_ENTRIES / 64])
    }
}

impl Code {
    pub(crate) fn program(&self) -> MutexGuard<'_, Program> {
        lock(&self.program)
    }

    fn known(&self, body: Callee) -> Option<u32> {
        self.ready.read().ok().and_then(|ready| ready.get(&body).copied())
    }
}

/// Returns the entry of `body`, or 0 without one.
pub(crate) fn add_entries(
    program: &mut Program,
    with_registered: bool,
    body: Option<Callee>,
) -> Result<u32> {
    if with_registered {
        // One compilation for all, in an order that lets the next process find it cached. A body
        // that cannot be translated fails when it is used.
        for registered in hipthreads_describe::registry::registered_bodies() {
            let _ = program.add_entry(registered);
        }
    }
    let entry = body.map(|body| program.add_entry(body)).transpose();
    let entry = entry.map_err(|error| Error::new(ErrorKind::Compile, error.to_string()))?;
    Ok(entry.map_or(0, |entry| entry.0))
}

/// The whole translation unit for the bodies that have been added, and the entries that can print.
pub(crate) fn source_of(program: &mut Program, options: &Options) -> Result<(String, Vec<usize>)> {
    if program.entry_count() > MAX_ENTRIES {
        return Err(Error::new(ErrorKind::Compile, "there are over 16,384 thread bodies"));
    }
    let generated = program.generate(hipthreads_driver::is_dumping());
    let Generated { source, printing, ir } =
        generated.map_err(|why| Error::new(ErrorKind::Compile, why))?;
    let source = options.definitions() + &headers::translation_unit(&source);
    for (stage, text) in ir {
        hipthreads_driver::dump(&source, &format!("{stage}.ir"), text.as_bytes())?;
    }
    Ok((source, printing))
}

thread_local! {
    /// The last answer of [`Runtime::entry`], with its device.
    static RECENT: Cell<Option<(Callee, usize, u32)>> = const { Cell::new(None) };
}

impl Runtime {
    /// The entry that runs a body. The first use of a body may compile and load a new kernel.
    pub fn entry(&self, body: Callee) -> Result<u32> {
        let device = self.device.index();
        if let Some((recent, on, entry)) = RECENT.get()
            && (recent, on) == (body, device)
        {
            return Ok(entry);
        }
        let entry = match self.code.known(body) {
            Some(entry) => entry,
            None => {
                let entry = self.load(Some(body))?;
                if let Ok(mut ready) = self.code.ready.write() {
                    ready.insert(body, entry);
                }
                entry
            }
        };
        RECENT.set(Some((body, device, entry)));
        Ok(entry)
    }

    /// The entry that a body has or will have. It can run only after [`entry`](Self::entry), which
    /// compiles all that have been declared.
    pub fn declare(&self, body: Callee) -> Result<u32> {
        if let Some(entry) = self.code.known(body) {
            return Ok(entry);
        }
        let loaded = lock(&self.code.loaded);
        add_entries(
            &mut self.code.program(),
            loaded.is_none() && self.settings.precompile,
            Some(body),
        )
    }

    /// Whether a thread of a loaded entry can print, or spawn one that can.
    #[inline]
    pub fn prints(&self, entry: u32) -> bool {
        self.code.printing.0[entry as usize / 64].load(Relaxed) >> (entry % 64) & 1 == 1
    }

    /// Makes sure that there is a kernel, as events and scopes need one too.
    pub fn ensure_kernel(&self) -> Result<()> {
        if self.waves().is_some() { Ok(()) } else { self.load(None).map(drop) }
    }

    #[cold]
    fn load(&self, body: Option<Callee>) -> Result<u32> {
        let mut loaded = lock(&self.code.loaded);
        let mut program = self.code.program();
        let entry = add_entries(&mut program, loaded.is_none() && self.settings.precompile, body)?;
        if loaded.is_some_and(|count| body.is_none() || (entry as usize) < count) {
            return Ok(entry);
        }
        let count = program.entry_count();
        let (source, printing) = source_of(&mut program, &self.settings.kernel)?;
        for entry in printing {
            self.code.printing.0[entry / 64].fetch_or(1 << (entry % 64), Relaxed);
        }
        let images = program.images().to_vec();
        drop(program);
        let object = self.device.compile(&source)?;
        self.paused(|machine| {
            machine.add_images(&images)?;
            machine.install(self.device.load(&object)?)?;
            self.set_waves(machine.root.waves);
            Ok(())
        })?;
        *loaded = Some(count);
        Ok(entry)
    }
}
