//! Spheres, what they are made of, and a scene of them.

use hipthreads::prelude::*;

use super::vector::Vector;
use crate::random::Random;

pub const WHITE: Vector = Vector::new(1.0, 1.0, 1.0);

#[derive(Clone, Copy, DeviceType)]
pub enum Material {
    Diffuse { colour: Vector },
    Metal { colour: Vector, fuzz: f32 },
    Glass { index: f32 },
}

#[device]
impl Material {
    /// The direction and the colour of a ray after the surface, unless it is absorbed.
    pub fn scatter(
        self,
        incoming: Vector,
        outward: Vector,
        random: &mut Random,
    ) -> Option<(Vector, Vector)> {
        match self {
            Self::Diffuse { colour } => Some((outward + point_in_ball(random).unit(), colour)),
            Self::Metal { colour, fuzz } => {
                let direction = incoming.reflect(outward) + point_in_ball(random) * fuzz;
                (direction.dot(outward) > 0.0).then_some((direction, colour))
            }
            Self::Glass { index } if incoming.dot(outward) < 0.0 => {
                Some((refract(incoming, outward, 1.0 / index, random), WHITE))
            }
            Self::Glass { index } => {
                Some((refract(incoming, outward * -1.0, index, random), WHITE))
            }
        }
    }
}

#[device]
fn point_in_ball(random: &mut Random) -> Vector {
    loop {
        let point =
            Vector::new(random.fraction(), random.fraction(), random.fraction()) * 2.0 - WHITE;
        if (1e-6..1.0).contains(&point.dot(point)) {
            return point;
        }
    }
}

/// Snell's law, or a reflection as often as Schlick's approximation says.
#[device]
fn refract(incoming: Vector, normal: Vector, ratio: f32, random: &mut Random) -> Vector {
    let cosine = -incoming.dot(normal);
    let across = (incoming + normal * cosine) * ratio;
    let along_squared = 1.0 - across.dot(across);
    let (head_on, grazing) = ((1.0 - ratio) / (1.0 + ratio), 1.0 - cosine);
    let least = head_on * head_on;
    let reflectance = least + (1.0 - least) * (grazing * grazing) * (grazing * grazing) * grazing;
    if along_squared < 0.0 || random.fraction() < reflectance {
        incoming.reflect(normal)
    } else {
        across - normal * along_squared.sqrt()
    }
}

/// One object of a scene.
#[derive(Clone, Copy, DeviceType)]
pub struct Sphere {
    pub(super) centre: Vector,
    pub(super) radius: f32,
    pub(super) material: Material,
}

#[device]
impl Sphere {
    /// How far a ray of unit direction goes before it meets the sphere.
    #[inline]
    pub(super) fn distance(&self, origin: Vector, direction: Vector) -> Option<f32> {
        // Nearer than this, a ray has met the surface that it has just left.
        const NEAREST: f32 = 0.002;
        let to_centre = self.centre - origin;
        let along = to_centre.dot(direction);
        let depth_squared = along * along - to_centre.dot(to_centre) + self.radius * self.radius;
        if depth_squared < 0.0 {
            return None;
        }
        let depth = depth_squared.sqrt();
        let distance = if along - depth > NEAREST { along - depth } else { along + depth };
        (distance > NEAREST).then_some(distance)
    }
}

/// Three large spheres among some 480 small ones, after Peter Shirley's *Ray Tracing in One Weekend*.
#[device]
pub fn scene() -> Vec<Sphere> {
    let sphere =
        |x, y, z, radius, material| Sphere { centre: Vector::new(x, y, z), radius, material };
    let mut spheres = vec![
        sphere(0.0, -1000.0, 0.0, 1000.0, Material::Diffuse { colour: WHITE * 0.5 }),
        sphere(0.0, 1.0, 0.0, 1.0, Material::Glass { index: 1.5 }),
        sphere(-4.0, 1.0, 0.0, 1.0, Material::Diffuse { colour: Vector::new(0.4, 0.2, 0.1) }),
        sphere(
            4.0,
            1.0,
            0.0,
            1.0,
            Material::Metal { colour: Vector::new(0.7, 0.6, 0.5), fuzz: 0.0 },
        ),
    ];
    let mut random = Random::new(1);
    let mut next = || random.fraction();
    for (row, column) in (-11..11).flat_map(|row| (-11..11).map(move |column| (row, column))) {
        let (x, z) = (row as f32 + 0.6 * next(), column as f32 + 0.6 * next());
        let colour = Vector::new(next(), next(), next());
        let material = match next() {
            ..0.8 => Material::Diffuse { colour: colour.filter(colour) },
            0.8..0.95 => Material::Metal { colour: (colour + WHITE) * 0.5, fuzz: 0.5 * next() },
            _ => Material::Glass { index: 1.5 },
        };
        let is_clear_of =
            |large: &Sphere| (large.centre.x - x) * (large.centre.x - x) + z * z > 1.0;
        if spheres[1..4].iter().all(is_clear_of) {
            spheres.push(sphere(x, 0.2, z, 0.2, material));
        }
    }
    spheres
}
