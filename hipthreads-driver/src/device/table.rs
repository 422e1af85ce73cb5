//! One table of driver functions, filled from either HIP or CUDA.
//!
//! HIP's module API mirrors CUDA's driver API, so most entries differ only in name. Statuses and
//! attributes are plain integers, since a newer driver may return values that no enum here knows.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt;
use std::ptr::null;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use once_cell::sync::OnceCell;

use super::Backend;
#[cfg(feature = "hip-sys")]
use super::linked;
use crate::library::{self, Library, Search};

pub(super) type Status = c_int;
/// A context, stream, module or function.
pub(super) type Handle = *mut c_void;
/// A pointer in HIP and a 64-bit integer in CUDA, which 64-bit targets pass alike.
pub(super) type Address = *mut c_void;
const _: () = assert!(size_of::<Address>() == 8, "hipthreads needs a 64-bit host");

// Both vendors give these the same values.
pub(super) const SUCCESS: Status = 0;
pub(super) const OUT_OF_MEMORY: Status = 2;
pub(super) const NO_DEVICE: Status = 100;
pub(super) const NOT_READY: Status = 600;
pub(super) const LAUNCH_TIMEOUT: Status = 702;
pub(super) const STREAM_NON_BLOCKING: c_uint = 1;
pub(super) const HOST_PORTABLE: c_uint = 1;
pub(super) const HOST_MAPPED: c_uint = 2;
pub(super) const POINTER_DEVICE_ORDINAL: c_int = 9;

pub(super) mod hip {
    use super::*;

    pub const HOST_COHERENT: c_uint = 0x4000_0000;
    pub const MALLOC_FINE_GRAINED: c_uint = 1;
    pub const FUNCTION_SCRATCH_BYTES: c_int = 3;
    pub const INTEGRATED: c_int = 16;
    pub const KERNEL_TIMEOUT: c_int = 18;
    pub const COMPUTE_UNITS: c_int = 63;
    pub const WAVE_SIZE: c_int = 87;
    pub const FINE_GRAINED_SUPPORT: c_int = 10_016;
    pub const WALL_CLOCK_KHZ: c_int = 10_017;

    /// Room for `hipDeviceProp_tR0600`, the layout of ROCm 6 and 7, and so for the older one.
    #[repr(C, align(8))]
    pub struct Properties(pub [u8; 1472]);
    pub const R0600_ARCHITECTURE_OFFSET: usize = 1160;
}

pub(super) mod cuda {
    use super::*;

    pub const WAVE_SIZE: c_int = 10;
    pub const COMPUTE_UNITS: c_int = 16;
    pub const KERNEL_TIMEOUT: c_int = 17;
    pub const INTEGRATED: c_int = 18;
    pub const CAPABILITY_MAJOR: c_int = 75;
    pub const CAPABILITY_MINOR: c_int = 76;
}

/// A function and, for messages, the name that its vendor gives it.
#[derive(Clone, Copy)]
pub(super) struct Entry<F> {
    pub name: &'static str,
    pub call: F,
}

/// Declares a struct of entries. Each lists its symbol for each vendor that has it.
macro_rules! functions {
    ($table:ident { $($field:ident($($parameter:ty),*) = $($symbol:ident)|+;)* }) => {
        pub(super) struct $table {
            $(pub $field: Entry<unsafe extern "C" fn($($parameter),*) -> Status>,)*
        }

        impl $table {
            fn resolve(library: &Library, column: usize) -> Result<Self> {
                Ok(Self {$($field: {
                    let name = [$(stringify!($symbol)),+][column];
                    // SAFETY: the signatures here are those in the vendors' headers.
                    Entry { name, call: unsafe { library.function(name) }? }
                },)*})
            }
        }
    };
}

/// As `functions`, for a table that the `hip-sys` feature can fill by linking.
macro_rules! hip_functions {
    ($table:ident { $($field:ident($($parameter:ty),*) = $hip:ident $(| $cuda:ident)?;)* }) => {
        functions!($table { $($field($($parameter),*) = $hip $(| $cuda)?;)* });

        #[cfg(feature = "hip-sys")]
        impl $table {
            fn linked() -> Self {
                Self {$($field: Entry {
                    name: stringify!($hip),
                    call: linked::bind!($hip($($parameter),*)),
                },)*}
            }
        }
    };
}

