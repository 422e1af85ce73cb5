//! What rustc has been told, which a macro can learn only from its arguments.

use std::sync::LazyLock;

use proc_macro2::TokenStream;
use quote::quote;

/// An expression for whether integer overflow panics in the crate that is being compiled.
pub fn overflow_checks() -> TokenStream {
    static SETTING: LazyLock<Option<bool>> = LazyLock::new(|| {
        overflow_setting(std::env::args_os().map(|it| it.to_string_lossy().into_owned()))
    });
    SETTING.map_or(quote!(::core::cfg!(debug_assertions)), |on| quote!(#on))
}

/// The last `-C overflow-checks`. Without one, rustc follows `debug_assertions`.
fn overflow_setting(arguments: impl Iterator<Item = String>) -> Option<bool> {
    let setting = |argument: String| {
        let option = argument.trim_start_matches("-C").trim_start_matches("--codegen=");
        let (name, value) = option.split_once('=').unwrap_or((option, "on"));
        matches!(name, "overflow-checks" | "overflow_checks")
            .then(|| matches!(value, "y" | "yes" | "on" | "true"))
    };
    arguments.filter_map(setting).last()
}

#[test]
fn the_last_overflow_setting_holds() {
    let setting = |line: &str| overflow_setting(line.split(' ').map(String::from));
    assert_eq!(setting("rustc -C opt-level=3"), None);
    assert_eq!(setting("rustc -C overflow-checks=off"), Some(false));
    assert_eq!(setting("rustc -C overflow-checks=no -Coverflow-checks"), Some(true));
    assert_eq!(setting("rustc --codegen=overflow_checks=true"), Some(true));
}
