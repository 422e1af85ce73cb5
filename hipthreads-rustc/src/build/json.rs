//! Reads the JSON that cargo and rustc write.

use std::ops::Index;

#[derive(Debug, PartialEq)]
pub enum Json {
    /// A number, `true`, `false` or `null`.
    Word(String),
    Text(String),
    List(Vec<Json>),
    Map(Vec<(String, Json)>),
}

static MISSING: Json = Json::Word(String::new());

impl Json {
    pub fn parse(mut text: &str) -> Option<Self> {
        value(&mut text).filter(|_| text.trim().is_empty())
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn word<T: std::str::FromStr>(&self) -> Option<T> {
        if let Self::Word(word) = self { word.parse().ok() } else { None }
    }

    pub fn list(&self) -> Option<&[Json]> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    pub fn texts(&self) -> Option<Vec<String>> {
        self.list()?.iter().map(|it| it.text().map(String::from)).collect()
    }
}

impl Index<&str> for Json {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        let Self::Map(fields) = self else { return &MISSING };
        fields.iter().find(|it| it.0 == key).map_or(&MISSING, |it| &it.1)
    }
}

fn eat(rest: &mut &str, mark: char) -> bool {
    rest.trim_start().strip_prefix(mark).map(|after| *rest = after).is_some()
}

fn value(rest: &mut &str) -> Option<Json> {
    if eat(rest, '"') {
        string(rest).map(Json::Text)
    } else if eat(rest, '[') {
        separated(rest, ']', value).map(Json::List)
    } else if eat(rest, '{') {
        let field = |rest: &mut &str| {
            let key = eat(rest, '"').then(|| string(rest))??;
            Some((key, eat(rest, ':').then(|| value(rest))??))
        };
        separated(rest, '}', field).map(Json::Map)
    } else {
        let word;
        (word, *rest) = rest.split_at(rest.find([',', ']', '}'])?);
        Some(Json::Word(word.trim().into()))
    }
}

fn separated<T>(rest: &mut &str, end: char, item: fn(&mut &str) -> Option<T>) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !eat(rest, end) {
        if !items.is_empty() && !eat(rest, ',') {
            return None;
        }
        items.push(item(rest)?);
    }
    Some(items)
}

/// Reads from after the opening quote.
pub fn string(rest: &mut &str) -> Option<String> {
    let (mut text, mut letters) = (String::new(), rest.chars());
    loop {
        text.push(match letters.next()? {
            '"' => break,
            '\\' => match letters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    let code =
                        u32::from_str_radix(&String::from_iter(letters.by_ref().take(4)), 16);
                    char::from_u32(code.ok()?).unwrap_or(char::REPLACEMENT_CHARACTER)
                }
                other => other,
            },
            other => other,
        });
    }
    *rest = letters.as_str();
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::Json;

    #[test]
    fn a_whole_value_is_read_and_a_part_is_not() {
        let text = r#"{"a": [18446744073709551615, true], "b": {"c": "\"\u0041\n"}, "d": []}"#;
        let json = Json::parse(text).unwrap();
        assert_eq!(json["a"].list().unwrap()[0].word(), Some(u64::MAX));
        assert_eq!((json["b"]["c"].text(), json["x"]["y"].text()), (Some("\"A\n"), None));
        assert!((0..text.len()).all(|end| Json::parse(&text[..end]).is_none()));
    }
}
