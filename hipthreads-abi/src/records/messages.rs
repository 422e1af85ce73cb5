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

        /// That of one which holds the host's `Arc<Memory>`, for a buffer that a thread has dropped.
        RELEASE_SITE: u32 = (1 << 31) - 3;

        /// Those of messages that are text already. A panic's has its line for a location, and then its
        /// column, the length of its file's name and that name before the text.
        OUTPUT_TEXT_SITE: u32 = (1 << 31) - 4;
        ERROR_TEXT_SITE: u32 = (1 << 31) - 5;
        ABORT_SITE: u32 = (1 << 31) - 6;
        PANIC_TEXT_SITE: u32 = u32::MAX;

        /// A *reply* is text that the host has formatted for a thread, in a block of pinned memory.
        /// The first word has its length, and this flag if the thread is to panic with it.
        REPLY_PANICS: u64 = 1 << 32;
        /// The offset of the word that the thread sets when it has read the block, and that of the text.
        REPLY_RECEIPT: u64 = 8;
        REPLY_TEXT: u64 = 16;
        /// The thread reads so many bytes at a time.
        REPLY_STRIDE: usize = 32;
        MAX_REPLY: u64 = 1 << 20;

        /// The blocks of an `owned` result go to the host in one stream, but for those of this size or more.
        PACKED_LIMIT: usize = 4096;
        /// Each is padded as on the heap.
        PACKED_ALIGNMENT: usize = 16;

        /// A panic's error code has this kind. Above it is the message's first unit, plus 1.
        PANIC_KIND: u64 = 1;
        ERROR_KEY_SHIFT: u32 = 8;
    }
}
