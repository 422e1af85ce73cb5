//! A field that is private where it is named is looked for through `Deref`.

use hipthreads::prelude::*;

use crate::watchdog::watchdog;

mod outer {
    use hipthreads::prelude::*;

    pub mod middle {
        pub mod inner {
            use std::ops::Deref;

            use hipthreads::prelude::*;

            #[derive(DeviceType)]
            pub struct Open {
                pub a: u32,
                pub b: u32,
                pub c: u32,
                pub d: u32,
                pub e: u32,
            }

            #[derive(DeviceType)]
            pub struct Cover {
                pub(crate) a: u32,
                pub(in crate::fields::outer) b: u32,
                pub(in super::super) c: u32,
                pub(in crate::fields::outer::middle) d: u32,
                pub(in super::super::middle) e: u32,
                open: Open,
            }

            #[device]
            pub fn cover() -> Cover {
                Cover { a: 1, b: 1, c: 1, d: 1, e: 1, open: Open { a: 0, b: 0, c: 0, d: 0, e: 0 } }
            }

            #[device]
            impl Deref for Cover {
                type Target = Open;

                fn deref(&self) -> &Open {
                    &self.open
                }
            }
        }
    }

    #[device]
    pub fn seen_from_outer() -> [u32; 5] {
        let it = middle::inner::cover();
        [it.a, it.b, it.c, it.d, it.e]
    }
}

#[device_thread]
fn seen() -> [[u32; 5]; 2] {
    let it = outer::middle::inner::cover();
    [[it.a, it.b, it.c, it.d, it.e], outer::seen_from_outer()]
}

#[test]
fn a_field_is_visible_only_in_the_module_that_its_path_names() {
    let _watchdog = watchdog();
    assert_eq!(seen(), [[1, 0, 0, 0, 0], [1, 1, 1, 0, 0]]);
    assert_eq!(seen::task().run(), Ok(seen()));
}
