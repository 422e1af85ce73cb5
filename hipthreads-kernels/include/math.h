// The intrinsics behind the methods of integers and floats, under Rust's names.

namespace ht {
namespace intrinsic {

template <class T> HT_INLINE u32 count_ones(T value) {
  const BitsOf<T> x = BitsOf<T>(value);
  if constexpr (sizeof(T) == 16) {
    return count_ones(u64(x)) + count_ones(u64(x >> 64));
  } else {
#if defined(HT_CUDA)
    return sizeof(T) == 8 ? __popcll(x) : __popc(u32(x));
#else
    return sizeof(T) == 8 ? __builtin_popcountll(x) : __builtin_popcount(u32(x));
#endif
  }
}

template <class T> HT_INLINE u32 leading_zeros(T value) {
  const BitsOf<T> x = BitsOf<T>(value);
  if constexpr (sizeof(T) == 16) {
    return leading_zeros_128(x);
  } else if constexpr (sizeof(T) == 8) {
    return leading_zeros_64(x);
  } else {
#if defined(HT_CUDA)
    return __clz(i32(x)) - (32 - Integer<T>::bits);
#else
    return (x == 0 ? 32 : __builtin_clz(x)) - (32 - Integer<T>::bits);
#endif
  }
}

template <class T> HT_INLINE u32 trailing_zeros(T value) {
  const BitsOf<T> x = BitsOf<T>(value);
  return count_ones(BitsOf<T>(~x & (x - 1)));
}

template <class T> HT_INLINE T swap_bytes(T value) {
  const BitsOf<T> x = BitsOf<T>(value);
  if constexpr (sizeof(T) == 16) {
    return T(wide(swap_bytes(u64(x)), swap_bytes(u64(x >> 64))));
  } else if constexpr (sizeof(T) == 8) {
    return T(u64(swap_bytes(u32(x))) << 32 | swap_bytes(u32(x >> 32)));
  } else {
#if defined(HT_CUDA)
    return T(__byte_perm(x, 0, 0x0123) >> (32 - Integer<T>::bits));
#else
    return T(__builtin_bswap32(x) >> (32 - Integer<T>::bits));
#endif
  }
}

template <class T> HT_INLINE T reverse_bits(T value) {
  const BitsOf<T> x = BitsOf<T>(value);
  if constexpr (sizeof(T) == 16) {
    return T(wide(reverse_bits(u64(x)), reverse_bits(u64(x >> 64))));
  } else if constexpr (sizeof(T) == 8) {
    return T(u64(reverse_bits(u32(x))) << 32 | reverse_bits(u32(x >> 32)));
  } else {
#if defined(HT_CUDA)
    const u32 word = __brev(x);
#elif defined(HT_HIP)
    const u32 word = __builtin_bitreverse32(x);
#else
    u32 word = swap_bytes(u32(x));
    word = (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
#endif
    return T(word >> (32 - Integer<T>::bits));
  }
}

template <class T> HT_INLINE T rotate_left(T value, u32 count) {
  const BitsOf<T> x = BitsOf<T>(value);
  constexpr u32 mask = Integer<T>::bits - 1;
#if defined(HT_CUDA)
  if constexpr (sizeof(T) == 4) return T(__funnelshift_l(x, x, count));
#endif
  return T(x << (count & mask) | x >> (0 - count & mask));
}

template <class T> HT_INLINE T rotate_right(T value, u32 count) {
  return rotate_left(value, 0 - count);
}

// These two touch only the sign, even of a NaN.
template <class F> HT_INLINE F abs(F x) {
  return transmute<F>(transmute<BitsOf<F>>(x) & ~sign_bit<F>());
}

template <class F> HT_INLINE F copysign(F x, F sign) {
  const BitsOf<F> size = transmute<BitsOf<F>>(x) & ~sign_bit<F>();
  return transmute<F>(size | (transmute<BitsOf<F>>(sign) & sign_bit<F>()));
}

#define HT_FLOAT_FUNCTION(name, libm, parameters, arguments)          \
  template <class F> HT_INLINE F name parameters {                    \
    if constexpr (sizeof(F) == 4) return HT_LIBM(libm##f) arguments;  \
    else return HT_LIBM(libm) arguments;                              \
  }
#define HT_UNARY(name, libm) HT_FLOAT_FUNCTION(name, libm, (F x), (x))
#define HT_BINARY(name, libm) HT_FLOAT_FUNCTION(name, libm, (F x, F y), (x, y))

// Exact.
HT_FLOAT_FUNCTION(mul_add, fma, (F x, F y, F z), (x, y, z))
HT_UNARY(sqrt, sqrt)
HT_UNARY(floor, floor)
HT_UNARY(ceil, ceil)
HT_UNARY(trunc, trunc)
HT_UNARY(round, round)
HT_UNARY(round_ties_even, rint)

// As accurate as the vendor's library.
HT_UNARY(exp, exp)
HT_UNARY(exp2, exp2)
HT_UNARY(vendor_exp_m1, expm1)
HT_UNARY(ln, log)
HT_UNARY(vendor_ln_1p, log1p)
HT_UNARY(log2, log2)
HT_UNARY(log10, log10)
HT_UNARY(cbrt, cbrt)
HT_UNARY(sin, sin)
HT_UNARY(cos, cos)
HT_UNARY(tan, tan)
HT_UNARY(asin, asin)
HT_UNARY(acos, acos)
HT_UNARY(atan, atan)
HT_UNARY(sinh, sinh)
HT_UNARY(cosh, cosh)
HT_UNARY(tanh, tanh)
HT_BINARY(powf, pow)
HT_BINARY(hypot, hypot)
HT_BINARY(atan2, atan2)

// These have the sign of their argument, which AMD's library loses where the result is zero.
template <class F> HT_INLINE F exp_m1(F x) { return copysign(vendor_exp_m1(x), x); }
template <class F> HT_INLINE F ln_1p(F x) { return copysign(vendor_ln_1p(x), x); }

#undef HT_BINARY
#undef HT_UNARY
#undef HT_FLOAT_FUNCTION

}  // namespace intrinsic
}  // namespace ht
