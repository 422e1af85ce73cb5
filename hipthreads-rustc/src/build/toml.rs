//! Reads the plain values of a manifest that cargo has accepted.

use std::collections::BTreeMap;

use super::json;

/// Each value under its whole key, such as `package.edition`. An array has only its last one.
pub type Values = BTreeMap<String, String>;

pub fn parse(text: &str) -> Option<Values> {
    let mut reader = Reader { rest: text.trim_start_matches('\u{feff}'), values: Values::new() };
    let mut table = String::new();
    while !reader.skip().is_empty() {
        if reader.eat("[[") || reader.eat("[") {
            table = reader.key()?;
            (reader.eat("]]") || reader.eat("]")).then_some(())?;
            reader.values.insert(table.clone(), String::new());
        } else {
            reader.pair(&table)?;
        }
    }
    Some(reader.values)
}

struct Reader<'a> {
    rest: &'a str,
    values: Values,
}

impl<'a> Reader<'a> {
    /// Passes space and comments.
    fn skip(&mut self) -> &str {
        while let Some(comment) = self.rest.trim_start().strip_prefix('#') {
            self.rest = comment.split_once('\n').map_or("", |it| it.1);
        }
        self.rest = self.rest.trim_start();
        self.rest
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.skip();
        self.rest.strip_prefix(mark).map(|after| self.rest = after).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn key(&mut self) -> Option<String> {
        let first = self.word(" \t.=]")?;
        Some(if self.eat(".") { format!("{first}.{}", self.key()?) } else { first })
    }

    /// A string, or all before one of `ends`.
    fn word(&mut self, ends: &str) -> Option<String> {
        for quotes in ["'''", "\"\"\"", "'"] {
            if self.eat(quotes) {
                let mut end = 0;
                while !self.rest.as_bytes().get(end..)?.starts_with(quotes.as_bytes()) {
                    let is_escape = quotes == "\"\"\"" && *self.rest.as_bytes().get(end)? == b'\\';
                    end += 1 + usize::from(is_escape);
                }
                let text = self.take(end).into();
                self.rest = self.rest.trim_start_matches(&quotes[..1]);
                return Some(text);
            }
        }
        if self.eat("\"") {
            return json::string(&mut self.rest);
        }
        let end = self.rest.find(|it| ends.contains(it)).unwrap_or(self.rest.len());
        (end > 0).then(|| self.take(end).trim().into())
    }

    fn pair(&mut self, table: &str) -> Option<()> {
        let key = self.key()?;
        self.eat("=").then_some(())?;
        self.value(&if table.is_empty() { key } else { format!("{table}.{key}") })
    }

    fn value(&mut self, key: &str) -> Option<()> {
        if self.eat("[") {
            while !self.eat("]") {
                self.value(key)?;
                self.eat(",");
            }
        } else if self.eat("{") {
            while !self.eat("}") {
                self.pair(key)?;
                self.eat(",");
            }
        } else {
            let word = self.word(",]}#\n")?;
            self.values.insert(key.into(), word);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_way_to_write_a_key_reads_the_same() {
        let text = "[package] # [lib]\ndescription = \"\"\"\n[lib]\nedition = \\\"\"\"é\"\"\"\"\n\
            edition.workspace = true # no\nversion = { workspace = true }\nauthors = [\n'a]', # b\n]\n\
            [[bin]]\nname = ''\n[ profile . dev.package.\"*\" ]\n'opt-level' = 3";
        let values = super::parse(text).unwrap();
        assert_eq!(values["package.edition.workspace"], "true");
        assert_eq!(values["package.version.workspace"], "true");
        assert_eq!(values["profile.dev.package.*.opt-level"], "3");
        assert!(!values.contains_key("lib.edition"));
        (0..text.len()).filter_map(|end| text.get(..end)).for_each(|part| _ = super::parse(part));
    }
}
