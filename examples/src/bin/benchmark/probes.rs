//! The workloads on hipthreads and on rayon. Times are in seconds, and memory is in bytes.

use std::fmt::Debug;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hipthreads::execution::{parallel_for, repeat, schedule, sync_wait};
use hipthreads::{Backend, Device, Queue, diagnostics::statistics, prelude::*, sync::Barrier};
use hipthreads_examples::report::timed;
use hipthreads_examples::tracer::{Camera, scene};
use hipthreads_examples::uts::{OnDevice, OnHost, Searcher, Tree};
use rayon::prelude::*;

use crate::cooperating::*;
use crate::samples::{print, time};
use crate::sizes::Sizes;
use crate::threads::*;
use crate::{bus, crossing, heap, latency, parallel};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Probe {
    Spawn,
    Scope,
    Fib,
    FibAlone,
    RayonFib,
    WideTree,
    RayonWideTree,
    DeepTree,
    RayonDeepTree,
    Chain,
    Saxpy,
    Stencil,
    Tracer,
    RayonTracer,
    ColdStart,
    CachedStart,
    PrecompiledStart,
    Crowd,
    TenfoldCrowd,
    Idle,
    Fairness,
    Collective,
    Matvec,
    Layers,
    Grids,
    Barrier,
    OneLock,
    ManyLocks,
    Channel,
    Matmul,
    TiledMatmul,
    Histogram,
    Reduce,
    Sum,
    Scan,
    Sort,
    Mandelbrot,
    Copies,
    Heap,
    RoundTrip,
    ToDevice,
    ToHost,
    Service,
    BehindCompute,
    Timers,
    Format,
    OwnedVector,
}

impl Probe {
    pub fn run(self, sizes: &Sizes, runs: usize) -> Result<()> {
        let times = match self {
            Self::Spawn => time(400 * runs, || spawn(successor::task(6)).join(), equals(7)),
            Self::Scope => spawn_many(sizes.tasks, 4 * runs),
            Self::Fib | Self::FibAlone => fork(sizes.fib, runs),
            Self::RayonFib => {
                time(runs, || Ok(fib_with_rayon(sizes.fib)), equals(fibonacci(sizes.fib)))
            }
            Self::WideTree => search(sizes.wide_tree, &OnDevice, runs),
            Self::RayonWideTree => search(sizes.wide_tree, &OnHost::new()?, runs),
            Self::DeepTree => search(sizes.deep_tree, &OnDevice, runs),
            Self::RayonDeepTree => search(sizes.deep_tree, &OnHost::new()?, runs),
            Self::Chain => chain(sizes.tasks, 2 * runs),
            Self::Saxpy => stream(1 << sizes.saxpy_log2, 4 * runs),
            Self::Stencil => stencil(sizes.stencil_side, sizes.stencil_steps, runs),
            Self::Tracer => trace(sizes.picture, runs),
            Self::RayonTracer => trace_with_rayon(sizes.picture, runs),
            Self::ColdStart | Self::CachedStart | Self::PrecompiledStart => first_spawn(),
            Self::Crowd => gather(sizes.crowd, runs),
            Self::TenfoldCrowd => gather(10 * sizes.crowd, runs),
            Self::Idle => return idle(),
            Self::Fairness => overtake(sizes.crowd, 40 * runs),
            Self::Collective => sum_in_teams(sizes.teams, 4 * runs),
            Self::Matvec => multiply_vector(sizes.matvec_side, 4 * runs),
            Self::Layers => run_layers(sizes.layers, runs),
            Self::Grids | Self::Barrier => run_rounds(sizes.rounds, self == Self::Barrier, runs),
            Self::OneLock => lock(sizes.one_lock, runs),
            Self::ManyLocks => lock(sizes.many_locks, runs),
            Self::Channel => send(sizes.messages, runs),
            Self::Matmul | Self::TiledMatmul => {
                multiply_matrices(sizes.matmul_side, self == Self::TiledMatmul, runs)
            }
            Self::Histogram => count_in_bins(1 << sizes.values_log2, 4 * runs),
            Self::Reduce => add_up(1 << sizes.values_log2, 4 * runs),
            Self::Sum => parallel::sum(1 << sizes.values_log2, 4 * runs),
            Self::Scan => parallel::scan(1 << sizes.values_log2, 4 * runs),
            Self::Sort => parallel::sort(1 << sizes.values_log2, runs),
            Self::Mandelbrot => draw_mandelbrot(sizes.mandelbrot_side, runs),
            Self::Copies => copy(1 << sizes.values_log2, runs).map(|[up, down]| {
                print("down", &down);
                up
            }),
            Self::Heap => heap::allocate_and_free(sizes.heap, runs),
            Self::RoundTrip => bus::round_trip(400 * runs),
            Self::ToDevice => return bus::to_device(sizes.bus, runs),
            Self::ToHost => return bus::to_host(sizes.bus, runs),
            Self::Service => bus::serve(sizes.service, runs),
            Self::BehindCompute => latency::behind_compute(sizes.long_loop),
            Self::Timers => latency::wake_beside_forks(sizes.timers, runs),
            Self::Format => crossing::format(sizes.crowd.min(1 << 16), runs),
            Self::OwnedVector => crossing::round_trip(1 << sizes.values_log2, runs),
        };
        print("time", &times?);
        Ok(())
    }

