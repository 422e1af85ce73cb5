//! What a name can be, and the names of generated items.
//!
//! A macro cannot resolve a path, so it goes by Rust's naming conventions. The shadow is written
//! so that rustc or the translator rejects it where a convention misleads.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Path;
use syn::ext::IdentExt;

use crate::{compiler, origin};

/// Traits of `core` that have a device counterpart, named `Device` and then the same.
const MIRRORED_TRAITS: &str = "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not \
    AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign \
    ShlAssign ShrAssign Index IndexMut Deref DerefMut Drop Clone Default PartialEq PartialOrd Ord \
    From Into TryFrom TryInto AsRef AsMut ToOwned ToString RangeBounds Hash Hasher BuildHasher Borrow \
    Iterator IntoIterator DoubleEndedIterator ExactSizeIterator FromIterator Extend Sum Product";

/// Traits of `std` that only the host calls, or that have no methods.
const HOST_TRAITS: &str = "Copy Eq Send Sync Unpin FusedIterator Debug Display Error FromStr \
    Binary Octal LowerHex UpperHex LowerExp UpperExp";

/// The modules that such traits are named through.
const STANDARD_MODULES: &str =
    "core std ops cmp clone default convert iter fmt marker hash borrow error str string";

/// Free functions of `core` that the library's `functions` module stands in for.
const STANDARD_FUNCTIONS: &str = "drop forget swap replace take size_of align_of needs_drop \
    min max min_by max_by min_by_key max_by_key identity black_box spin_loop fence compiler_fence \
    from_fn chain empty once repeat repeat_n repeat_with successors zip from_utf8";

const PRIMITIVES: &str =
    "bool char str u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64";

pub fn listed(list: &str, name: &Ident) -> bool {
    // Each comparison with an `Ident` would ask rustc for its text.
    let name = name.to_string();
    list.split_ascii_whitespace().any(|word| name == word)
}

/// The path of the `hipthreads` crate, which the user may have renamed.
pub fn runtime() -> TokenStream {
    let name = Ident::new(compiler::runtime_name(), Span::call_site());
    quote!(::#name)
}

/// The path of the module that generated code uses.
pub fn private() -> TokenStream {
    let runtime = runtime();
    quote!(#runtime::__private)
}

/// Generated code repeats the user's, whose warnings the original reports.
pub fn silence() -> TokenStream {
    // The library has thousands of these, and enables no lint but the usual ones.
    if compiler::is_building_library() {
        return quote!(#[allow(warnings, missing_docs, clippy::all)]);
    }
    quote! {
        #[allow(
            warnings, unused, nonstandard_style, deprecated, overflowing_literals, private_bounds,
            rust_2018_idioms, trivial_casts, trivial_numeric_casts, unused_qualifications,
            unused_results, unreachable_pub, missing_docs, missing_debug_implementations,
            missing_copy_implementations, single_use_lifetimes, let_underscore_drop,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
    }
}

/// The twin of a method.
pub fn twin_of(method: &Ident) -> Ident {
    format_ident!("{}__with_device_attribute", method, span = method.span())
}

/// The twin of a method of a mirrored trait, within the device counterpart.
pub fn implementation_of(method: &Ident) -> Ident {
    format_ident!("{}__implementation", method, span = method.span())
}

/// The method that says whether a receiver has this one by a bound.
pub fn by_bound(method: &Ident) -> Ident {
    format_ident!("{}__by_bound", method, span = Span::call_site())
}

/// A variable of the macro's own, which no name of the user's can mean.
pub fn hidden(name: &str, at: Span) -> Ident {
    Ident::new(name, Span::mixed_site().located_at(at))
}

pub fn plain(name: &Ident) -> String {
    name.unraw().to_string()
}

/// Whether a name is written as constants, types and variants are.
pub fn is_capitalised(name: &Ident) -> bool {
    plain(name).trim_start_matches('_').starts_with(char::is_uppercase)
}

pub fn is_camel_case(name: &Ident) -> bool {
    is_capitalised(name) && plain(name).contains(char::is_lowercase)
}

pub fn is_primitive(name: &Ident) -> bool {
    listed(PRIMITIVES, name)
}

pub fn is_type(name: &Ident) -> bool {
    // Without the feature, a program may have modules of these names.
    let is_half = cfg!(feature = "half") && listed("f16 bf16", name);
    is_capitalised(name) || is_primitive(name) || is_half
}

pub fn is_standard_function(name: &Ident) -> bool {
    listed(STANDARD_FUNCTIONS, name)
}

fn is_standard<'a>(list: &str, mut segments: impl DoubleEndedIterator<Item = &'a Ident>) -> bool {
    segments.next_back().is_some_and(|name| listed(list, name))
        && segments.all(|module| listed(STANDARD_MODULES, module))
}

pub fn is_host_trait(path: &Path) -> bool {
    is_standard(HOST_TRAITS, path.segments.iter().map(|segment| &segment.ident))
}

/// Whether a path means a program's own item, though it ends like one of these traits of `core`.
fn is_namesake(path: &Path) -> bool {
    let (Some(first), Some(last)) = (path.segments.first(), path.segments.last()) else {
        return false;
    };
    let module = if last.ident == "Borrow" { "borrow" } else { "hash" };
    listed("Hash Hasher BuildHasher Borrow", &last.ident)
        && !listed("core std", &first.ident)
        && !compiler::is_building_library()
        && origin::is_own(&first.ident, module)
}

/// The device counterpart of a trait of `core`, with the same generic arguments.
pub fn device_trait(path: &Path) -> Option<Path> {
    let segments = path.segments.iter().map(|segment| &segment.ident);
    if !is_standard(MIRRORED_TRAITS, segments) || is_namesake(path) {
        return None;
    }
    let mut last = without_constraints(path).segments.pop()?.into_value();
    last.ident = format_ident!("Device{}", last.ident, span = last.ident.span());
    let private = respan(private(), last.ident.span());
    syn::parse2(quote!(#private::#last)).ok()
}

/// `Add<T>` from `Add<T, Output = U>`.
pub fn without_constraints(path: &Path) -> Path {
    use syn::GenericArgument::{Const, Lifetime, Type};
    let mut path = path.clone();
    if let Some(segment) = path.segments.last_mut()
        && let syn::PathArguments::AngleBracketed(list) = &mut segment.arguments
    {
        let kept = list.args.iter().filter(|it| matches!(it, Type(_) | Lifetime(_) | Const(_)));
        list.args = kept.cloned().collect();
    }
    path
}

/// Makes rustc's errors about these tokens point at `span`.
pub fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let move_token = |mut token: proc_macro2::TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_iter().map(move_token).collect()
}
