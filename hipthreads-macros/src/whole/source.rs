//! Writes a module's copy as text that means what its tokens do, each at its own line and column.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::ItemMod;

use crate::compiler;

/// A line and a column, both from 1.
pub type Place = (usize, usize);

pub fn place_of(span: Span) -> Place {
    (span.start().line, span.start().column + 1)
}

/// The place of a closing bracket. In a group that a macro has rebuilt, its span is the whole group's.
fn end_of(span: Span) -> Place {
    (span.end().line, span.end().column)
}

pub struct Source {
    pub text: String,
    /// A token that tells where the module is.
    pub origin: Span,
    /// The crates that it seems to name.
    pub crates: Vec<String>,
    /// Where each token is in the text.
    spans: Vec<(Place, Span)>,
    next: Place,
    /// The first token that no macro made. To `file!()`, the whole module is in its file.
    written: Option<Span>,
    file: String,
    lines: Vec<String>,
    /// Whether the last token is at its own place.
    is_in_place: bool,
    /// Whether the next one continues it, as in `->`.
    is_joint: bool,
}

impl Source {
    pub fn write(module: &ItemMod, copy: TokenStream) -> syn::Result<Self> {
        let written = compiler::first_written(module.to_token_stream());
        let origin = written.unwrap_or(module.mod_token.span);
        let original = origin.local_file().and_then(|it| std::fs::read_to_string(it).ok());
        let mut source = Self {
            text: String::new(),
            crates: Vec::new(),
            spans: Vec::new(),
            next: (1, 1),
            origin,
            written,
            file: origin.file(),
            lines: original.unwrap_or_default().lines().map(String::from).collect(),
            is_in_place: true,
            is_joint: false,
        };
        source.tokens(without_invisible_groups(copy))?;
        Ok(source)
    }

    /// The token at a place in the text.
    pub fn span_at(&self, line: usize, column: usize) -> Option<Span> {
        let column = if column == 0 { usize::MAX } else { column };
        let after = self.spans.partition_point(|it| it.0 <= (line, column));
        Some(self.spans[after.checked_sub(1)?].1)
    }

    fn tokens(&mut self, stream: TokenStream) -> syn::Result<()> {
        let tokens = Vec::from_iter(stream);
        for (index, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else {
                self.token(&token.to_string(), token.span());
                match token {
                    TokenTree::Punct(it) => self.is_joint = it.spacing() == Spacing::Joint,
                    TokenTree::Ident(name) => self.note(name, &tokens[index + 1..])?,
                    _ => {}
                }
                continue;
            };
            let (open, close) = match group.delimiter() {
                Delimiter::Brace => ("{", "}"),
                Delimiter::Bracket => ("[", "]"),
                _ => ("(", ")"),
            };
            self.token(open, group.span_open());
            self.tokens(group.stream())?;
            self.token_at(close, group.span_close(), end_of(group.span_close()));
        }
        Ok(())
    }

    fn token(&mut self, text: &str, span: Span) {
        self.token_at(text, span, place_of(span));
    }

