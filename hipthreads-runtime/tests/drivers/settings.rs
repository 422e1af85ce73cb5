//! The environment: choosing a backend, finding libraries and compilers, dumps and the cache.

#![expect(clippy::redundant_closure, reason = "a child finds its test by the closure's name")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hipthreads::{Device, diagnostics};

use crate::add_up;
use crate::child::{Child, assert_says, new_path};

fn print_device() {
    match Device::current() {
        Ok(device) => println!("{device}"),
        Err(error) => println!("{error:?}"),
    }
}

fn print_sum() {
    println!("{:?}", add_up());
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    files
}

/// CI sets both variables. Without one, a test of that vendor's real library checks what it can.
fn installed(variable: &str, library: &str) -> bool {
    std::env::var_os(variable)
        .is_some_and(|root| Path::new(&root).join("lib").join(library).exists())
}

#[test]
fn a_bad_value_names_its_variable_and_what_it_may_be() {
    let child = Child::new(|| print_device());
    for (name, value, expected) in [
        ("HIPTHREADS_BACKEND", "metal", "hip, cuda or cpu"),
        ("HIPTHREADS_CPU_WAVE_SIZE", "48", "32 or 64"),
        ("HIPTHREADS_CPU_WAVES", "0", "from 1 to 1024"),
        ("HIPTHREADS_CPU_WAVES", "many", "from 1 to 1024"),
        ("HIPTHREADS_CHECK_TARGETS", "gfx942,-O0", "gfx942,sm_90"),
    ] {
        assert_says(&child.with(name, value).run(), &["Config", name, value, expected]);
    }
}

#[test]
fn with_no_backend_named_the_first_that_works_is_used() {
    let child = Child::new(|| print_device()).on_hip_double().with("CUDA_VISIBLE_DEVICES", "");
    let unset = child.with("HIPTHREADS_BACKEND", "");
    assert_eq!(unset.run(), "HIP test double 0 (hip, gfx942)");
    assert_says(&unset.with("HIP_DOUBLE_FAIL", "hipInit:1+").run(), &["(cpu, "]);
    let nothing = unset.with("HIP_DOUBLE_FAIL", "hipInit:1+").with("CXX", "/absent/c++");
    assert_says(
        &nothing.run(),
        &["Unavailable: no backend works", "hip: hipInit", "cuda: ", "cpu: "],
    );
}

#[test]
fn a_named_backend_never_falls_back() {
    let child = Child::new(|| print_device());
    let cuda = child.with("HIPTHREADS_BACKEND", "cuda").with("CUDA_VISIBLE_DEVICES", "");
    assert_says(&cuda.run(), &["Unavailable: HIPTHREADS_BACKEND is cuda, but "]);
    let no_compiler = child.with("CXX", "/absent/c++").run();
    assert_says(&no_compiler, &["Unavailable", "/absent/c++", "Install g++ or clang"]);
}

/// "found" means that the library loaded, and that every symbol in our table resolved.
#[test]
fn the_report_finds_each_vendor_library_or_says_what_to_install() {
    let child = Child::new(|| println!("{}", diagnostics::system_report()));
    let report = child.with("HIP_VISIBLE_DEVICES", "-1").with("CUDA_VISIBLE_DEVICES", "").run();
    for (variable, library, found, advice) in [
        ("ROCM_PATH", "libamdhip64.so.6", "found    HIP ", "Install ROCm"),
        ("ROCM_PATH", "libhiprtc.so.6", "found    hiprtc ", "Install ROCm"),
        ("CUDA_PATH", "libnvrtc.so.13", "found    NVRTC ", "Install the CUDA toolkit"),
    ] {
        if installed(variable, library) || !report.contains(advice) {
            assert_says(&report, &[found]);
        }
    }
    assert_says(&report, &["wave size 32", "HIPTHREADS_BACKEND=cpu"]);
}

#[test]
fn an_unknown_target_is_an_error_and_not_a_crash() {
    let child = Child::new(|| print_sum());
    let strict = child.on_hip_double().with("HIPTHREADS_CHECK_TARGETS", "gfx950").run();
    assert_says(&strict, &["HIPTHREADS_CHECK_TARGETS", "know the target gfx950", "gfx942"]);
    for (variable, library, target) in
        [("ROCM_PATH", "libhiprtc.so.6", "gfx999"), ("CUDA_PATH", "libnvrtc.so.13", "sm_11")]
    {
        let output = child.with("HIPTHREADS_CHECK_TARGETS", target).run();
        assert_says(&output, &["Err(Unavailable: HIPTHREADS_CHECK_TARGETS has", target]);
        assert!(!installed(variable, library) || output.contains("does not know"), "{output}");
    }
}

