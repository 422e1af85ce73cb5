//! The arguments of the atomic intrinsics.

shared! {
    namespace "ht::atomic";
    constants {}

    // The union of two orders is at least as strong as each.
    enum Order {
        RELAXED = 0,
        ACQUIRE = 1,
        RELEASE = 2,
        ACQUIRE_RELEASE = 3,
        SEQUENTIAL = 7,
    }

    enum Operation {
        SWAP = 0,
        ADD = 1,
        AND = 2,
        OR = 3,
        XOR = 4,
        NAND = 5,
        MAX = 6,
        MIN = 7,
        SIGNED_MAX = 8,
        SIGNED_MIN = 9,
        /// This and the rest take the word as a float of its size.
        FLOAT_ADD = 10,
        FLOAT_MAX = 11,
        FLOAT_MIN = 12,
    }
}
