//! Checks that a macro's name means the macro that is translated.
//!
//! A glob import of a macro is ambiguous with any other of its name, and not with the same one.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::Path;

use super::Body;
use crate::{compiler, names};

/// The macros that are translated by name. rustc itself expands the others that device code has.
const TRANSLATED_MACROS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln format matches print println todo unimplemented unreachable \
    task vec write writeln";

impl Body<'_> {
    /// Makes it an error if this path names a macro other than the one that is translated.
    pub(super) fn check_macro(&mut self, path: &Path) {
        let (Some(first), Some(last)) = (path.segments.first(), path.segments.last()) else {
            return;
        };
        if self.library || names::listed("core std", &first.ident) {
            return;
        }
        // A variable of that name would be an error in a `use`.
        let name = names::hidden(&names::plain(&last.ident), last.ident.span());
        // `core` and `std` each have their own, so an imported one is only asked to act like them.
        if name == "panic" {
            let check =
                quote!(const fn this_macro_must_be_the_standard_panic() -> ! { #path!(""); });
            let check = names::respan(check, name.span());
            self.hoisted.extend(quote!({
                { use ::core::panic; use #name as _; }
                #check
            }));
        } else if names::listed(TRANSLATED_MACROS, &name) {
            let import = path.get_ident().is_none().then(|| quote!(use #path;));
            let private = names::private();
            let is_standard = quote!({
                #import
                { use #private::macros_that_device_code_understands::*; use #name as _; }
            });
            self.hoisted.extend(
                match names::listed("assert_eq assert_ne", &name) && may_be_pretty() {
                    true => standard_or_pretty(path, &name, &is_standard),
                    false => is_standard,
                },
            );
        }
    }
}

/// Whether the crate can import the two assertions of `pretty_assertions`, which only word a
/// failure differently.
fn may_be_pretty() -> bool {
    compiler::is_crate(&Ident::new("pretty_assertions", Span::call_site()))
}

/// The check that an assertion is `std`'s or that crate's, given the check that it is `std`'s.
///
/// An import can be compared with only one, so the assertion itself chooses which. That crate's
/// passes its message to whatever is named `format_args` here, and `std`'s does not. Any third macro
/// fails the check that it chooses, or chooses neither and leaves `__Named` without its trait.
fn standard_or_pretty(path: &Path, name: &Ident, is_standard: &TokenStream) -> TokenStream {
    let span = name.span();
    let chosen = quote!(impl __ht::KnownAssertion for __Named {});
    let alias = names::hidden("this_macro_must_be_of_std_or_pretty_assertions", span);
    let import = if path.get_ident().is_some() { quote!(#name) } else { quote!(#path) };
    let is_pretty = quote!(
        use #import as #alias;
        { use __pretty::*; use #alias as _; }
    );
    let unit = names::respan(quote!(__Named), span);
    let [asserted, checked] = [
        quote!(#path!(0, 0, "{}", { #is_standard #chosen 0 });),
        quote!(__ht::known_assertion(#unit);),
    ]
    .map(|it| names::respan(it, span));
    quote!({
        mod __pretty { pub use ::pretty_assertions::#name as #alias; }
        macro_rules! format_args {
            ($($any:tt)*) => {{ #is_pretty #chosen "" }};
        }
        fn __asserts() { struct __Named; #asserted #checked }
    })
}
