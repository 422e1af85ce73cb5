//! Each device trait has a macro of its own name. By it an `impl` can tell that the trait is one and which
//! methods have `#[track_caller]`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{ItemTrait, TraitItem, TraitItemFn};

use crate::names;

/// The device traits that have been expanded in this crate.
static DECLARED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Whether a device trait of this name has been expanded in this crate.
pub fn is_declared(name: &Ident) -> bool {
    DECLARED.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|it| name == it)
}

/// The trait's macro.
pub fn declare(ItemTrait { ident: name, vis, items, .. }: &ItemTrait) -> TokenStream {
    let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
    declared.push(name.to_string());
    // Exported macros share one namespace in a crate.
    let mut hasher = DefaultHasher::new();
    (name.span().start().line, declared.len()).hash(&mut hasher);
    let silence = names::silence();
    let exported = format_ident!("__members_of_{name}_{:x}", hasher.finish());
    let tracking = items.iter().filter_map(|item| {
        let TraitItem::Fn(TraitItemFn { attrs, sig, .. }) = item else { return None };
        let (method, conditions) = (&sig.ident, super::tracks_caller(attrs));
        (!conditions.is_empty()).then(|| quote!((tracks_caller #method) => { #(#conditions)||* };))
    });
    quote! {
        #silence #[doc(hidden)] #[macro_export]
        macro_rules! #exported {
            #(#tracking)*
            (tracks_caller $method:ident) => { false };
            ([$($error:tt)*] $($members:tt)*) => { $($members)* };
        }

        #silence #[doc(hidden)]
        #vis use #exported as #name;
    }
}
