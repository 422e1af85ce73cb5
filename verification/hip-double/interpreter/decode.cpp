#include "decode.h"

#include <sstream>

#include "opcodes.h"

namespace interpreter {

void Opcodes::define(const std::string& names, Handler handler) {
  std::istringstream words(names);
  for (std::string name; words >> name;) handlers[name] = handler;
}

Handler Opcodes::find(const std::string& name) const { return handlers.contains(name) ? handlers.at(name) : nullptr; }

namespace {

const Opcodes& opcodes() {
  // Never destroyed: waves may still run while the process exits.
  static const Opcodes* const table = []() -> Opcodes* {
    Opcodes* filled = new Opcodes;
    define_scalar_opcodes(*filled);
    define_integer_opcodes(*filled);
    define_float_opcodes(*filled);
    define_memory_opcodes(*filled);
    return filled;
  }();
  return *table;
}

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

// Each of these says whether it found what it looks for.
bool strip(std::string& text, std::string_view head, std::string_view tail = "") {
  if (text.size() < head.size() + tail.size() || !text.starts_with(head) || !text.ends_with(tail)) return false;
  text = text.substr(head.size(), text.size() - head.size() - tail.size());
  return true;
}

bool replace(std::string& text, std::string_view part, std::string_view by) {
  const size_t at = text.find(part);
  if (at != std::string::npos) text.replace(at, part.size(), by);
  return at != std::string::npos;
}

bool parse_register(std::string word, Operand& operand) {
  static const std::unordered_map<std::string, u16>& named = *new std::unordered_map<std::string, u16>{
      {"vcc", VCC},   {"vcc_lo", VCC},   {"vcc_hi", VCC + 1},   {"m0", M0}, {"flat_scratch_lo", FLAT_SCRATCH},
      {"exec", EXEC}, {"exec_lo", EXEC}, {"exec_hi", EXEC + 1}, {"flat_scratch_hi", FLAT_SCRATCH + 1}};
  operand.kind = word[0] == 'a' || (word[0] == 'v' && word[1] != 'c') ? Operand::VECTOR : Operand::SCALAR;
  if (named.contains(word)) return operand.index = named.at(word), true;
  u32 base = 0, first = 0, last = 0;
  if (strip(word, "ttmp")) base = TRAP_TEMPORARIES;
  else if (strip(word, "a")) base = ACCUMULATORS;
  else if (!strip(word, "s") && !strip(word, "v")) return false;
  if (std::sscanf(word.c_str(), "[%u:%u]", &first, &last) != 2) {
    if (word.empty() || word.find_first_not_of("0123456789") != std::string::npos) return false;
    first = last = std::stoul(word);
  }
  operand.index = base + first;
  operand.registers = last - first + 1;
  return true;
}

bool parse_operand(std::string word, bool reads_doubles, Operand& operand) {
  operand.negated = strip(word, "neg(", ")") || (!std::isdigit(word[1]) && strip(word, "-"));
  operand.absolute = strip(word, "|", "|");
  operand.sign_extended = strip(word, "sext(", ")");
  if (word == "off") return true;
  operand.kind = Operand::CONSTANT;
  if (word == "null") return true;
  if (word == "src_shared_base") return operand.wide = LDS_APERTURE << 32, true;
  if (word == "src_private_base") return operand.wide = SCRATCH_APERTURE << 32, true;
  if (!std::isdigit(word[0]) && word[0] != '-') return parse_register(word, operand);
  if (has(word, ".")) {
    operand.narrow = std::bit_cast<u32>(std::stof(word));
    operand.wide = std::bit_cast<u64>(std::stod(word));
  } else {
    operand.narrow = operand.wide = std::strtoull(word.c_str(), nullptr, 0);
    // A literal is the upper half of a double.
    if (reads_doubles && has(word, "0x")) operand.wide <<= 32;
  }
  return true;
}

// Such as `BYTE_2`, `WORD_1` or `DWORD`.
Field parse_field(const std::string& word) {
  const u8 width = word[0] == 'B' ? 8 : word[0] == 'W' ? 16 : 32;
  return {u8(width == 32 ? 0 : width * (word.back() - '0')), width};
}

// Such as `[1,0,1]`.
u8 parse_flags(const std::string& word) {
  u8 flags = 0;
  for (size_t at = 1; at < word.size(); at += 2) flags |= (word[at] == '1') << at / 2;
  return flags;
}

// One instruction on its way from text to the form that its handler takes.
class Decoder {
 public:
  Decoder(const std::string& text, u32 generation) : generation(generation) {
    std::istringstream words(text);
    words >> name;
    simplify_name();
    if (has(text, "MSG_RTN_GET_REALTIME")) name = "s_memrealtime";
    for (std::string word; name != "nothing" && words >> word;) {
      strip(word, "", ",");
      if (!parse_modifier(word)) is_understood &= parse_operand(word, name.ends_with("f64"), operands.emplace_back());
    }
    spell_out_operands();
    decode_cache_control();
    decode_access();
  }

