//! Finds the `impl`s outside a module that change what it means, which the device's copy would not see.
//!
//! A [second run](crate::second_run) has a *sealed* copy beside the module. Nothing outside names that copy's types
//! or traits, so it means what the device's does. The two must then have the same MIR, whatever the reason for a
//! difference would be: a hidden method or constant, another trait, or another inferred type.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ItemMod;

use super::mir::{Difference, difference};
use super::source::{is_mark, place_of, replaced};
use super::surroundings;
use crate::compiler;
use crate::second_run::{self, Purpose};

/// One run serves all the modules of a crate.
static MIR: LazyLock<Result<String, String>> = LazyLock::new(|| second_run::run(Purpose::Mir));

/// Where the sealed copy is: beside the module, in one called `name`, and then again in `parents`.
pub struct Seal<'a> {
    module: &'a ItemMod,
    name: Ident,
    parents: Vec<Ident>,
}

impl<'a> Seal<'a> {
    pub fn of(module: &'a ItemMod) -> Self {
        let origin = compiler::first_written(module.to_token_stream());
        let origin = origin.unwrap_or(module.mod_token.span);
        let key = (origin.file(), place_of(origin), module.ident.to_string());
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one(key);
        let parents = surroundings::parents(origin);
        let parents = parents.iter().filter_map(|it| syn::parse_str(it).ok()).collect();
        Self { module, name: format_ident!("__sealed_{key:016x}"), parents }
    }

    /// The item that the second run has beside the module.
    pub fn copy(&self) -> TokenStream {
        let (name, parents) = (&self.name, &self.parents);
        let copy = rerooted(self.module.to_token_stream(), &quote!(#(::#parents)* ::#name));
        let copy = parents.iter().rfold(copy, |inside, parent| quote!(pub mod #parent { #inside }));
        // MIR leaves out the path of a name that is unique, so these are not.
        quote!(mod #name { mod #name { fn #name() {} } fn #name() {} #copy })
    }

    /// Items that report a difference, if there is any.
    pub fn check(&self) -> Option<TokenStream> {
        let (mir, at) = (second_run::is_possible().then(|| &*MIR)?, self.module.ident.span());
        let parents = String::from_iter(self.parents.iter().map(|it| format!("{it}::")));
        let (seal, module) = (self.name.to_string(), self.module.ident.to_string());
        match mir.as_ref().map(|mir| difference(mir, &seal, &parents, &module)) {
            Ok(Ok(())) => None,
            Ok(Err(Difference { path, text })) => {
                let mut names = path.rsplit(|it: char| it != '_' && !it.is_alphanumeric());
                let found = names.find_map(|it| declaration(self.module.to_token_stream(), it));
                Some(syn::Error::new(found.unwrap_or(at), text).to_compile_error())
            }
            Err(why) => {
                let text = format!("`#[device(rustc)]` cannot compare this module's copies: {why}");
                Some(second_run::unless_this_run_fails(at, &text))
            }
        }
    }
}

/// Puts `root` after the `crate` of each path, and leaves out what a crate can have only once.
fn rerooted(stream: TokenStream, root: &TokenStream) -> TokenStream {
    let replace = |tokens: &[TokenTree], at: usize| {
        let is = |at: usize, mark| is_mark(tokens.get(at), mark);
        match &tokens[at] {
            // An exported macro is in the real root.
            TokenTree::Ident(name) if is(at + 1, ':') && !is(at + 4, '!') && name == "crate" => {
                Some(quote!(#name #root))
            }
            TokenTree::Group(attribute) if is(at.wrapping_sub(1), '#') => {
                let name = attribute.stream().into_iter().next()?.to_string();
                ["macro_export", "global_allocator"].contains(&&*name).then(|| quote!([allow()]))
            }
            _ => None,
        }
    };
    replaced(&stream, &replace).unwrap_or(stream)
}

/// The first name in `stream` that declares `item`.
fn declaration(stream: TokenStream, item: &str) -> Option<Span> {
    let mut before = String::new();
    stream.into_iter().find_map(|token| {
        let text = match &token {
            TokenTree::Group(group) => return declaration(group.stream(), item),
            other => other.to_string(),
        };
        let keywords = ["fn", "const", "static", "struct", "enum", "union"];
        let is_it = text == item && keywords.contains(&before.as_str());
        before = text;
        is_it.then(|| token.span())
    })
}
