//! `std::time::Instant`, on the device's clock. The host has another, so an instant is no capture.

use core::cmp::Ordering;
use core::time::Duration;
use std::time::Instant;

use hipthreads_macros::{intrinsic, library};

use super::builtin::{from_mirror, into_mirror};

/// Where the clock starts. As on Linux, an instant can be moved 2⁶³ seconds either way.
const START: Duration = Duration::from_secs(1 << 63);

/// Nanoseconds on the device's steady clock.
#[intrinsic]
pub fn clock_nanoseconds() -> u64;

#[library(mirrors = Instant, no_capture)]
pub struct Moment {
    time: Duration,
}

#[library]
fn time(instant: Instant) -> Duration {
    into_mirror(instant).time
}

#[library(extension = InstantMethods)]
impl Instant {
    fn now() -> Instant {
        from_mirror(Moment {
            time: Duration::from_nanos(clock_nanoseconds()).saturating_add(START),
        })
    }

    fn elapsed(&self) -> Duration {
        Instant::now().duration_since(*self)
    }

    fn duration_since(&self, earlier: Instant) -> Duration {
        time(*self).saturating_sub(time(earlier))
    }

    fn saturating_duration_since(&self, earlier: Instant) -> Duration {
        self.duration_since(earlier)
    }

    fn checked_duration_since(&self, earlier: Instant) -> Option<Duration> {
        time(*self).checked_sub(time(earlier))
    }

    fn checked_add(&self, duration: Duration) -> Option<Instant> {
        Some(from_mirror(Moment { time: time(*self).checked_add(duration)? }))
    }

    fn checked_sub(&self, duration: Duration) -> Option<Instant> {
        Some(from_mirror(Moment { time: time(*self).checked_sub(duration)? }))
    }
}

#[library]
impl Add<Duration> for Instant {
    fn add(self, duration: Duration) -> Instant {
        self.checked_add(duration).expect("overflow when adding duration to instant")
    }
}

#[library]
impl Sub<Duration> for Instant {
    fn sub(self, duration: Duration) -> Instant {
        self.checked_sub(duration).expect("overflow when subtracting duration from instant")
    }
}

#[library]
impl Sub<Instant> for Instant {
    fn sub(self, earlier: Instant) -> Duration {
        self.duration_since(earlier)
    }
}

#[library]
impl AddAssign<Duration> for Instant {
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

#[library]
impl SubAssign<Duration> for Instant {
    fn sub_assign(&mut self, duration: Duration) {
        *self = *self - duration;
    }
}

#[library]
impl Clone for Instant {
    fn clone(&self) -> Self {
        *self
    }
}

#[library]
impl PartialEq for Instant {
    fn eq(&self, other: &Self) -> bool {
        time(*self) == time(*other)
    }
}

#[library]
impl PartialOrd for Instant {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

#[library]
impl Ord for Instant {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&time(*self), &time(*other))
    }
}