    pub fn is_peer(self) -> bool {
        matches!(
            self,
            Self::RayonFib | Self::RayonWideTree | Self::RayonDeepTree | Self::RayonTracer
        )
    }
}

pub fn equals<T: PartialEq + Debug>(expected: T) -> impl Fn(T) -> Result<()> {
    move |found| {
        ensure!(found == expected, "got {found:?}, not {expected:?}");
        Ok(())
    }
}

fn spawn_many(count: usize, runs: usize) -> Result<Vec<f64>> {
    let mut cells = Buffer::from_fn(count, |_| 0)?;
    let view = cells.shared();
    let spawn_all = || {
        scope(|s| {
            for index in 0..count {
                s.spawn(increment::task(view, index));
            }
        })
    };
    let times = time(runs, spawn_all, Ok)?;
    ensure!(cells.to_vec()? == vec![runs as u32 + 1; count], "a thread did not run exactly once");
    Ok(times)
}

fn fibonacci(n: u32) -> u64 {
    (0..n).fold((0, 1), |(a, b), _| (b, a + b)).0
}

fn fork(n: u32, runs: usize) -> Result<Vec<f64>> {
    let times = time(2 * runs, || fib::task(n).run(), equals(fibonacci(n)))?;
    print("reserved", &[statistics()?.reserved_bytes as f64]);
    Ok(times)
}

fn fib_with_rayon(n: u32) -> u64 {
    if n < 2 {
        return n as u64;
    }
    let (a, b) = rayon::join(|| fib_with_rayon(n - 1), || fib_with_rayon(n - 2));
    a + b
}

fn search(tree: Tree, searcher: &impl Searcher, runs: usize) -> Result<Vec<f64>> {
    let expected = match tree.published() {
        Some(counts) => counts,
        None => tree.search(&OnHost::new()?)?,
    };
    time(runs, || tree.search(searcher), equals(expected))
}

/// Each link reads what the one before it wrote, so two that overlapped would lose a count.
fn chain(links: usize, runs: usize) -> Result<Vec<f64>> {
    let mut cell = Buffer::from_slice(&[0])?;
    let link = increment::task(cell.shared(), 0);
    let build_and_run = || {
        scope(|s| {
            let mut previous = s.spawn(link).signal();
            for _ in 1..links {
                previous = s.spawn(link.after(previous)).signal();
            }
        })
    };
    let times = time(runs, build_and_run, Ok)?;
    equals((links * (runs + 1)) as u32)(cell.to_vec()?[0])?;
    Ok(times)
}

fn stream(length: usize, runs: usize) -> Result<Vec<f64>> {
    let x = Buffer::from_fn(length, |i| (i % 128) as f32)?;
    let mut y = Buffer::from_fn(length, |_| 1.0)?;
    let task = saxpy::task(2.0, x.slice(), y.shared());
    let times = time(runs, || task.bulk(length).run(), Ok)?;
    let is_right = |(i, &y): (usize, &f32)| y == (1 + 2 * (runs + 1) * (i % 128)) as f32;
    ensure!(y.to_vec()?.par_iter().enumerate().all(is_right), "an element is wrong");
    Ok(times)
}

fn stencil(side: usize, steps: usize, runs: usize) -> Result<Vec<f64>> {
    let start: Vec<f32> = (0..side * side).map(|i| (i % 101) as f32).collect();
    let (mut expected, mut next) = (start.clone(), start.clone());
    for _ in 0..2 * steps {
        for i in (1..side - 1).map(|y| y * side + 1..(y + 1) * side - 1) {
            let (row, above, below) = (
                &expected[i.start - 1..],
                &expected[i.start - side..],
                &expected[i.start + side..],
            );
            for (((cell, row), above), below) in
                next[i].iter_mut().zip(row.windows(3)).zip(above).zip(below)
            {
                *cell = 0.25 * (row[0] + row[2] + above + below);
            }
        }
        std::mem::swap(&mut expected, &mut next);
    }
    let sample = |_| {
        let (mut a, mut b) = (Buffer::from_slice(&start)?, Buffer::from_slice(&start)?);
        let (outcome, duration) = timed(|| relax_repeatedly(a.shared(), b.shared(), side, steps));
        outcome?;
        ensure!(a.to_vec()? == expected, "the grid differs from the host's");
        Ok(duration.as_secs_f64())
    };
    Ok((0..=runs).map(sample).collect::<Result<Vec<_>>>()?.split_off(1))
}

