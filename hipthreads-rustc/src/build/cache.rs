//! Keeps each module's object, with a record of what it was made from.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::{self, Inputs, Lock};
use super::options::Extern;
use super::{Built, Request, Result, dependencies};

/// How many objects are kept though no build names them, for an edit that is undone and for doctests.
const SPARE_OBJECTS: usize = 64;

/// Far longer than a build takes from getting an object to naming it in its dep-info.
const IN_USE: Duration = Duration::from_secs(600);

/// The right to build one module.
pub struct Entry<'a> {
    request: &'a Request,
    /// Has the object's name, a line `KIND HASH NAME` for each input, an empty line and the summary.
    record: PathBuf,
    /// A folder for what is needed only while it is built.
    pub work: PathBuf,
    pub lock: Lock,
}

impl<'a> Entry<'a> {
    pub fn lock(request: &'a Request) -> Result<Self> {
        let Request { outer, folder, .. } = request;
        let tool = std::env::current_exe().unwrap_or_default();
        let tools = [&tool, &request.rustc, &request.llvm].map(|it| files::stamp(it));
        let source = (&request.text, &request.file, &request.local_file, &request.parents);
        let flags = (
            &outer.crate_name,
            &outer.edition,
            &outer.source_flags,
            &outer.target_flags,
            outer.checks(),
        );
        let named =
            Vec::from_iter(outer.externs.iter().filter(|it| request.crates.contains(&it.name)));
        let place = (std::env::current_dir().ok(), std::env::var_os("OUT_DIR"));
        let key =
            files::hash((tools, dependencies::system_key(request), source, flags, named, place));
        // Modules share 256 locks and folders, so that those never need to be removed.
        let work = folder.join("work").join(&key[..2]);
        let lock = Lock::wait(&work.with_extension("lock"))?;
        Ok(Self { request, record: folder.join("modules").join(key), work, lock })
    }

    /// The object of an earlier build, if all that it read is the same.
    pub fn fresh(&self) -> Option<Built> {
        let record = files::read(&self.record).ok()?;
        let (head, summary) = record.split_once("\n\n")?;
        let mut lines = head.lines();
        let object = self.objects().join(lines.next()?);
        for line in lines {
            let (kind, rest) = line.split_once(' ')?;
            (self.input(kind, rest.split_once(' ')?.1) == line).then_some(())?;
        }
        let _objects = self.lock_objects().ok()?;
        object.exists().then(|| self.claim(&object).ok())??;
        Some(Built { object, summary: summary.into() })
    }

    pub fn store(
        &self,
        named: &[&Extern],
        inputs: &Inputs,
        bytes: &[u8],
        summary: String,
    ) -> Result<Built> {
        let name = format!("{}.object", files::hash(bytes));
        let object = self.objects().join(&name);
        let mut lines = vec![name];
        lines.extend(named.iter().map(|it| self.input("crate", &it.name)));
        lines.extend(inputs.files.iter().map(|it| self.input("file", &it.to_string_lossy())));
        lines.extend(inputs.variables.iter().map(|it| self.input("variable", &it.0)));
        let _objects = self.lock_objects()?;
        if !object.exists() {
            files::write(&object, bytes)?;
            // Cargo builds a crate again if a file that it read is newer than that build's start.
            let file = fs::File::options().write(true).open(&object);
            let long_ago = std::time::UNIX_EPOCH + Duration::from_secs(1 << 30);
            file.and_then(|it| it.set_modified(long_ago)).map_err(files::failure(&object))?;
        }
        self.claim(&object)?;
        files::write(&self.record, format!("{}\n\n{summary}", lines.join("\n")))?;
        sweep(&self.request.folder);
        Ok(Built { object, summary })
    }

    /// The line of the record for an input as it is now.
    fn input(&self, kind: &str, name: &str) -> String {
        let hash = match kind {
            "file" => files::hash(fs::read(name).ok()),
            "variable" => files::hash(std::env::var_os(name)),
            // Cargo writes a library again whenever anything below it changes.
            _ => {
                let found = self.request.outer.externs.iter().find(|it| it.name == name);
                files::hash(found.map(|it| files::stamp(&it.file)))
            }
        };
        format!("{kind} {hash} {name}")
    }

    fn objects(&self) -> PathBuf {
        self.request.folder.join("objects")
    }

    fn lock_objects(&self) -> Result<Lock> {
        Lock::wait(&self.objects().with_extension("lock"))
    }

    /// Notes beside an object that it was used just now, and whose dep-info will name it.
    fn claim(&self, object: &Path) -> Result<()> {
        let path = object.with_extension("users");
        let own = self.request.outer.dep_info().map(|it| it.display().to_string());
        let users = files::read(&path).unwrap_or_default();
        let others = users.lines().filter(|it| Some(*it) != own.as_deref());
        files::write(&path, Vec::from_iter(others.chain(own.as_deref())).join("\n"))
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.work);
    }
}

/// Removes the oldest objects that no build names, and their records.
fn sweep(folder: &Path) {
    let all = files::list(&folder.join("objects")).filter(|it| files::name(it).ends_with(".users"));
    let mut all = Vec::from_iter(all);
    all.sort_by_cached_key(|it| std::cmp::Reverse(files::modified(it)));
    let mut has_removed = false;
    for users in all.iter().skip(SPARE_OBJECTS).filter(|it| !files::is_younger(it, IN_USE)) {
        let object = users.with_extension("object");
        let names_it = |user: &str| {
            files::read(Path::new(user)).is_ok_and(|it| it.contains(files::name(&object)))
        };
        if !files::read(users).unwrap_or_default().lines().any(names_it) {
            _ = (fs::remove_file(&object), fs::remove_file(users));
            has_removed = true;
        }
    }
    for record in files::list(&folder.join("modules")).filter(|_| has_removed) {
        let text = files::read(&record).unwrap_or_default();
        if !text.lines().next().is_some_and(|it| folder.join("objects").join(it).exists()) {
            _ = fs::remove_file(record);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_old_objects_that_no_build_names_are_removed() {
        let folder = std::env::temp_dir().join(format!("hipthreads-sweep-{}", std::process::id()));
        let dep_info = folder.join("user.d");
        files::write(&dep_info, "objects/0.object:").unwrap();
        for number in 0..SPARE_OBJECTS as u64 + 2 {
            let users = folder.join(format!("objects/{number}.users"));
            files::write(&users, dep_info.to_str().unwrap()).unwrap();
            files::write(&users.with_extension("object"), "").unwrap();
            files::write(&folder.join(format!("modules/{number}")), format!("{number}.object\n\n"))
                .unwrap();
            let time = std::time::UNIX_EPOCH + Duration::from_secs(number);
            fs::File::open(users).unwrap().set_modified(time).unwrap();
        }
        sweep(&folder);
        let kept = |number| {
            [format!("objects/{number}.object"), format!("modules/{number}")]
                .map(|it| folder.join(it).exists())
        };
        assert_eq!([0, 1, 2].map(kept), [[true; 2], [false; 2], [true; 2]]);
        fs::remove_dir_all(folder).unwrap();
    }
}
