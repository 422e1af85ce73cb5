//! Gravity between all pairs of bodies, with the `glam` crate's vectors in a buffer.

use anyhow::ensure;
use clap::Parser;
use glam::Vec3;
use hipthreads::prelude::*;
use hipthreads_crate_examples::{print_samples, scrambled, start_device, time, timed};
use rayon::prelude::*;

use gravity::Body;

/// Lets a cube of bodies at rest fall together.
#[derive(Parser)]
struct Options {
    /// The number of bodies
    #[arg(default_value_t = 1024, value_parser = clap::value_parser!(u32).range(1..))]
    bodies: u32,
    /// The number of steps, each of a hundredth of a second
    #[arg(default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    steps: u16,
    /// Prints only the times of this many runs and a checksum, for the benchmark
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    samples: Option<u16>,
}

#[device(rustc)]
mod gravity {
    use glam::Vec3;

    const STEP: f32 = 0.01;
    /// Keeps the force finite as two bodies meet, and makes a body's pull on itself zero.
    const SOFTENING: f32 = 0.001;

    /// It is `Pod`, so a buffer can hold it.
    #[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    pub struct Body {
        pub position: Vec3,
        pub velocity: Vec3,
        pub mass: f32,
    }

    /// One of the bodies, a step later.
    pub fn moved(bodies: &[Body], index: usize) -> Body {
        let Body { position, velocity, mass } = bodies[index];
        let pull = |other: &Body| {
            let way = other.position - position;
            let square = way.length_squared() + SOFTENING;
            way * (other.mass / (square * square.sqrt()))
        };
        let velocity = velocity + bodies.iter().map(pull).sum::<Vec3>() * STEP;
        Body { position: position + velocity * STEP, velocity, mass }
    }
}

#[device_thread]
fn move_one(bodies: Slice<Body>) -> Body {
    gravity::moved(&bodies, this_thread::index())
}

/// Their masses add up to 1.
fn cube(count: usize) -> Vec<Body> {
    let coordinate = |index| (scrambled(index) >> 8) as f32 / 8_388_608.0 - 1.0;
    let body = |index| Body {
        position: Vec3::from_array([0, 1, 2].map(|axis| coordinate(3 * index + axis))),
        velocity: Vec3::ZERO,
        mass: 1.0 / count as f32,
    };
    (0..count).map(body).collect()
}

fn step_on_host(bodies: &[Body]) -> Vec<Body> {
    (0..bodies.len()).into_par_iter().map(|index| gravity::moved(bodies, index)).collect()
}

fn main() -> anyhow::Result<()> {
    let Options { bodies: count, steps, samples } = Options::parse();
    if samples.is_none() {
        start_device()?;
    }
    let start = cube(count as usize);
    let first = Buffer::from_slice(&start)?;
    let (mut latest, mut spare) = (Buffer::from_slice(&start)?, Buffer::from_slice(&start)?);

    let times = time(samples.unwrap_or(1), || {
        move_one::task(first.slice()).collect_into(latest.slice_mut()).run()?;
        for _ in 1..steps {
            move_one::task(latest.slice()).collect_into(spare.slice_mut()).run()?;
            std::mem::swap(&mut latest, &mut spare);
        }
        Ok(())
    })?;

    let bodies = latest.to_vec()?;
    let (expected, host_time) = timed(|| (0..steps).fold(start, |bodies, _| step_on_host(&bodies)));
    ensure!(bodies == expected, "the device's bodies differ from the host's");
    if samples.is_some() {
        print_samples(&times, bytemuck::cast_slice(&bodies));
        return Ok(());
    }
    println!("{steps} steps in {:.1?}, rayon {host_time:.1?}", times[0]);
    let energy: f32 = bodies.iter().map(|it| it.mass * it.velocity.length_squared() / 2.0).sum();
    println!("the kinetic energy is {energy:.3e}, which matches the host");
    Ok(())
}
