//! The macros of hipthreads. Use them through the `hipthreads` crate, which documents them.
//!
//! Each device function gets a *twin*: a function with the same parameters that is never called,
//! and whose return type stands for a description of the original. A description holds the syntax
//! tree, and a never-run *shadow* of the body in which rustc infers the types and callees that the
//! tree refers to. `docs/architecture.md` explains the scheme.

/// Writes a part of a description's syntax tree.
macro_rules! tree {
    ($($part:expr),* $(,)?) => { hipthreads_abi::description::tree(&[$(&$part),*]) };
}

mod body;
mod bounds;
mod compiler;
mod device_fn;
mod errors;
#[cfg(test)]
mod fuzz;
mod groups;
mod item;
mod names;
mod numbers;
mod origin;
mod outlives;
mod second_run;
mod task;
mod twin;
mod whole;

use proc_macro::TokenStream;

use crate::item::Role;

type Tokens = proc_macro2::TokenStream;

fn guarded_item(input: TokenStream, expand: impl FnOnce(Tokens) -> Tokens) -> TokenStream {
    if compiler::is_inner_build() {
        return input;
    }
    let mut item = compiler::expanding(input.into(), expand);
    item.extend(compiler::guard());
    item.into()
}

fn guarded_expression(input: TokenStream, expand: impl FnOnce(Tokens) -> Tokens) -> TokenStream {
    let expression = compiler::expanding(input.into(), expand);
    match compiler::guard() {
        Some(guard) => quote::quote!({ #guard #expression }).into(),
        None => expression.into(),
    }
}

/// Makes a function the body of a device thread.
#[proc_macro_attribute]
pub fn device_thread(arguments: TokenStream, item: TokenStream) -> TokenStream {
    guarded_item(item, |item| item::expand(Role::Thread, arguments.into(), item))
}

/// Lets device code use a function, an `impl`, a trait, a type's derived traits, or all that is
/// in an inline module.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    guarded_item(item, |item| item::expand(Role::Helper, arguments.into(), item))
}

/// Lets device code use a struct or an enum.
#[proc_macro_derive(DeviceType, attributes(__hash_is_marked))]
pub fn derive_device_type(item: TokenStream) -> TokenStream {
    if compiler::is_inner_build() {
        return TokenStream::new();
    }
    item::derive_device_type(item.into()).into()
}

/// Makes a task from a closure.
#[proc_macro]
pub fn task(closure: TokenStream) -> TokenStream {
    guarded_expression(closure, task::expand)
}

/// Makes a device function with parameters from a closure.
#[proc_macro]
pub fn device_fn(closure: TokenStream) -> TokenStream {
    guarded_expression(closure, device_fn::expand)
}

/// Defines a part of hipthreads' own device library.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn library(arguments: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(Role::Library, arguments.into(), item.into()).into()
}

/// Declares a function of the scheduler's C++, or an operation of the translator.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn intrinsic(arguments: TokenStream, item: TokenStream) -> TokenStream {
    item::intrinsic(arguments.into(), item.into()).into()
}

/// What `#[device]` does for a type that has `#[cfg]` inside it.
#[doc(hidden)]
#[proc_macro_derive(Configured)]
pub fn derive_configured(input: TokenStream) -> TokenStream {
    item::derive_configured(input.into()).into()
}
