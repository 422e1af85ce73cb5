//! What a `String` can do. Its type is declared beside that of `Vec`.

mod copies;
mod methods;
mod traits;

pub use self::copies::{BoxedStrMethods, ByteStringCopies, StrCopies};
pub use self::methods::{FromUtf8ErrorMethods, StringCapacity, StringMethods};
