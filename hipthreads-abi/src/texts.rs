//! The bounded table of errors' texts, by their codes.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

/// The table keeps the newest texts, up to both of these.
pub const MAX_TEXTS: usize = 1 << 16;
/// See [`MAX_TEXTS`].
pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// A panic quotes at most so many panics in full, one within another.
const MOST_NESTED: u64 = 8;

/// The message of a panic that the host has caught, if it has one.
pub fn of_panic(payload: &(dyn Any + Send)) -> Option<&str> {
    payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied())
}

/// What an error prints. It is cheap to clone.
#[derive(Clone)]
pub struct Text {
    whole: Arc<str>,
    cause: Option<Cause>,
}

/// The innermost of the errors that a text quotes, and how deep it is.
#[derive(Clone)]
struct Cause {
    root: Arc<str>,
    depth: u64,
}

thread_local! {
    /// While a panic's message is being formatted, the deepest cause that it has quoted.
    static QUOTED: RefCell<Option<Option<Cause>>> = const { RefCell::new(None) };
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self { whole: text.into(), cause: None }
    }
}

impl Text {
    /// Formats a panic. If that quotes a long row of other panics, it gets only the first of them.
    pub fn of_panic(format: impl FnOnce() -> String) -> Self {
        let outer = QUOTED.replace(Some(None));
        let whole = format().into();
        Self { whole, cause: QUOTED.replace(outer).flatten() }
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.whole.len()
    }
}

/// Makes `text` what every error with this code prints.
pub fn file(code: u64, text: Text) {
    table().insert(code, text);
}

pub(crate) fn quote(code: u64) -> Option<String> {
    let Text { whole, cause } = table().by_code.get(&code).cloned()?;
    let Cause { root, depth } = cause.unwrap_or(Cause { root: whole.clone(), depth: 0 });
    let in_panic = QUOTED.try_with(|quoted| {
        let mut quoted = quoted.borrow_mut();
        let Some(deepest) = quoted.as_mut() else { return false };
        if deepest.as_ref().is_none_or(|other| other.depth <= depth) {
            *deepest = Some(Cause { root: root.clone(), depth: depth + 1 });
        }
        true
    });
    Some(match in_panic == Ok(true) && depth >= MOST_NESTED {
        true => format!("(by way of {depth} more panics) {root}"),
        false => whole.to_string(),
    })
}

#[derive(Default)]
struct Table {
    by_code: HashMap<u64, Text>,
    oldest_first: VecDeque<u64>,
    /// Filed again since they were queued, which earns them another turn.
    renewed: HashSet<u64>,
    bytes: usize,
}

fn table() -> MutexGuard<'static, Table> {
    static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Table {
    fn insert(&mut self, code: u64, text: Text) {
        self.bytes += text.size();
        match self.by_code.insert(code, text) {
            Some(replaced) => {
                self.bytes -= replaced.size();
                self.renewed.insert(code);
            }
            None => self.oldest_first.push_back(code),
        }
        while self.by_code.len() > MAX_TEXTS
            || (self.bytes > MAX_TEXT_BYTES && self.by_code.len() > 1)
        {
            let Some(oldest) = self.oldest_first.pop_front() else { break };
            if self.renewed.remove(&oldest) {
                self.oldest_first.push_back(oldest);
            } else {
                self.bytes -= self.by_code.remove(&oldest).map_or(0, |text| text.size());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_forgets_the_oldest_texts() {
        let mut table = Table::default();
        for code in 0..MAX_TEXTS as u64 + 2 {
            table.insert(code, String::from("x").into());
        }
        assert_eq!((table.by_code.len(), table.bytes), (MAX_TEXTS, MAX_TEXTS));
        assert!(!table.by_code.contains_key(&1) && table.by_code.contains_key(&2));

        table.insert(u64::MAX, "x".repeat(MAX_TEXT_BYTES + 1).into());
        assert_eq!(table.oldest_first, [u64::MAX]);
    }
}
