//! How large each workload is.

use hipthreads_examples::service::Load;
use hipthreads_examples::uts::Tree;

pub struct Sizes {
    /// Spawns in a scope, and links in a chain.
    pub tasks: usize,
    pub fib: u32,
    pub wide_tree: Tree,
    pub deep_tree: Tree,
    pub saxpy_log2: u32,
    pub stencil_side: usize,
    pub stencil_steps: usize,
    /// Width, height and samples.
    pub picture: (usize, usize, u32),
    /// Threads that are alive at once.
    pub crowd: usize,
    /// Wide threads, and the sums that each takes.
    pub teams: [usize; 2],
    pub matvec_side: usize,
    /// The side of a layer's matrix, and the number of layers.
    pub layers: [usize; 2],
    /// Threads, and their rounds.
    pub rounds: [usize; 2],
    /// Threads, and the locks that they share.
    pub one_lock: [usize; 2],
    pub many_locks: [usize; 2],
    /// Senders, and the messages of each. There are as many receivers.
    pub messages: [usize; 2],
    pub matmul_side: usize,
    /// How many numbers are counted, added up, sorted or copied.
    pub values_log2: u32,
    pub mandelbrot_side: usize,
    /// Threads that allocate, and their rounds.
    pub heap: [usize; 2],
    /// Device threads at one end of a channel across the bus, and the messages for each.
    pub bus: [usize; 2],
    pub service: Load,
    /// The rounds of a thread that only computes.
    pub long_loop: u64,
    /// Threads that keep forking, and threads that sleep.
    pub timers: [usize; 2],
    /// Messages that are hashed, and the bytes in each.
    pub sha256: [usize; 2],
    /// Bodies, and their steps.
    pub nbody: [usize; 2],
}

impl Sizes {
    pub const FULL: Self = Self {
        tasks: 10_000,
        fib: 40,
        wide_tree: Tree::T1L,
        deep_tree: Tree::T3L,
        saxpy_log2: 28,
        stencil_side: 512,
        stencil_steps: 1000,
        picture: (1280, 720, 8),
        crowd: 1_000_000,
        teams: [4096, 1000],
        matvec_side: 8192,
        layers: [1024, 200],
        rounds: [65_536, 200],
        one_lock: [16_384, 1],
        many_locks: [1 << 22, 65_536],
        messages: [4096, 64],
        matmul_side: 2048,
        values_log2: 26,
        mandelbrot_side: 4096,
        heap: [65_536, 100],
        bus: [4096, 256],
        service: Load { clients: 4, workers: 4096, requests: 250_000, window: 4096 },
        long_loop: 10_000_000,
        timers: [150_000, 300_000],
        sha256: [1 << 20, 1000],
        nbody: [65_536, 1],
    };

    pub const SMALL: Self = Self {
        tasks: 100,
        fib: 18,
        wide_tree: Tree::Small,
        deep_tree: Tree::Small,
        saxpy_log2: 14,
        stencil_side: 32,
        stencil_steps: 10,
        picture: (32, 18, 1),
        crowd: 1000,
        teams: [4, 10],
        matvec_side: 64,
        layers: [32, 4],
        rounds: [1024, 3],
        one_lock: [128, 1],
        many_locks: [128, 8],
        messages: [32, 4],
        matmul_side: 64,
        values_log2: 12,
        mandelbrot_side: 32,
        heap: [128, 2],
        bus: [32, 32],
        service: Load { clients: 2, workers: 32, requests: 200, window: 16 },
        long_loop: 200_000,
        timers: [150, 300],
        sha256: [256, 1000],
        nbody: [256, 1],
    };
}
