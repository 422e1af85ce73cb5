//! What the scheduler queues. The host reads these for a thread dump, and device Rust keeps some
//! in its frames.

shared! {
    namespace "ht::scheduler";
    constants {
        /// An item's tag has this bit, as a free block starts with a pointer and other data with 0.
        IS_ITEM: u32 = 1;
        /// The other parts of a tag: three bits each for a kind and a role, a size class, the
        /// entry of the thread's body, and its priority.
        KIND_SHIFT: u32 = 1;
        ROLE_SHIFT: u32 = 4;
        CLASS_SHIFT: u32 = 8;
        ENTRY_SHIFT: u32 = 16;
        PRIORITY_SHIFT: u32 = 30;
        /// The priorities as they stand in a tag. As signed numbers they are in order.
        LOW_PRIORITY: u32 = 3 << PRIORITY_SHIFT;
        NORMAL_PRIORITY: u32 = 0;
        HIGH_PRIORITY: u32 = 1 << PRIORITY_SHIFT;

        /// A thread's `word` is 0 until it first suspends. Then these bits count the children that
        /// it forked and that have not ended.
        CHILDREN: u32 = 3;
        /// A child may run on another wave.
        EXPOSED: u32 = 16;
        CHILD_FAILED: u32 = 32;
        STARTED: u32 = 64;
        /// Its time slice ended.
        PAUSED: u32 = 128;
        /// Above those is where in the source it waits, plus 1, or 0 for a yield. One that paused in
        /// a claim has its fiber id there, and then how many indices it has yet to start.
        LOCATION_SHIFT: u32 = 8;
        UNSTARTED_SHIFT: u32 = 16;

        /// The `output` of a thread with a handle has these bits, and among them the address of the
        /// thread that is joining it.
        ENDED: u64 = 1;
        ENDED_BADLY: u64 = 2;
        DETACHED: u64 = 4;
        STOP_REQUESTED: u64 = 8;
        /// The top 16 are as a group's `marks`.
        HANDLE_BITS: u64 = 0xffff << 48 | 15;

        /// In a group's `pending`: only members can add members now.
        CLOSED: u64 = 1 << 63;

        /// The room that a scope needs in its thread's frame: a group, and its two listeners.
        GROUP_WORDS: usize = size_of::<Group>() / 8 + 8;
        /// The room that a wait needs in its thread's frame, aligned to 16.
        WAITER_BYTES: usize = 64;
        TIMED_WAITER_BYTES: usize = 160;

        /// For how many looks at its word a thread may spin, before it parks.
        SPIN_CREDIT: u32 = 512;
        /// The intrinsic `spin` gives what is left of that, above its outcome.
        SPIN_CREDIT_SHIFT: u32 = 2;
    }

    enum Kind {
        /// A `Thread` to run.
        THREAD = 0,
        /// A `Job` to lead.
        JOB = 1,
        /// A team whose fibers have all reached a collective.
        TEAM = 2,
        /// The first of a chain of woken waiters.
        WAITERS = 3,
        /// The first of a chain of edges whose source has completed.
        EDGES = 4,
        /// A forked `Thread` that failed, and stands in for its parent to hand it the error.
        CHILD_ERROR = 5,
        /// A `Thread` or `Job` that only needs finishing.
        SUCCEEDED = 6,
        /// The same, with an error at the start of its frame.
        FAILED = 7,
    }

    // Who hears of a thread's end, and so what its `owner` and `output` are.
    enum Role {
        /// Its parent `Thread`; where the result goes.
        FORKED = 0,
        /// Its scope's `Group`, if any; the handle's state.
        HANDLE = 1,
        /// The host's node; where the result goes.
        ROOT = 2,
        /// Its job's `Group`; its index.
        MEMBER = 3,
        /// Its team; its fiber id.
        FIBER = 4,
    }

    enum GroupKind {
        HOST_SCOPE = 0,
        DEVICE_SCOPE = 1,
        JOB_GROUP = 2,
    }

    // What the lanes are lent for a claim.
    enum Frames {
        NO_FRAMES = 0,
        /// A block each for all their indices, which only a pause needs.
        SPARE_FRAMES = 1,
        /// A block for each index, which is a thread from its start.
        OWN_FRAMES = 2,
    }

    enum WaitOutcome {
        WOKEN = 0,
        TIMED_OUT = 1,
        STOPPED = 2,
        /// Not an outcome: the waiter is not queued yet.
        ARRIVING = 3,
        /// It is in a line, whose waiters hand a lock along.
        HANDED = 4,
        /// It held up a job that has run out of memory.
        ABANDONED = 5,
    }

    enum SpinOutcome {
        SPIN_ENDS = 0,
        SPIN_CHANGED = 1,
        SPIN_YIELDS = 2,
    }

    records {
        /// The start of all that can be queued.
        #[repr(align(16))]
        struct Item {
            tag: u32,
            word: u32,
            link: u64 as "Item*",
        }

        /// The frame follows. It holds the arguments until the thread starts, and may hold the
        /// result after it has ended.
        struct Thread {
            base: Item,
            owner: u64 as "void*",
            output: u64,
        }

        /// Counts threads that someone waits for together.
        struct Group {
            pending: u64,
            error: u64,
            owner: u64 as "Thread*",
            kind: u32,
            stop_requested: u32,
            /// What `stops.h` and `listeners.h` have noted.
            marks: u64,
        }

        /// What a wave needs to work on a job. Each keeps a copy.
        #[repr(align(16))]
        struct Plan {
            count: u64,
            results: u64 as "u8*",
            /// The last two extents of a grid, or 0.
            columns: u64,
            rows: u64,
            result_bytes: u32,
            /// The fewest indices that a wave takes at a time.
            claim: u32,
            entry: u16,
            width: u8,
            frames: u8,
            /// The size class of those frames.
            thread_class: u8,
            is_brief: u8,
            /// There are enough waves for each to make only one claim.
            is_short: u8,
            /// Not 0 if a fast path made it, and runs it in its own way.
            fast_path: u8,
        }

        /// A `bulk` or a wide thread: `count` indices of `width` fibers. Its arguments follow, and
        /// then room for one result.
        struct Job {
            base: Thread,
            group: Group,
            /// The first index that no wave has claimed.
            next: u64,
            has_invited: u32,
            keeps_result: u32,
            /// Reads of what follows must not queue behind the updates of the counts above. It starts
            /// with the group's listeners.
            gap: [u64; 12],
            first_id: u64,
            plan: Plan,
        }
    }
}
