//! Whether an AMD card drives a display. HIP always says that it has no watchdog, but Linux resets
//! a card on which drawing waits for ten seconds.

use std::fs;
use std::path::{Path, PathBuf};

/// `bus_id` is such as `0000:03:00.0`.
pub(super) fn is_connected(bus_id: &str) -> bool {
    has_enabled_connector(&Path::new("/sys/bus/pci/devices").join(bus_id.to_lowercase()))
}

fn has_enabled_connector(device: &Path) -> bool {
    let mut connectors = children(device.join("drm")).flat_map(children);
    connectors.any(|it| fs::read(it.join("enabled")).is_ok_and(|state| state == b"enabled\n"))
}

fn children(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_enabled_connector_is_enough() {
        let device = tempfile::tempdir().unwrap();
        assert!(!has_enabled_connector(device.path()));
        for (name, state) in [("card1-DP-1", "disabled\n"), ("card1-HDMI-A-1", "enabled\n")] {
            let connector = device.path().join("drm/card1").join(name);
            fs::create_dir_all(&connector).unwrap();
            fs::write(connector.join("enabled"), state).unwrap();
            assert_eq!(has_enabled_connector(device.path()), state == "enabled\n");
        }
    }
}
