//! Lets the files of `hipthreads::sync` be compiled against `loom`. The models are in `tests`.

use proc_macro::{Group, TokenStream, TokenTree};

/// Stands in for the real attribute. It keeps the host's code, but no function stays `const`, as
/// `loom`'s atomics cannot be made in one.
#[proc_macro_attribute]
pub fn library(_: TokenStream, item: TokenStream) -> TokenStream {
    without_const_functions(item)
}

fn without_const_functions(tokens: TokenStream) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    for mut token in tokens {
        match &token {
            TokenTree::Group(group) => {
                let mut inner =
                    Group::new(group.delimiter(), without_const_functions(group.stream()));
                inner.set_span(group.span());
                token = inner.into();
            }
            TokenTree::Ident(word) if word.to_string() == "fn" => {
                kept.pop_if(|before| before.to_string() == "const");
            }
            _ => {}
        }
        kept.push(token);
    }
    kept.into_iter().collect()
}
