//! `#[device(rustc)]`: a module that rustc compiles whole, with all that it calls.

mod build;
mod hygiene;
mod interface;
mod mir;
mod outside;
mod scopes;
mod signature;
mod source;
mod surroundings;
mod tool;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Item, ItemMod};

use self::build::Outcome;
use self::interface::{Interface, description_name};
use self::outside::Seal;
pub use self::source::without_invisible_groups;
use crate::errors::Errors;
use crate::item::conditions;
use crate::names;
use crate::second_run::{self, Purpose};

pub fn expand(module: ItemMod, errors: &mut Errors) -> TokenStream {
    let (mut host, mut copy) = (module.clone(), module.clone());
    let scopes = scopes::Scopes::of(&module);
    let types = signature::Types { scopes: &scopes, scope: 0 };
    let mut interface = Interface { types, modules: 0, errors, entries: 0 };
    interface.add(&mut host, &mut copy, 0);
    let (object, shapes, beside) = match build::compile(&module, copy.into_token_stream()) {
        Outcome::Skipped => (quote!(""), Vec::new(), TokenStream::new()),
        Outcome::Built { object, shapes, checks } => {
            let object = object.to_string_lossy();
            (quote!(::core::include_str!(#object)), shapes, checks)
        }
        Outcome::Failed(items) => (quote!(""), Vec::new(), items),
    };
    let (name, private, silence, line) = (
        description_name(),
        names::private(),
        names::silence(),
        module.ident.span().start().line as u32,
    );
    let file = quote_spanned!(module.ident.span()=> ::core::file!());
    let description = quote! {
        #silence
        static #name: #private::Compiled =
            #private::Compiled { name: ::core::module_path!(), file: #file, line: #line, shapes: &[#(#shapes),*], object: #object, service: #private::service };
    };
    host.content.iter_mut().for_each(|(_, items)| items.push(Item::Verbatim(description.clone())));
    let conditions = conditions(&module.attrs);
    let sealed = (second_run::purpose() == Some(Purpose::Mir)).then(|| Seal::of(&module).copy());
    quote!(#host #sealed #conditions #silence const _: () = { #beside };)
}
