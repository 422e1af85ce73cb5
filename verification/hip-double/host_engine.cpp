// The quick engine. It stands in for hiprtc and comgr too: a kernel is compiled for the host, as the
// CPU backend's is, and each wave is a host thread.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <thread>
#include <vector>

#include "double.h"

using namespace hip_double;

namespace {

using KernelFunction = void (*)(void* parameter, unsigned wave, unsigned waves);

struct Program {
  std::string source, log, code;
};

std::string read_and_remove(const std::string& path) {
  std::string contents;
  if (FILE* file = fopen(path.c_str(), "rb")) {
    char block[4096];
    while (size_t bytes = fread(block, 1, sizeof block, file)) contents.append(block, bytes);
    fclose(file);
  }
  unlink(path.c_str());
  return contents;
}

}  // namespace

const Card& hip_double::card() {
  static const Card& card = *new Card{"gfx942", 64, 1000000, 70000000};
  return card;
}

// An image is the length of a shared library, and then that library.
void* hip_double::load_module(const char* image) {
  size_t bytes;
  memcpy(&bytes, image, sizeof bytes);
  int file = memfd_create("module", MFD_CLOEXEC);
  if (write(file, image + sizeof bytes, bytes) != (ssize_t)bytes) return nullptr;
  return dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
}

void* hip_double::find_kernel(void* module, const char* name) { return dlsym(module, name); }

void hip_double::run_blocks(const Launch& launch, unsigned first, unsigned end) {
  const unsigned waves_per_block = launch.threads_per_block / card().wave_size;
  std::vector<std::jthread> waves;
  for (unsigned wave = first * waves_per_block; wave < end * waves_per_block; wave++) {
    waves.emplace_back(run_on_device, [=] {
      KernelFunction(launch.kernel)(launch.parameter, wave, launch.blocks * waves_per_block);
    });
  }
}

extern "C" {

int amd_comgr_get_isa_count(size_t* count) {
  *count = 1;
  return SUCCESS;
}

int amd_comgr_get_isa_name(size_t, const char** name) {
  *name = "amdgcn-amd-amdhsa--gfx942";
  return SUCCESS;
}

int hiprtcVersion(int* major, int* minor) {
  *major = 9, *minor = 0;
  return SUCCESS;
}

const char* hiprtcGetErrorString(int status) {
  return status == UNKNOWN ? "hipErrorUnknown" : "HIPRTC_ERROR_COMPILATION";
}

int hiprtcCreateProgram(Program** program, const char* source, const char*, int, const char**,
                        const char**) {
  if (int status = enter(__func__)) return status;
  *program = new Program{source, "", ""};
  return SUCCESS;
}

int hiprtcDestroyProgram(Program** program) {
  delete *program;
  return SUCCESS;
}

int hiprtcCompileProgram(Program* program, int count, const char** options) {
  if (int status = enter(__func__)) return status;
  char stem[] = "/tmp/hip-double-XXXXXX";
  close(mkstemp(stem));
  std::string output = stem, log = output + ".log";
  std::string command = "${CXX:-c++} -x c++ - -shared -fPIC -pthread -fno-exceptions -DHT_ROUTES -o " + output;
  bool has_target = false;
  for (int index = 0; index < count; index++) {
    std::string option = options[index];
    has_target |= option == "--offload-arch=" + card().target;
    if (option.find("-D") == 0 || option.find("-std=") == 0 || option == "-fwrapv" || option == "-w" ||
        option == "-ffp-contract=off" || option == "-fno-strict-aliasing") {
      command += " " + option;
    }
  }
  require(has_target, "a target that hiprtc does not know");
  FILE* compiler = popen((command + " -O1 2>" + log).c_str(), "we");
  fwrite(program->source.data(), 1, program->source.size(), compiler);
  bool compiled = pclose(compiler) == 0;
  program->log = read_and_remove(log);
  std::string library = read_and_remove(output);
  size_t bytes = library.size();
  program->code = std::string((char*)&bytes, sizeof bytes) + library;
  return compiled ? SUCCESS : 6;
}

int hiprtcGetProgramLogSize(Program* program, size_t* bytes) {
  *bytes = program->log.size();
  return SUCCESS;
}

int hiprtcGetProgramLog(Program* program, char* log) {
  memcpy(log, program->log.data(), program->log.size());
  return SUCCESS;
}

int hiprtcGetCodeSize(Program* program, size_t* bytes) {
  if (int status = enter(__func__)) return status;
  *bytes = program->code.size();
  return SUCCESS;
}

int hiprtcGetCode(Program* program, char* code) {
  if (int status = enter(__func__)) return status;
  memcpy(code, program->code.data(), program->code.size());
  return SUCCESS;
}

}  // extern "C"
