// The types that every kernel is written in. Build options choose them:
//   LANES    8: a value is a vector of 8 neighbours and a work-group is one item (CPUs)
//            1: a value is a scalar and a work-group cooperates through local memory (GPUs)
//   DOUBLES  1: `wide` is a double; 0: it is an unevaluated sum of two floats (needs LANES 1)
//   PRECISE  1: `real`, the type of planes and transforms, is `wide`; 0: it is a float
// With LANES 8, the kernels are also compiled as C++, for the built-in device. So they keep to what both
// languages allow, and have these macros for the rest.
#ifndef __cplusplus
#define UNROLLED _Pragma("unroll")
// A vector, of the components that follow in brackets.
#define MAKE(type) (type)
// Lane by lane.
#define PICK(mask, a, b) ((mask) ? (a) : (b))
// Takes two vectors, and the numbers of eight of their sixteen lanes.
#define SHUFFLE __builtin_shufflevector
// Asks a CPU for the cache line at an address, which need not be valid.
#if LANES == 8
#define PREFETCH(address) prefetch((global const uchar*)(address), 1)
// Stores an aligned vector past a CPU's caches, without reading its line first.
#define STREAM(value, pointer) __builtin_nontemporal_store(value, pointer)
#else
#define PREFETCH(address)
#define STREAM(value, pointer) (*(pointer) = (value))
#endif
// Unlike fmax and fmin, these are one instruction on a CPU.
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#endif

#define INLINE static inline __attribute__((always_inline))

#if LANES == 8
#define VECTOR(name) name##8
#define LOAD(pointer) vload8(0, pointer)
#define STORE(value, pointer) vstore8(value, 0, pointer)
#define LANE_INDEX (MAKE(int8)(0, 1, 2, 3, 4, 5, 6, 7))
#define ANY(mask) any(mask)
#define ITEM 0
#define ITEMS 1
// PoCL compiles a kernel's body twice, but a function that is not inlined only once.
#define BULKY static __attribute__((noinline))
#define ROLLED
#else
#define VECTOR(name) name
#define LOAD(pointer) (*(pointer))
#define STORE(value, pointer) (*(pointer) = (value))
#define LANE_INDEX 0
#define ANY(mask) (mask)
#define ITEM ((int)get_local_id(0))
#define ITEMS ((int)get_local_size(0))
#define BULKY INLINE
// Unrolling these loops gains a GPU nothing, and takes a quarter of its time to compile.
#define ROLLED _Pragma("nounroll")
#endif

typedef VECTOR(float) floats;
typedef VECTOR(int) ints;
typedef VECTOR(uint) uints;

// Every kernel starts with the range of units of work that the slice runner gave this launch.
#define UNITS int first_unit, int end_unit
#define FOR_EACH_UNIT \
  for (int unit = first_unit + (int)get_group_id(0); unit < end_unit; unit += (int)get_num_groups(0))
#define FOR_EACH_COLUMN(x, width) ROLLED for (int x = ITEM * LANES; x < (width); x += ITEMS * LANES)

// A GPU's item would mostly wait for memory, unless it loaded a batch of columns before it stored any.
// Emulators, which lack doubles, and the rarely needed second program keep their code small instead.
enum { BATCH = LANES == 1 && DOUBLES && !PRECISE ? 4 : 1 };
#define FOR_EACH_BATCH(first, width) \
  ROLLED for (int first = ITEM * LANES; first < (width); first += ITEMS * LANES * BATCH)
#define FOR_EACH_IN_BATCH(i) UNROLLED for (int i = 0; i < BATCH; ++i)

// Past `end`, a GPU's item does its first column again, which needs no branch.
INLINE int batch_column(int first, int i, int end) {
  const int column = first + i * ITEMS * LANES;
  return BATCH == 1 || column < end ? column : first;
}

INLINE int digit(uint digits, int index) {
  return (digits >> (4 * index)) & 15;
}

#if DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef double wide_scalar;
typedef VECTOR(double) wide;

#define widen(a) VECTOR(convert_double)(a)
#define narrow(a) VECTOR(convert_float)(a)
#define wide_pair(pair) ((wide)((double)(pair).high + (double)(pair).low))
#define wide_add(a, b) ((a) + (b))
#define wide_sub(a, b) ((a) - (b))
#define wide_mul(a, b) ((a) * (b))
#define wide_div(a, b) ((a) / (b))
#define wide_sqrt(a) sqrt(a)
#define wide_choose(mask, a, b) PICK(VECTOR(convert_long)(mask), a, b)
#define wide_positive(a) VECTOR(convert_int)((a) > 0)

#else

typedef float2 wide_scalar;
typedef float2 wide;

