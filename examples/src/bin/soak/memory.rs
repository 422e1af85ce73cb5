//! How much memory each side uses, and whether that grows.

use std::fmt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use hipthreads::{Backend, Device, Task, diagnostics::statistics};

use crate::workers::fail;

/// Each figure's name, and how far it may drift.
const GAUGES: [(&str, u64); 4] = [
    ("KiB resident on the host", 16 << 10),
    ("KiB reserved on the device", 16 << 10),
    ("KiB used on the card", 16 << 10),
    ("live frames", 256),
];

/// The host keeps the texts of the newest 65,536 errors. Until it has so many, each panic looks like a leak.
pub fn fill_error_texts() -> Result<()> {
    ensure!(fail::task().bulk(1 << 16).run().is_err(), "a panic went unreported");
    Ok(())
}

pub struct Usage([Option<u64>; GAUGES.len()]);

impl Usage {
    pub fn now() -> Result<Self> {
        let status = std::fs::read_to_string("/proc/self/status")?;
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        let resident = resident.context("no VmRSS")?.trim_end_matches("kB").trim().parse()?;
        let (device, scheduler) = (Device::current()?, statistics()?);
        let card = (device.backend() == Backend::Cuda).then(|| used_on_card(device)).flatten();
        let reserved = scheduler.reserved_bytes >> 10;
        Ok(Self([Some(resident), Some(reserved), card, Some(scheduler.live_frames)]))
    }
}

/// The driver's figure has buffers and channels too, which the scheduler's has not.
fn used_on_card(device: &Device) -> Option<u64> {
    let query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits"];
    let output = String::from_utf8(Command::new("nvidia-smi").args(query).output().ok()?.stdout);
    Some(output.ok()?.lines().nth(device.index())?.trim().parse::<u64>().ok()? << 10)
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |(value, (name, _)): (Option<u64>, _)| Some(format!("{} {name}", value?));
        let parts: Vec<_> = self.0.into_iter().zip(GAUGES).filter_map(show).collect();
        f.write_str(&parts.join(", "))
    }
}

/// The first three samples are the warm-up. A leak keeps both of the last two above them, and a spike does not.
pub fn check_flat(usages: &[Usage]) -> Result<()> {
    for (gauge, (name, drift)) in GAUGES.into_iter().enumerate() {
        let values = || usages.iter().filter_map(|usage| usage.0[gauge]);
        if let (Some(warm), Some(last)) = (values().take(3).max(), values().rev().take(2).min()) {
            ensure!(last <= warm + drift, "memory grew from {warm} to {last} {name}");
        }
    }
    Ok(())
}
