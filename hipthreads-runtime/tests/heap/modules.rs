//! `#[device]` on a module.

use hipthreads::{Task, device_thread};

use crate::same;

mod elsewhere {
    pub trait Describes {
        fn describe(&self) -> std::path::PathBuf;
    }
}

/// It imports nothing of ours.
#[hipthreads::device]
mod geometry {
    #![allow(dead_code)]

    use std::fmt::{self, Write};
    use std::ops::Add;
    use std::path::PathBuf;

    pub const ORIGIN: Point = Point { x: 0, y: 0 };
    static SCALE: i32 = 3;
    pub type Path = [Point; 3];

    // Before its trait.
    impl Measured for Point {
        fn size(&self) -> i32 {
            self.x.abs() + self.y.abs()
        }
    }

    pub trait Measured {
        fn size(&self) -> i32;

        fn scaled(&self) -> i32 {
            self.size() * SCALE
        }
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
    pub struct Point {
        pub x: i32,
        pub y: i32,
    }

    #[derive(Clone, hipthreads::DeviceType)]
    pub enum Step<T> {
        Stay,
        By(T),
    }

    #[hipthreads::device]
    #[derive(PartialEq)]
    struct Marked(u8);

    #[device(skip)]
    struct OnDisk(PathBuf);

    impl Point {
        pub fn moved(self, step: Step<Point>) -> Point {
            match step.clone() {
                Step::Stay => self,
                Step::By(by) => self + by,
            }
        }

        #[device(skip)]
        pub fn file(&self) -> PathBuf {
            PathBuf::from(format!("{self}"))
        }
    }

    impl Add for Point {
        type Output = Point;

        fn add(self, other: Point) -> Point {
            Point { x: self.x + other.x, y: self.y + other.y }
        }
    }

    impl fmt::Display for Point {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "{}_{}", self.x, self.y)
        }
    }

    impl Write for Point {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            // Device code has no such macro.
            self.x += dbg!(text).len() as i32;
            Ok(())
        }
    }

    impl super::elsewhere::Describes for Point {
        fn describe(&self) -> PathBuf {
            self.file()
        }
    }

    #[device(skip)]
    pub fn home() -> Option<String> {
        std::env::var("HOME").ok()
    }

    #[hipthreads::device]
    fn is_marked(number: u8) -> bool {
        Marked(number) == Marked(1)
    }

    #[hipthreads::device_thread]
    pub fn far(point: Point) -> bool {
        is_marked(1) && point > ORIGIN && point != Point::default()
    }

    pub mod walks {
        use super::{ORIGIN, Path, Point, Step};

        pub fn end(path: Path) -> Point {
            path.into_iter().fold(ORIGIN.moved(Step::Stay), |at, by| at.moved(Step::By(by)))
        }
    }

    #[cfg(test)]
    mod tests {
        #[test]
        fn what_is_left_to_the_host_works_there() {
            use crate::modules::elsewhere::Describes;
            assert_eq!(super::ORIGIN.describe(), std::path::Path::new("0_0"));
        }
    }
}

use geometry::{Measured, Point, far};

#[device_thread]
fn walk(by: Point) -> (Point, i32, bool) {
    let end = geometry::walks::end([by, by, Point { x: -1, y: 4 }]);
    (end, end.scaled(), far(end))
}

#[test]
fn one_attribute_marks_a_whole_module() {
    same!(walk(Point { x: 2, y: -7 }));
}