  Instruction finish() {
    if (!is_understood || operands.size() > std::size(instruction.operands)) return {};
    std::copy(operands.begin(), operands.end(), instruction.operands);
    instruction.run = opcodes().find(name);
    return instruction;
  }

 private:
  // Drops what says only how an opcode is encoded, or in which generation.
  void simplify_name() {
    for (const char* part : {"_e32", "_e64", "_sdwa", "_dual", "_nc", "_num", "_iflag"}) replace(name, part, "");
    if (name.ends_with("16")) replace(name, "_legacy", "");
    for (const char* hint : {"s_wait", "s_nop", "s_delay_alu", "s_clause", "s_set_inst_prefetch", "s_setprio"}) {
      if (name.starts_with(hint)) name = "nothing";
    }
    // The compiler sends one message, which gives back the wave's registers as it ends.
    if (name == "s_sendmsg") name = "nothing";
    if (name.starts_with("s_load_dword") || name.starts_with("s_load_b")) name = "s_load";
  }

  bool parse_modifier(std::string word) {
    Access& access = instruction.access;
    const size_t first_source = has(name, "_co_") ? 2 : 1;
    const bool is_packed = name.starts_with("v_pk_");
    if (strip(word, "offset:") || strip(word, "offset0:")) access.offset = std::stol(word, nullptr, 0);
    else if (strip(word, "offset1:")) access.second_offset = std::stol(word, nullptr, 0);
    else if (strip(word, "src0_sel:")) operands.at(first_source).field = parse_field(word);
    else if (strip(word, "src1_sel:")) operands.at(first_source + 1).field = parse_field(word);
    else if (strip(word, "dst_sel:")) operands.at(0).field = parse_field(word);
    else if (word == "dst_unused:UNUSED_PRESERVE") instruction.keeps_rest = true;
    else if (is_packed && strip(word, "op_sel:")) instruction.packing.takes_upper[0] = parse_flags(word);
    else if (is_packed && strip(word, "op_sel_hi:")) instruction.packing.takes_upper[1] = parse_flags(word);
    else if (is_packed && strip(word, "neg_lo:")) instruction.packing.negates[0] = parse_flags(word);
    else if (is_packed && strip(word, "neg_hi:")) instruction.packing.negates[1] = parse_flags(word);
    else if (word == "clamp" && !is_packed && (name.ends_with("f32") || name.ends_with("f64"))) instruction.clamps = true;
    else if (word == "clamp") clamps_integer = true;
    else if (word == "sc1" || word == "glc" || word == "scope:SCOPE_DEV" || word == "scope:SCOPE_SYS") access.is_coherent = true;
    // These narrow a scope to the block, are hints, or repeat what the operands say.
    else return word == "sc0" || word == "scope:SCOPE_SE" || word == "dlc" || word == "slc" || word == "nt" || word == "offen" ||
                word == "dst_unused:UNUSED_PAD" || word.starts_with("th:") || word.starts_with("sendmsg(");
    return true;
  }

  void insert(size_t at, Operand operand) { operands.insert(operands.begin() + at, operand); }

  // Rewrites a short form as the general one.
  void spell_out_operands() {
    const bool has_short_constant = replace(name, "s_movk_i32", "s_mov_b32") || (replace(name, "s_cmpk_", "s_cmp_") && name.ends_with("i32"));
    const bool updates = replace(name, "s_addk_", "s_add_") || replace(name, "s_mulk_", "s_mul_");
    if (has_short_constant || updates) operands.at(1).narrow = i16(operands.at(1).narrow);
    if (updates || name.starts_with("s_bitset")) insert(1, operands.at(0));
    if (replace(name, "_fmac_", "_fma_") || replace(name, "_mac_", "_mad_")) insert(3, operands.at(0));
    if (name == "v_cndmask_b32" && operands.size() == 3) insert(3, {.kind = Operand::SCALAR, .index = VCC});
    if (generation >= 10 && replace(name, "v_cmpx_", "v_cmp_")) insert(0, {.kind = Operand::SCALAR, .index = EXEC});
    if (clamps_integer) name += "_clamp";
  }

