//! Runs a hand-written kernel on whichever backend is selected.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use hipthreads_abi::error::ErrorKind;

use super::selection::open_private;

/// Answers each request by reading the word that `mail[2]` points to, until the request is 0.
const ECHO: &str = include_str!("echo.cpp");

fn wait_until(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(60), "the kernel did not answer");
        std::thread::yield_now();
    }
}

#[test]
fn memory_comes_and_goes_beside_a_resident_kernel() {
    let device = open_private();
    let kernel = device.load(&device.compile(ECHO).unwrap()).unwrap();
    assert!(device.blocks_per_unit(kernel, 1).unwrap() >= 1);

    let pinned = device.allocate_pinned(64).unwrap();
    // SAFETY: the memory is zeroed and aligned, and outlives the reference.
    let [request, answered, address, answer, arithmetic] =
        unsafe { &*pinned.host().cast::<[AtomicU64; 5]>() };
    request.store(1, Ordering::SeqCst);
    let first = device.allocate(8).unwrap();
    address.store(first.address(), Ordering::SeqCst);
    // SAFETY: the kernel takes these five words.
    unsafe { device.launch(kernel, 2, 1, pinned.address()) }.unwrap();
    wait_until(|| answered.load(Ordering::SeqCst) == 1);

    for round in 2..40u64 {
        let memory = device.allocate_coherent(16 << (round % 24)).unwrap();
        let (at, mut read_back) = (memory.address(), [0; 16]);
        // SAFETY: the memory is live, and the kernel reads it only when asked.
        unsafe {
            device.fill(at, 0xee, memory.len()).unwrap();
            device.write(at + 8, &round.to_le_bytes()[..4]).unwrap();
            device.copy(at, at + 8, 8).unwrap();
            device.read(at, &mut read_back).unwrap();
        }
        let expected = 0xeeee_eeee << 32 | round;
        assert_eq!(read_back[..8], expected.to_le_bytes());
        address.store(at, Ordering::SeqCst);
        request.store(round, Ordering::SeqCst);
        wait_until(|| answered.load(Ordering::SeqCst) == round);
        assert_eq!(answer.load(Ordering::SeqCst), expected);
        drop(device.allocate_pinned(100).unwrap());
    }
    assert!(!device.is_idle().unwrap());
    request.store(0, Ordering::SeqCst);
    wait_until(|| device.is_idle().unwrap());
    device.wait_idle().unwrap();
    assert_eq!(arithmetic.load(Ordering::SeqCst), 0b11, "no contraction, no flush to zero");
}

#[test]
fn a_rejected_source_reports_the_compilers_log() {
    let error = open_private().compile("int broken = undeclared_name;").err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(error.to_string().contains("undeclared_name"), "{error}");
}
