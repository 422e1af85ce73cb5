//! The macros that device code may use.

use hipthreads_abi::description::Word;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Lit, LitStr, Macro, Pat, Token, parse_quote, parse_quote_spanned};

use super::expression::unwrapped;
use super::formatting::Addressed;
use super::{Body, Lowered, list, through};
use crate::errors::Fault;
use crate::{names, task};

/// A format string and its arguments, with those that the string captures written out.
pub(super) struct Format {
    pub string: Option<Expr>,
    pub arguments: Vec<(Option<Ident>, Expr)>,
    /// Whether no argument was written.
    is_alone: bool,
}

impl Parse for Format {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut format = Self {
            string: (!input.is_empty()).then(|| input.parse()).transpose()?,
            arguments: Vec::new(),
            is_alone: true,
        };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let is_named =
                input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]);
            let name = is_named.then(|| Ident::parse_any(input)).transpose()?;
            input.parse::<Option<Token![=]>>()?;
            format.arguments.push((name, input.parse()?));
            format.is_alone = false;
        }
        if let Some(string) = format.literal().cloned() {
            for name in captured_names(&string.value()) {
                if !format
                    .arguments
                    .iter()
                    .any(|(known, _)| known.as_ref().is_some_and(|it| names::plain(it) == name))
                {
                    let is_keyword = syn::parse_str::<Ident>(&name).is_err() && name != "self";
                    let new = if is_keyword { Ident::new_raw } else { Ident::new };
                    let name = new(&name, string.span());
                    format.arguments.push((Some(name.clone()), parse_quote!(#name)));
                }
            }
        }
        Ok(format)
    }
}

impl Format {
    pub fn literal(&self) -> Option<&LitStr> {
        match self.string.as_ref().map(unwrapped) {
            Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(string), .. })) => Some(string),
            _ => None,
        }
    }

    /// The string taken as plain text, if it stands alone and that makes a difference.
    fn unformatted(&self) -> Option<Self> {
        let string =
            self.string.clone().filter(|_| self.is_alone && self.fixed_text().is_none())?;
        Some(Self {
            string: Some(parse_quote!("{}")),
            arguments: vec![(None, string)],
            is_alone: false,
        })
    }

    /// Its text, if that is the same every time.
    fn fixed_text(&self) -> Option<String> {
        let text = if self.string.is_some() { self.literal()?.value() } else { String::new() };
        (self.arguments.is_empty() && !text.contains(['{', '}'])).then_some(text)
    }
}

/// The names in `{name}` and `{:width$}`.
fn captured_names(format: &str) -> Vec<String> {
    let is_name = |name: &&str| {
        let usable = !matches!(*name, "_" | "Self" | "super" | "crate");
        usable
            && syn::parse::Parser::parse_str(Ident::parse_any, name)
                .is_ok_and(|it| names::plain(&it) == *name)
    };
    let (mut found, mut rest) = (Vec::new(), format);
    while let Some((_, after)) = rest.split_once('{') {
        if let Some(after) = after.strip_prefix('{') {
            rest = after;
            continue;
        }
        let (placeholder, after) = after.split_once('}').unwrap_or((after, ""));
        let (argument, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let counts = spec.rsplit('$').skip(1).filter_map(|before| {
            let word = before.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next()?;
            Some(word.trim_start_matches('0'))
        });
        found.extend([argument.trim()].into_iter().chain(counts).filter(is_name).map(String::from));
        rest = after;
    }
    found
}

/// The operands of an assertion, and its message.
struct Assertion<const OPERANDS: usize>(Vec<Expr>, Format);

impl<const OPERANDS: usize> Parse for Assertion<OPERANDS> {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let operand = |_| Ok((input.parse::<Expr>()?, input.parse::<Option<Token![,]>>()?).0);
        Ok(Self((0..OPERANDS).map(operand).collect::<syn::Result<_>>()?, input.parse()?))
    }
}