  // A block has one cache in this model, so only what reaches beyond the block matters.
  void decode_cache_control() {
    const bool leaves_block = instruction.access.is_coherent;
    if (name == "buffer_wbinvl1_vol" || name == "buffer_gl1_inv") name = "invalidate";
    if (name == "buffer_inv" || name == "global_inv") name = leaves_block ? "invalidate" : "nothing";
    if (name == "buffer_wbl2" || name == "global_wb") name = leaves_block ? "write_back" : "nothing";
    if (name == "buffer_gl0_inv" || name == "buffer_invl2") name = "nothing";
  }

  void decode_access() {
    Access& access = instruction.access;
    if (name == "ds_bpermute_b32") return;
    if (strip(name, "flat_")) access.space = Access::FLAT;
    else if (strip(name, "global_")) access.space = Access::GLOBAL;
    else if (strip(name, "scratch_")) access.space = Access::SCRATCH;
    else if (strip(name, "buffer_")) access.space = Access::BUFFER;
    else if (strip(name, "ds_")) access.space = Access::LDS;
    else return;
    if (strip(name, "load") || strip(name, "read")) decode_transfer(true);
    else if (!name.starts_with("storexchg") && (strip(name, "store") || strip(name, "write"))) decode_transfer(false);
    else decode_atomic();
  }

  // The name is down to such as `_dwordx2`, `_d16_hi_u8` or `2st64_b32`.
  void decode_transfer(bool loads) {
    Access& access = instruction.access;
    const bool has_long_stride = replace(name, "st64", "") || replace(name, "_stride64", "");
    access.is_split = strip(name, "2") || strip(name, "_2addr");
    if (replace(name, "_d16_hi", "")) access.field = {16, 16};
    if (replace(name, "_d16", "")) access.field = {0, 16};
    access.is_signed = name == "_sbyte" || name == "_sshort" || name == "_i8" || name == "_i16";

    std::vector<Operand> data = {operands.at(loads || access.space == Access::BUFFER ? 0 : 1)};
    if (access.is_split && !loads) data.push_back(operands.at(2));
    u32 words = 0;
    for (const Operand& operand : data) {
      for (u32 word = 0; word < operand.registers; word++) access.registers[words++] = operand.index + word;
    }
    const bool is_byte = name.ends_with("byte") || (name.size() == 3 && name.ends_with("8"));
    const bool is_short = name.ends_with("short") || name.ends_with("16");
    is_understood &= is_byte || is_short || name.starts_with("_dword") || name.starts_with("_b");
    access.bytes = is_byte ? 1 : is_short ? 2 : 4 * words;
    if (access.is_split) {
      const i32 stride = access.bytes / 2 * (has_long_stride ? 64 : 1);
      access.offset *= stride;
      access.second_offset *= stride;
    }

    const Operand address = operands.at(loads || access.space == Access::BUFFER ? 1 : 0);
    const bool has_base = access.space != Access::FLAT && access.space != Access::LDS;
    operands = {{}, address, {}, has_base ? operands.back() : Operand()};
    name = loads ? "load" : "store";
  }

  // The name is down to such as `atomic_umax_x2`, `atomic_max_u64` or `add_rtn_u32`.
  void decode_atomic() {
    const size_t without_result = instruction.access.space == Access::GLOBAL ? 3 : 2;
    if (operands.size() == without_result) insert(Access::RESULT, {});
    strip(name, "atomic_");
    std::string operation = name.substr(0, name.find('_'));
    if (operation == "wrxchg" || operation == "storexchg") operation = "swap";
    if (operation == "min" || operation == "max") operation = (has(name, "_i") ? "s" : "u") + operation;
    is_understood &= !has(name, "_f");
    name = "atomic_" + operation + (name.ends_with("_x2") || name.ends_with("64") ? "64" : "32");
  }

  const u32 generation;
  std::string name;
  std::vector<Operand> operands;
  Instruction instruction;
  bool clamps_integer = false, is_understood = true;
};

}  // namespace

Instruction decode(const std::string& text, u32 generation) {
  const size_t middle = text.find(" :: ");
  if (middle == std::string::npos) return Decoder(text, generation).finish();
  Instruction dual;
  dual.halves = {decode(text.substr(0, middle), generation), decode(text.substr(middle + 4), generation)};
  dual.operands[0] = dual.halves[0].operands[0];
  dual.halves[0].operands[0].index = SPARE_VECTOR;
  if (dual.halves[0].run && dual.halves[1].run) dual.run = opcodes().find("dual");
  return dual;
}

}  // namespace interpreter