hip_functions!(Common {
    init(c_uint) = hipInit | cuInit;
    version(*mut c_int) = hipRuntimeGetVersion | cuDriverGetVersion;
    device_count(*mut c_int) = hipGetDeviceCount | cuDeviceGetCount;
    device(*mut c_int, c_int) = hipDeviceGet | cuDeviceGet;
    device_name(*mut c_char, c_int, c_int) = hipDeviceGetName | cuDeviceGetName;
    device_memory(*mut usize, c_int) = hipDeviceTotalMem | cuDeviceTotalMem_v2;
    device_attribute(*mut c_int, c_int, c_int) = hipDeviceGetAttribute | cuDeviceGetAttribute;
    priority_range(*mut c_int, *mut c_int)
        = hipDeviceGetStreamPriorityRange | cuCtxGetStreamPriorityRange;
    stream_create(*mut Handle, c_uint, c_int)
        = hipStreamCreateWithPriority | cuStreamCreateWithPriority;
    stream_query(Handle) = hipStreamQuery | cuStreamQuery;
    stream_synchronize(Handle) = hipStreamSynchronize | cuStreamSynchronize;
    allocate(*mut Address, usize) = hipMalloc | cuMemAlloc_v2;
    free(Address) = hipFree | cuMemFree_v2;
    allocate_pinned(*mut *mut c_void, usize, c_uint) = hipHostMalloc | cuMemHostAlloc;
    pinned_address(*mut Address, *mut c_void, c_uint)
        = hipHostGetDevicePointer | cuMemHostGetDevicePointer_v2;
    pointer_attribute(*mut c_void, c_int, Address)
        = hipPointerGetAttribute | cuPointerGetAttribute;
    address_range(*mut Address, *mut usize, Address)
        = hipMemGetAddressRange | cuMemGetAddressRange_v2;
    write(Address, *mut c_void, usize, Handle) = hipMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2;
    read(*mut c_void, Address, usize, Handle) = hipMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2;
    copy(Address, Address, usize, Handle) = hipMemcpyDtoDAsync | cuMemcpyDtoDAsync_v2;
    fill(Address, u8, usize, Handle) = hipMemsetD8Async | cuMemsetD8Async;
    module_load(*mut Handle, *const c_void) = hipModuleLoadData | cuModuleLoadData;
    module_function(*mut Handle, Handle, *const c_char)
        = hipModuleGetFunction | cuModuleGetFunction;
    occupancy(*mut c_int, Handle, c_int, usize)
        = hipModuleOccupancyMaxActiveBlocksPerMultiprocessor
        | cuOccupancyMaxActiveBlocksPerMultiprocessor;
    launch(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *mut *mut c_void, *mut *mut c_void
    ) = hipModuleLaunchKernel | cuLaunchKernel;
});

hip_functions!(HipOnly {
    get_device(*mut c_int) = hipGetDevice;
    set_device(c_int) = hipSetDevice;
    take_last_error() = hipGetLastError;
    allocate_with_flags(*mut Address, usize, c_uint) = hipExtMallocWithFlags;
    masked_stream_create(*mut Handle, u32, *const u32) = hipExtStreamCreateWithCUMask;
    bus_id(*mut c_char, c_int, c_int) = hipDeviceGetPCIBusId;
    function_attribute(*mut c_int, c_int, Handle) = hipFuncGetAttribute;
});

functions!(CudaOnly {
    retain_context(*mut Handle, c_int) = cuDevicePrimaryCtxRetain;
    push_context(Handle) = cuCtxPushCurrent_v2;
    pop_context(*mut Handle) = cuCtxPopCurrent_v2;
    error_name(Status, *mut *const c_char) = cuGetErrorName;
});

/// The HIP functions whose shape does not fit the table.
pub(super) struct HipIrregular {
    pub error_name: unsafe extern "C" fn(Status) -> *const c_char,
    pub properties: Entry<unsafe extern "C" fn(*mut hip::Properties, c_int) -> Status>,
    /// Where this version of `properties` puts the architecture's name. No attribute gives it.
    pub architecture_offset: usize,
}

pub(super) enum Specific {
    Hip(HipOnly, HipIrregular),
    Cuda(CudaOnly),
}

/// Calls an entry, and turns its status into a `Result`.
macro_rules! call {
    ($api:expr, $entry:expr $(, $argument:expr)* $(,)?) => {
        $api.check($entry.name, ($entry.call)($($argument),*))
    };
}
pub(super) use call;

/// A vendor's loaded driver library.
pub(super) struct Api {
    pub common: Common,
    pub specific: Specific,
}

#[derive(Clone, Copy)]
pub(super) enum Vendor {
    Amd,
    Nvidia,
}

impl Vendor {
    pub(super) fn of(backend: Backend) -> Option<Self> {
        match backend {
            Backend::Hip => Some(Self::Amd),
            Backend::Cuda => Some(Self::Nvidia),
            Backend::Cpu => None,
        }
    }

    pub(super) fn driver(self) -> Result<&'static Api> {
        static LOADED: [OnceCell<Api>; 2] = [const { OnceCell::new() }; 2];
        LOADED[self as usize].get_or_try_init(|| match self {
            Self::Amd => Api::hip(),
            Self::Nvidia => Api::cuda(),
        })
    }
}

impl Api {
    fn hip() -> Result<Self> {
        #[cfg(feature = "hip-sys")]
        let load = || {
            let specific = Specific::Hip(HipOnly::linked(), linked::irregular());
            Ok(Self { common: Common::linked(), specific })
        };
        #[cfg(not(feature = "hip-sys"))]
        let load = Self::loaded_hip;
        load()
    }

