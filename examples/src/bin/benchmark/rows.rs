//! What is compared with what, and the target of each comparison.

use crate::heap::KEPT;
use crate::probes::Probe;
use crate::sizes::Sizes;

pub const GROUPS: [&str; 32] = [
    "collective",
    "matvec",
    "matmul",
    "mandelbrot",
    "barrier",
    "grids",
    "layers",
    "locks",
    "channel",
    "par",
    "reduce",
    "histogram",
    "tiles",
    "copies",
    "spawn",
    "scope",
    "fib",
    "uts",
    "chain",
    "saxpy",
    "stencil",
    "tracer",
    "start",
    "growth",
    "heap",
    "idle",
    "fairness",
    "behind_compute",
    "timers",
    "service",
    "sha256",
    "nbody",
];

/// A process that prints series.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Rust(Probe),
    /// A program of `examples/crates`, with its sizes. Its code stays out of the probes' kernel.
    Program(&'static str, [usize; 2]),
    /// A workload of `peers/main.cu`, with its sizes.
    Cuda(&'static str, [usize; 3]),
}

#[derive(Clone, Copy)]
pub struct Series {
    pub source: Source,
    pub name: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Seconds,
    Bytes,
    Share,
    PerSecond,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The peer's median over ours.
    RatioAtLeast(f64),
    /// Our median.
    AtMost(f64),
    AtLeast(f64),
}

pub struct Row {
    pub group: &'static str,
    pub work: String,
    pub unit: Unit,
    pub ours: Series,
    pub peer: Option<(&'static str, Series)>,
    pub target: Option<Target>,
}

impl Row {
    fn new(group: &'static str, work: impl Into<String>, probe: Probe) -> Self {
        Self::timing(group, work.into(), rust(probe))
    }

    fn timing(group: &'static str, work: String, ours: Series) -> Self {
        Self { group, work, unit: Unit::Seconds, ours, peer: None, target: None }
    }

    fn of(self, name: &'static str, unit: Unit) -> Self {
        Self { ours: Series { name, ..self.ours }, unit, ..self }
    }

    fn against(self, label: &'static str, peer: Series) -> Self {
        Self { peer: Some((label, peer)), ..self }
    }

    fn at_least(self, ratio: f64) -> Self {
        Self { target: Some(Target::RatioAtLeast(ratio)), ..self }
    }

    /// Ours may take this many times as long as the peer.
    fn within(self, factor: f64) -> Self {
        self.at_least(1.0 / factor)
    }

    fn at_most(self, value: f64) -> Self {
        Self { target: Some(Target::AtMost(value)), ..self }
    }

    fn reaches(self, value: f64) -> Self {
        Self { target: Some(Target::AtLeast(value)), ..self }
    }
}

fn rust(probe: Probe) -> Series {
    Series { source: Source::Rust(probe), name: "time" }
}

fn cuda<const N: usize>(workload: &'static str, sizes: [usize; N], name: &'static str) -> Series {
    let sizes = std::array::from_fn(|index| sizes.get(index).copied().unwrap_or(0));
    Series { source: Source::Cuda(workload, sizes), name }
}

/// 10000 as "10,000".
fn grouped(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}

/// The rows of `cooperating`.
fn cooperating(sizes: &Sizes) -> Vec<Row> {
    let Sizes { teams, matvec_side, rounds, messages, matmul_side, values_log2, .. } = *sizes;
    let (threads, side) = (grouped(rounds[0]), sizes.mandelbrot_side);
    let barrier =
        || Row::new("barrier", format!("Barrier of {threads} threads, a round"), Probe::Barrier);
    let grids = || {
        Row::new("grids", format!("Grid of {threads}, started by a device thread"), Probe::Grids)
    };
    let layers = || {
        Row::new(
            "layers",
            format!("Dependent matvecs, {}², a layer", sizes.layers[0]),
            Probe::Layers,
        )
    };
    let locks = |probe, [threads, locks]: [usize; 2]| {
        let mutexes = if locks == 1 { "one mutex".into() } else { grouped(locks) + " mutexes" };
        Row::new("locks", format!("{} threads on {mutexes}, a lock", grouped(threads)), probe)
            .against("semaphores", cuda("locks", [threads, locks], "time"))
    };
    let values = |series| cuda("values", [1 << values_log2], series);
    let copy = |way| {
        Row::new("copies", format!("Pinned copy of 2^{values_log2} numbers, {way}"), Probe::Copies)
    };
    vec![
        Row::new(
            "collective",
            format!("{} sums in each of {} teams", grouped(teams[1]), grouped(teams[0])),
            Probe::Collective,
        )
        .against("warp shuffles", cuda("collective", teams, "time"))
        .within(1.5),
        Row::new("matvec", format!("Matvec, {matvec_side}², a wide thread a row"), Probe::Matvec)
            .against("a warp a row", cuda("matvec", [matvec_side], "time"))
            .within(1.25),
        Row::new(
            "matmul",
            format!("Matrix product, {matmul_side}², the plain loop"),
            Probe::Matmul,
        )
        .against("plain kernel", cuda("matmul", [matmul_side], "plain"))
        .within(1.0),
        Row::new("tiles", format!("Matrix product, {matmul_side}², in tiles"), Probe::TiledMatmul)
            .against("tiles in shared memory", cuda("matmul", [matmul_side], "tiled"))
            .within(2.5),
        Row::new("mandelbrot", format!("Mandelbrot set, {side}²"), Probe::Mandelbrot)
            .against("plain kernel", cuda("mandelbrot", [side], "time"))
            .within(1.2),
        barrier().against("spinning warps", cuda("barrier", rounds, "warps")).within(2.0),
        barrier().against("grid sync", cuda("barrier", rounds, "grid")),
        grids().against("launches", cuda("grids", rounds, "launches")).within(1.5),
        grids().against("graph replay", cuda("grids", rounds, "replay")),
        layers().against("graph replay", cuda("layers", sizes.layers, "replay")).within(2.0),
        locks(Probe::OneLock, sizes.one_lock).within(0.2),
        locks(Probe::ManyLocks, sizes.many_locks).within(2.0),
        Row::new(
            "channel",
            format!("Channel of {} senders, a message", grouped(messages[0])),
            Probe::Channel,
        )
        .against("spinning queue", cuda("channel", messages, "time"))
        .within(10.0),
        Row::new("par", format!("Sum of 2^{values_log2} numbers"), Probe::Sum)
            .against("CUB", values("reduce"))
            .within(1.3),
        Row::new("par", format!("Prefix scan of 2^{values_log2} numbers"), Probe::Scan)
            .against("CUB", values("scan"))
            .within(1.5),
        Row::new("par", format!("Sort of 2^{values_log2} numbers"), Probe::Sort)
            .against("CUB", values("sort"))
            .within(3.0),
        Row::new("reduce", format!("Sum of 2^{values_log2} numbers, by a sender"), Probe::Reduce)
            .against("CUB", values("reduce"))
            .within(1.3),
        Row::new("histogram", format!("Histogram of 2^{values_log2} numbers"), Probe::Histogram)
            .against("bins in shared memory", values("histogram"))
            .within(2.0),
        copy("up").against("cudaMemcpyAsync", values("up")).within(1.1),
        copy("down")
            .of("down", Unit::Seconds)
            .against("cudaMemcpyAsync", values("down"))
            .within(1.1),
    ]
}

/// The rows of `latency` and `bus`.
fn serving(sizes: &Sizes) -> Vec<Row> {
    let [forkers, sleepers] = sizes.timers.map(grouped);
    let behind = |which| {
        let work = format!("Spawn and join behind threads that only compute{which}");
        Row::new("behind_compute", work, Probe::BehindCompute).at_most(0.001)
    };
    let messages = |way, probe| {
        Row::new("service", format!("8-byte messages, {way}"), probe)
            .of("rate", Unit::PerSecond)
            .reaches(20e6)
    };
    let service = |what| {
        let work = format!("Service with {} clients, {what}", sizes.service.clients);
        Row::new("service", work, Probe::Service)
    };
    vec![
        behind(""),
        behind(", slowest").of("slowest", Unit::Seconds),
        Row::new(
            "timers",
            format!("{sleepers} sleepers beside {forkers} forking threads, 99% late by at most"),
            Probe::Timers,
        )
        .at_most(0.01),
        Row::new("service", "A request and its reply", Probe::RoundTrip)
            .against("bare round trip", cuda("spawn", [], "round-trip"))
            .within(2.0),
        messages("host to device", Probe::ToDevice),
        messages("device to host", Probe::ToHost),
        service("requests").of("rate", Unit::PerSecond),
        service("median latency"),
        service("99th percentile").of("tail", Unit::Seconds),
    ]
}

/// The rows of modules that rustc compiles.
fn crates(&Sizes { sha256, nbody, .. }: &Sizes) -> [Row; 2] {
    let row = |name, sizes, work| {
        Row::timing(name, work, Series { source: Source::Program(name, sizes), name: "time" })
            .against("plain kernel", cuda(name, sizes, "time"))
            .within(1.5)
    };
    let ([messages, bytes], bodies) = (sha256.map(grouped), grouped(nbody[0]));
    [
        row("sha256", sha256, format!("SHA-256 with sha2, {messages} messages of {bytes} bytes")),
        row("nbody", nbody, format!("N-body step with glam, {bodies} bodies")),
    ]
}

pub fn all(sizes: &Sizes, with_targets: bool) -> Vec<Row> {
    let Sizes {
        tasks,
        stencil_side: side,
        stencil_steps: steps,
        picture: (width, height, samples),
        ..
    } = *sizes;
    let (crowd, tenfold) = (grouped(sizes.crowd), grouped(10 * sizes.crowd));
    let alive = grouped(sizes.heap[0] * KEPT);
    let spawn = || Row::new("spawn", "Host spawn and join", Probe::Spawn);
    let fib = || Row::new("fib", format!("fib({}), a join at every level", sizes.fib), Probe::Fib);
    let chain = || {
        Row::new("chain", format!("Chain of {} links, built and run", grouped(tasks)), Probe::Chain)
    };
    let stencil = || {
        Row::new("stencil", format!("Stencil, {side}², {} steps", grouped(steps)), Probe::Stencil)
    };
    let growth = |work| {
        Row::new("growth", format!("{tenfold} threads at a barrier{work}"), Probe::TenfoldCrowd)
    };

    let tracer =
        || Row::new("tracer", format!("Path tracer, {width}×{height}×{samples}"), Probe::Tracer);

    let mut rows = cooperating(sizes);
    rows.extend([
        spawn().against("launch and stream sync", cuda("spawn", [], "launch")).at_least(2.0),
        spawn().against("bare round trip", cuda("spawn", [], "round-trip")),
        Row::new("scope", format!("{} host spawns in a scope", grouped(tasks)), Probe::Scope)
            .against("queued launches", cuda("scope", [tasks], "time"))
            .at_least(20.0),
        fib()
            .against("bare CUDA scheduler", cuda("fib", [sizes.fib as usize], "time"))
            .at_least(0.5),
        fib().against("rayon", rust(Probe::RayonFib)).at_least(3.0),
        Row::new("uts", format!("UTS {:?}, wide", sizes.wide_tree), Probe::WideTree)
            .against("rayon", rust(Probe::RayonWideTree))
            .at_least(15.0),
        Row::new("uts", format!("UTS {:?}, deep and narrow", sizes.deep_tree), Probe::DeepTree)
            .against("rayon", rust(Probe::RayonDeepTree))
            .at_least(3.0),
        chain()
            .against("graph, instantiated and run", cuda("chain", [tasks], "instantiate"))
            .at_least(2.5),
        chain().against("graph replay", cuda("chain", [tasks], "replay")),
        Row::new("saxpy", format!("saxpy, 2^{} floats", sizes.saxpy_log2), Probe::Saxpy)
            .against("plain kernel", cuda("saxpy", [1 << sizes.saxpy_log2], "time"))
            .at_least(0.85),
        stencil()
            .against("two launches a step", cuda("stencil", [side, steps], "launches"))
            .at_least(1.1),
        stencil().against("graph replay", cuda("stencil", [side, steps], "replay")),
        tracer().against("plain kernel", cuda("tracer", [width, height, samples as usize], "time")),
        tracer().against("rayon", rust(Probe::RayonTracer)).at_least(20.0),
        Row::new("start", "First spawn, cold", Probe::ColdStart).at_most(2.0),
        Row::new("start", "First spawn, cached", Probe::CachedStart).at_most(0.1),
        Row::new("start", "First spawn, precompiled", Probe::PrecompiledStart).at_most(0.1),
        Row::new("fib", format!("fib({}) with the path tracer loaded", sizes.fib), Probe::Fib)
            .against("ours with only fib loaded", rust(Probe::FibAlone))
            .at_least(0.8),
        Row::new("fib", format!("fib({}), device memory", sizes.fib), Probe::Fib)
            .of("reserved", Unit::Bytes)
            .at_most((1 << 30) as f64),
        // Linear growth is a ratio of 0.1. These allow a quarter more.
        growth("").against("ours with a tenth of them", rust(Probe::Crowd)).at_least(0.08),
        growth(", frames")
            .of("frames", Unit::Bytes)
            .against("ours with a tenth of them", Series { name: "frames", ..rust(Probe::Crowd) })
            .at_least(0.08),
        Row::new("heap", format!("Allocation and free of 64 bytes, {alive} alive"), Probe::Heap)
            .against("malloc and free", cuda("heap", [sizes.heap[0]], "time"))
            .at_most(0.5e-9),
        Row::new("idle", "Idle, share of a host core", Probe::Idle)
            .of("host", Unit::Share)
            .at_most(0.001),
        Row::new("idle", "Idle, share of the GPU", Probe::Idle)
            .of("device", Unit::Share)
            .at_most(0.0),
        Row::new(
            "fairness",
            format!("Spawn and join behind {crowd} yielding threads"),
            Probe::Fairness,
        )
        .at_most(0.001),
    ]);
    rows.extend(serving(sizes));
    rows.extend(crates(sizes));
    if !with_targets {
        rows.iter_mut().for_each(|row| row.target = None);
    }
    rows
}

#[test]
fn every_group_can_be_chosen() {
    let mut groups: Vec<_> = all(&Sizes::FULL, true).iter().map(|row| row.group).collect();
    let mut named = GROUPS;
    groups.sort();
    groups.dedup();
    named.sort();
    assert_eq!(groups, named);
}
