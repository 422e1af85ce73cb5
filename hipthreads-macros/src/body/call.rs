//! Paths and calls. Each call is resolved a second time, to the callee's twin.

use hipthreads_abi::description::Word;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::{
    Expr, ExprCall, ExprMethodCall, ExprPath, Path, PathArguments, PathSegment, Token, Type,
};

use super::closure::Position;
use super::coercion::is_desugared;
use super::expression::unwrapped;
use super::hiding::Declared;
use super::variant::written_variant;
use super::{Body, Look, Lowered, list, through};
use crate::{names, numbers};

/// What a path that is no variable names, going by how it is written.
enum Item<'a> {
    /// A constant or a constructor.
    Capitalised,
    /// `f::task`, and the path of `f`.
    Task(Path),
    Associated,
    Free(&'a PathSegment),
}

fn classify(path: &ExprPath) -> Item<'_> {
    let mut segments = path.path.segments.iter().rev();
    match (segments.next(), segments.next()) {
        (Some(last), _) if names::is_capitalised(&last.ident) => Item::Capitalised,
        _ if path.qself.is_some() => Item::Associated,
        (_, Some(owner)) if names::is_type(&owner.ident) => Item::Associated,
        (Some(last), Some(_)) if last.ident == "task" => Item::Task(owner_of(&path.path)),
        (Some(last), _) => Item::Free(last),
        (None, _) => Item::Capitalised,
    }
}

/// What a callee's path says of how its arguments are checked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    /// Nothing is coerced.
    Desugared,
    /// It may be `Box::new` or one of its kin.
    Owner,
    /// The shadow calls the function itself, by way of a slot.
    Function,
    Other,
}

fn owner_of(path: &Path) -> Path {
    let segments =
        path.segments.iter().take(path.segments.len().saturating_sub(1)).cloned().collect();
    Path { leading_colon: path.leading_colon, segments }
}

/// The counterpart of the trait of `core` that a function's path goes through.
fn counterpart_of(function: &Path) -> Option<Path> {
    let (owner, name) = (owner_of(function), &function.segments.last()?.ident);
    // A glob may have brought in a struct of this name.
    let is_of_type = owner.is_ident("Hash") && !names::listed("hash hash_slice", name);
    names::device_trait(&owner).filter(|_| !is_of_type)
}

fn last_span(path: &Path) -> Span {
    path.segments.last().map_or_else(Span::call_site, |segment| segment.ident.span())
}

