//! `format!`, `write!` and `writeln!`, as calls of the library.
//!
//! If the string has only plain `{}`s and the device can show every argument, it appends them one by
//! one. Otherwise the host formats the whole. The choice is a constant, so only one way is compiled.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Token, parse_quote_spanned};

use super::macros::Format;
use super::{Body, Lowered};
use crate::names;

/// A first argument, and then a format string with its own.
pub(super) struct Addressed(pub Expr, pub Format);

impl Parse for Addressed {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (first, _) = (input.parse()?, input.parse::<Option<Token![,]>>()?);
        Ok(Self(first, input.parse()?))
    }
}

enum Piece {
    Text(String),
    /// By its position.
    Argument(usize),
}

/// The parts of a format string, unless it has more than plain placeholders.
fn pieces(format: &Format, ending: &str) -> Option<Vec<Piece>> {
    let string = if format.string.is_some() { format.literal()?.value() } else { String::new() };
    let (mut pieces, mut text, mut rest, mut next) = (Vec::new(), String::new(), &*string, 0..);
    while let Some(at) = rest.find(['{', '}']) {
        let (before, (brace, after)) = (&rest[..at], rest[at..].split_at(1));
        text += before;
        if let Some(after) = after.strip_prefix(brace) {
            (text, rest) = (text + brace, after);
            continue;
        }
        let (name, after) = after.split_once('}').filter(|_| brace == "{")?;
        let is_it = |(known, _): &(Option<Ident>, _)| {
            known.as_ref().is_some_and(|it| names::plain(it) == name)
        };
        let position = match name {
            "" => next.next(),
            _ if name.bytes().all(|it| it.is_ascii_digit()) => name.parse().ok(),
            _ => format.arguments.iter().position(is_it),
        };
        let position = position.filter(|it| *it < format.arguments.len())?;
        pieces.extend([Piece::Text(std::mem::take(&mut text)), Piece::Argument(position)]);
        rest = after;
    }
    pieces.push(Piece::Text(text + rest + ending));
    pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
    Some(pieces)
}

impl Body<'_> {
    pub(super) fn format(&mut self, format: &Format, span: Span) -> Lowered {
        let (text, values) = (self.fresh_name(span), format.arguments.iter().map(|it| &it.1));
        let (names, append) = self.append(format, "", &quote!(&mut #text), span);
        // Unlike `write!`, it drops the temporaries of its arguments itself.
        self.expression(&parse_quote_spanned!(span=> {
            let mut #text = __ht::Formatting::start();
            match (#(&(#values),)*) {
                (#(#names,)*) => { #append; }
            };
            #text
        }))
    }

    pub(super) fn write(
        &mut self,
        Addressed(target, format): &Addressed,
        ending: &str,
        span: Span,
    ) -> Lowered {
        let (text, values) = (self.fresh_name(span), format.arguments.iter().map(|it| &it.1));
        let (names, append) = self.append(format, ending, &quote!(#text), span);
        // The twin of the method that the macro calls gives the string, which is so found as rustc finds it.
        self.expression(&parse_quote_spanned! {span=>
            match ((#target).write_fmt(()), #(&(#values),)*) {
                (#text, #(#names,)*) => {
                    #append;
                    __ht::Formatting::written()
                }
            }
        })
    }

    /// Names for references to the arguments, and what appends them to the `&mut String` `text`.
    fn append(
        &mut self,
        format: &Format,
        ending: &str,
        text: &TokenStream,
        span: Span,
    ) -> (Vec<Ident>, TokenStream) {
        let names: Vec<Ident> = format.arguments.iter().map(|_| self.fresh_name(span)).collect();
        let (mailbox, string) = (self.fresh_name(span), &format.string);
        let labels = format.arguments.iter().map(|(name, _)| name.as_ref().map(|it| quote!(#it =)));
        let ask = Ident::new(if ending.is_empty() { "__ask" } else { "__ask_line" }, span);
        let by_host = quote_spanned!(span=> {
            let #mailbox = __ht::Formatting::mailbox();
            ::core::#ask!(__ht::Formatting::address(&#mailbox), #string, #(#labels *#names),*);
            __ht::Formatting::receive(#text, &#mailbox);
        });
        let Some(pieces) = pieces(format, ending) else { return (names, by_host) };
        let steps = pieces.iter().map(|piece| match piece {
            Piece::Text(piece) => quote_spanned!(span=> __ht::Formatting::text(#text, #piece);),
            Piece::Argument(position) => {
                let name = &names[*position];
                quote_spanned!(span=> __ht::Formatting::plain(#text, #name);)
            }
        });
        let here = quote_spanned!(span=> { #(#steps)* });
        let append = match names.is_empty() {
            true => here,
            false => {
                quote_spanned!(span=> if #(__ht::Formatting::is_plain(#names))&* #here else #by_host)
            }
        };
        (names, append)
    }
}
