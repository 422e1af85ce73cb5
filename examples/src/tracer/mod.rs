//! A path tracer whose code runs unchanged on the host and on the device.
//!
//! It uses only arithmetic and square roots, which are exact on both, so the images are identical.

mod shapes;
mod spheres;
mod vector;

use hipthreads::prelude::*;
pub use shapes::{Group, Ray, Shape};
pub use spheres::{Sphere, scene};
use vector::Vector;

use crate::random::Random;
use spheres::WHITE;

const MOST_BOUNCES: u32 = 16;

/// Red, green and blue.
pub type Pixel = [u8; 3];

/// Where the picture is taken from, and how finely.
#[derive(Clone, Copy, DeviceType)]
pub struct Camera {
    eye: Vector,
    top_left: Vector,
    /// From one pixel to the next.
    right: Vector,
    down: Vector,
    width: usize,
    samples: u32,
}

impl Camera {
    /// Looks at the middle of [`scene`], with `samples` rays for each pixel.
    pub fn new(width: usize, height: usize, samples: u32) -> Self {
        let eye = Vector::new(13.0, 2.0, 3.0);
        let forward = (eye * -1.0).unit();
        let right = forward.cross(Vector::new(0.0, 1.0, 0.0)).unit() * (0.35 / height as f32);
        let down = forward.cross(right);
        let top_left = forward - right * (width as f32 / 2.0) - down * (height as f32 / 2.0);
        Self { eye, top_left, right, down, width, samples }
    }
}

#[device]
impl Camera {
    /// The pixel at `index`, counted along the rows from the top left.
    pub fn pixel(&self, scene: &impl Shape, index: usize) -> Pixel {
        let mut random = Random::new(index as u32);
        let (x, y) = ((index % self.width) as f32, (index / self.width) as f32);
        let mut light = WHITE * 0.0;
        for _ in 0..self.samples {
            let offset = self.right * (x + random.fraction()) + self.down * (y + random.fraction());
            light = light + trace(scene, self.eye, (self.top_left + offset).unit(), &mut random);
        }
        let encode = |sum: f32| ((sum / self.samples as f32).sqrt() * 256.0) as u8;
        [encode(light.x), encode(light.y), encode(light.z)]
    }
}

/// The light that arrives along a ray. All of it comes from the sky.
#[device]
fn trace(
    scene: &impl Shape,
    mut origin: Vector,
    mut direction: Vector,
    random: &mut Random,
) -> Vector {
    let mut colour = WHITE;
    for _ in 0..MOST_BOUNCES {
        let Some((sphere, distance)) = scene.hit(&Ray { origin, direction }, f32::INFINITY) else {
            let height = 0.5 * (direction.y + 1.0);
            return colour.filter(WHITE - Vector::new(0.5, 0.3, 0.0) * height);
        };
        origin = origin + direction * distance;
        let outward = (origin - sphere.centre).unit();
        let Some((scattered, tint)) = sphere.material.scatter(direction, outward, random) else {
            break;
        };
        direction = scattered.unit();
        colour = colour.filter(tint);
    }
    WHITE * 0.0
}
