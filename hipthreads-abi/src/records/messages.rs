//! The ring that takes panics and printed text to the host.
//!
//! A message takes whole units of 16 bytes. The first has a word with its location above its site,
//! and a word with its size and these flags, which is written last. The payload follows.

shared! {
    namespace "ht::scheduler";
    constants {
        MESSAGE_BYTES: usize = 8 << 20;
        MESSAGE_UNITS: u64 = MESSAGE_BYTES as u64 / 16;
        MAX_PAYLOAD: u64 = 64 << 10;

        /// The payload was too large, and is left out.
        OVERSIZED: u64 = 1 << 17;
        COMMITTED: u64 = 1 << 63;

        /// The site of a message that holds the error of a detached thread.
        DETACHED_SITE: u32 = (1 << 31) - 1;
        /// That of a *notice*, which holds a key and a value.
        NOTICE_SITE: u32 = (1 << 31) - 2;
        /// The key of those that the host has asked for with a command.
        ASKED_NOTICE: u64 = 0;

        /// A panic's error code has this kind. Above it is the message's first unit, plus 1.
        PANIC_KIND: u64 = 1;
        ERROR_KEY_SHIFT: u32 = 8;
    }
}
