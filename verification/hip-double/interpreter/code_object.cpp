#include "code_object.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <span>
#include <sstream>

#include "decode.h"

namespace interpreter {
namespace {

using hip_double::require;

constexpr u32 R_AMDGPU_RELATIVE64 = 13;

const Elf64_Ehdr& header_of(const char* image) { return *reinterpret_cast<const Elf64_Ehdr*>(image); }

template <class T> std::span<const T> table(const char* image, u64 offset, u64 count) {
  return {reinterpret_cast<const T*>(image + offset), count};
}

template <class T> std::span<const T> entries(const char* image, const Elf64_Shdr& section) {
  return table<T>(image, section.sh_offset, section.sh_size / sizeof(T));
}

}  // namespace

CodeObject::CodeObject(const char* image, const std::string& target)
    : target_generation(std::stoul(target.substr(3, target.size() - 5))) {
  link(image);
  disassemble(image, target);
}

void CodeObject::link(const char* image) {
  const Elf64_Ehdr& header = header_of(image);
  for (const Elf64_Phdr& segment : table<Elf64_Phdr>(image, header.e_phoff, header.e_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    memory.resize(std::max(memory.size(), (segment.p_vaddr + segment.p_memsz) / sizeof(Page) + 1));
    std::memcpy(reinterpret_cast<u8*>(start() + segment.p_vaddr), image + segment.p_offset, segment.p_filesz);
  }
  const std::span<const Elf64_Shdr> sections = table<Elf64_Shdr>(image, header.e_shoff, header.e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type == SHT_RELA) {
      for (const Elf64_Rela& relocation : entries<Elf64_Rela>(image, section)) {
        require(relocation.r_info == R_AMDGPU_RELATIVE64, "a relocation that the interpreter does not know");
        *reinterpret_cast<u64*>(start() + relocation.r_offset) = start() + relocation.r_addend;
      }
    } else if (section.sh_type == SHT_DYNSYM) {
      const char* const names = image + sections[section.sh_link].sh_offset;
      for (const Elf64_Sym& symbol : entries<Elf64_Sym>(image, section)) symbols[names + symbol.st_name] = symbol.st_value;
    }
  }
}

// The text has a line `ADDRESS <name>:` for each function, and for each instruction a line
// `<tab>text // ADDRESS: WORD WORD`, which a branch ends with `<its target>`.
void CodeObject::disassemble(const char* image, const std::string& target) {
  const Elf64_Ehdr& header = header_of(image);
  const ssize_t bytes = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
  const int file = memfd_create("code object", MFD_CLOEXEC);
  require(write(file, image, bytes) == bytes, "no memory for a code object");
  const std::string path = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file);
  FILE* const text = popen(("'" OBJDUMP "' -d -C --mcpu=" + target + " " + path).c_str(), "re");

  lines.resize(region().bytes / 4);
  decoded.resize(lines.size());
  char* line = nullptr;
  for (size_t room = 0; getline(&line, &room, text) > 0;) {
    const char* const comment = std::strstr(line, "// ");
    char* rest;
    if (line[0] == '0') {
      const u64 offset = std::strtoull(line, &rest, 16);
      functions[offset].assign(rest + 2, std::strlen(rest) - 5);
    } else if (line[0] == '\t' && comment) {
      Line& found = lines.at(std::strtoull(comment + 3, &rest, 16) / 4);
      found.text.assign(line + 1, comment - line - 1);
      found.text.erase(found.text.find_last_not_of(' ') + 1);
      found.size = std::strcspn(rest + 1, "<;\n") / std::strlen(" 01234567") * 4;
    }
  }
  std::free(line);
  require(pclose(text) == 0, "llvm-objdump could not read a code object");
  close(file);
}

const KernelDescriptor* CodeObject::kernel(const std::string& name) const {
  if (!symbols.contains(name + ".kd")) return nullptr;
  return reinterpret_cast<const KernelDescriptor*>(start() + symbols.at(name + ".kd"));
}

const Instruction& CodeObject::decode_next(const Wave& wave) {
  const u64 word = (wave.pc - start()) / 4;
  if (word >= lines.size() || lines[word].size == 0) fail(wave, "a jump to no instruction", wave.pc);
  decoded[word] = std::make_unique<Instruction>(decode(lines[word].text, generation()));
  Instruction& instruction = *decoded[word];
  instruction.size = lines[word].size;
  if (!instruction.run) instruction.run = [](Wave& stopped, const Instruction&) { fail(stopped, "an instruction that is not known", 0); };
  return instruction;
}

std::string CodeObject::describe(u64 address) const {
  const u64 offset = address - start();
  std::ostringstream text;
  text << std::prev(functions.upper_bound(offset))->second << " at 0x" << std::hex << offset << ": " << lines.at(offset / 4).text;
  return text.str();
}

}  // namespace interpreter
