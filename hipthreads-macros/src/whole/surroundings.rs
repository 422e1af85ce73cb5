//! What a module takes from the code around it without naming it: its path, macros and globs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ItemMod;
use syn::visit::{self, Visit};

use super::source::{Place, is_mark, place_of};
use crate::{compiler, names};

/// The macros of `std`'s prelude, but for `cfg` and `thread_local`, which cannot be imported.
const STANDARD: &str = "assert assert_eq assert_ne column concat dbg debug_assert debug_assert_eq \
    debug_assert_ne env eprint eprintln file format format_args include include_bytes include_str \
    line matches module_path option_env panic print println stringify todo \
    unimplemented unreachable vec write writeln";

/// The modules around a token, going by its file's name and contents. rustc does not tell a macro.
pub fn parents(origin: Span) -> Vec<String> {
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
    let Some(file) = origin.local_file() else { return Vec::new() };
    let root = compiler::root_file().filter(|root| *root != file);
    let below =
        root.and_then(|root| file.strip_prefix(root.parent()?).ok()).unwrap_or(Path::new(""));
    let names = below.with_extension("").iter().map(|it| it.to_string_lossy().into()).collect();
    let mut around = Around(place_of(origin), names);
    around.1.retain(|name| syn::parse_str::<Ident>(name).is_ok());
    // Only these tokens know their lines in a text that rustc did not load.
    proc_macro2::fallback::force();
    let parsed = std::fs::read_to_string(file).ok().and_then(|text| syn::parse_file(&text).ok());
    parsed.into_iter().for_each(|file| around.visit_file(&file));
    proc_macro2::fallback::unforce();
    around.1
}

/// Refuses `use super::*` and its like. In the copy it would import nothing, and a name that it
/// brings in for the host could mean the prelude's.
pub fn check_globs(module: &ItemMod) -> syn::Result<()> {
    struct Globs<'a> {
        /// The modules that the visit is in, and the path of the `use` so far.
        modules: Vec<&'a Ident>,
        path: Vec<&'a Ident>,
        found: Option<Span>,
    }
    impl<'a> Visit<'a> for Globs<'a> {
        fn visit_item_mod(&mut self, module: &'a ItemMod) {
            self.modules.push(&module.ident);
            visit::visit_item_mod(self, module);
            self.modules.pop();
        }

        fn visit_use_path(&mut self, path: &'a syn::UsePath) {
            self.path.push(&path.ident);
            visit::visit_use_path(self, path);
            self.path.pop();
        }

        fn visit_use_glob(&mut self, glob: &'a syn::UseGlob) {
            let ups = self.path.iter().filter(|it| **it == "super").count();
            let leaves =
                ups >= self.modules.len() || self.path.first().is_some_and(|it| *it == "crate");
            if leaves && !self.path.contains(&self.modules[0]) {
                self.found.get_or_insert(glob.star_token.span);
            }
        }
    }
    let mut globs = Globs { modules: Vec::new(), path: Vec::new(), found: None };
    globs.visit_item_mod(module);
    let text = "a `#[device(rustc)]` module can use only `std` and the crate's dependencies, not the rest of its own crate";
    globs.found.map_or(Ok(()), |at| Err(syn::Error::new(at, text)))
}

/// Items to put beside the module, which stop the build if its copy has other surroundings.
pub fn checks(module: &ItemMod, parents: &[String]) -> TokenStream {
    let mut uses = Uses::default();
    uses.visit(module.to_token_stream());
    let path = uses.path.map(|at| same_path(parents, at));
    let called = uses.called.into_iter().filter(|it| !uses.defined.contains(&it.0));
    let called = Vec::from_iter(called.map(|(name, at)| Ident::new(&name, at)));
    // A macro of the crate's that has one of these names makes it ambiguous.
    quote! {
        #path
        const _: () = {
            #[allow(unused_imports, unused_extern_crates)]
            mod a_rustc_module_cannot_use_the_macros_of_its_crate {
                extern crate std as standard;
                mod only_those_of_std {
                    pub(super) use super::standard::{#(#called),*};
                }
                use self::only_those_of_std::*;
                #(use #called as _;)*
            }
        };
    }
}

#[derive(Default)]
struct Uses {
    /// A token whose value depends on the module's path.
    path: Option<Span>,
    /// The names in [`STANDARD`] that it calls without a path.
    called: BTreeMap<String, Span>,
    /// Those that it may define or import itself.
    defined: BTreeSet<String>,
}

impl Uses {
    fn visit(&mut self, stream: TokenStream) {
        let tokens = Vec::from_iter(stream);
        for (index, token) in tokens.iter().enumerate() {
            let is = |offset: isize, mark| {
                is_mark(index.checked_add_signed(offset).and_then(|it| tokens.get(it)), mark)
            };
            if let TokenTree::Group(group) = token {
                self.visit(group.stream());
            }
            let TokenTree::Ident(name) = token else { continue };
            if names::listed("module_path type_name type_name_of_val", name) {
                self.path.get_or_insert(name.span());
            }
            if !names::listed(STANDARD, name) {
                continue;
            }
            let (is_call, has_path) = (is(1, '!') && !is(2, '='), is(-1, ':') && is(-2, ':'));
            let is_defined =
                is(-1, '!') && index > 1 && tokens[index - 2].to_string() == "macro_rules";
            if is_call && !has_path {
                self.called
                    .entry(name.to_string())
                    .or_insert(Span::call_site().located_at(name.span()));
            } else if is_defined || has_path && is(1, ';') {
                self.defined.insert(name.to_string());
            }
        }
    }
}

/// Stops the build unless the module is where the copy was put.
fn same_path(parents: &[String], at: Span) -> TokenStream {
    let path = parents.iter().fold(compiler::crate_name(), |path, it| format!("{path}::{it}"));
    let text = format!(
        "this would differ on the device, where the module is in `{path}`; \
         put it in a file that is named after its module, or pass the name in"
    );
    let (bytes, panic) = (path.as_bytes(), quote_spanned!(at=> ::core::panic!(#text)));
    quote!(const _: () = if !::core::matches!(::core::module_path!().as_bytes(), [#(#bytes),*]) { #panic };)
}