#define widen(a) ((float2)((a), 0.0f))
#define narrow(a) ((a).x)
#define wide_pair(pair) ((float2)((pair).high, (pair).low))
#define wide_sub(a, b) wide_add(a, -(b))
#define wide_choose(mask, a, b) ((mask) ? (a) : (b))
#define wide_positive(a) ((a).x > 0)

// A fused multiply-add would change the rounding errors that these functions capture.
#pragma OPENCL FP_CONTRACT OFF

INLINE wide exact_sum(float a, float b) {
  const float sum = a + b;
  const float part = sum - a;
  return (float2)(sum, (a - (sum - part)) + (b - part));
}

INLINE wide renormalize(float high, float low) {
  const float sum = high + low;
  return (float2)(sum, low - (sum - high));
}

INLINE wide wide_add(wide a, wide b) {
  const wide sum = exact_sum(a.x, b.x);
  return exact_sum(sum.x, sum.y + (a.y + b.y));
}

// What rounding took from `product`, which is a * b.
INLINE float product_error(float a, float b, float product) {
#ifdef FP_FAST_FMAF
  return fma(a, b, -product);
#else
  // An emulated fma is huge. Halves of 12 bits multiply exactly.
  const float a_high = as_float(as_uint(a) & 0xfffff000), a_low = a - a_high;
  const float b_high = as_float(as_uint(b) & 0xfffff000), b_low = b - b_high;
  return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

INLINE wide wide_mul(wide a, wide b) {
  const float product = a.x * b.x;
  return renormalize(product, product_error(a.x, b.x, product) + (a.x * b.y + a.y * b.x));
}

INLINE wide wide_div(wide a, wide b) {
  const float guess = a.x / b.x;
  return renormalize(guess, wide_sub(a, wide_mul(b, widen(guess))).x / b.x);
}

INLINE wide wide_sqrt(wide a) {
  const wide guess = widen(sqrt(a.x));
  return a.x > 0 ? renormalize(guess.x, wide_sub(a, wide_mul(guess, guess)).x / (2 * guess.x)) : guess;
}

#pragma OPENCL FP_CONTRACT ON
#endif

#define WIDE_ZERO ((wide)(0))

#if PRECISE
typedef wide_scalar real_scalar;
typedef wide real;
#define to_real(a) widen(a)
#define real_pair(pair) wide_pair(pair)
#define real_to_float(a) narrow(a)
#define real_to_wide(a) (a)
#define add(a, b) wide_add(a, b)
#define sub(a, b) wide_sub(a, b)
#define mul(a, b) wide_mul(a, b)
#define choose(mask, a, b) wide_choose(mask, a, b)
#else
typedef float real_scalar;
typedef floats real;
#define to_real(a) (a)
#define real_pair(pair) ((real)((pair).high))
#define real_to_float(a) (a)
#define real_to_wide(a) widen(a)
#define add(a, b) ((a) + (b))
#define sub(a, b) ((a) - (b))
#define mul(a, b) ((a) * (b))
#define choose(mask, a, b) PICK(mask, a, b)
#endif

#define REAL_ZERO ((real)(0))
#define REAL(number) to_real((floats)(number))

INLINE float lane_maximum(floats value) {
#if LANES == 8
  value = LARGER(value, SHUFFLE(value, value, 4, 5, 6, 7, 0, 1, 2, 3));
  value = LARGER(value, SHUFFLE(value, value, 2, 3, 0, 1, 6, 7, 4, 5));
  return LARGER(value[0], value[1]);
#else
  return value;
#endif
}

// Leaves the largest `value` of the work-group in that of its first item. Every item must take part.
#if LANES == 8
#define GROUP_MAXIMUM(value, shared)
#else
#define GROUP_MAXIMUM(value, shared)                                                      \
  (shared)[ITEM] = (value);                                                               \
  UNROLLED for (int takers = 16; takers > 0; takers /= 16) {                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                         \
    if (ITEM < takers) {                                                                  \
      for (int i = ITEM + takers; i < (takers > 1 ? ITEMS : min(ITEMS, 16)); i += takers) \
        (value) = LARGER(value, (shared)[i]);                                             \
      (shared)[ITEM] = (value);                                                           \
    }                                                                                     \
  }                                                                                       \
  barrier(CLK_LOCAL_MEM_FENCE)
#endif

// The first element of a row of plane `slot` of window `window`.
INLINE size_t plane_row(struct Planes planes, int window, int slot, int y) {
  return ((size_t)(window * planes.slots + slot) * planes.height + y) * planes.pitch;
}

// Whether a tile's buffer of so many numbers will have left a CPU's caches before it is read.
INLINE bool outgrows_cache(size_t numbers) {
  return LANES == 8 && !PRECISE && numbers >= (32 << 20) / sizeof(float);
}
