//! `Duration`.

use core::cmp::Ordering;
use core::time::{Duration, TryFromFloatSecsError};

use hipthreads_macros::library;

use super::builtin::{from_mirror, into_mirror, mirror};
use super::compare::order_primitives;
use crate::bridge::Capture;

const NANOS_PER_SEC: u32 = 1_000_000_000;

#[library]
pub struct Span {
    secs: u64,
    nanos: u32,
}

crate::__mirror!(
    [] Duration => Span [],
    |real| Span { secs: real.as_secs(), nanos: real.subsec_nanos() },
    |span| Duration::new(span.secs, span.nanos)
);

// SAFETY: it is plain data.
unsafe impl Capture for Duration {}

#[library]
pub struct BadSeconds {
    negative: bool,
}

fn bad_seconds(negative: bool) -> TryFromFloatSecsError {
    Duration::try_from_secs_f32(if negative { -1.0 } else { f32::NAN }).unwrap_err()
}

crate::__mirror!(
    [] TryFromFloatSecsError => BadSeconds [],
    |real| BadSeconds { negative: *real == bad_seconds(true) },
    |mirror| bad_seconds(mirror.negative)
);

// SAFETY: it is plain data.
unsafe impl Capture for TryFromFloatSecsError {}

#[library(extension = DurationMethods)]
impl Duration {
    fn new(secs: u64, nanos: u32) -> Duration {
        let Some(secs) = secs.checked_add((nanos / NANOS_PER_SEC) as u64) else {
            panic!("overflow in Duration::new")
        };
        from_mirror(Span { secs, nanos: nanos % NANOS_PER_SEC })
    }

    fn from_secs(secs: u64) -> Duration {
        from_units(secs, 1)
    }

    fn from_millis(millis: u64) -> Duration {
        from_units(millis, 1_000)
    }

    fn from_micros(micros: u64) -> Duration {
        from_units(micros, 1_000_000)
    }

    fn from_nanos(nanos: u64) -> Duration {
        from_units(nanos, NANOS_PER_SEC)
    }

    fn is_zero(&self) -> bool {
        *self == Duration::ZERO
    }

    fn as_secs(&self) -> u64 {
        mirror(self).secs
    }

    fn as_millis(&self) -> u128 {
        as_units(*self, 1_000)
    }

    fn as_micros(&self) -> u128 {
        as_units(*self, 1_000_000)
    }

    fn as_nanos(&self) -> u128 {
        as_units(*self, NANOS_PER_SEC)
    }

    fn subsec_millis(&self) -> u32 {
        self.subsec_nanos() / 1_000_000
    }

    fn subsec_micros(&self) -> u32 {
        self.subsec_nanos() / 1_000
    }

    fn subsec_nanos(&self) -> u32 {
        mirror(self).nanos
    }

    fn checked_add(self, other: Duration) -> Option<Duration> {
        let nanos = self.subsec_nanos().wrapping_add(other.subsec_nanos());
        let secs = self
            .as_secs()
            .checked_add(other.as_secs())?
            .checked_add((nanos >= NANOS_PER_SEC) as u64)?;
        Some(from_mirror(Span { secs, nanos: nanos % NANOS_PER_SEC }))
    }

    fn checked_sub(self, other: Duration) -> Option<Duration> {
        let (nanos, borrows) = self.subsec_nanos().overflowing_sub(other.subsec_nanos());
        let secs = self.as_secs().checked_sub(other.as_secs())?.checked_sub(borrows as u64)?;
        Some(from_mirror(Span {
            secs,
            nanos: if borrows { nanos.wrapping_add(NANOS_PER_SEC) } else { nanos },
        }))
    }

    fn checked_mul(self, factor: u32) -> Option<Duration> {
        let fraction = Duration::from_nanos(self.subsec_nanos() as u64 * factor as u64);
        Duration::from_secs(self.as_secs().checked_mul(factor as u64)?).checked_add(fraction)
    }

    fn checked_div(self, divisor: u32) -> Option<Duration> {
        let (Span { secs, nanos }, divisor) = (into_mirror(self), divisor as u64);
        let rest = secs.checked_rem(divisor)? * NANOS_PER_SEC as u64 + nanos as u64;
        Some(from_mirror(Span { secs: secs / divisor, nanos: (rest / divisor) as u32 }))
    }

    fn saturating_add(self, other: Duration) -> Duration {
        self.checked_add(other).unwrap_or(Duration::MAX)
    }

    fn saturating_sub(self, other: Duration) -> Duration {
        self.checked_sub(other).unwrap_or(Duration::ZERO)
    }

    fn saturating_mul(self, factor: u32) -> Duration {
        self.checked_mul(factor).unwrap_or(Duration::MAX)
    }

    fn abs_diff(self, other: Duration) -> Duration {
        self.checked_sub(other).unwrap_or(other.saturating_sub(self))
    }

    fn as_secs_f32(&self) -> f32 {
        self.as_secs() as f32 + self.subsec_nanos() as f32 / 1e9
    }

