//! What each attribute makes of the item under it.

mod by_bound;
mod derived;
mod device_type;
mod dynamic;
mod function;
mod hashing;
mod implementation;
mod module;
mod thread;
mod trait_macro;
mod traits;
mod views;

use hipthreads_abi::description::Word;
use hipthreads_abi::intrinsics::{Builtin, Declaration};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, DeriveInput, Item, Meta, Path, Token};

pub use self::device_type::named;
pub use self::function::declare_carrier;
use crate::errors::{Errors, Fault};
use crate::groups::make_visible;
use crate::whole;

/// Which attribute is being expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Thread,
    Helper,
    Library,
}

/// How an item is expanded. `library/mod.rs` explains the arguments of `#[library]`.
#[derive(Default)]
struct Options {
    library: bool,
    /// Whether it is library code for a user's type.
    derived: bool,
    /// Whether the host gets the code too.
    both: bool,
    extension: Option<Ident>,
    counterpart: bool,
    calls: Option<Ident>,
    if_marked: bool,
    foreign: bool,
    mirrors: Option<Path>,
    interior_mutability: bool,
    is_lock: bool,
    forgets_fields: bool,
    no_capture: bool,
    /// Whether a trait gives up `dyn`, so that device code can call it on slices and `str`.
    no_dyn: bool,
    /// Whether a thread body may take and return heap values.
    owned: bool,
    /// Whether an `impl` of a trait without `#[device]` is left to the host, and is no error.
    if_trait_has_it: bool,
    /// Whether a trait's supertraits are said to be device traits that can be a `dyn`.
    has_dyn: bool,
    /// Whether rustc compiles a module whole.
    whole: bool,
}

/// Which copies of one function are emitted.
#[derive(Clone, Copy)]
struct Sides {
    host: bool,
    device: bool,
}

impl Options {
    fn parse(role: Role, arguments: TokenStream, errors: &mut Errors) -> Self {
        let mut options =
            Self { library: role == Role::Library, both: role != Role::Library, ..Self::default() };
        if role != Role::Library {
            match (role, arguments.to_string().as_str()) {
                (_, "") => {}
                (Role::Thread, "owned") => options.owned = true,
                (Role::Thread, _) => errors.report(arguments, Fault::ThreadArguments),
                (_, "no_dyn") => options.no_dyn = true,
                (_, module::IF_TRAIT_HAS_IT) => options.if_trait_has_it = true,
                (_, "dyn") => options.has_dyn = true,
                (_, "rustc") => options.whole = true,
                (_, "skip") => errors.report(arguments, Fault::Skip),
                _ => errors.report(arguments, Fault::Arguments),
            }
            return options;
        }
        let parser = syn::meta::parser(|meta| {
            match meta.path.to_token_stream().to_string().as_str() {
                "both" => options.both = true,
                "extension" => options.extension = Some(meta.value()?.parse()?),
                "counterpart" => options.counterpart = true,
                "calls" => options.calls = Some(meta.value()?.parse()?),
                "if_marked" => options.if_marked = true,
                "no_dyn" => options.no_dyn = true,
                "foreign" => options.foreign = true,
                "mirrors" => options.mirrors = Some(meta.value()?.parse()?),
                "interior_mutability" => options.interior_mutability = true,
                "lock" => options.is_lock = true,
                "no_capture" => options.no_capture = true,
                "forgets_fields" => options.forgets_fields = true,
                _ => return Err(meta.error("unknown option")),
            }
            Ok(())
        });
        errors.check(parser.parse2(arguments));
        options
    }

    /// Removes a method's `#[host]` or `#[both]`, and says what it asks for.
    fn sides(&self, attributes: &mut Vec<Attribute>) -> Sides {
        let mut take = |name: &str| {
            let before = attributes.len();
            attributes.retain(|it| !(self.library && it.path().is_ident(name)));
            attributes.len() < before
        };
        let (host, both) = (take("host"), take("both"));
        Sides { host: host || both || self.both, device: !host }
    }
}

