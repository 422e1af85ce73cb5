//! Writes a module's copy as text that means what its tokens do, each at its own line and column.

use std::collections::HashMap;
use std::path::Path;

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::visit::{self, Visit};
use syn::{Item, ItemMod};

use crate::{compiler, names};

/// A line and a column, both from 1.
type Place = (usize, usize);

fn place_of(span: Span) -> Place {
    (span.start().line, span.start().column + 1)
}

pub struct Source {
    pub text: String,
    /// The crates that it seems to name.
    pub crates: Vec<String>,
    /// A token whose value depends on the modules around this one.
    pub asks_for_path: Option<Span>,
    /// Where each token is in the text.
    spans: Vec<(Place, Span)>,
    next: Place,
    /// The module's file, the start of its last token, and the lines of that file.
    file: String,
    end: Place,
    lines: Vec<String>,
    /// Whether the last token is at its own place.
    is_in_place: bool,
    /// Whether the next one continues it, as in `->`.
    is_joint: bool,
}

impl Source {
    pub fn write(module: &ItemMod, copy: TokenStream) -> syn::Result<Self> {
        let start = module.mod_token.span;
        let original = start.local_file().and_then(|it| std::fs::read_to_string(it).ok());
        let mut source = Self {
            text: String::new(),
            crates: Vec::new(),
            asks_for_path: None,
            spans: Vec::new(),
            next: (1, 1),
            file: start.file(),
            end: place_of(module.content.as_ref().map_or(start, |it| it.0.span.close())),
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
            // A group that a macro has rebuilt has one span for all of it.
            let end = group.span_close().end();
            self.token(open, group.span_open());
            self.tokens(group.stream())?;
            self.token_at(close, group.span_close(), (end.line, end.column));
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
            self.is_in_place = has_room && place <= self.end && span.file() == self.file;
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
        match text.as_str() {
            "$crate" => {
                return refuse(
                    "a `#[device(rustc)]` module cannot use `$crate`; write the crate's name",
                );
            }
            "line" | "column" | "file" if is_macro && !is_the_users() => {
                return refuse(
                    "this would differ on the device, because a macro wrote it into the module",
                );
            }
            "module_path" | "type_name" | "type_name_of_val" => {
                self.asks_for_path = Some(name.span())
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

fn is_mark(token: Option<&TokenTree>, mark: char) -> bool {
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

/// The modules around this one, going by its file's name and contents. rustc does not tell a macro.
pub fn parents(module: &ItemMod) -> Vec<String> {
    struct Around(Place, Vec<String>);
    impl Visit<'_> for Around {
        fn visit_item_mod(&mut self, module: &ItemMod) {
            let Some((braces, _)) = &module.content else { return };
            if (place_of(braces.span.open())..place_of(braces.span.close())).contains(&self.0) {
                self.1.push(module.ident.to_string());
                visit::visit_item_mod(self, module);
            }
        }
    }
    let Some(file) = module.mod_token.span.local_file() else { return Vec::new() };
    let root = compiler::root_file().filter(|root| *root != file);
    let below =
        root.and_then(|root| file.strip_prefix(root.parent()?).ok()).unwrap_or(Path::new(""));
    let names = below.with_extension("").iter().map(|it| it.to_string_lossy().into()).collect();
    let mut around = Around(place_of(module.mod_token.span), names);
    around.1.retain(|name| syn::parse_str::<Ident>(name).is_ok());
    // Only these tokens know their lines in a text that rustc did not load.
    proc_macro2::fallback::force();
    let parsed = std::fs::read_to_string(file).ok().and_then(|text| syn::parse_file(&text).ok());
    parsed.into_iter().for_each(|file| around.visit_file(&file));
    proc_macro2::fallback::unforce();
    around.1
}

/// Refuses two variables or labels that differ only in which macro wrote them, as text would merge them.
pub fn check_hygiene(module: &ItemMod) -> syn::Result<()> {
    for item in module.content.iter().flat_map(|it| &it.1) {
        match item {
            Item::Mod(inner) => check_hygiene(inner)?,
            Item::Impl(it) => it
                .items
                .iter()
                .try_for_each(|it| Locals::check(it, |all| all.visit_impl_item(it)))?,
            Item::Trait(it) => it
                .items
                .iter()
                .try_for_each(|it| Locals::check(it, |all| all.visit_trait_item(it)))?,
            _ => Locals::check(item, |all| all.visit_item(item))?,
        }
    }
    Ok(())
}

/// The names that an item may bind, with the expansions that they come from.
#[derive(Default)]
struct Locals(HashMap<String, Vec<Option<u32>>>);

impl Locals {
    fn check(item: &impl ToTokens, visit: impl FnOnce(&mut Self)) -> syn::Result<()> {
        let (mut locals, mut clash) = (Self::default(), None);
        visit(&mut locals);
        possible_locals(item.to_token_stream(), &mut |name, span, _| {
            let bound = locals.0.get(name.trim_start_matches("r#"));
            if bound.is_some_and(|all| all.iter().any(|it| *it != compiler::hygiene_at(span))) {
                let text = format!(
                    "a macro and its caller both use the name `{name}` here, which a \
                     `#[device(rustc)]` module cannot keep apart; rename one"
                );
                clash.get_or_insert(syn::Error::new(span, text));
            }
        });
        clash.map_or(Ok(()), Err)
    }

    fn bind(&mut self, name: &str, span: Span) {
        let all = self.0.entry(name.trim_start_matches("r#").into()).or_default();
        let hygiene = compiler::hygiene_at(span);
        all.extend((!all.contains(&hygiene)).then_some(hygiene));
    }
}

impl Visit<'_> for Locals {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        if pattern.ident != "None" {
            self.bind(&pattern.ident.to_string(), pattern.ident.span());
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_label(&mut self, label: &syn::Label) {
        self.bind(&label.name.ident.to_string(), label.name.ident.span());
    }

    /// What a macro makes of its arguments is unknown.
    fn visit_macro(&mut self, call: &syn::Macro) {
        possible_locals(call.tokens.clone(), &mut |name, span, is_plain| {
            let types = "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
            let Ok(word) = syn::parse_str::<Ident>(name) else { return };
            if is_plain && !name.starts_with(char::is_uppercase) && !names::listed(types, &word) {
                self.bind(name, span);
            }
        });
    }
}

/// Visits each name that may be a variable or a label, and says whether it could be a binding too.
fn possible_locals(stream: TokenStream, visit: &mut dyn FnMut(&str, Span, bool)) {
    let tokens = Vec::from_iter(stream);
    for (index, token) in tokens.iter().enumerate() {
        let near = |offset: isize| tokens.get(index.checked_add_signed(offset)?);
        let is_member = is_mark(near(-1), '.') && !is_mark(near(-2), '.');
        let is_in_path = is_mark(near(1), ':') && is_mark(near(2), ':') && !is_mark(near(3), ':');
        let is_macro = is_mark(near(1), '!') && !is_mark(near(2), '=');
        match token {
            TokenTree::Group(group) => possible_locals(group.stream(), visit),
            TokenTree::Ident(name) if !(is_member || is_in_path || is_macro) => {
                let is_called = matches!(near(1), Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis);
                visit(&name.to_string(), name.span(), !is_called);
            }
            // A format string names variables, as in `{value:width$}`.
            TokenTree::Literal(text) => {
                for field in
                    text.to_string().split('{').skip(1).filter_map(|it| it.split('}').next())
                {
                    let words = field.split(|it: char| !it.is_alphanumeric() && it != '_');
                    words.for_each(|word| visit(word, text.span(), false));
                }
            }
            _ => {}
        }
    }
}