/// The path of an associated function's twin.
fn associated_twin(path: &ExprPath) -> TokenStream {
    if let Some(twin) = numbers::twin(path) {
        return twin;
    }
    let mut twin = path.clone();
    // `core::char` and `core::str` are modules, whose functions are those of the type.
    if let [root, owner, function] = path.path.segments.iter().collect::<Vec<_>>()[..]
        && names::listed("core std", &root.ident)
        && names::listed("char str", &owner.ident)
    {
        twin = syn::parse_quote!(<#owner>::#function);
    }
    let Some(last) = twin.path.segments.last_mut() else { return path.to_token_stream() };
    let Some(counterpart) = counterpart_of(&path.path) else {
        last.ident = names::twin_of(&last.ident);
        return twin.to_token_stream();
    };
    last.ident = names::implementation_of(&last.ident);
    match &path.qself {
        Some(syn::QSelf { ty, .. }) => quote!(<#ty as #counterpart>::#last),
        None => quote!(#counterpart::#last),
    }
}

fn free_twin(last: &PathSegment) -> TokenStream {
    let arguments = &last.arguments;
    let path = names::respan(quote!(__Callee::on_device), last.ident.span());
    quote!(#path #arguments)
}

impl Body<'_> {
    /// The slot of the function `inner`, evaluated with `__Callee` naming the struct that carries a
    /// free function's twin.
    ///
    /// `#[device]` gives that struct the function's name, so one import brings both. Where there is
    /// none, the name falls through to the library's stand-in or to a type that reports the error.
    fn with_carrier(&self, path: &Path, name: &Ident, inner: TokenStream) -> TokenStream {
        let mut import = path.clone();
        import.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
        // rustc calls it ambiguous to import a macro's item that shadows another.
        let is_nested = || self.is_declared(name, Declared::Function);
        if import.get_ident().is_some() && (is_nested() || crate::compiler::is_crate(name)) {
            return quote!(({ type __Callee = #name; __ht::slot_of(&#inner) }));
        }
        // An import cannot have the name of a variable, even of one that is hidden.
        if import.get_ident().is_some() {
            import.segments[0].ident.set_span(Span::mixed_site().located_at(name.span()));
        }
        let is_iterator = path.segments.iter().any(|segment| segment.ident == "iter");
        let fallback = match names::is_standard_function(name) {
            true if is_iterator && name == "from_fn" => quote!(__ht::functions::iterator_from_fn),
            true => quote!(__ht::functions::#name),
            false => quote!(__ht::NotOnDevice),
        };
        quote!(({ type __Callee = #fallback; { use #import as __Callee; __ht::slot_of(&#inner) } }))
    }

    fn variable(&mut self, path: &ExprPath, is_called: bool) -> Option<Lowered> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let variable = self.resolve(name, is_called)?;
        let (shadow, tree) = (Self::shadow_name(name), tree![Word::Variable, variable]);
        Some(Lowered::new(shadow.to_token_stream(), tree))
    }

    /// The function in a slot. Passed on bare it would get new type variables, and a closure given
    /// to it would lose the signature that their bounds say. A slot is invariant.
    fn function(&self, slot: TokenStream) -> TokenStream {
        let slot = self.gated(slot);
        quote!(#slot.take())
    }

    fn gated_function(&self, path: TokenStream) -> TokenStream {
        if self.gate.is_some() { self.function(quote!(__ht::slot_of(&#path))) } else { path }
    }

    /// A path that is not called.
    pub(super) fn path(&mut self, path: &ExprPath) -> Lowered {
        if let Some(variable) = self.variable(path, false) {
            return variable;
        }
        let span = last_span(&path.path);
        if path.path.get_ident().is_some_and(|name| self.is_declared(name, Declared::Constant)) {
            return self.constant(path, span);
        }
        if matches!(classify(path), Item::Associated) {
            self.expect_twin(path);
        }
        let mut function_value = |twin: TokenStream| {
            let (slot, fact) = self.read_slot("function_value_fact", span);
            (through(&slot, "function_value", quote!(#path, #twin)), tree![Word::Item, fact])
        };
        let (shadow, tree) = match classify(path) {
            Item::Capitalised if path.path.is_ident("None") => {
                let (shadow, head) = self.built(path, TokenStream::new(), span);
                return Lowered::new(shadow, format!("{head} 0 0"));
            }
            Item::Capitalised => {
                let constant = self.constant(path, span);
                self.check_constant(&path.path);
                return constant;
            }
            // In a slot, because where a function pointer is expected it would become one too soon.
            Item::Associated | Item::Task(_) => {
                let (inner, tree) = function_value(associated_twin(path));
                (self.function(quote!(__ht::slot_of(&#inner))), tree)
            }
            Item::Free(last) => {
                let (inner, tree) = function_value(free_twin(last));
                (self.function(self.with_carrier(&path.path, &last.ident, inner)), tree)
            }
        };
        Lowered::new(shadow, tree)
    }

    fn arguments(
        &mut self,
        arguments: &Punctuated<Expr, Token![,]>,
        context: Context,
    ) -> Vec<Lowered> {
        let last_value =
            arguments.iter().rposition(|it| !matches!(unwrapped(it), Expr::Closure(_)));
        let argument = |(at, argument)| match unwrapped(argument) {
            Expr::Closure(closure) => {
                let is_typed = closure.inputs.iter().all(|it| matches!(it, syn::Pat::Type(_)));
                let position = match context {
                    Context::Owner => Position::BareArgument,
                    _ if Some(at) > last_value => Position::Argument,
                    Context::Function => Position::EarlyArgument,
                    _ if is_typed => Position::Argument,
                    _ => Position::BareArgument,
                };
                self.closure(closure, position)
            }
            _ => self.value_or_constructor(argument, context != Context::Desugared),
        };
        arguments.iter().enumerate().map(argument).collect()
    }

    /// An expression that may be a constructor used as a function, as in `.map(Some)`.
    pub(super) fn value_or_constructor(&mut self, value: &Expr, is_coerced: bool) -> Lowered {
        match unwrapped(value) {
            Expr::Path(path)
                if !path.path.is_ident("None")
                    && path
                        .path
                        .segments
                        .last()
                        .is_some_and(|it| names::is_capitalised(&it.ident)) =>
            {
                let span = last_span(&path.path);
                self.variable(path, false).unwrap_or_else(|| {
                    let item = self.evaluated("item_fact", path, span);
                    self.check_constant(&path.path);
                    item
                })
            }
            _ if is_coerced => self.coerced(value),
            _ => self.expression(value),
        }
    }

    /// The type of the result goes in `result`, if that is given.
    pub(super) fn call(&mut self, call: &ExprCall, result: Option<&Ident>) -> Lowered {
        let parentheses = call.paren_token.span.join();
        let noted = |shadow: TokenStream| match result {
            Some(slot) => {
                let reference = Look::Reference.tie(slot, &shadow);
                quote!((*#reference))
            }
            None => shadow,
        };
        let path = match unwrapped(&call.func) {
            Expr::Path(path) if self.variable(path, true).is_none() => path,
            value => {
                let (callee, arguments) =
                    (self.expression(value), self.arguments(&call.args, Context::Other));
                let shadow = noted(quote_spanned!(parentheses=> (#callee)(#(#arguments),*)));
                return Lowered::new(shadow, tree![Word::Invoke, callee, list(&arguments)]);
            }
        };
        let span = last_span(&path.path);
        // `drop` takes any type, a closure's too, which no twin could.
        if matches!(classify(path), Item::Free(last) if last.ident == "drop")
            && call.args.len() == 1
        {
            let (dropped, same) =
                (self.value_or_constructor(&call.args[0], false), quote!(__ht::same_function));
            let function = names::respan(quote!(#same(::core::mem::drop, #path)), span);
            let passed = quote_spanned!(parentheses=> (#dropped));
            return Lowered::new(noted(quote!(#function #passed)), tree![Word::Drop, dropped]);
        }
        let arguments = self.arguments(&call.args, self.context_of(path));
        let later = || arguments.iter().map(|it| it.later.as_ref());
        // The function itself is called, so that the expected type reaches its arguments.
        let returning = |function: TokenStream| {
            let values =
                later().map(|it| it.map_or(quote!(__ht::any()), |(slot, _)| quote!(#slot.take())));
            let signature = quote!(#function, (#(#values,)*));
            match result {
                Some(slot) => through(slot, "returned_from", signature),
                None if later().any(|it| it.is_some()) => {
                    quote!(__ht::slot().returned_from(#signature))
                }
                None => function,
            }
        };
        let passed = quote_spanned!(parentheses=> (#(#arguments),*));
        let (shadow, fact) = match classify(path) {
            Item::Capitalised => return self.construct(path, &arguments, passed),
            Item::Task(body) => {
                let (slot, ty) = self.read_slot("type_fact", span);
                let check = Ident::new("is_device_thread", span);
                let tree = tree![
                    Word::Construct,
                    ty,
                    Word::Written,
                    "Call",
                    1,
                    "arguments",
                    Word::Tuple,
                    list(&arguments),
                    0
                ];
                let (check, path) =
                    (self.gated(quote!(#body::#check)), self.gated_function(quote!(#path)));
                return Lowered::new(noted(quote!(#check(#slot, #path #passed))), tree);
            }
            Item::Associated if self.names_one_function(path) => {
                let (shadow, fact) =
                    self.called(self.gated_function(associated_twin(path)), passed, span);
                (noted(shadow), fact)
            }
            Item::Associated => {
                let (function, fact) = self.associated_function(path, arguments.len());
                let (function, take) = (returning(function), names::respan(quote!(.take()), span));
                (quote!(#function #take #passed), fact)
            }
            // Many of the library's functions exist only on the device.
            Item::Free(last) if self.library => {
                let twin =
                    self.function(self.with_carrier(&path.path, &last.ident, free_twin(last)));
                let (shadow, fact) = self.called(twin, passed, span);
                (noted(shadow), fact)
            }
            Item::Free(last) => {
                let ((slot, fact), twin) = (self.read_slot("function_fact", span), free_twin(last));
                let paired = names::respan(quote!(__Callee::paired(#slot, #path, #twin)), span);
                let callee =
                    self.function(returning(self.with_carrier(&path.path, &last.ident, paired)));
                (quote!(#callee #passed), fact)
            }
        };
        let has_turbofish = path.path.segments.last().is_some_and(|it| !it.arguments.is_none());
        let checks: TokenStream = later().flatten().map(|(_, check)| check.clone()).collect();
        let shadow = if checks.is_empty() { shadow } else { quote!(((#shadow, { #checks }).0)) };
        Lowered::new(shadow, tree![Word::Call, fact, has_turbofish, list(&arguments)])
    }

    fn context_of(&self, path: &ExprPath) -> Context {
        match (classify(path), path.path.segments.iter().nth_back(1)) {
            _ if is_desugared(&path.path) => Context::Desugared,
            (_, Some(owner)) if names::listed("Box Rc Arc", &owner.ident) => Context::Owner,
            (Item::Associated, _) if !self.names_one_function(path) => Context::Function,
            (Item::Free(_), _) if !self.library => Context::Function,
            _ => Context::Other,
        }
    }

    fn expect_twin(&mut self, path: &ExprPath) {
        if let Some(last) = path.path.segments.last().filter(|_| !self.library) {
            let is_inferred =
                path.qself.as_ref().is_some_and(|it| matches!(*it.ty, Type::Infer(_)));
            self.lookups.expect(&names::twin_of(&last.ident), is_inferred);
        }
    }

    /// Whether nothing can hide the function that a type's path names.
    fn names_one_function(&self, path: &ExprPath) -> bool {
        self.library
            || path.path.segments[0].ident == "__ht"
            || path.qself.as_ref().is_some_and(|it| it.position > 0)
            || counterpart_of(&path.path).is_some()
            || numbers::twin(path).is_some()
    }

    /// The slot of the function that a type's path names. The translator checks that the twin is its own.
    fn associated_function(&mut self, path: &ExprPath, arity: usize) -> (TokenStream, usize) {
        let (span, twin) = (last_span(&path.path), associated_twin(path));
        self.expect_twin(path);
        let ((slot, fact), parameters) =
            (self.read_slot("function_fact", span), vec![quote!(_); arity]);
        let paired =
            through(&slot, "beside", quote!(#path, #twin, __ht::Slot::<(#(#parameters,)*)>::NEW));
        let function = names::respan(quote!(.function()), span);
        (quote!(#paired #function), fact)
    }

    /// A call to a twin. A method unwraps it, so that the expected type cannot reach inside.
    pub(super) fn called(
        &mut self,
        twin: TokenStream,
        passed: TokenStream,
        span: Span,
    ) -> (TokenStream, usize) {
        let (slot, fact) = self.read_slot("callee_fact", span);
        let unwrap = names::respan(quote!(.result(#slot)), span);
        (quote!(#twin #passed #unwrap), fact)
    }

    fn construct(
        &mut self,
        path: &ExprPath,
        arguments: &[Lowered],
        passed: TokenStream,
    ) -> Lowered {
        let span = last_span(&path.path);
        let (constructor, name) = if self.is_never_renamed(&path.path) {
            (path.to_token_stream(), written_variant(&path.path))
        } else {
            let (slot, fact) = self.read_slot("name_fact", span);
            let tied = through(&slot, "tie", quote!(&#path));
            (quote!((*#tied)), tree![Word::Item, fact])
        };
        let (shadow, ty) = self.typed(quote!(#constructor #passed), span);
        self.check_built(&path.path);
        let fields =
            list(arguments.iter().enumerate().map(|(index, value)| format!("{index} {value}")));
        Lowered::new(shadow, tree![Word::Construct, ty, name, fields, 0])
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Lowered {
        let (receiver, arguments) =
            (self.expression(&call.receiver), self.arguments(&call.args, Context::Other));
        let (dot, twin, turbofish) =
            (call.dot_token, names::twin_of(&call.method), &call.turbofish);
        let passed = quote_spanned!(call.paren_token.span.join()=> (#(#arguments),*));
        let (method, rest) = (&call.method, quote!(#dot #twin #turbofish #passed));
        let (shadow, fact) = if self.library {
            self.called(quote!(#receiver #rest), TokenStream::new(), method.span())
        } else {
            self.check_static(&call.receiver, method);
            let own =
                (method == "clone").then(|| names::respan(quote!(.or_own_clone()), method.span()));
            let rest = quote!(#rest #own);
            self.lookups.expect(&twin, false);
            let subject = (numbers::receiver(&receiver, method), self.look_at(&call.receiver));
            match self.is_first_lookup(&call.receiver, method) {
                true => self.unless_hidden(subject, rest, call),
                false => self.called_again(subject, rest, method.span()),
            }
        };
        Lowered::new(
            shadow,
            tree![
                Word::Method,
                fact,
                turbofish.is_some(),
                list([&receiver].into_iter().chain(&arguments))
            ],
        )
    }
}