fn parse_matches(input: ParseStream) -> syn::Result<Expr> {
    let (subject, _) = (input.parse::<Expr>()?, input.parse::<Token![,]>()?);
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|_| input.parse::<Expr>())
        .transpose()?
        .into_iter();
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote!(match (#subject) { #pattern #(if #guard)* => true, _ => false }))
}

/// `vec![..]` as a call, which passes the type that its context expects on to the elements.
fn vec_as_call(elements: &TokenStream, span: Span) -> syn::Result<Expr> {
    Ok(match syn::parse2(quote_spanned!(span=> [#elements]))? {
        Expr::Repeat(syn::ExprRepeat { expr, len, .. }) => {
            parse_quote_spanned!(span=> __ht::vec_repeating(#expr, #len))
        }
        array => parse_quote_spanned!(span=> __ht::vec_of(#array)),
    })
}

/// A message: where it goes, and the fixed text around what the user formats.
struct Message<'a> {
    kind: Word,
    before: String,
    format: Format,
    after: &'a str,
    /// What the `{:?}`s in `after` show.
    shown: Vec<Expr>,
    /// The address that takes the text, if that goes back to the thread.
    mailbox: Option<Expr>,
}

impl Message<'_> {
    /// A panic that says `alone`, or else `lead` and the user's message.
    fn panic(alone: &str, lead: &str, format: Format) -> Self {
        let before = if format.string.is_some() { lead } else { alone };
        Self {
            kind: Word::Panic,
            before: before.into(),
            format,
            after: "",
            shown: Vec::new(),
            mailbox: None,
        }
    }
}

impl Body<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Lowered {
        let Some(last) = call.path.segments.last() else {
            return self.reject(call, Fault::Syntax("this macro"));
        };
        let (name, span) = (names::plain(&last.ident), last.ident.span());
        self.check_macro(&call.path);
        match self.known_macro(&name, span, call) {
            Ok(Some(lowered)) => lowered.at(span),
            Ok(None) => self.reject(&call.path, Fault::Macro(name)),
            Err(error) => {
                self.errors.check::<()>(Err(error));
                Lowered::new(quote!(__ht::any()), tree![Word::Tuple, 0])
            }
        }
    }

    fn known_macro(
        &mut self,
        name: &str,
        span: Span,
        call: &Macro,
    ) -> syn::Result<Option<Lowered>> {
        let print = |kind, after| {
            Ok::<_, syn::Error>(Message {
                kind,
                before: String::new(),
                format: call.parse_body()?,
                after,
                shown: Vec::new(),
                mailbox: None,
            })
        };
        let stub = |text: &str| {
            Ok::<_, syn::Error>(Message::panic(text, &format!("{text}: "), call.parse_body()?))
        };
        let message = match name {
            "print" => print(Word::Stdout, "")?,
            "println" => print(Word::Stdout, "\n")?,
            "eprint" => print(Word::Stderr, "")?,
            "eprintln" => print(Word::Stderr, "\n")?,
            "panic" => return Ok(Some(self.panic("explicit panic", "", call.parse_body()?, span))),
            "unreachable" => {
                let text = "internal error: entered unreachable code";
                return Ok(Some(self.panic(text, &format!("{text}: "), call.parse_body()?, span)));
            }
            // Only `formatting` writes these.
            "__ask" | "__ask_line" => {
                let (Addressed(mailbox, format), kind) = (call.parse_body()?, Word::Reply);
                let (after, mailbox) = (if name == "__ask" { "" } else { "\n" }, Some(mailbox));
                let message = Message {
                    kind,
                    before: String::new(),
                    format,
                    after,
                    shown: Vec::new(),
                    mailbox,
                };
                return Ok(Some(self.message(message, span)));
            }
            "unimplemented" => stub("not implemented")?,
            "todo" => stub("not yet implemented")?,
            _ => return self.expression_macro(name, span, call),
        };
        let prints = message.kind != Word::Panic;
        let message = self.message(message, span);
        if !prints {
            return Ok(Some(message));
        }
        let wait = self.expression(&parse_quote_spanned!(span=> __ht::await_output()));
        let tree = tree![Word::Block, self.edition(span), 1, Word::Expr, wait, 1, message];
        Ok(Some(Lowered::new(quote!(({ #wait; #message })), tree)))
    }

    fn expression_macro(
        &mut self,
        name: &str,
        span: Span,
        call: &Macro,
    ) -> syn::Result<Option<Lowered>> {
        Ok(Some(match name {
            "assert" => self.assert(call.parse_body()?, &call.tokens, span),
            "assert_eq" => {
                self.assert_comparison(quote_spanned!(span=> ==), call.parse_body()?, span)
            }
            "assert_ne" => {
                self.assert_comparison(quote_spanned!(span=> !=), call.parse_body()?, span)
            }
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let (always, tokens) = (Ident::new(&name["debug_".len()..], span), &call.tokens);
                self.expression(&parse_quote_spanned!(span=> if ::core::cfg!(debug_assertions) { ::core::#always!(#tokens); }))
            }
            "format" => self.format(&call.parse_body()?, span),
            "write" => self.write(&call.parse_body()?, "", span),
            "writeln" => self.write(&call.parse_body()?, "\n", span),
            "vec" => self.expression(&vec_as_call(&call.tokens, span)?),
            "matches" => self.expression(&call.parse_body_with(parse_matches)?),
            "cfg" | "concat" | "stringify" | "line" | "column" | "file" | "module_path" | "env"
            | "include_str" | "include_bytes" => self.constant(call, span),
            "task" => self.task(call, span),
            _ => return Ok(None),
        }))
    }

    fn task(&mut self, call: &Macro, span: Span) -> Lowered {
        // The `task!` in the original function reports the errors.
        let mut errors = crate::errors::Errors::default();
        let Some(closure) = task::parse(call.tokens.clone(), &mut errors) else {
            return Lowered::new(quote!(__ht::any()), tree![Word::Tuple, 0]);
        };
        let task = task::build(&closure, self.visible_variables(), false, &mut errors);
        let captures: Vec<Lowered> =
            task.captures.iter().map(|name| self.expression(&parse_quote!(#name))).collect();
        let (shadow, ty) = self.typed(task.expression, span);
        Lowered::new(
            shadow,
            tree![
                Word::Construct,
                ty,
                Word::Written,
                "Call",
                1,
                "arguments",
                Word::Tuple,
                list(captures),
                0
            ],
        )
    }

    fn assert(
        &mut self,
        Assertion(operands, format): Assertion<1>,
        tokens: &TokenStream,
        span: Span,
    ) -> Lowered {
        let condition = self.expression(&operands[0]);
        let failure = if format.string.is_some() {
            self.panic("", "", format, span)
        } else {
            // Only the untouched tokens remember where the source has spaces.
            let text = quote!(::core::concat!("assertion failed: ", ::core::stringify!(#tokens)));
            let text = self.plain_fact(quote!(Text(#text.trim_end_matches([',', ' ']))));
            Lowered::new(quote!((loop {})), tree![Word::Message, Word::Panic, text, 0])
        };
        Lowered::new(
            quote!((if #condition {} else { #failure })),
            tree![Word::If, self.edition(span), condition, Word::Tuple, 0, 1, failure],
        )
    }

    fn assert_comparison(
        &mut self,
        op: TokenStream,
        Assertion(operands, format): Assertion<2>,
        span: Span,
    ) -> Lowered {
        let (left, right) = (self.fresh_name(span), self.fresh_name(span));
        let subject = self.expression(&parse_quote!((#(&(#operands)),*)));
        self.scoped(|this| {
            let pattern = this.pattern(&parse_quote!((#left, #right)));
            let condition = this.expression(&parse_quote_spanned!(span=> *#left #op *#right));
            let text = format!("assertion `left {op} right` failed");
            let message = Message {
                after: "\n  left: {:?}\n right: {:?}",
                shown: vec![parse_quote!(*#left), parse_quote!(*#right)],
                ..Message::panic(&text, &format!("{text}: "), format)
            };
            let (failure, edition) = (this.message(message, span), this.edition(span));
            Lowered::new(
                quote!((match #subject { #pattern => if #condition {} else { #failure } })),
                tree![
                    Word::Match,
                    subject,
                    1,
                    pattern,
                    0,
                    Word::If,
                    edition,
                    condition,
                    Word::Tuple,
                    0,
                    1,
                    failure
                ],
            )
        })
    }

    /// For the macros that took a lone string as plain text before edition 2021.
    fn panic(&mut self, alone: &str, lead: &str, format: Format, span: Span) -> Lowered {
        let old = format.unformatted();
        let new = self.message(Message::panic(alone, lead, format), span);
        let Some(old) = old else { return new };
        let (old, edition) =
            (self.message(Message::panic(alone, lead, old), span), self.edition(span));
        Lowered::new(
            quote!((if true { #old } else { #new })),
            tree![Word::ByEdition, edition, old, new],
        )
    }

    fn message(
        &mut self,
        Message { kind, before, format, after, shown, mailbox }: Message,
        span: Span,
    ) -> Lowered {
        let ending = (kind == Word::Panic).then(|| quote!(loop {}));
        if let Some(text) = format.fixed_text().filter(|_| shown.is_empty()) {
            let text = format!("{before}{text}{after}");
            let fact = self.plain_fact(quote!(Text(#text)));
            return Lowered::new(quote!(({ #ending })), tree![Word::Message, kind, fact, 0]);
        }
        let values =
            self.expressions(format.arguments.iter().map(|(_, value)| value).chain(&shown));
        let received: Vec<Ident> = values.iter().map(|_| self.fresh_name(span)).collect();
        let nest = |parts: Vec<TokenStream>| {
            parts.iter().rev().fold(quote!(()), |rest, part| quote!((#part, #rest)))
        };
        let sent = nest(values.iter().map(|value| quote!(&#value)).collect());
        let pattern = nest(received.iter().map(ToTokens::to_token_stream).collect());
        let (own, shown) = received.split_at(format.arguments.len());
        let names =
            format.arguments.iter().map(|(name, _)| name.as_ref().map(|name| quote!(#name =)));
        let string = format.string.map_or(quote!(""), |string| string.to_token_stream());
        let frame = format!("{before}{{}}{after}");
        let text = quote!(
            __ht::format!(#frame, ::core::format_args!(#string, #(#names *#own),*), #(#shown),*)
        );
        let (slot, fact) =
            self.read_slot(if mailbox.is_some() { "reply_fact" } else { "formatter_fact" }, span);
        let mailbox = mailbox.map(|it| self.expression(&it));
        let address = mailbox.iter();
        let formatter = through(&slot, "formatter", quote!(#sent, |&#pattern| #text));
        Lowered::new(
            quote!(({ #(#address;)* #formatter; #ending })),
            tree![Word::Scoped, Word::Message, kind, fact, list(mailbox.iter().chain(&values))],
        )
    }
}
