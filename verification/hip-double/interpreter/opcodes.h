// The table of what each opcode does, and the means to fill it from plain functions.
#pragma once

#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include "machine.h"

namespace interpreter {

class Opcodes {
 public:
  // `names` are separated by spaces: generations spell some opcodes differently.
  void define(const std::string& names, Handler handler);
  // Null for an opcode that is not known.
  Handler find(const std::string& name) const;

 private:
  std::unordered_map<std::string, Handler> handlers;
};

void define_scalar_opcodes(Opcodes& opcodes);
void define_integer_opcodes(Opcodes& opcodes);
void define_float_opcodes(Opcodes& opcodes);
void define_memory_opcodes(Opcodes& opcodes);

// A lambda's parameter types say how its instruction reads each operand.
template <class Result, class... Parameters> struct Signature {};
template <class Function, class Result, class... Parameters>
Signature<Result, Parameters...> signature_of(Result (Function::*)(Parameters...) const);
template <class Function> using SignatureOf = decltype(signature_of(&Function::operator()));

// Such as `u32` or `f64`, which ends the names of opcodes on that type.
template <class T> std::string suffix() {
  const char* kind = std::is_floating_point_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u";
  return kind + std::to_string(8 * sizeof(T));
}

// Calls `define(name, test)` for each comparison of two `T`s.
template <class T, class Define> void each_comparison(Define define) {
  const std::string type = "_" + suffix<T>();
  define("eq" + type, [](T a, T b) -> bool { return a == b; });
  define("lt" + type, [](T a, T b) -> bool { return a < b; });
  define("le" + type, [](T a, T b) -> bool { return a <= b; });
  define("gt" + type, [](T a, T b) -> bool { return a > b; });
  define("ge" + type, [](T a, T b) -> bool { return a >= b; });
  define("lg" + type, [](T a, T b) -> bool { return a < b || a > b; });
  if constexpr (std::is_floating_point_v<T>) {
    define("neq" + type, [](T a, T b) -> bool { return a != b; });
    define("nlt" + type, [](T a, T b) -> bool { return !(a < b); });
    define("nle" + type, [](T a, T b) -> bool { return !(a <= b); });
    define("ngt" + type, [](T a, T b) -> bool { return !(a > b); });
    define("nge" + type, [](T a, T b) -> bool { return !(a >= b); });
    define("nlg" + type, [](T a, T b) -> bool { return !(a < b || a > b); });
    define("o" + type, [](T a, T b) -> bool { return !std::isunordered(a, b); });
    define("u" + type, [](T a, T b) -> bool { return std::isunordered(a, b); });
  } else {
    define("ne" + type, [](T a, T b) -> bool { return a != b; });
  }
}

// What scalar and vector opcodes both need.

template <class To, class From> To saturated(From value) {
  using Limits = std::numeric_limits<To>;
  if (value != value) return 0;
  return value >= From(Limits::max()) ? Limits::max() : value <= From(Limits::min()) ? Limits::min() : To(value);
}

// These two ignore a NaN, and put -0 below +0.
template <class T> T lesser(T a, T b) { return a != a || b < a || (b == a && std::signbit(b)) ? b : a; }
template <class T> T greater(T a, T b) { return a != a || b > a || (b == a && std::signbit(a)) ? b : a; }

// These three give all ones if there is no such bit.
template <class T> u32 lowest_one(T bits) { return bits ? std::countr_zero(bits) : -1; }
template <class T> u32 zeros_above_one(T bits) { return bits ? std::countl_zero(bits) : -1; }
template <class T> u32 copies_of_sign(T bits) { return zeros_above_one(std::make_unsigned_t<T>(bits < 0 ? ~bits : bits)); }

template <class T> T reversed(T bits) {
  T result = 0;
  for (u32 bit = 0; bit < 8 * sizeof(T); bit++) result = result << 1 | (bits >> bit & 1);
  return result;
}

// `width` bits from `shift` on, extended as `T` is.
template <class T> T bit_field(T bits, u32 shift, u32 width) {
  constexpr u32 SIZE = 8 * sizeof(T);
  if (width == 0 || width >= SIZE) return width ? bits >> shift : 0;
  return T(bits >> shift << (SIZE - width)) >> (SIZE - width);
}

}  // namespace interpreter
