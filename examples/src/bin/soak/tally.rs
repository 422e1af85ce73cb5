//! Counts of what has happened.

use std::fmt;

#[derive(Default)]
pub struct Tally {
    pub sent: u64,
    pub answered: u64,
    pub panicked: u64,
    pub refused: u64,
    pub rounds: u64,
    pub stops: u64,
    pub pauses: u64,
    pub detached_panics: u64,
    pub host_timeouts: u64,
    pub device_timeouts: u64,
    pub join_timeouts: u64,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = [
            (self.sent, "requests sent"),
            (self.answered, "answered"),
            (self.panicked, "reported as panics"),
            (self.refused, "refused by a closed channel"),
            (self.rounds, "sets of channels"),
            (self.stops, "stop requests"),
            (self.pauses, "idle pauses"),
            (self.detached_panics, "detached panics"),
            (self.host_timeouts, "timeouts at the host's ends"),
            (self.device_timeouts, "timeouts at the device's ends"),
            (self.join_timeouts, "timeouts of a join"),
        ];
        lines.iter().try_for_each(|(count, what)| writeln!(f, "{count:>12} {what}"))
    }
}
