//! Builds the HIP test double, and calls into it as another library in the process would.

use std::path::PathBuf;
use std::process::Command;
use std::ptr::null_mut;
use std::sync::LazyLock;

use crate::child::{Child, new_path, scratch};

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = scratch().join("hip-double");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../verification/hip-double/build");
    assert!(Command::new("sh").arg(script).arg(&folder).status().unwrap().success());
    folder
});

impl Child {
    pub fn on_hip_double(&self) -> Self {
        self.with("HIPTHREADS_BACKEND", "hip").with("ROCM_PATH", &*FOLDER)
    }
}

/// An installation of the double that has no hiprtc.
pub fn folder_without_compiler() -> PathBuf {
    let (folder, driver) = (new_path("driver"), "lib/libamdhip64.so.7");
    std::fs::create_dir_all(folder.join("lib")).unwrap();
    std::os::unix::fs::symlink(FOLDER.join(driver), folder.join(driver)).unwrap();
    folder
}

fn function<F: Copy>(name: &str) -> F {
    let path = PathBuf::from(std::env::var_os("ROCM_PATH").unwrap()).join("lib/libamdhip64.so.7");
    // SAFETY: the library is never unloaded, and each caller below gives the right type.
    unsafe {
        *Box::leak(Box::new(libloading::Library::new(path).unwrap())).get(name.as_bytes()).unwrap()
    }
}

/// Stops the kernel where it is, and fails every later call with this status.
pub fn fault(status: i32) {
    function::<extern "C" fn(i32)>("hip_double_fault")(status);
}

pub fn used_bytes(device: i32) -> usize {
    function::<extern "C" fn(i32) -> usize>("hip_double_used_bytes")(device)
}

pub fn set_device(device: i32) {
    assert_eq!(function::<extern "C" fn(i32) -> i32>("hipSetDevice")(device), 0);
}

pub fn current_device() -> i32 {
    let mut device = -1;
    assert_eq!(function::<extern "C" fn(&mut i32) -> i32>("hipGetDevice")(&mut device), 0);
    device
}

pub fn synchronize_device() {
    assert_eq!(function::<extern "C" fn() -> i32>("hipDeviceSynchronize")(), 0);
}

/// The double's device memory is the host's, so a test may use the pointer directly.
pub fn malloc(words: usize) -> *mut u32 {
    let mut pointer = null_mut();
    let malloc = function::<extern "C" fn(&mut *mut u32, usize) -> i32>("hipMalloc");
    assert_eq!(malloc(&mut pointer, words * 4), 0);
    pointer
}

pub fn free(pointer: *mut u32) {
    assert_eq!(function::<extern "C" fn(*mut u32) -> i32>("hipFree")(pointer), 0);
}
