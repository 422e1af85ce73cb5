//! Keeps code objects on disk between runs.
//!
//! An entry is its key, a checksum and the code. It appears by a rename, so a reader sees all of it
//! or none. The cache only saves time: whatever goes wrong with it, the module is compiled again.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use log::Level;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::log_at;

pub(super) const USUAL_LIMIT: u64 = 256 << 20;

/// Ends the name of every file of ours, so that trimming a shared folder removes no other.
const SUFFIX: &str = ".hipthreads";

#[derive(Clone, Copy)]
pub(super) struct Key(u128);

impl Key {
    pub(super) fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hasher = Xxh3::new();
        for part in parts {
            hasher.update(&part.len().to_le_bytes());
            hasher.update(part.as_bytes());
        }
        Self(hasher.digest128())
    }
}

pub(super) struct Cache {
    folder: PathBuf,
    limit: u64,
    user: u32,
}

impl Cache {
    /// `None` if the folder cannot be made, or another user could write to it.
    pub(super) fn open(folder: PathBuf, limit: u64) -> Option<Self> {
        // SAFETY: `geteuid` has no preconditions.
        let cache = Self { folder, limit, user: unsafe { libc::geteuid() } };
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&cache.folder);
        match made.and_then(|()| cache.check_private(&fs::metadata(&cache.folder)?)) {
            Ok(()) => Some(cache),
            Err(why) => {
                log_at!(
                    Level::Warn,
                    "compiled code will not be cached in {:?}: {why}",
                    cache.folder
                );
                None
            }
        }
    }

    pub(super) fn get(&self, key: Key) -> Option<Vec<u8>> {
        let found = self.read(key).inspect_err(|why| {
            if why.kind() != io::ErrorKind::NotFound {
                log_at!(Level::Warn, "ignoring {:?}: {why}", self.path(key));
            }
        });
        found.ok()
    }

    pub(super) fn put(&self, key: Key, code: &[u8]) {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        // Processes in different containers can share both a folder and a process id.
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let (process, serial) = (std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
        let partial = self.folder.join(format!("partial-{process}-{serial}-{now}{SUFFIX}"));
        let write = || {
            let mut file =
                OpenOptions::new().write(true).create_new(true).mode(0o600).open(&partial)?;
            file.write_all(&header(key, code))?;
            file.write_all(code)?;
            fs::rename(&partial, self.path(key))
        };
        if let Err(why) = write().and_then(|()| self.trim()) {
            log_at!(Level::Warn, "compiled code could not be cached in {:?}: {why}", self.folder);
            let _ = fs::remove_file(&partial);
        }
    }

    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{:032x}{SUFFIX}", key.0))
    }

    fn check_private(&self, metadata: &Metadata) -> io::Result<()> {
        if metadata.uid() != self.user || metadata.mode() & 0o022 != 0 {
            return Err(io::Error::other("another user could write to it"));
        }
        Ok(())
    }

    fn read(&self, key: Key) -> io::Result<Vec<u8>> {
        // The open file is what gets checked, so a swap after the check changes nothing.
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let mut file = File::options().read(true).custom_flags(flags).open(self.path(key))?;
        let metadata = file.metadata()?;
        self.check_private(&metadata)?;
        let damaged = || io::Error::other("it is damaged");
        if !metadata.is_file() || metadata.len() > self.limit {
            return Err(damaged());
        }
        let (mut stored, mut code) = ([0; 32], Vec::new());
        file.read_exact(&mut stored).map_err(|_| damaged())?;
        file.read_to_end(&mut code)?;
        if stored[..] != header(key, &code) {
            return Err(damaged());
        }
        let _ = file.set_modified(SystemTime::now());
        Ok(code)
    }

    /// Removes the entries that were used longest ago, and what a killed writer left.
    fn trim(&self) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?
            .flatten()
            .filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX))
            .filter_map(|entry| {
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len(), entry.path()))
            })
            .collect();
        files.sort();
        let mut total = 0;
        for (_, bytes, path) in files.iter().rev() {
            total += bytes;
            if total > self.limit {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn header(key: Key, code: &[u8]) -> Vec<u8> {
    [key.0.to_le_bytes(), xxh3_128(code).to_le_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::time::Duration;

    use super::*;
    use tempfile::TempDir;

    const KEY: Key = Key(1);

    fn cache(limit: u64) -> (TempDir, Cache) {
        let root = TempDir::new().unwrap();
        let cache = Cache::open(root.path().join("a \"quoted\" name/cache"), limit).unwrap();
        cache.put(KEY, b"some code");
        assert_eq!(cache.get(KEY).unwrap(), b"some code");
        (root, cache)
    }

    #[test]
    fn keys_depend_on_where_each_part_ends() {
        assert_ne!(Key::of(["ab", "c"]).0, Key::of(["a", "bc"]).0);
    }

    #[test]
    fn the_folder_and_its_entries_are_private() {
        let (_root, cache) = cache(1000);
        assert_eq!(fs::metadata(&cache.folder).unwrap().mode() & 0o777, 0o700);
        assert_eq!(fs::metadata(cache.path(KEY)).unwrap().mode() & 0o777, 0o600);
    }

    #[test]
    fn every_truncation_and_every_changed_byte_is_a_miss_until_replaced() {
        let (_root, cache) = cache(1000);
        let whole = fs::read(cache.path(KEY)).unwrap();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            for damaged in [&whole[..at], &changed] {
                fs::write(cache.path(KEY), damaged).unwrap();
                assert_eq!(cache.get(KEY), None);
            }
        }
        cache.put(KEY, b"new code");
        assert_eq!(cache.get(KEY).unwrap(), b"new code");
    }

    #[test]
    fn an_entry_under_another_name_is_a_miss() {
        let (_root, cache) = cache(1000);
        fs::rename(cache.path(KEY), cache.path(Key(2))).unwrap();
        assert_eq!(cache.get(Key(2)), None);
    }

    #[test]
    fn nothing_that_another_user_could_write_is_read() {
        let (root, mut cache) = cache(1000);
        cache.user += 1;
        assert_eq!(cache.get(KEY), None, "someone else's file");
        cache.user -= 1;

        for mode in [0o620, 0o602] {
            fs::set_permissions(cache.path(KEY), Permissions::from_mode(mode)).unwrap();
            assert_eq!(cache.get(KEY), None, "mode {mode:o}");
        }

        cache.put(KEY, b"some code");
        fs::rename(cache.path(KEY), root.path().join("elsewhere")).unwrap();
        symlink(root.path().join("elsewhere"), cache.path(KEY)).unwrap();
        assert_eq!(cache.get(KEY), None, "a link");

        fs::set_permissions(&cache.folder, Permissions::from_mode(0o1777)).unwrap();
        assert!(Cache::open(cache.folder, 1000).is_none());
    }

    #[test]
    fn a_folder_that_cannot_be_written_to_only_loses_new_entries() {
        let (root, cache) = cache(1000);
        fs::set_permissions(&cache.folder, Permissions::from_mode(0o500)).unwrap();
        cache.put(Key(2), b"other code");
        assert_eq!(cache.get(KEY).unwrap(), b"some code");
        // Permissions do not stop root.
        assert_eq!(cache.get(Key(2)).is_some(), cache.user == 0);
        fs::set_permissions(&cache.folder, Permissions::from_mode(0o700)).unwrap();

        fs::remove_dir_all(&cache.folder).unwrap();
        cache.put(KEY, b"some code");
        assert_eq!(cache.get(KEY), None);

        fs::write(root.path().join("file"), "").unwrap();
        assert!(Cache::open(root.path().join("file/cache"), 1000).is_none());
    }

    #[test]
    fn a_full_cache_drops_what_was_used_longest_ago_and_only_its_own_files() {
        let (_root, cache) = cache(2 * (32 + 9));
        fs::write(cache.folder.join("notes.txt"), [0; 500]).unwrap();
        cache.put(Key(2), b"more code");
        for (key, seconds) in [(KEY, 1), (Key(2), 2)] {
            let file = File::open(cache.path(key)).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        }
        cache.get(KEY).unwrap();
        cache.put(Key(3), b"last code");
        assert_eq!([1, 2, 3].map(|key| cache.get(Key(key)).is_some()), [true, false, true]);
        assert!(cache.folder.join("notes.txt").exists());
    }

    #[test]
    fn writers_that_race_leave_one_whole_entry() {
        let (_root, cache) = cache(USUAL_LIMIT);
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let cache = Cache::open(cache.folder.clone(), USUAL_LIMIT).unwrap();
                scope.spawn(move || {
                    for _ in 0..20 {
                        cache.put(KEY, &[writer; 20_000]);
                        let code = cache.get(KEY).unwrap();
                        assert_eq!(code, [code[0]; 20_000]);
                    }
                });
            }
        });
        assert_eq!(fs::read_dir(&cache.folder).unwrap().count(), 1);
    }
}