    fn as_secs_f64(&self) -> f64 {
        self.as_secs() as f64 + self.subsec_nanos() as f64 / 1e9
    }

    /// Rounds the exact value to the nearest nanosecond, and a tie to an even one.
    fn try_from_secs_f64(secs: f64) -> Result<Duration, TryFromFloatSecsError> {
        if !(secs >= 0.0 && secs < u64::MAX as f64) {
            return Err(from_mirror(BadSeconds { negative: secs < 0.0 }));
        }
        // Whatever rounds to more than zero has no bit below 2^-96.
        let fraction = (secs.fract() * const { (1u128 << 96) as f64 }) as u128;
        let scaled = fraction.wrapping_mul(NANOS_PER_SEC as u128);
        let rounded = (scaled + const { (1 << 95) - 1u128 } + (scaled >> 96 & 1)) >> 96;
        Ok(Duration::new(secs as u64, rounded as u32))
    }

    fn try_from_secs_f32(secs: f32) -> Result<Duration, TryFromFloatSecsError> {
        Duration::try_from_secs_f64(secs as f64)
    }

    fn from_secs_f64(secs: f64) -> Duration {
        match Duration::try_from_secs_f64(secs) {
            Ok(duration) => duration,
            Err(error) => panic!("{error}"),
        }
    }

    fn from_secs_f32(secs: f32) -> Duration {
        Duration::from_secs_f64(secs as f64)
    }

    fn mul_f32(self, factor: f32) -> Duration {
        Duration::from_secs_f32(factor * self.as_secs_f32())
    }

    fn mul_f64(self, factor: f64) -> Duration {
        Duration::from_secs_f64(factor * self.as_secs_f64())
    }

    fn div_f32(self, divisor: f32) -> Duration {
        Duration::from_secs_f32(self.as_secs_f32() / divisor)
    }

    fn div_f64(self, divisor: f64) -> Duration {
        Duration::from_secs_f64(self.as_secs_f64() / divisor)
    }

    fn div_duration_f32(self, other: Duration) -> f32 {
        (self.as_secs() as f32 * 1e9 + self.subsec_nanos() as f32)
            / (other.as_secs() as f32 * 1e9 + other.subsec_nanos() as f32)
    }

    fn div_duration_f64(self, other: Duration) -> f64 {
        (self.as_secs() as f64 * 1e9 + self.subsec_nanos() as f64)
            / (other.as_secs() as f64 * 1e9 + other.subsec_nanos() as f64)
    }
}

#[library]
fn from_units(count: u64, per_second: u32) -> Duration {
    let nanos = ((count % per_second as u64) as u32).wrapping_mul(NANOS_PER_SEC / per_second);
    from_mirror(Span { secs: count / per_second as u64, nanos })
}

#[library]
fn as_units(duration: Duration, per_second: u32) -> u128 {
    let Span { secs, nanos } = into_mirror(duration);
    (secs as u128)
        .wrapping_mul(per_second as u128)
        .wrapping_add((nanos / (NANOS_PER_SEC / per_second)) as u128)
}

macro_rules! operators {
    ($($name:ident $method:ident $op:tt, $assign:ident $method_assign:ident, $right:ty, $checked:ident, $message:literal;)*) => {$(
        #[library]
        impl $name<$right> for Duration {
            fn $method(self, right: $right) -> Duration {
                let Some(result) = self.$checked(right) else { panic!($message) };
                result
            }
        }

        #[library]
        impl $assign<$right> for Duration {
            fn $method_assign(&mut self, right: $right) {
                *self = *self $op right;
            }
        }
    )*};
}

operators! {
    Add add +, AddAssign add_assign, Duration, checked_add, "overflow when adding durations";
    Sub sub -, SubAssign sub_assign, Duration, checked_sub, "overflow when subtracting durations";
    Mul mul *, MulAssign mul_assign, u32, checked_mul, "overflow when multiplying duration by scalar";
    Div div /, DivAssign div_assign, u32, checked_div, "divide by zero error when dividing duration by scalar";
}

#[library]
impl Mul<Duration> for u32 {
    fn mul(self, right: Duration) -> Duration {
        right * self
    }
}

#[library]
impl Clone for Duration {
    fn clone(&self) -> Self {
        *self
    }
}

#[library]
impl Default for Duration {
    fn default() -> Self {
        Duration::ZERO
    }
}

#[library]
impl PartialEq for Duration {
    fn eq(&self, other: &Self) -> bool {
        self.as_secs() == other.as_secs() && self.subsec_nanos() == other.subsec_nanos()
    }
}

#[library]
impl PartialOrd for Duration {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

#[library]
impl Ord for Duration {
    fn cmp(&self, other: &Self) -> Ordering {
        match order_primitives(self.as_secs(), other.as_secs()) {
            Ordering::Equal => order_primitives(self.subsec_nanos(), other.subsec_nanos()),
            unequal => unequal,
        }
    }
}