    /// A token from elsewhere, or from before the last one, goes right after that.
    fn token_at(&mut self, text: &str, span: Span, place: Place) {
        let opens_comment = self.text.ends_with('/') && text.starts_with(['/', '*']);
        if !std::mem::take(&mut self.is_joint) || opens_comment {
            let has_room =
                place > self.next || place == self.next && self.is_in_place && !opens_comment;
            // A macro's own tokens must not push its caller's down.
            let may_move = compiler::hygiene_at(span) == Some(0)
                || self.written.is_none_or(|it| place.0 < it.start().line);
            self.is_in_place = has_room && may_move && span.file() == self.file;
            let (line, column) =
                if self.is_in_place { place } else { (self.next.0, self.next.1 + 1) };
            self.push(&"\n".repeat(line - self.next.0));
            // A panic's column counts a tab as four.
            let original =
                self.lines.get(line - 1).filter(|it| it.contains('\t')).map_or("", |it| it);
            let gap = original.chars().skip(self.next.1 - 1).chain(std::iter::repeat(' '));
            let gap = gap.take(column - self.next.1).map(|it| if it == '\t' { it } else { ' ' });
            self.push(&String::from_iter(gap));
        }
        self.spans.push((self.next, span));
        self.push(text);
    }

    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        for letter in text.chars() {
            self.next =
                if letter == '\n' { (self.next.0 + 1, 1) } else { (self.next.0, self.next.1 + 1) };
        }
    }

    fn note(&mut self, name: &Ident, after: &[TokenTree]) -> syn::Result<()> {
        let text = name.to_string();
        let is_macro = is_mark(after.first(), '!') && !is_mark(after.get(1), '=');
        let is_the_users = || self.is_in_place && compiler::hygiene(name).is_none_or(|it| it == 0);
        let refuse = |text: &str| Err(syn::Error::new(name.span(), text));
        let differs = "this would differ on the device, because a macro wrote it into the module";
        match text.as_str() {
            "$crate" => {
                return refuse(
                    "a `#[device(rustc)]` module cannot use `$crate`; write the crate's name",
                );
            }
            "line" | "column" if is_macro && !is_the_users() => return refuse(differs),
            "file" | "include" | "include_bytes" | "include_str"
                if is_macro && self.written.is_none() =>
            {
                return refuse(differs);
            }
            _ => {}
        }
        let is_path = is_mark(after.first(), ':') && is_mark(after.get(1), ':');
        if is_path && compiler::is_crate(name) && !self.crates.contains(&text) {
            self.crates.push(text);
        }
        Ok(())
    }
}

pub fn is_mark(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(it)) if it.as_char() == mark)
}

/// Text has no such groups, so the host's copy must do without them too. Those that decide
/// precedence are parentheses already.
pub fn without_invisible_groups(stream: TokenStream) -> TokenStream {
    fn rewrite(stream: &TokenStream) -> Option<TokenStream> {
        let tokens = Vec::from_iter(stream.clone());
        let (mut output, mut changed) = (TokenStream::new(), false);
        for (index, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else {
                token.to_tokens(&mut output);
                continue;
            };
            let inside = rewrite(&group.stream());
            changed |= inside.is_some() || group.delimiter() == Delimiter::None;
            if group.delimiter() == Delimiter::None {
                let inside = inside.unwrap_or(group.stream());
                let is_qualifier = (1..3).all(|ahead| is_mark(tokens.get(index + ahead), ':'))
                    && syn::parse2::<syn::Type>(inside.clone()).is_ok()
                    && syn::parse2::<syn::ExprPath>(inside.clone()).is_err();
                output.extend(if is_qualifier {
                    quote_spanned!(group.span()=> <#inside>)
                } else {
                    inside
                });
            } else if let Some(inside) = inside {
                let mut rebuilt = Group::new(group.delimiter(), inside);
                rebuilt.set_span(group.span());
                rebuilt.to_tokens(&mut output);
            } else {
                token.to_tokens(&mut output);
            }
        }
        changed.then_some(output)
    }
    rewrite(&stream).unwrap_or(stream)
}

/// Replaces each token for which `replace`, given its list and its position, has another.
///
/// Groups without any are kept as they are, since a new one forgets the spaces that `stringify!` shows.
pub fn replaced(
    stream: &TokenStream,
    replace: &impl Fn(&[TokenTree], usize) -> Option<TokenStream>,
) -> Option<TokenStream> {
    let (tokens, mut changed) = (Vec::from_iter(stream.clone()), false);
    let each = tokens.iter().enumerate().map(|(at, token)| {
        let new = replace(&tokens, at).or_else(|| {
            let TokenTree::Group(group) = token else { return None };
            let mut new = Group::new(group.delimiter(), replaced(&group.stream(), replace)?);
            new.set_span(group.span());
            Some(new.into_token_stream())
        });
        changed |= new.is_some();
        new.unwrap_or_else(|| token.to_token_stream())
    });
    let output = each.collect();
    changed.then_some(output)
}
