//! Every function that device code can call but that is not written in Rust.
//!
//! An *intrinsic* is a C++ function in `ht::intrinsic`. The compiler cannot see into one, so all
//! that it knows is in the table here. A *builtin* is an operation of the translator itself.

/// The C++ function takes the `Lane` first. Only such an intrinsic may keep a pointer that it is
/// given, for use by the scheduler or other threads until the owner of the memory returns.
pub const LANE: Effects = Effects(1);
/// It is an atomic operation on its first argument, or on the scheduler's state, and it may store
/// its other arguments there. A loop whose end depends on the result is made to yield.
pub const ATOMIC: Effects = Effects(1 << 1);
/// It is part of a yield, so a loop that calls it in every round needs no other.
pub const YIELDS: Effects = Effects(1 << 2);
/// It may put a thread ahead of older ones. A waiting loop that calls it must yield even if it also
/// suspends, or those would starve.
pub const OVERTAKES: Effects = Effects(1 << 3);
/// Its result is a load from memory, which is slow to arrive.
pub const LOADS: Effects = Effects(1 << 4);
/// It makes the thread suspend if that keeps others waiting. In a loop it is as good as a suspension.
pub const GIVES_WAY: Effects = Effects(1 << 5);
/// It takes only the lane, and gives the same result for as long as the thread lives.
pub const STEADY: Effects = Effects(1 << 6);
/// None of the above. A call is still never removed, copied or moved.
pub const PLAIN: Effects = Effects(0);

/// A set of the constants in this module.
#[derive(Clone, Copy, Debug)]
pub struct Effects(u8);

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// Its name in Rust and in C++.
    pub name: &'static str,
    /// What the compiler must allow for.
    pub effects: Effects,
}

macro_rules! table {
    ($($($effect:ident)|+: $($name:ident)+;)*) => {
        const GROUPS: &[(Effects, &[&str])] =
            &[$((Effects($($effect.0)|+), &[$(stringify!($name)),+])),*];
    };
}

table! {
    // Bits and floats.
    PLAIN: count_ones leading_zeros trailing_zeros swap_bytes reverse_bits rotate_left rotate_right
        abs copysign sqrt floor ceil trunc round round_ties_even mul_add exp exp2 exp_m1 ln ln_1p
        log2 log10 cbrt powf hypot sin cos tan asin acos atan atan2 sinh cosh tanh widen_f16
        narrow_to_f16 narrow_to_bf16;

    // Memory.
    ATOMIC: atomic_load atomic_store atomic_compare_swap atomic_update atomic_fence
        atomic_compiler_fence;
    LOADS: shared_load;
    PLAIN: start_loads shared_store move_unit move_bytes prefetch_line prefetch_range;
    LANE: allocate_frame free_frame frame_unavailable;
    PLAIN: heap_allocate heap_free heap_resize heap_copy heap_refusal;

    // A function that calls this is large and seldom run, and is never inlined.
    PLAIN: keep_apart;

    // One that calls this is always inlined, and so are its callers. It is for the inner loops of a thread body.
    PLAIN: keep_inline;

    // The first comes before a loop of a few dozen rounds at most, and the second in it. It gets no time slices
    // and no yields. Without the first, that also holds for the loops around it.
    PLAIN: short_loop short_round;

    // Views of locals.
    LANE: suspends_to_lend;

    // Panics and prints.
    PLAIN: report message_begin message_put message_end;
    LANE: prepare_print;

    // The running thread and its device.
    LANE | STEADY: thread_id thread_priority thread_index thread_width fiber_id grid_columns grid_rows;
    LANE | ATOMIC: atomic_stop_requested;
    LANE | YIELDS: should_yield prepare_yield;
    GIVES_WAY: is_slice_over;
    PLAIN: prepare_pause clock_nanoseconds lane_count wave_size;

    // Other threads, and scopes.
    LANE: create_thread create_job create_erased_thread create_erased_job fork_error prepare_join
        detach_thread stop_thread open_scope prepare_close_scope;
    LANE | OVERTAKES: start_thread prepare_run run_job prepare_fork;
    ATOMIC: atomic_thread_ended;
    PLAIN: try_base_case give_priority discard_thread free_thread thread_error thread_result fail_scope
        scope_error stop_scope;

    // Waits and collectives.
    LANE: prepare_wait prepare_timed_wait end_timed_wait collective_broken collective_result
        try_collective result_in_place;
    PLAIN: do_in_step sum_in_step;
    LANE: bulk_size grid_round arrive_in_grid wake_grid fills_wave watch_grid;
    LANE | GIVES_WAY: spin is_in_step;
    LANE: was_abandoned end_wait_in_line pass_turn;
    LANE | OVERTAKES: prepare_collective;
    PLAIN: end_unordered_wait wake wake_all take_line;

    // Team memory.
    LANE: open_team_memory close_team_memory team_memory_data team_load team_store;
    LANE | ATOMIC: team_update team_compare_swap;
    PLAIN: team_memory_start;

    // Channels across the bus.
    ATOMIC: poll_count peek_count;
    PLAIN: read_slot write_slot give_receipt tell_host;

    // Modules that rustc has compiled.
    PLAIN: choose load_unaligned store_unaligned scale module_data unit_count send_text send_panic abort_process take_call;
    LANE: request_call;

    // Senders.
    LANE: open_watch create_grid_loop;
    PLAIN: watch_flag close_watch stop_node claim_word read_flag raise_flag publish_to_host ask_host
        read_from_host suits_grid_loop rounds_run grids_run;
}

