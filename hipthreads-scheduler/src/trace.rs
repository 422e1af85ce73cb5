//! Writes what `core/trace.h` recorded in Chrome's trace format, which Perfetto opens.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_abi::records::Field;
use hipthreads_abi::records::trace::Span;
use hipthreads_driver::{Device, Memory};
use hipthreads_kernels::Program;
use hipthreads_kernels::ir::EntryId;

use crate::machine::Machine;

const SPAN_BYTES: usize = size_of::<Span>();
/// Shared among the waves. It keeps the file to a size that Perfetto can load.
const SPANS: usize = 1 << 19;

pub(crate) struct Trace {
    pub(crate) memory: Memory,
    pub(crate) spans_per_wave: usize,
    path: PathBuf,
    file: File,
}

impl Trace {
    /// Creates the file at once, so that a bad path is an error while it can still be returned.
    pub(crate) fn new(device: &'static Device, path: &Path, waves: usize) -> Result<Self> {
        let path = match device.index() {
            0 => path.to_owned(),
            index => path.with_extension(format!("{index}.json")),
        };
        let file = File::create(&path).map_err(|error| cannot_write(&path, &error))?;
        let spans_per_wave = (SPANS / waves).clamp(16, 1 << 14);
        let memory = device.allocate(waves * (spans_per_wave + 1) * SPAN_BYTES)?;
        // SAFETY: the memory was just allocated, with this size.
        unsafe { device.fill(memory.address(), 0, memory.len())? };
        Ok(Self { memory, spans_per_wave, path, file })
    }

    /// The kernel must be out.
    pub(crate) fn write(&self, machine: &Machine, program: &Program) -> Result<()> {
        let bytes = machine.read(self.memory.address(), self.memory.len())?;
        let spans_of = |ring: &[u8]| -> Vec<Span> {
            let spans = ring.chunks(SPAN_BYTES).skip(1).map(Span::read_from);
            let mut spans: Vec<_> = spans.filter(|span| span.steps > 0).collect();
            spans.sort_by_key(|span| span.start);
            spans
        };
        let rings = bytes.chunks_exact((self.spans_per_wave + 1) * SPAN_BYTES);
        let waves: Vec<_> = rings.map(spans_of).collect();
        write_events(&mut BufWriter::new(&self.file), machine.device, program, &waves)
            .map_err(|error| cannot_write(&self.path, &error))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::new(ErrorKind::Config, format!("cannot write the trace to {}: {error}", path.display()))
}

fn write_events(
    out: &mut impl Write,
    device: &Device,
    program: &Program,
    waves: &[Vec<Span>],
) -> io::Result<()> {
    let origin = waves.iter().flatten().map(|span| span.start).min().unwrap_or(0);
    let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
    let name = quoted(&device.to_string());
    write!(out, r#"[{{"ph":"M","name":"process_name","pid":1,"args":{{"name":{name}}}}}"#)?;
    for (wave, spans) in waves.iter().enumerate().filter(|(_, spans)| !spans.is_empty()) {
        let track = format!(r#""pid":1,"tid":{}"#, wave + 2);
        writeln!(out, ",")?;
        write!(
            out,
            r#"{{"ph":"M","name":"thread_name",{track},"args":{{"name":"wave {wave}"}}}}"#
        )?;
        for &Span { start, end, entry, steps, lanes, .. } in spans {
            let name = quoted(program.entry_name(EntryId(entry)));
            let (at, length) = (microseconds(start - origin), microseconds(end - start));
            let lanes = f64::from(lanes) / f64::from(steps);
            writeln!(out, ",")?;
            write!(out, r#"{{"ph":"X","name":{name},{track},"ts":{at},"dur":{length},"#)?;
            write!(out, r#""args":{{"steps":{steps},"lanes a step":{lanes:.1}}}}}"#)?;
        }
    }
    writeln!(out, "]")?;
    out.flush()
}

fn quoted(text: &str) -> String {
    let printable = text.replace(char::is_control, " ");
    format!("\"{}\"", printable.replace('\\', "\\\\").replace('"', "\\\""))
}