#[test]
fn a_dump_has_the_ir_the_source_and_a_code_object_for_each_target() {
    let child = Child::new(|| print_sum());
    let folder = new_path("dump").join("a \"b\" 'c' $(d) */");
    let mut expected = vec![format!(".{}-32.so", std::env::consts::ARCH)];
    let mut targets = "";
    if installed("CUDA_PATH", "libnvrtc.so.13") {
        expected.push(".sm_90.cubin".into());
        targets = "sm_90";
    }
    let dumping = child.with("HIPTHREADS_DUMP", &folder).with("HIPTHREADS_CHECK_TARGETS", targets);
    assert_eq!(dumping.run(), "Ok(6)");
    let dumped = files(&folder);
    let texts = [
        (".typed.ir", "\n  let _"),
        (".flat.ir", "// entry 0\nfunction"),
        (".final.ir", "\n  return ()\n"),
        (".cpp", "struct Entry<0>"),
    ];
    assert_eq!(dumped.len(), expected.len() + texts.len(), "{dumped:?}");
    // The files of one module differ only in their endings.
    let stem = dumped[0].file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
    let read = |ending: &str| fs::read(folder.join(format!("{stem}{ending}"))).unwrap();
    for ending in expected {
        assert!(read(&ending).starts_with(b"\x7fELF"));
    }
    for (ending, part) in texts {
        assert_says(&String::from_utf8(read(ending)).unwrap(), &[part]);
    }

    let not_a_folder = child.with("HIPTHREADS_DUMP", &dumped[0]).run();
    assert_says(&not_a_folder, &["Config: HIPTHREADS_DUMP", "cannot be written"]);
}

#[test]
fn the_cache_spares_the_compiler_and_survives_races_and_damage() {
    let child = Child::new(|| print_sum());
    let folder = new_path("cache").join("with \"quotes\" and $(spaces)");
    let (cache, compiler, runs) = (folder.join("cache"), folder.join("c++"), folder.join("runs"));
    fs::create_dir_all(&folder).unwrap();
    // Unoptimised, because this test compiles three times.
    let counting =
        "#!/bin/sh\n[ \"$1\" = --version ] || echo >>\"$TMPDIR/runs\"\nexec c++ \"$@\" -O0\n";
    // A file that this process had open for writing could be busy in another test's fork.
    let script = new_path("script");
    fs::write(&script, counting).unwrap();
    assert!(Command::new("install").arg(script).arg(&compiler).status().unwrap().success());
    let child =
        child.with("HIPTHREADS_CACHE", &cache).with("CXX", compiler).with("TMPDIR", &folder);
    let compilations = || fs::read(&runs).unwrap().len();

    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(child.run(), "Ok(6)"));
        assert_eq!(child.run(), "Ok(6)");
    });
    let (cold, entries) = (compilations(), files(&cache));
    assert_eq!(entries.len(), 1);
    assert_eq!(child.run(), "Ok(6)");
    assert_eq!(compilations(), cold);

    let whole = fs::read(&entries[0]).unwrap();
    fs::write(&entries[0], &whole[..whole.len() / 2]).unwrap();
    assert_eq!([child.run(), child.run()], ["Ok(6)"; 2]);
    assert_eq!(compilations(), cold + 1);

    let other_options = child.with("HIPTHREADS_CPU_FLAGS", "--no-such-option").run();
    assert_says(&other_options, &["Err(Compile", "--no-such-option"]);
    assert_eq!(files(&folder).len(), 3, "temporary files are left");
}

#[test]
fn an_interrupted_compilation_leaves_no_folder() {
    let child = Child::new(|| print_sum());
    let (folder, compiler, script) =
        (new_path("temporary"), new_path("compiler"), new_path("script"));
    fs::create_dir_all(&folder).unwrap();
    // It ends the shell that started it and the program that started that.
    let interrupting = "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 1\n\
        kill $PPID $(cut -d' ' -f4 /proc/$PPID/stat)\n";
    fs::write(&script, interrupting).unwrap();
    assert!(Command::new("install").arg(script).arg(&compiler).status().unwrap().success());
    let (status, output) = child.with("CXX", compiler).with("TMPDIR", &folder).finish();
    assert_eq!(status.code(), None, "{output}");
    let _watchdog = crate::watchdog::watchdog();
    while !files(&folder).is_empty() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}