impl Declaration {
    /// The row with this name.
    pub const fn find(name: &str) -> Option<Self> {
        let mut group = 0;
        while group < GROUPS.len() {
            let (effects, mut names) = GROUPS[group];
            while let [first, rest @ ..] = names {
                if equal(first.as_bytes(), name.as_bytes()) {
                    return Some(Self { name: first, effects });
                }
                names = rest;
            }
            group += 1;
        }
        None
    }

    /// The same for a constant, where a wrong name is a compile error.
    pub const fn named(name: &str) -> Self {
        Self::find(name).expect("the table of intrinsics lacks this name")
    }

    /// Every row.
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for &(effects, names) in GROUPS {
            for name in names {
                all.push(Self { name, effects });
            }
        }
        all
    }

    /// Whether it has an effect.
    pub const fn has(&self, effect: Effects) -> bool {
        self.effects.0 & effect.0 != 0
    }
}

const fn equal(a: &[u8], b: &[u8]) -> bool {
    let mut same = 0;
    while a.len() == b.len() && same < a.len() && a[same] == b[same] {
        same += 1;
    }
    a.len() == b.len() && same == a.len()
}

macro_rules! builtins {
    ($($variant:ident = $name:ident),* $(,)?) => {
        /// An operation that the translator writes out as IR.
        #[derive(Clone, Copy, Debug)]
        #[expect(missing_docs, reason = "each is explained where the library declares it")]
        pub enum Builtin {
            $($variant),*
        }

        impl Builtin {
            /// The one that the library declares under this name.
            pub fn find(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

builtins! {
    SizeOf = size_of, AlignOf = align_of, TypeNumber = type_number, NeedsDrop = needs_drop,
    AssumeNeedsDrop = assume_needs_drop, CallerLocation = caller_location, Uninit = uninit,
    Forget = forget, Transmute = transmute, Cast = cast, Length = length,
    SliceFromParts = slice_from_parts, Offset = offset, AddressOf = address_of, Deref = deref,
    Read = read, Write = write, DropInPlace = drop_in_place, Discriminant = discriminant,
    ThreadSlot = thread_slot, Suspend = suspend, ResumeUnwind = resume_unwind,
    Unreachable = unreachable, Attempt = attempt, RunBody = run_body, WrappingAdd = wrapping_add,
    WrappingSub = wrapping_sub, WrappingMul = wrapping_mul, WrappingShl = wrapping_shl,
    WrappingShr = wrapping_shr, AddOverflows = add_overflows, SubOverflows = sub_overflows,
    Pack = pack, MulOverflows = mul_overflows, SizeOfValue = size_of_value, WithAddress = with_address,
    CloneOfCopy = clone_of_copy, IsInteger = is_integer, IsSmallAndFrozen = is_small_and_frozen,
}
