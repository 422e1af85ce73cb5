//! hiprtc and NVRTC, which share one interface. Neither needs a GPU.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use once_cell::sync::OnceCell;

use super::{Compiler, Output, Target, file_identity};
use crate::library::{self, Library, Search};

type Status = c_int;
type Program = *mut c_void;
type Text = *const c_char;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> Status;
type GetBytes = unsafe extern "C" fn(Program, *mut c_char) -> Status;

const HIPRTC_OPTIONS: &[&str] = &[
    "-std=c++17",
    "-O3",
    "-w",
    "-fno-strict-aliasing",
    "-fwrapv",
    "-fno-finite-loops",
    "-ffp-contract=off",
    "-fno-gpu-flush-denormals-to-zero",
    "-fhip-fp32-correctly-rounded-divide-sqrt",
    // On RDNA a block then keeps to one compute unit, and HIP gives the occupancy of one.
    "-mcumode",
    // When it is short of registers, LLVM moves values where branches join, and may do so before all
    // lanes are back on (its issue 222368). With this it moves a value only beside a use of it.
    "-mllvm",
    "-grow-region-complexity-budget=0",
];

/// Before LLVM 20, a spilled scalar register goes into the lanes of a vector register, which may
/// still hold the values of lanes that have left a loop. This spills to memory instead. That writes the
/// first lanes' stacks even if those lanes are off, so the place must hold nothing else.
const HIPRTC_6_OPTIONS: &[&str] =
    &["-mllvm", "-amdgpu-spill-sgpr-to-vgpr=false", "-mllvm", "-no-stack-slot-sharing"];

const NVRTC_OPTIONS: &[&str] = &[
    "--std=c++17",
    "--device-as-default-execution-space",
    "--device-int128",
    "--disable-warnings",
    "--fmad=false",
    "--ftz=false",
    "--prec-div=true",
    "--prec-sqrt=true",
];

/// For NVRTC 13 and later. These compile each function apart and in parallel, which is three times
/// faster and keeps the scheduler's rare paths from making its main loop spill registers.
const NVRTC_13_OPTIONS: &[&str] = &["--ptxas-options=--Ofast-compile=min", "--split-compile=0"];

/// Asks NVRTC for PTX, which the driver finishes, in place of machine code.
const PTX_OPTION: &str = "--gpu-architecture=compute_";

enum Dialect {
    /// hiprtc crashes on a target that it does not know, so they are listed beforehand.
    Hip {
        targets: Vec<String>,
    },
    Cuda {
        architectures: Vec<c_int>,
        ptx: (GetSize, GetBytes),
        has_driver: bool,
    },
}

pub(super) struct Rtc {
    identity: String,
    major: u32,
    dialect: Dialect,
    functions: Functions,
}

struct Functions {
    version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> Status,
    error_text: unsafe extern "C" fn(Status) -> Text,
    create:
        unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> Status,
    destroy: unsafe extern "C" fn(*mut Program) -> Status,
    compile: unsafe extern "C" fn(Program, c_int, *const Text) -> Status,
    log: (GetSize, GetBytes),
    code: (GetSize, GetBytes),
}

impl Functions {
    fn resolve(library: &Library, prefix: &str, code: &str) -> Result<Self> {
        // SAFETY: the signatures are those in hiprtc.h and nvrtc.h.
        unsafe {
            Ok(Self {
                version: library.function(&format!("{prefix}Version"))?,
                error_text: library.function(&format!("{prefix}GetErrorString"))?,
                create: library.function(&format!("{prefix}CreateProgram"))?,
                destroy: library.function(&format!("{prefix}DestroyProgram"))?,
                compile: library.function(&format!("{prefix}CompileProgram"))?,
                log: getter(library, &format!("{prefix}GetProgramLog"))?,
                code: getter(library, &format!("{prefix}Get{code}"))?,
            })
        }
    }

    fn version(&self) -> (c_int, c_int) {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it writes two integers.
        unsafe { (self.version)(&mut major, &mut minor) };
        (major, minor)
    }

    fn file(&self) -> std::path::PathBuf {
        library::file_of(self.version as *const c_void)
    }
}

/// # Safety
/// `name` copies bytes out of a program, and has a companion that measures them.
unsafe fn getter(library: &Library, name: &str) -> Result<(GetSize, GetBytes)> {
    // SAFETY: the caller's promise.
    unsafe { Ok((library.function(&format!("{name}Size"))?, library.function(name)?)) }
}