    #[cfg_attr(feature = "hip-sys", allow(dead_code))]
    fn loaded_hip() -> Result<Self> {
        let library = Search {
            what: "the HIP runtime",
            names: &["libamdhip64.so.7", "libamdhip64.so.6"],
            variable: "ROCM_PATH",
            usual_folders: &["/opt/rocm/lib"],
            advice: "Install ROCm 6 or 7 (the package hip-runtime-amd), or set ROCM_PATH.",
        }
        .open()?;
        let name = "hipGetDevicePropertiesR0600";
        // SAFETY: the signatures are those in hip_runtime_api.h.
        let irregular = unsafe {
            HipIrregular {
                error_name: library.function("hipGetErrorName")?,
                properties: Entry { name, call: library.function(name)? },
                architecture_offset: hip::R0600_ARCHITECTURE_OFFSET,
            }
        };
        let specific = Specific::Hip(HipOnly::resolve(&library, 0)?, irregular);
        Ok(Self { common: Common::resolve(&library, 0)?, specific })
    }

    fn cuda() -> Result<Self> {
        let library = Search {
            what: "the CUDA driver",
            names: &["libcuda.so.1"],
            variable: "CUDA_PATH",
            usual_folders: &["/usr/local/nvidia/lib64", "/usr/lib/wsl/lib"],
            advice: "Install NVIDIA's driver, version 525 or later.",
        }
        .open()?;
        let specific = Specific::Cuda(CudaOnly::resolve(&library, 0)?);
        Ok(Self { common: Common::resolve(&library, 1)?, specific })
    }

    /// The major and minor version of HIP or CUDA. Neither needs a device for this.
    fn version(&self) -> (u32, u32) {
        let mut version = 0;
        // SAFETY: it writes one integer, and leaves it 0 on failure.
        unsafe { (self.common.version.call)(&mut version) };
        let version = version as u32;
        match self.specific {
            Specific::Hip(..) => (version / 10_000_000, version / 100_000 % 100),
            Specific::Cuda(_) => (version / 1000, version / 10 % 100),
        }
    }

    pub(super) fn major_version(&self) -> u32 {
        self.version().0
    }

    /// Starts the driver. A count of 0 is an error.
    pub(super) fn device_count(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: initialising twice is allowed, and the count is one integer.
        unsafe {
            let status = (self.common.init.call)(0);
            if status != NO_DEVICE {
                self.check(self.common.init.name, status)?;
                call!(self, self.common.device_count, &mut count)?;
            }
        }
        if count > 0 {
            return Ok(count as usize);
        }
        let advice = match self.specific {
            Specific::Hip(..) => {
                "Check that the amdgpu driver is loaded, that you may open /dev/kfd (the group \
                 render), and that HIP_VISIBLE_DEVICES hides nothing."
            }
            Specific::Cuda(_) => {
                "Check that nvidia-smi lists one, and that CUDA_VISIBLE_DEVICES hides nothing."
            }
        };
        Err(Error::new(ErrorKind::Unavailable, format!("{self} sees no GPU. {advice}")))
    }

    pub(super) fn check(&self, function: &str, status: Status) -> Result<()> {
        if status == SUCCESS {
            return Ok(());
        }
        self.forget_last_error();
        let kind = if status == OUT_OF_MEMORY { ErrorKind::OutOfMemory } else { ErrorKind::Driver };
        let mut text = format!("{function} failed with {} ({status})", self.error_name(status));
        if status == LAUNCH_TIMEOUT {
            text += ": the display watchdog ended the kernel. Lower HIPTHREADS_STAY_MILLISECONDS, \
                     or use a GPU that drives no display";
        }
        Err(Error::new(kind, text))
    }

    /// HIP keeps each thread's last failure, where a library that shares the thread would find it.
    pub(super) fn forget_last_error(&self) {
        if let Specific::Hip(hip, _) = &self.specific {
            // SAFETY: it has no preconditions.
            unsafe { (hip.take_last_error.call)() };
        }
    }

    fn error_name(&self, status: Status) -> String {
        let mut name = null();
        // SAFETY: each gives null or a static C string.
        unsafe {
            match &self.specific {
                Specific::Hip(_, hip) => name = (hip.error_name)(status),
                Specific::Cuda(cuda) => _ = (cuda.error_name.call)(status, &mut name),
            }
            if name.is_null() {
                return "an unknown error".into();
            }
            CStr::from_ptr(name).to_string_lossy().into_owned()
        }
    }
}

/// Such as `HIP 6.3 (/opt/rocm/lib/libamdhip64.so.6.3)`.
impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if matches!(self.specific, Specific::Hip(..)) { "HIP" } else { "CUDA" };
        let (major, minor) = self.version();
        let file = library::file_of(self.common.init.call as *const c_void);
        write!(f, "{name} {major}.{minor} ({})", file.display())
    }
}