fn relax_repeatedly(
    a: SharedSlice<f32>,
    b: SharedSlice<f32>,
    side: usize,
    steps: usize,
) -> hipthreads::Result<()> {
    let (there, back) = (relax::task(a, b, side as u32), relax::task(b, a, side as u32));
    let step = parallel_for(side * side, there) | parallel_for(side * side, back);
    sync_wait(schedule(Queue::new().scheduler()) | repeat(steps, step)).map(drop)
}

/// The time includes copying the scene in and the picture out.
fn trace((width, height, samples): (usize, usize, u32), runs: usize) -> Result<Vec<f64>> {
    let (spheres, camera) = (scene(), Camera::new(width, height, samples));
    let render = || {
        let on_device = Buffer::from_slice(&spheres)?;
        let mut picture = Buffer::from_fn(width * height, |_| [0; 3])?;
        let spheres = on_device.slice();
        let pixel = hipthreads::task!(move || camera.pixel(&&*spheres, this_thread::index()));
        pixel.collect_into(picture.slice_mut()).run()?;
        picture.to_vec()
    };
    let expected = render_with_rayon((width, height, samples));
    print("checksum", &[expected.as_flattened().iter().map(|&it| f64::from(it)).sum()]);
    time(runs, render, |picture| {
        ensure!(picture == expected, "the picture differs from the host's");
        Ok(())
    })
}

fn render_with_rayon((width, height, samples): (usize, usize, u32)) -> Vec<[u8; 3]> {
    let (spheres, camera) = (scene(), Camera::new(width, height, samples));
    (0..width * height).into_par_iter().map(|index| camera.pixel(&&spheres[..], index)).collect()
}

/// This is the picture that ours is checked against.
fn trace_with_rayon(picture: (usize, usize, u32), runs: usize) -> Result<Vec<f64>> {
    let mut first = None;
    time(
        runs,
        || Ok(render_with_rayon(picture)),
        |picture| {
            ensure!(
                *first.get_or_insert_with(|| picture.clone()) == picture,
                "the picture changed"
            );
            Ok(())
        },
    )
}

fn first_spawn() -> Result<Vec<f64>> {
    Device::current()?;
    let (result, duration) = timed(|| successor::task(6).run());
    equals(7)(result?)?;
    Ok(vec![duration.as_secs_f64()])
}

/// Has `size` threads blocked at once.
fn gather(size: usize, runs: usize) -> Result<Vec<f64>> {
    let barrier = DeviceBox::new(Barrier::new(size))?;
    let mut led = Buffer::from_fn(size, |_| false)?;
    let sample = |_| {
        let (outcome, duration) =
            timed(|| meet::task(barrier.share()).collect_into(led.slice_mut()).run());
        outcome?;
        equals(1)(led.to_vec()?.into_iter().filter(|&led| led).count())?;
        Ok(duration.as_secs_f64())
    };
    let times = (0..=runs).map(sample).collect::<Result<Vec<_>>>()?.split_off(1);
    print("frames", &[statistics()?.frame_bytes as f64]);
    Ok(times)
}

/// The shares of a host core and of the GPU that the process uses in the time after some work.
fn idle() -> Result<()> {
    const WATCHED: Duration = Duration::from_secs(1);
    equals(55)(fib::task(10).run()?)?;
    // The runtime gives back spare memory a second after its last work.
    std::thread::sleep(Duration::from_millis(1200));
    let before = host_seconds()?;
    std::thread::sleep(WATCHED);
    print("host", &[(host_seconds()? - before) / WATCHED.as_secs_f64()]);
    if Device::current()?.backend() == Backend::Cuda {
        let query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"];
        let output =
            Command::new("nvidia-smi").args(query).output().context("cannot run nvidia-smi")?;
        let percent: f64 =
            String::from_utf8(output.stdout)?.lines().next().unwrap_or("").trim().parse()?;
        print("device", &[percent / 100.0]);
    }
    Ok(())
}

/// How long this process's other threads have run, the driver's included.
fn host_seconds() -> Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in std::fs::read_dir("/proc/self/task")? {
        let thread = thread?.path();
        if thread.ends_with(std::process::id().to_string()) {
            continue;
        }
        let counts = std::fs::read_to_string(thread.join("schedstat"))?;
        nanoseconds += counts.split(' ').next().unwrap_or("").parse::<f64>()?;
    }
    Ok(nanoseconds / 1e9)
}

/// Spawns and joins one short thread while `size` others keep yielding.
fn overtake(size: usize, runs: usize) -> Result<Vec<f64>> {
    let crowd = DeviceBox::new(Crowd::default())?;
    scope(|s| {
        s.spawn(keep_yielding::task(crowd.share()).bulk(size));
        await_start::task(crowd.share(), size).run()?;
        let times = time(runs, || spawn(successor::task(6)).join(), equals(7));
        dismiss::task(crowd.share()).run()?;
        times
    })?
}