impl Rtc {
    pub(super) fn hiprtc(driver_version: Option<u32>) -> Result<&'static Self> {
        static LOADED: OnceCell<Rtc> = OnceCell::new();
        LOADED.get_or_try_init(|| {
            let names = ["libhiprtc.so.7", "libhiprtc.so.6"];
            let library = Search {
                what: "hiprtc, the compiler for AMD GPUs,",
                names: &names[usize::from(driver_version == Some(6))..],
                variable: "ROCM_PATH",
                usual_folders: &["/opt/rocm/lib"],
                advice: "Install ROCm 6 or 7 (the package hip-runtime-amd), or set ROCM_PATH.",
            }
            .open()?;
            let functions = Functions::resolve(&library, "hiprtc", "Code")?;
            let file = functions.file();
            Ok(Self {
                // `hiprtcVersion` says 9.0 in every release. The file's name has the real one.
                identity: format!("hiprtc ({})", file_identity(&file)),
                major: if library.name().ends_with(names[0]) { 7 } else { 6 },
                dialect: Dialect::Hip { targets: comgr_targets(&file)? },
                functions,
            })
        })
    }

    /// A driver cannot load code from a compiler of a later major version than its own.
    pub(super) fn nvrtc(latest_major: u32, has_driver: bool) -> Result<&'static Self> {
        static LOADED: [[OnceCell<Rtc>; 2]; 2] = [const { [const { OnceCell::new() }; 2] }; 2];
        let skipped = usize::from(latest_major < 13);
        LOADED[skipped][usize::from(has_driver)].get_or_try_init(|| {
            let names = ["libnvrtc.so.13", "libnvrtc.so.12"];
            let library = Search {
                what: "NVRTC, the compiler for NVIDIA GPUs,",
                names: &names[skipped..],
                variable: "CUDA_PATH",
                usual_folders: &["/usr/local/cuda/lib64", "/opt/cuda/lib64"],
                advice: "Install the CUDA toolkit, or only its package cuda-nvrtc, in a major \
                         version no later than the driver's, or set CUDA_PATH.",
            }
            .open()?;
            let functions = Functions::resolve(&library, "nvrtc", "CUBIN")?;
            let (file, (major, minor)) = (functions.file(), functions.version());
            // NVRTC opens this by its bare name, which fails outside the loader's path.
            let builtins = file.with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
            let _ = Library::open(&builtins);
            Ok(Self {
                identity: format!("NVRTC {major}.{minor} ({})", file_identity(&file)),
                dialect: Dialect::Cuda {
                    architectures: nvrtc_architectures(&library)?,
                    // SAFETY: it is such a pair.
                    ptx: unsafe { getter(&library, "nvrtcGetPTX") }?,
                    has_driver,
                },
                major: major as u32,
                functions,
            })
        })
    }

    fn unknown_target(&self, target: &Target, known: Vec<String>) -> Error {
        let (identity, name, known) = (&self.identity, &target.name, known.join(", "));
        let advice = if name.starts_with("sm_70") { " For Volta, install NVRTC 12." } else { "" };
        let text = format!("{identity} does not know the target {name}. It knows {known}.{advice}");
        Error::new(ErrorKind::Unavailable, text)
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it returns a static C string for any status.
        let why = unsafe { CStr::from_ptr((self.functions.error_text)(status)) }.to_string_lossy();
        Err(Error::new(ErrorKind::Compile, format!("{} failed with {why}", self.identity)))
    }

    /// # Safety
    /// The program is live.
    unsafe fn fetch(&self, program: Program, (size, get): (GetSize, GetBytes)) -> Result<Vec<u8>> {
        let mut length = 0;
        // SAFETY: the buffer has the length asked for, and one more byte for a terminator.
        unsafe {
            self.check(size(program, &mut length))?;
            let mut bytes = vec![0u8; length + 1];
            if length != 0 {
                self.check(get(program, bytes.as_mut_ptr().cast()))?;
            }
            bytes.truncate(length);
            Ok(bytes)
        }
    }
}

