//! Several devices, other libraries in the process, and memory beside a resident kernel.

use std::sync::atomic::{AtomicU32, Ordering};

use hipthreads::prelude::*;
use hipthreads::{Device, ErrorKind};

use crate::child::{Child, assert_says};
use crate::{add_up, double, linger, sum};

const MIB: usize = 1 << 20;

/// Runs `f` while a thread keeps the kernel resident.
pub fn beside_a_running_thread<R>(f: impl FnOnce() -> R) -> (R, hipthreads::Result<()>) {
    let mut flag = Buffer::filled(1, 0).unwrap();
    // SAFETY: the double's device memory is the host's.
    let started = unsafe { AtomicU32::from_ptr(flag.as_mut_ptr()) };
    let view = flag.shared();
    let mut outcome = None;
    let ended = scope(|s| {
        let thread = s.spawn(linger::task(view));
        while started.load(Ordering::Acquire) == 0 {
            std::thread::yield_now();
        }
        let result = f();
        thread.request_stop();
        outcome = Some((result, thread.join()));
    });
    let (result, joined) = outcome.unwrap();
    assert_eq!(ended, joined);
    (result, joined)
}

#[test]
fn memory_never_waits_for_the_kernel_and_is_freed_after_it() {
    let child = Child::new(|| {
        let (peak, joined) = beside_a_running_thread(|| {
            let before = double::used_bytes(0);
            for round in 0..20 {
                let large = Buffer::filled(16 * MIB, round).unwrap();
                let small = DeviceBox::new(round).unwrap();
                assert_eq!(sum::task(large.slice().split_at(2).0).run(), Ok(2 * round));
                assert_eq!(small.into_inner(), Ok(round));
            }
            assert!(double::used_bytes(0) <= before + 68 * MIB, "dropped memory is not reused");
            double::used_bytes(0)
        });
        joined.unwrap();
        while double::used_bytes(0) > peak - 64 * MIB {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        println!("freed");
    });
    assert_eq!(child.on_hip_double().run(), "freed");
}

#[test]
fn a_full_device_is_an_error_and_dropped_memory_makes_room() {
    let child = Child::new(|| {
        let first = Buffer::filled(20 * MIB, 1u8).unwrap();
        println!("{:?}", Buffer::filled(30 * MIB, 2u8).unwrap_err());
        drop(first);
        assert_eq!(Buffer::filled(30 * MIB, 3u8).unwrap().to_vec().unwrap()[30 * MIB - 1], 3);
    });
    let output = child.on_hip_double().with("HIP_DOUBLE_MEMORY", (40 * MIB).to_string()).run();
    assert_says(&output, &["OutOfMemory: HIP test double 0", "no room for 31457280 bytes"]);
}

#[test]
fn each_device_has_a_runtime_of_its_own() {
    let child = Child::new(|| {
        let [first, second] = Device::all().unwrap()[..] else { panic!("not two devices") };
        let (inner, outer) = beside_a_running_thread(|| {
            second.enter(|| beside_a_running_thread(|| (add_up(), first.enter(add_up))))
        });
        assert_eq!((inner, outer), (((Ok(6), Ok(6)), Ok(())), Ok(())));
        assert_eq!(Device::current(), Ok(first));
        println!("{second}; {}", Device::get(2).unwrap_err());
    });
    assert_eq!(
        child.on_hip_double().run(),
        "HIP test double 1 (hip, gfx942); there is no device 2: the hip backend has 2"
    );
}

/// The double aborts at a copy that this device's kernel could miss.
#[test]
fn without_fine_grained_memory_the_kernel_steps_out_for_each_copy() {
    let child = Child::new(|| {
        Device::get(1).unwrap().enter(|| {
            let mut values = Buffer::filled(4, 0).unwrap();
            let ((), joined) = beside_a_running_thread(|| {
                for round in 0..20 {
                    values.fill(round).unwrap();
                    assert_eq!(sum::task(values.slice()).run(), Ok(4 * round));
                    assert_eq!(values.to_vec().unwrap(), [round; 4]);
                }
            });
            println!("{joined:?}");
        })
    });
    assert_eq!(child.on_hip_double().run(), "Ok(())");
}

#[test]
fn the_default_device_is_the_first_discrete_one_that_the_compiler_knows() {
    let child = Child::new(|| {
        let all: Vec<_> = Device::all().unwrap().iter().map(|device| device.index()).collect();
        println!("{} of {all:?}: {:?}", Device::current().unwrap().index(), add_up());
    });
    let child = child.on_hip_double();
    assert_eq!(child.run(), "0 of [0, 1]: Ok(6)");
    assert_eq!(child.with("HIP_DOUBLE_INTEGRATED", "1").run(), "1 of [0, 1]: Ok(6)");
    assert_eq!(child.with("HIP_DOUBLE_FIRST", "gfx1036").run(), "1 of [0, 1]: Ok(6)");
}

#[device_thread]
fn stop(s: Scope<'_, '_>) {
    s.request_stop();
}

#[test]
fn a_view_or_a_scope_of_another_device_is_an_error() {
    let child = Child::new(|| {
        let (values, second) = (Buffer::from_slice(&[1, 2]).unwrap(), Device::get(1).unwrap());
        second.enter(|| {
            let stored = Buffer::from_slice(&[(7u8, Some([values.slice()]))]).unwrap_err();
            assert_eq!(stored.kind(), ErrorKind::WrongDevice);
            println!("{:?}", sum::task(values.slice()).run().unwrap_err());
            assert_eq!(values.to_vec().unwrap(), [1, 2]);
            assert_eq!(add_up(), Ok(6));
        });
        let mut sums = Buffer::from_slice(&[0]).unwrap();
        second.enter(|| {
            let own = Buffer::from_slice(&[1]).unwrap();
            let refused = sum::task(own.slice()).collect_into(sums.slice_mut()).run();
            assert_eq!(refused.unwrap_err().kind(), ErrorKind::WrongDevice);
        });
        let refused = scope(|s| second.enter(|| stop::task(s).run())).unwrap();
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::WrongDevice);
        assert_eq!(sum::task(values.slice()).run(), Ok(3));
        let whole_chunk = Buffer::filled(MIB, 0).unwrap();
        assert_eq!(sum::task(whole_chunk.slice().split_at(MIB).1).run(), Ok(0));
    });
    assert_says(&child.on_hip_double().run(), &["WrongDevice", "device 0 was given to device 1"]);
}

