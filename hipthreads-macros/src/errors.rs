//! Every error that the macros themselves report.

use std::fmt::{self, Display};

use proc_macro2::TokenStream;
use quote::ToTokens;

/// What is wrong, and what to write instead.
#[derive(Clone, Debug)]
pub enum Fault {
    Arguments,
    ThreadArguments,
    Skip,
    ModuleInFile,
    RustcOnOtherItem,
    ThreadOnNonFunction,
    DeviceOnOtherItem,
    Union,
    Async,
    SelfInThread,
    ImplTraitInThread,
    /// The view to use instead.
    ReferenceCapture(String),
    OwnedReference,
    PointerCapture,
    FunctionPointerCapture,
    Dyn,
    /// What in the trait prevents it.
    NotDyn(&'static str),
    Unsafe,
    Extern,
    Static,
    Cfg,
    RawBorrow,
    Macro(String),
    Syntax(&'static str),
    TaskNeedsClosure,
    /// The name of the trait.
    HostTrait(String),
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Arguments => "this attribute takes no arguments",
            Self::ThreadArguments => "the only argument that `#[device_thread]` takes is `owned`",
            Self::Skip => {
                "`#[device(skip)]` goes on an item of a `#[device]` module, or on a method of an inherent `impl` \
                 in one; elsewhere, leave the attribute out"
            }
            Self::ModuleInFile => {
                "`#[device]` cannot see into a module's file; write the module inline, or put `#[device]` on one inside the file"
            }
            Self::RustcOnOtherItem => {
                "`#[device(rustc)]` goes on an inline module; put this item in one, and make it `pub`"
            }
            Self::ThreadOnNonFunction => {
                "`#[device_thread]` goes on a free function; use `#[device]` on an `impl`, a trait or a type"
            }
            Self::DeviceOnOtherItem => {
                "`#[device]` goes on a function, an `impl`, a trait, a struct, an enum or a module; constants need no attribute"
            }
            Self::Union => "a union cannot be used in device code, because its layout is unknown; use an enum",
            Self::Async => {
                "device code cannot be `async`; write a plain function: a device thread that blocks holds no slot"
            }
            Self::SelfInThread => {
                "a thread body cannot take `self`; write a free function that takes the value as a parameter"
            }
            Self::ImplTraitInThread => {
                "a thread's captures and result need nameable types, so `impl Trait` cannot be one; \
                 use a type parameter, or `task!` for a closure"
            }
            Self::ReferenceCapture(view) => {
                return write!(
                    f,
                    "a reference cannot cross to or from a device thread, because it points to memory \
                     that the other side cannot reach; use {view}"
                );
            }
            Self::OwnedReference => {
                "an `owned` thread's parameters and result cannot hold a reference; pass the value itself, \
                 or lend it with `Slice`, `SliceMut` or `Ref`"
            }
            Self::PointerCapture => {
                "a raw pointer cannot cross to or from a device thread, because nothing keeps its target \
                 alive; use `Slice`, `SliceMut` or `Ref`"
            }
            Self::FunctionPointerCapture => {
                "a function pointer cannot cross to or from a device thread, because it points to host code; \
                 use an enum to choose between `#[device]` functions"
            }
            Self::Dyn => {
                "a `dyn` cannot cross to or from a device thread, because it points to code of one side; \
                 use an enum or a type parameter"
            }
            Self::NotDyn(why) => return write!(f, "this trait cannot be a `dyn`, because of {why}"),
            Self::Unsafe => "device code cannot be `unsafe`; use the safe form, such as `slice[i]`, or a `#[device(rustc)]` module",
            Self::Extern => "a device function cannot be `extern` or variadic; remove the ABI",
            Self::Static => {
                "device code cannot have a `static`, which lives in host memory; use a `const`, or pass a `Ref` to a `DeviceBox`"
            }
            Self::Cfg => {
                "`#[cfg]` is not available inside a device function; use `if cfg!(..)`, or put it on the whole function"
            }
            Self::RawBorrow => "device code has no raw pointers; use a reference, or a `#[device(rustc)]` module",
            Self::Macro(name) => {
                return write!(
                    f,
                    "`{name}!` is not available in device code, which cannot see what a macro expands to; \
                     write it out, or use it in a `#[device(rustc)]` module"
                );
            }
            Self::HostTrait(name) => {
                return write!(
                    f,
                    "`{name}` is not a device trait, so its `impl` cannot have `#[device]`; if you wrote the trait, \
                     put `#[device]` on it too, and otherwise put what device code calls in an inherent `#[device] impl`"
                );
            }
            Self::Syntax(what) => return write!(f, "{what} is not available in device code"),
            Self::TaskNeedsClosure => "`task!` takes a `move` closure without parameters: `task!(move || ..)`, or `task!(owned, move || ..)`",
        })
    }
}

/// The errors of one item, which are all reported together.
#[derive(Debug, Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn report(&mut self, at: impl ToTokens, fault: Fault) {
        self.0.push(syn::Error::new_spanned(at, fault));
    }

    /// Keeps the error of something that did not parse.
    pub fn check<T>(&mut self, parsed: syn::Result<T>) -> Option<T> {
        parsed.map_err(|error| self.0.push(error)).ok()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}