/// The targets of the code object manager, the library that does hiprtc's work.
fn comgr_targets(hiprtc: &Path) -> Result<Vec<String>> {
    let names = ["libamd_comgr.so.3", "libamd_comgr.so.2"];
    let beside = names.iter().find_map(|name| Library::open(&hiprtc.with_file_name(name)).ok());
    let search = Search {
        what: "comgr, which hiprtc needs,",
        names: &names,
        variable: "ROCM_PATH",
        usual_folders: &["/opt/rocm/lib"],
        advice: "Install ROCm's package comgr.",
    };
    let library = beside.map_or_else(|| search.open(), Ok)?;
    // SAFETY: the signatures are those in amd_comgr.h, and each name is a static C string.
    unsafe {
        let count: unsafe extern "C" fn(*mut usize) -> Status =
            library.function("amd_comgr_get_isa_count")?;
        let name: unsafe extern "C" fn(usize, *mut Text) -> Status =
            library.function("amd_comgr_get_isa_name")?;
        let mut total = 0;
        count(&mut total);
        let target = |index| {
            let mut triple = null();
            let triple = (name(index, &mut triple) == 0).then(|| CStr::from_ptr(triple))?;
            let target = triple.to_str().ok()?.split_once("--")?.1;
            (!target.contains("generic")).then(|| target.into())
        };
        Ok((0..total).filter_map(target).collect())
    }
}

fn nvrtc_architectures(library: &Library) -> Result<Vec<c_int>> {
    type Get = unsafe extern "C" fn(*mut c_int) -> Status;
    // SAFETY: the signatures are those in nvrtc.h, and the list has the length asked for.
    unsafe {
        let mut count = 0;
        library.function::<Get>("nvrtcGetNumSupportedArchs")?(&mut count);
        let mut architectures = vec![0; count as usize];
        library.function::<Get>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr());
        // Before Volta there are no scoped acquire and release operations.
        architectures.retain(|architecture| *architecture >= 70);
        Ok(architectures)
    }
}

impl Compiler for Rtc {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn major_version(&self) -> u32 {
        self.major
    }

    fn options(&self, target: &Target) -> Result<Vec<String>> {
        let (fixed, architecture) = match &self.dialect {
            Dialect::Hip { targets } if targets.contains(&target.name) => {
                (HIPRTC_OPTIONS, format!("--offload-arch={}", target.name))
            }
            Dialect::Hip { targets } => return Err(self.unknown_target(target, targets.clone())),
            Dialect::Cuda { architectures, has_driver, .. } => {
                let wanted = target.name.trim_start_matches("sm_").parse().unwrap_or(0);
                match architectures.iter().copied().filter(|known| *known <= wanted).max() {
                    Some(known) if known == wanted => {
                        (NVRTC_OPTIONS, format!("--gpu-architecture=sm_{known}"))
                    }
                    // The card is newer than the compiler.
                    Some(known) if *has_driver => (NVRTC_OPTIONS, format!("{PTX_OPTION}{known}")),
                    _ => {
                        let known = architectures.iter().map(|known| format!("sm_{known}"));
                        return Err(self.unknown_target(target, known.collect()));
                    }
                }
            }
        };
        let wave_size = format!("-DHT_WAVE_SIZE={}", target.wave_size);
        let fixed = fixed.iter().chain(match (&self.dialect, self.major) {
            (Dialect::Hip { .. }, 6) => HIPRTC_6_OPTIONS,
            (Dialect::Cuda { .. }, 13..) => NVRTC_13_OPTIONS,
            _ => &[],
        });
        Ok(fixed.map(|option| option.to_string()).chain([architecture, wave_size]).collect())
    }

    fn run(&self, options: &[String], source: &str) -> Result<Output> {
        let c_string = |text: &str| {
            CString::new(text)
                .map_err(|_| Error::new(ErrorKind::Compile, "the generated code has a NUL byte"))
        };
        let code = match &self.dialect {
            Dialect::Cuda { ptx, .. } if options.iter().any(|o| o.starts_with(PTX_OPTION)) => *ptx,
            _ => self.functions.code,
        };
        let source = c_string(source)?;
        let options = options.iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<Text> = options.iter().map(|option| option.as_ptr()).collect();
        let (f, mut program, name) = (&self.functions, null_mut(), c"module.cpp".as_ptr());
        // SAFETY: the strings outlive the program, which is destroyed once, after its last use.
        unsafe {
            self.check((f.create)(&mut program, source.as_ptr(), name, 0, null(), null()))?;
            let status = (f.compile)(program, options.len() as c_int, options.as_ptr());
            let log = self.fetch(program, f.log).unwrap_or_default();
            let mut log = String::from_utf8_lossy(&log).trim_end_matches('\0').to_string();
            let code = self.check(status).and_then(|()| self.fetch(program, code));
            (f.destroy)(&mut program);
            if let (Err(error), true) = (&code, log.is_empty()) {
                log = error.to_string();
            }
            Ok(Output { code: code.ok(), log })
        }
    }
}