#[test]
fn another_library_keeps_its_current_device_and_can_synchronise() {
    let child = Child::new(|| {
        double::set_device(1);
        assert_eq!(add_up(), Ok(6));
        println!("{}", double::current_device());

        double::set_device(0);
        let event = hipthreads::Event::new().unwrap();
        let values = Buffer::from_slice(&[4, 5]).unwrap().leak().into_slice();
        let blocked = spawn(sum::task(values).after(event.signal()));
        double::synchronize_device();
        event.set();
        println!("{:?}", blocked.join());
    });
    assert_eq!(child.on_hip_double().run(), "1\nOk(9)");
}

#[test]
fn pointers_pass_in_and_out_of_a_buffer() {
    let child = Child::new(|| {
        let theirs = double::malloc(3);
        double::set_device(1);
        let elsewhere = double::malloc(3);
        let mut on_host = [0u32; 3];
        // SAFETY: the double's device memory is the host's, and bad pointers are never used.
        unsafe {
            theirs.copy_from([10, 20, 30].as_ptr(), 3);
            let mut buffer = Buffer::from_raw_parts(theirs.add(1), 2).unwrap();
            assert_eq!(sum::task(buffer.slice()).run(), Ok(50));
            assert_eq!(buffer.as_mut_ptr(), theirs.add(1));
            buffer.fill(7).unwrap();
            drop(buffer);
            assert_eq!(*theirs.cast::<[u32; 3]>(), [10, 7, 7]);

            let null = std::ptr::null_mut();
            for (data, len) in [(theirs, 4), (on_host.as_mut_ptr(), 3), (null, 1), (elsewhere, 3)] {
                print!("{:?} ", Buffer::from_raw_parts(data, len).unwrap_err().kind());
            }
        }
        double::free(theirs);
        println!();
    });
    let output = child.on_hip_double().run();
    assert_eq!(output, "InvalidArgument InvalidArgument InvalidArgument WrongDevice");
}
