//! What the host tells the kernel to do, and how it hears that something has completed.

use std::sync::atomic::AtomicU64;

shared! {
    namespace "ht::scheduler";
    constants {
        COMMAND_WORDS: usize = 16;
        COMMAND_SLOTS: usize = 16384;

        /// `HEAD` has the kind in its low byte, and in the next a width or a count of sources.
        /// It has a priority where a tag does.
        HEAD_COUNT_SHIFT: u32 = 8;
        IS_JOB: u64 = 1 << 16;
        /// `OUTPUT` is an array that takes the result of each index.
        COLLECTS: u64 = 1 << 17;
        HEAD_ENTRY_SHIFT: u32 = 32;
        /// The top bit of every word says on which lap of the ring it was written. The bit that
        /// this displaces from word `i` is bit `DISPLACED_SHIFT + i` of `HEAD`.
        DISPLACED_SHIFT: u32 = 47;

        /// Each word of a `Cell` has 32 bits of data, this flag, and then the node's generation.
        CELL_FAILED_SHIFT: u32 = 32;
        CELL_GENERATION_SHIFT: u32 = 33;
        NODE_BYTES: usize = 80;

        /// A bit of a channel's tickets. Whoever finds it clears it, and sends the host a notice.
        TICKETS_WATCHED: u64 = 1 << 62;
    }

    enum CommandKind {
        SPAWN = 0,
        OPEN_GATE = 1,
        SET = 2,
        /// An `Access` to an atomic, whose result the node completes with.
        ACCESS = 3,
        CLOSE = 4,
        STOP_THREAD = 5,
        STOP_SCOPE = 6,
        PRUNE = 7,
        /// The rest have no node of their own. The first rings the doorbell of a channel.
        RING = 8,
        DRAINED = 9,
        /// Opens a `NOTICE` gate.
        NOTIFY = 10,
        /// Asks for a notice when a channel's next ticket is drawn. The payload is the address of its
        /// tickets, which is the notice's value too, and that ticket.
        NOTIFY_TICKET = 11,
        /// Gives a thread's mailbox the address of the text that it waits for.
        REPLY = 12,
    }

    // In `AMOUNT`. The count is the atomic's size, and the payload its address and the operand.
    enum Access {
        READ_ATOMIC = 0,
        WRITE_ATOMIC = 1,
        /// Only for 8 bytes.
        SET_BITS = 2,
    }

    // The words of a command. `PAYLOAD` is the first of all the rest.
    enum CommandWord {
        HEAD = 0,
        NODE = 1,
        CELL = 2,
        GENERATION = 3,
        SCOPE = 4,
        AFTER = 5,
        AMOUNT = 6,
        OUTPUT = 7,
        PAYLOAD = 8,
    }

    enum GateMode {
        ALL = 0,
        ANY = 1,
        /// Has one source, and lets a thread start.
        START = 2,
        /// Has one source, and raises a flag for a running thread, which may lose interest.
        WATCH = 3,
        /// Has one source, and sends the host a notice.
        NOTICE = 4,
    }

    records {
        /// Where the host hears of a completion. Each word has the generation, so they may arrive
        /// in any order.
        #[repr(align(32))]
        struct Cell {
            /// The halves of a result or an error.
            low: AtomicU64,
            high: AtomicU64,
            /// How far to read the messages first.
            messages: AtomicU64,
            /// The device is done with the node.
            released: AtomicU64,
        }
    }
}
