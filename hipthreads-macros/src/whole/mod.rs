//! `#[device(rustc)]`: a module that rustc compiles whole, with all that it calls.

mod build;
mod hygiene;
mod source;
mod surroundings;
mod tool;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ItemMod;

use build::Outcome;
pub use source::without_invisible_groups;

pub fn expand(module: ItemMod) -> TokenStream {
    let beside = match build::compile(&module, module.to_token_stream()) {
        Outcome::Skipped => TokenStream::new(),
        Outcome::Built { object, summary, checks } => {
            let object = object.to_string_lossy();
            quote!(#checks const _: (&[u8], &str) = (::core::include_bytes!(#object), #summary);)
        }
        Outcome::Failed(items) => items,
    };
    quote!(#module #beside)
}
