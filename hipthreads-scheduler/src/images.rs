//! Puts the data of `#[device(rustc)]` modules on a device, once.

use std::io::Read;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_abi::records::root::MODULE_ENTROPY_BYTES;
use hipthreads_driver::{Device, Memory};
use hipthreads_kernels::Image;

/// Gives the memory that holds it, and its address there.
pub(crate) fn load(device: &'static Device, image: &Image) -> Result<(Memory, u64)> {
    let memory = device.allocate_coherent(image.bytes.len() + image.align as usize)?;
    let (address, mut bytes) =
        (memory.address().next_multiple_of(image.align), image.bytes.clone());
    for &at in &image.relocations {
        if let Some(word) = bytes[at..].first_chunk_mut() {
            *word = u64::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
        }
    }
    let random = std::fs::File::open("/dev/urandom")
        .and_then(|mut it| it.read_exact(&mut bytes[..MODULE_ENTROPY_BYTES]));
    random.map_err(|error| {
        Error::new(ErrorKind::Unavailable, format!("cannot read /dev/urandom: {error}"))
    })?;
    // SAFETY: the memory is new, and has room for the bytes at that address.
    unsafe { device.write(address, &bytes)? };
    Ok((memory, address))
}
