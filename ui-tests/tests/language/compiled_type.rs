//! Only a module that rustc compiles can use the fields and variants of its types.
#![allow(warnings)]

use hipthreads::prelude::*;

#[device(rustc)]
mod shapes {
    #[derive(Clone, Copy)]
    pub struct Point {
        pub x: f32,
    }

    pub struct Metres(pub f32);

    pub enum Kind {
        Round,
        Square(f32),
    }
}

use shapes::{Kind, Metres, Point};

#[derive(DeviceType)]
struct Body {
    at: Point,
    mass: f32,
}

#[device]
fn fields(point: &Point, all: &[Point], body: &Body, cell: &std::cell::RefCell<Point>) -> f32 {
    let later = || body.mass + body.at.x;
    point.x + all[0].x + cell.borrow().x + later()
}

#[device]
fn built() -> (Point, Metres, Kind, Kind) {
    (Point { x: 1.0 }, Metres(1.0), Kind::Round, Kind::Square(1.0))
}

#[device]
fn matched(Point { x }: Point, kind: Option<&Kind>) -> bool {
    matches!(kind, Some(Kind::Round))
}

#[device(rustc)]
mod signs {
    pub enum Sign {
        Plus,
    }
}

#[device]
fn cast(sign: signs::Sign) -> u8 {
    sign as u8
}

fn main() {}
