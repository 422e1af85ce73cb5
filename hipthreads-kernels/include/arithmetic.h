// Rust's operators where C++ has none, or leaves the result undefined.
// All backends run the same code, so that tests on the CPU cover it.

namespace ht {

template <u64 Bytes> struct UnsignedOfSize;
template <> struct UnsignedOfSize<1> { using Type = u8; };
template <> struct UnsignedOfSize<2> { using Type = u16; };
template <> struct UnsignedOfSize<4> { using Type = u32; };
template <> struct UnsignedOfSize<8> { using Type = u64; };
template <> struct UnsignedOfSize<16> { using Type = u128; };

template <class T> using BitsOf = typename UnsignedOfSize<sizeof(T)>::Type;

template <class T> struct Integer {
  static constexpr u32 bits = 8 * sizeof(T);
  static constexpr bool is_signed = T(-1) < T(0);
  static constexpr T greatest = T(BitsOf<T>(-1) >> (is_signed ? 1 : 0));
  static constexpr T least = T(~greatest);
};

HT_INLINE constexpr u128 wide(u64 high, u64 low) { return u128(high) << 64 | low; }

HT_INLINE u32 leading_zeros_64(u64 x) {
#if defined(HT_CUDA)
  return __clzll(i64(x));
#else
  return x == 0 ? 64 : __builtin_clzll(x);
#endif
}

HT_INLINE u32 leading_zeros_128(u128 x) {
  return x >> 64 != 0 ? leading_zeros_64(u64(x >> 64)) : 64 + leading_zeros_64(u64(x));
}

template <class T> HT_INLINE BitsOf<T> magnitude(T x) {
  return x < T(0) ? BitsOf<T>(0 - BitsOf<T>(x)) : BitsOf<T>(x);
}

template <class T> HT_INLINE bool add_overflows(T a, T b) {
#if defined(HT_CUDA)
  // NVRTC 13.0 ends a loop after one round if it leaves at `a + counter < a`.
  if constexpr (!Integer<T>::is_signed) return b > T(~a);
#endif
  const T sum = T(BitsOf<T>(a) + BitsOf<T>(b));
  return Integer<T>::is_signed ? T((a ^ sum) & (b ^ sum)) < T(0) : sum < a;
}

template <class T> HT_INLINE bool sub_overflows(T a, T b) {
  const T difference = T(BitsOf<T>(a) - BitsOf<T>(b));
  return Integer<T>::is_signed ? T((a ^ b) & (a ^ difference)) < T(0) : a < b;
}

template <class T> HT_INLINE bool mul_overflows(T a, T b) {
  if constexpr (sizeof(T) <= 4) {
    const u64 product = u64(a) * u64(b);
    return product != u64(T(product));
  } else if constexpr (sizeof(T) == 8) {
    const u128 product = u128(a) * u128(b);
    return product != u128(T(product));
  } else {
    const u128 x = magnitude(a), y = magnitude(b);
    if (x >> 64 != 0 && y >> 64 != 0) return true;
    const u128 high = (x >> 64) * u64(y) + (y >> 64) * u64(x) + (u128(u64(x)) * u64(y) >> 64);
    const bool negative = (a < T(0)) != (b < T(0));
    return high >> 64 != 0 || x * y > u128(Integer<T>::greatest) + (negative ? 1 : 0);
  }
}

// The GPU compilers do not all have a library for 128-bit division and conversions.
HT_NOINLINE u128 divide(u128 a, u128 b) {
  if (a < b) return 0;
  if (a >> 64 == 0) return u64(a) / u64(b);
  u128 quotient = 0;
  for (i32 shift = i32(leading_zeros_128(b) - leading_zeros_128(a)); shift >= 0; shift--) {
    const bool fits = a >= b << shift;
    a -= fits ? b << shift : 0;
    quotient = quotient << 1 | (fits ? 1 : 0);
  }
  return quotient;
}

HT_INLINE i128 divide(i128 a, i128 b) {
  const u128 quotient = divide(magnitude(a), magnitude(b));
  return i128((a < 0) != (b < 0) ? 0 - quotient : quotient);
}

template <class T> HT_INLINE T remainder_of(T a, T b) {
  return T(u128(a) - u128(divide(a, b)) * u128(b));
}

#if defined(HT_CPU)
#define HT_LIBM(name) __builtin_##name
#else
#define HT_LIBM(name) ::name
#endif

HT_INLINE f32 remainder_of(f32 a, f32 b) { return HT_LIBM(fmodf)(a, b); }
HT_INLINE f64 remainder_of(f64 a, f64 b) { return HT_LIBM(fmod)(a, b); }

template <class F> HT_INLINE constexpr BitsOf<F> sign_bit() {
  return BitsOf<F>(1) << (8 * sizeof(F) - 1);
}

// Rust changes only the sign of a NaN, and a GPU's negation may replace all of it.
template <class F> HT_INLINE F negate(F x) {
  return transmute<F>(transmute<BitsOf<F>>(x) ^ sign_bit<F>());
}

// A 128-bit integer as a float.
template <class F, class T> HT_INLINE F to_float(T x) {
  const u128 size = magnitude(x);
  F result = F(u64(size));
  if (size >> 64 != 0) {
    // The lowest bit remembers what was shifted out, so that there is only one rounding.
    const u32 shift = 128 - 64 - leading_zeros_128(size);
    const u64 top = u64(size >> shift) | (size << (128 - shift) != 0 ? 1 : 0);
    result = F(top) * F(1ull << (shift - 1)) * F(2);
  }
  return x < T(0) ? -result : result;
}

// A float as an integer.
template <class T, class F> HT_INLINE T saturate(F x) {
  if (x != x) return 0;
  if constexpr (sizeof(T) < 16) {
    if (x <= F(Integer<T>::least)) return Integer<T>::least;
    return x >= F(Integer<T>::greatest) ? Integer<T>::greatest : T(x);
  } else {
    if (f64(x) <= (Integer<T>::is_signed ? -0x1p127 : 0.0)) return Integer<T>::least;
    if (f64(x) >= (Integer<T>::is_signed ? 0x1p127 : 0x1p128)) return Integer<T>::greatest;
    const f64 size = x < 0 ? -f64(x) : f64(x);
    const u64 high = u64(size * 0x1p-64);
    const u128 whole = wide(high, u64(size - f64(high) * 0x1p64));
    return T(x < 0 ? 0 - whole : whole);
  }
}

// Copies `Count` words. The two places are the same or do not overlap.
template <class Word, u64 Count> HT_INLINE void move_words(u8* to, const u8* from) {
  for (u64 i = 0; i < Count; i++) ((Word*)to)[i] = ((const Word*)from)[i];
}

}  // namespace ht
