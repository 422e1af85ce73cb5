//! The macro that declares Rust items, and a `TABLE` from which their C++ twins are printed.

/// - A constant of type `usize` is a `u32` in C++.
/// - An enum's values are `u32` constants in Rust, where device code can use them too.
/// - `field: u64 as "Type*"` gives a field another type in C++.
/// - A first field named `base` is a base class in C++.
macro_rules! shared {
    (
        namespace $namespace:literal;
        constants { $($(#[$constant_doc:meta])* $constant:ident: $ty:ty = $value:expr;)* }
        $(enum $enum:ident { $($(#[$variant_doc:meta])* $variant:ident = $number:literal,)* })*
        $(records { $($(#[$attribute:meta])* struct $record:ident {
            $($(#[$field_doc:meta])* $field:ident: $field_ty:ty $(as $spelling:literal)?,)*
        })* })?
    ) => {
        $($(#[$constant_doc])* pub const $constant: $ty = $value;)*
        $($($(#[$variant_doc])* pub const $variant: u32 = $number;)*)*
        $($(
            #[repr(C)]
            $(#[$attribute])*
            pub struct $record {
                $($(#[$field_doc])* pub $field: $field_ty,)*
            }

            impl super::Field for $record {
                const CPP: &'static str = stringify!($record);

                #[inline]
                fn read_from(bytes: &[u8]) -> Self {
                    Self {
                        $($field: super::Field::read_from(
                            &bytes[std::mem::offset_of!(Self, $field)..],
                        ),)*
                    }
                }

                #[inline]
                fn write_to(&self, bytes: &mut [u8]) {
                    $(self.$field.write_to(&mut bytes[std::mem::offset_of!(Self, $field)..]);)*
                }
            }
        )*)?

        pub(super) const TABLE: super::print::Table = super::print::Table {
            namespace: $namespace,
            constants: &[$((stringify!($ty), stringify!($constant), $constant as u64)),*],
            enums: &[$((stringify!($enum), &[$((stringify!($variant), $variant)),*])),*],
            records: &[$($(super::print::Record {
                name: stringify!($record),
                size: size_of::<$record>(),
                align: align_of::<$record>(),
                members: &[$(super::print::Member::of::<$field_ty>(
                    stringify!($field),
                    concat!($($spelling)?),
                    std::mem::offset_of!($record, $field),
                )),*],
            }),*)?],
        };
    };
}
