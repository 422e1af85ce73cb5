//! Lets the methods of integers and floats win over a trait's of the same name, as they do in Rust.
//!
//! Their twins are in traits too, so after `impl Real for f32 { fn sqrt(self) .. }` a search for the
//! twin of `x.sqrt()` would find two. A call by one of these names is steered to the library's.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{ExprPath, ImplItemFn, Type};

use self::Kind::{Float, Signed, Unsigned};
use crate::names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Float,
    Signed,
    Unsigned,
}

const KINDS: [Kind; 3] = [Float, Signed, Unsigned];

/// An extension trait of the library. A method that takes `&self` is left out, because a trait's
/// that takes `self` wins over it.
struct Group {
    name: &'static str,
    kinds: &'static [Kind],
    methods: &'static str,
}

const GROUPS: &[Group] = &[
    Group {
        name: "ByteMethods",
        kinds: &[Float, Signed, Unsigned],
        methods: "to_le_bytes to_ne_bytes to_be_bytes from_le_bytes from_ne_bytes from_be_bytes",
    },
    Group {
        name: "BitMethods",
        kinds: &[Signed, Unsigned],
        methods: "count_ones leading_zeros trailing_zeros count_zeros leading_ones trailing_ones \
            rotate_left rotate_right swap_bytes reverse_bits to_be to_le from_be from_le \
            wrapping_shl overflowing_shl checked_shl wrapping_shr overflowing_shr \
            checked_shr unbounded_shl unbounded_shr",
    },
    Group {
        name: "IntegerMethods",
        kinds: &[Signed, Unsigned],
        methods: "wrapping_add overflowing_add checked_add saturating_add wrapping_sub \
            overflowing_sub checked_sub saturating_sub wrapping_mul overflowing_mul \
            checked_mul saturating_mul wrapping_div overflowing_div checked_div \
            wrapping_rem overflowing_rem checked_rem wrapping_div_euclid \
            overflowing_div_euclid checked_div_euclid wrapping_rem_euclid \
            overflowing_rem_euclid checked_rem_euclid saturating_div div_euclid rem_euclid \
            wrapping_neg overflowing_neg checked_neg pow wrapping_pow overflowing_pow \
            checked_pow saturating_pow abs_diff midpoint isqrt checked_ilog checked_ilog2 \
            checked_ilog10 ilog ilog2 ilog10 min_value max_value from_str_radix",
    },
    Group {
        name: "SignedMethods",
        kinds: &[Signed],
        methods: "abs wrapping_abs overflowing_abs checked_abs saturating_abs unsigned_abs \
            saturating_neg signum is_positive is_negative checked_isqrt cast_unsigned \
            wrapping_add_unsigned overflowing_add_unsigned checked_add_unsigned \
            saturating_add_unsigned wrapping_sub_unsigned overflowing_sub_unsigned \
            checked_sub_unsigned saturating_sub_unsigned",
    },
    Group {
        name: "UnsignedMethods",
        kinds: &[Unsigned],
        methods: "cast_signed wrapping_add_signed overflowing_add_signed checked_add_signed \
            saturating_add_signed div_ceil is_multiple_of next_multiple_of \
            checked_next_multiple_of is_power_of_two next_power_of_two \
            checked_next_power_of_two",
    },
    Group {
        name: "FloatMethods",
        kinds: &[Float],
        methods: "to_bits from_bits is_nan is_infinite is_finite is_normal is_subnormal classify \
            is_sign_negative is_sign_positive signum next_up next_down min max clamp \
            midpoint recip to_degrees to_radians fract div_euclid rem_euclid mul_add powi \
            log sin_cos asinh acosh atanh",
    },
    Group {
        name: "FloatIntrinsics",
        kinds: &[Float],
        methods: "abs sqrt floor ceil trunc round round_ties_even exp exp2 exp_m1 ln ln_1p log2 \
            log10 cbrt sin cos tan asin acos atan sinh cosh tanh copysign powf hypot atan2",
    },
];

impl Kind {
    fn has(self, method: &Ident) -> bool {
        self.group(method).is_some()
    }

    fn group(self, method: &Ident) -> Option<&'static Group> {
        GROUPS.iter().find(|it| it.kinds.contains(&self) && names::listed(it.methods, method))
    }
}

/// The name and the kind of a type that is written as a primitive number.
fn recognise(ty: &Type) -> Option<(&Ident, Kind)> {
    match ty {
        Type::Group(inner) => recognise(&inner.elem),
        Type::Path(it) if it.qself.is_none() => named(it.path.get_ident()?),
        _ => None,
    }
}

fn named(name: &Ident) -> Option<(&Ident, Kind)> {
    let types = ["f32 f64", "i8 i16 i32 i64 i128 isize", "u8 u16 u32 u64 u128 usize"];
    types.iter().position(|list| names::listed(list, name)).map(|index| (name, KINDS[index]))
}

/// The twin that a path such as `f32::sqrt` names.
pub fn twin(ExprPath { qself, path, .. }: &ExprPath) -> Option<TokenStream> {
    let (ty, kind) = match (qself, path.segments.len()) {
        (Some(owner), 1) => recognise(&owner.ty)?,
        (None, 2) => named(&path.segments[0].ident)?,
        _ => return None,
    };
    let method = &path.segments.last()?.ident;
    let group = Ident::new(kind.group(method)?.name, method.span());
    let twin = names::twin_of(method);
    Some(quote!(<#ty as __ht::receiver::#group<#ty>>::#twin))
}

/// The shadow of a method's receiver, which has only the library's traits if it is such a number.
pub fn receiver(shadow: impl ToTokens, method: &Ident) -> TokenStream {
    let has = KINDS.map(|kind| kind.has(method));
    if !has.contains(&true) {
        return shadow.into_token_stream();
    }
    let wrap = names::respan(quote!(__ht::receiver::Receiver::<_, #(#has),*>), method.span());
    quote::quote_spanned!(method.span()=> (*#wrap(&#shadow).narrowed()))
}

/// Writes `Self::sqrt` as `f32::sqrt`, in an `impl` for a number.
pub fn spell_out_self(method: &mut ImplItemFn, ty: &Type) {
    struct Spell<'a>(&'a Ident);
    impl VisitMut for Spell<'_> {
        fn visit_expr_path_mut(&mut self, expression: &mut ExprPath) {
            visit_mut::visit_expr_path_mut(self, expression);
            if let Some(first) =
                expression.path.segments.first_mut().filter(|it| it.ident == "Self")
            {
                first.ident = Ident::new(&self.0.to_string(), first.ident.span());
            }
        }

        // An item inside a body has a `Self` of its own.
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    }
    if let Some((name, _)) = recognise(ty) {
        Spell(name).visit_block_mut(&mut method.block);
    }
}

/// Fails the library's build if one of these traits has a method that is not listed here.
pub fn check_listed(group: &Ident, method: &syn::Signature) -> syn::Result<()> {
    let by_reference = method.receiver().is_some_and(|it| it.reference.is_some());
    match GROUPS.iter().find(|it| group == it.name) {
        Some(group) if !by_reference && !names::listed(group.methods, &method.ident) => {
            Err(syn::Error::new(method.ident.span(), "add it to the macros' list in `numbers.rs`"))
        }
        _ => Ok(()),
    }
}
