//! What a ray can meet: a sphere, a list of spheres, or a tree of any shapes.

use hipthreads::prelude::*;

use super::spheres::{Sphere, WHITE};
use super::vector::Vector;

/// A ray of unit direction.
#[derive(Clone, Copy, DeviceType)]
pub struct Ray {
    pub(super) origin: Vector,
    pub(super) direction: Vector,
}

/// Anything in a scene.
#[device]
pub trait Shape: Sync {
    /// The first sphere that a ray meets within `reach`, and how far away that is.
    fn hit(&self, ray: &Ray, reach: f32) -> Option<(&Sphere, f32)>;
}

#[device]
impl Shape for Sphere {
    fn hit(&self, ray: &Ray, reach: f32) -> Option<(&Sphere, f32)> {
        self.distance(ray.origin, ray.direction).filter(|it| *it < reach).map(|it| (self, it))
    }
}

/// Each sphere is tried in turn.
#[device]
impl Shape for &[Sphere] {
    fn hit(&self, ray: &Ray, reach: f32) -> Option<(&Sphere, f32)> {
        let (mut first, mut nearest) = (None, reach);
        for sphere in *self {
            if let Some(distance) = sphere.distance(ray.origin, ray.direction)
                && distance < nearest
            {
                (first, nearest) = (Some(sphere), distance);
            }
        }
        Some((first?, nearest))
    }
}

/// Shapes in a box, which a ray must meet before it can meet them.
#[derive(DeviceType)]
pub struct Group {
    low: [f32; 3],
    high: [f32; 3],
    parts: Vec<Box<dyn Shape>>,
}

#[device]
impl Group {
    /// Halves the spheres along their longest side, until few are left.
    pub fn new(spheres: &mut [Sphere]) -> Self {
        let (mut low, mut high) = ([f32::INFINITY; 3], [f32::NEG_INFINITY; 3]);
        for sphere in spheres.iter() {
            let (centre, reach) = (sphere.centre, WHITE * sphere.radius);
            low = std::array::from_fn(|axis| low[axis].min((centre - reach).along(axis)));
            high = std::array::from_fn(|axis| high[axis].max((centre + reach).along(axis)));
        }
        let mut parts: Vec<Box<dyn Shape>> = Vec::new();
        if spheres.len() <= 4 {
            spheres.iter().for_each(|sphere| parts.push(Box::new(*sphere)));
        } else {
            let side = |axis: usize| high[axis] - low[axis];
            let axis = if side(0) > side(2) { 0 } else { 2 };
            spheres.sort_by(|a, b| a.centre.along(axis).total_cmp(&b.centre.along(axis)));
            for half in spheres.chunks_mut(spheres.len().div_ceil(2)) {
                parts.push(Box::new(Group::new(half)));
            }
        }
        Self { low, high, parts }
    }

    fn is_met(&self, ray: &Ray, reach: f32) -> bool {
        let (mut enters, mut leaves) = (0.0f32, reach);
        for axis in 0..3 {
            let (start, speed) = (ray.origin.along(axis), ray.direction.along(axis));
            let (a, b) = ((self.low[axis] - start) / speed, (self.high[axis] - start) / speed);
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
        enters <= leaves
    }
}

#[device]
impl Shape for Group {
    fn hit(&self, ray: &Ray, reach: f32) -> Option<(&Sphere, f32)> {
        if !self.is_met(ray, reach) {
            return None;
        }
        let mut first = None;
        for part in &self.parts {
            first = part.hit(ray, first.map_or(reach, |(_, distance)| distance)).or(first);
        }
        first
    }
}