/// The attributes that a twin shares with its function.
pub fn conditions(attributes: &[Attribute]) -> TokenStream {
    let kept = attributes.iter().filter(|it| it.path().is_ident("cfg"));
    quote!(#(#kept)*)
}

/// The expressions of which any may say that a function has `#[track_caller]`.
pub fn tracks_caller(attributes: &[Attribute]) -> Vec<TokenStream> {
    fn condition(meta: &Meta) -> Option<TokenStream> {
        if !meta.path().is_ident("cfg_attr") {
            return meta.path().is_ident("track_caller").then(|| quote!(true));
        }
        let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
        let mut parts =
            meta.require_list().and_then(|it| it.parse_args_with(parser)).ok()?.into_iter();
        let predicate = parts.next()?;
        let inner: Vec<TokenStream> = parts.filter_map(|it| condition(&it)).collect();
        (!inner.is_empty()).then(|| quote!(::core::cfg!(#predicate) && (#(#inner)||*)))
    }
    attributes.iter().filter_map(|it| condition(&it.meta)).collect()
}

/// The item is emitted even when it has errors, so that editors and its users keep working.
pub fn expand(role: Role, arguments: TokenStream, input: TokenStream) -> TokenStream {
    let (mut errors, input) = (Errors::default(), make_visible(input));
    let options = Options::parse(role, arguments.clone(), &mut errors);
    let Some(item) = errors.check(syn::parse2::<Item>(input.clone())) else {
        return quote!(#input #errors);
    };
    if (options.no_dyn || options.has_dyn) && !matches!(item, Item::Trait(_)) {
        errors.report(arguments, Fault::Arguments);
    }
    let output = match (role, item) {
        (_, Item::Mod(item)) if options.whole && item.content.is_some() => {
            let item = syn::parse2(whole::without_invisible_groups(item.into_token_stream()));
            errors.check(item).map_or(input, |item| whole::expand(item, &mut errors))
        }
        (_, item) if options.whole => {
            let is_module = matches!(item, Item::Mod(_));
            let fault = if is_module { Fault::ModuleInFile } else { Fault::RustcOnOtherItem };
            errors.report(first_keyword(&input), fault);
            input
        }
        (Role::Thread, Item::Fn(item)) => thread::expand(item, options.owned, &mut errors),
        (Role::Thread, _) => {
            errors.report(first_keyword(&input), Fault::ThreadOnNonFunction);
            input
        }
        (_, Item::Fn(item)) => function::expand(item, &options, &mut errors),
        (_, Item::Impl(item)) => implementation::expand(item, &options, &mut errors),
        (_, Item::Trait(item)) => traits::expand(item, &options, &mut errors),
        (Role::Helper, Item::Mod(item)) => module::expand(item, &mut errors),
        (Role::Library, Item::Struct(item)) => {
            device_type::library(item.into(), &options, &mut errors)
        }
        (Role::Library, Item::Enum(item)) => {
            device_type::library(item.into(), &options, &mut errors)
        }
        (_, Item::Struct(item)) => derived::beside(input, &item.into(), &mut errors),
        (_, Item::Enum(item)) => derived::beside(input, &item.into(), &mut errors),
        (_, item) => {
            let fault = if matches!(item, Item::Static(_)) {
                Fault::Static
            } else {
                Fault::DeviceOnOtherItem
            };
            errors.report(first_keyword(&input), fault);
            input
        }
    };
    quote!(#output #errors)
}

fn first_keyword(item: &TokenStream) -> Option<TokenTree> {
    item.clone().into_iter().find(|token| matches!(token, TokenTree::Ident(name) if name != "pub"))
}

pub fn derive_device_type(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let item: Option<DeriveInput> = errors.check(syn::parse2(make_visible(input)));
    let output = item.map(|item| device_type::derive(&item, &Options::default(), &mut errors));
    quote!(#output #errors)
}

pub fn derive_configured(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let item: Option<DeriveInput> = errors.check(syn::parse2(make_visible(input)));
    let output = item.map(|item| derived::expand(&item, true, &mut errors));
    quote!(#output #errors)
}

pub fn intrinsic(arguments: TokenStream, input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Some(item) = errors.check(syn::parse2::<syn::ForeignItemFn>(input)) else {
        return quote!(#errors);
    };
    let name = item.sig.ident.to_string();
    let (tag, is_declared) = match arguments.to_string().as_str() {
        "" => (Word::Intrinsic, Declaration::find(&name).is_some()),
        "builtin" => (Word::Builtin, Builtin::find(&name).is_some()),
        _ => {
            let text = "expected `builtin` or nothing: effects are in `hipthreads_abi::intrinsics`";
            return syn::Error::new_spanned(arguments, text).to_compile_error();
        }
    };
    if !is_declared {
        let text = format!("`{name}` is not declared in `hipthreads_abi::intrinsics`");
        return syn::Error::new(item.sig.ident.span(), text).to_compile_error();
    }
    let output = function::primitive(&item, tag, &mut errors);
    quote!(#output #errors)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_intrinsic_must_be_in_the_table() {
        let is_rejected = |arguments: &str, name: &str| {
            let item = format!("fn {name}();").parse().unwrap();
            let output = super::intrinsic(arguments.parse().unwrap(), item).to_string();
            output.contains("compile_error") && output.contains("is not declared")
        };
        assert!(!is_rejected("", "sqrt") && !is_rejected("builtin", "suspend"));
        assert!(is_rejected("", "suspend") && is_rejected("builtin", "sqrt"));
        assert!(is_rejected("", "atomic_unheard_of"));
    }
}
