// Turns a line of `llvm-objdump`'s text into an instruction.
#pragma once

#include "machine.h"

namespace interpreter {

// The result has no handler if its opcode, an operand or a modifier is not known.
// `generation` is 9 for gfx90a and gfx942, and else the first two digits of the target.
Instruction decode(const std::string& text, u32 generation);

}  // namespace interpreter
