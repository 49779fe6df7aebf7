// The arithmetic of the FFT, shared by both kernel shapes.
//
// A real row of length 2H becomes H complex numbers, (x[n] + i x[n + H]) exp(i pi n / 2H). Products of
// their transforms give the correlation with the wrapped-around part negated, and tiles discard
// that part anyway. This needs none of the untangling of an ordinary real transform.
//
// Forward transforms decimate in frequency and inverse ones in time, both in place, so spectra stay
// in digit-reversed order and are never sorted. Inverse transforms run on data whose real and
// imaginary parts are swapped, which lets them use the forward butterflies and twiddles.

// Aligned, so that both parts move in one access.
typedef struct __attribute__((aligned(2 * sizeof(real)))) {
  real re, im;
} Complex;

typedef struct __attribute__((aligned(2 * sizeof(real_scalar)))) {
  real_scalar re, im;
} Twiddle;

INLINE real sum_of(float high, float low) {
  const struct Pair pair = {high, low};
  return real_pair(pair);
}

INLINE Complex make_complex(real re, real im) {
  const Complex z = {re, im};
  return z;
}

INLINE Complex plus(Complex a, Complex b) {
  return make_complex(add(a.re, b.re), add(a.im, b.im));
}

INLINE Complex minus(Complex a, Complex b) {
  return make_complex(sub(a.re, b.re), sub(a.im, b.im));
}

INLINE Complex times_minus_i(Complex a) {
  return make_complex(a.im, -a.re);
}

// a + factor * b
INLINE Complex plus_scaled(Complex a, real factor, Complex b) {
  return make_complex(add(mul(factor, b.re), a.re), add(mul(factor, b.im), a.im));
}

INLINE Complex scaled(real factor, Complex a) {
  return make_complex(mul(factor, a.re), mul(factor, a.im));
}

INLINE Complex turned(Complex a, Twiddle twiddle) {
  const real re = (real)(twiddle.re), im = (real)(twiddle.im);
  return make_complex(sub(mul(a.re, re), mul(a.im, im)), add(mul(a.re, im), mul(a.im, re)));
}

// scene * conj(pattern), with its parts swapped for the inverse transform.
INLINE Complex correlated(Complex scene, Complex pattern) {
  return make_complex(sub(mul(scene.im, pattern.re), mul(scene.re, pattern.im)),
                      add(mul(scene.re, pattern.re), mul(scene.im, pattern.im)));
}

INLINE void butterfly2(Complex* a, Complex* b) {
  const Complex sum = plus(*a, *b);
  *b = minus(*a, *b);
  *a = sum;
}

INLINE void butterfly3(Complex* z) {
  const real sine = sum_of(0.866025388f, 1.55436251e-08f);
  const Complex sum = plus(z[1], z[2]);
  const Complex across = times_minus_i(minus(z[1], z[2]));
  const Complex middle = plus_scaled(z[0], REAL(-0.5f), sum);
  z[0] = plus(z[0], sum);
  z[1] = plus_scaled(middle, sine, across);
  z[2] = plus_scaled(middle, -sine, across);
}

INLINE void butterfly4(Complex* z) {
  const Complex even_sum = plus(z[0], z[2]), even_gap = minus(z[0], z[2]);
  const Complex odd_sum = plus(z[1], z[3]), odd_gap = times_minus_i(minus(z[1], z[3]));
  z[0] = plus(even_sum, odd_sum);
  z[1] = plus(even_gap, odd_gap);
  z[2] = minus(even_sum, odd_sum);
  z[3] = minus(even_gap, odd_gap);
}

INLINE void butterfly5(Complex* z) {
  const real cosine1 = sum_of(0.309017003f, -8.2076026e-09f);
  const real cosine2 = sum_of(-0.809017003f, 8.2076026e-09f);
  const real sine1 = sum_of(0.95105654f, -2.3717206e-08f);
  const real sine2 = sum_of(0.587785244f, 8.30443625e-09f);
  const Complex sum1 = plus(z[1], z[4]), gap1 = times_minus_i(minus(z[1], z[4]));
  const Complex sum2 = plus(z[2], z[3]), gap2 = times_minus_i(minus(z[2], z[3]));
  const Complex middle1 = plus_scaled(plus_scaled(z[0], cosine1, sum1), cosine2, sum2);
  const Complex middle2 = plus_scaled(plus_scaled(z[0], cosine2, sum1), cosine1, sum2);
  const Complex across1 = plus_scaled(scaled(sine1, gap1), sine2, gap2);
  const Complex across2 = plus_scaled(scaled(sine2, gap1), -sine1, gap2);
  z[0] = plus(z[0], plus(sum1, sum2));
  z[1] = plus(middle1, across1);
  z[2] = plus(middle2, across2);
  z[3] = minus(middle2, across2);
  z[4] = minus(middle1, across1);
}

INLINE void butterfly8(Complex* z) {
  const real root_half = sum_of(0.707106769f, 1.21016175e-08f);
  Complex even[4] = {z[0], z[2], z[4], z[6]};
  Complex odd[4] = {z[1], z[3], z[5], z[7]};
  butterfly4(even);
  butterfly4(odd);
  const Complex eighth = plus(odd[1], times_minus_i(odd[1]));
  const Complex quarter = times_minus_i(odd[2]);
  const Complex three_eighths = minus(times_minus_i(odd[3]), odd[3]);
  z[0] = plus(even[0], odd[0]);
  z[4] = minus(even[0], odd[0]);
  z[1] = plus_scaled(even[1], root_half, eighth);
  z[5] = plus_scaled(even[1], -root_half, eighth);
  z[2] = plus(even[2], quarter);
  z[6] = minus(even[2], quarter);
  z[3] = plus_scaled(even[3], root_half, three_eighths);
  z[7] = plus_scaled(even[3], -root_half, three_eighths);
}

// Clockwise.
INLINE Complex rotated(Complex a, real cosine, real sine) {
  return plus_scaled(scaled(cosine, a), sine, times_minus_i(a));
}

INLINE void butterfly9(Complex* z) {
  Complex part[3][3];
  UNROLLED for (int n = 0; n < 3; ++n) {
    UNROLLED for (int m = 0; m < 3; ++m) part[n][m] = z[3 * m + n];
    butterfly3(part[n]);
  }
  part[1][1] =
      rotated(part[1][1], sum_of(0.766044438f, 5.23369348e-09f), sum_of(0.642787635f, -2.56398458e-08f));
  UNROLLED for (int n = 1; n < 3; ++n) part[n][3 - n] =
      rotated(part[n][3 - n], sum_of(0.173648179f, -9.10492681e-10f), sum_of(0.98480773f, 2.32911379e-08f));
  part[2][2] =
      rotated(part[2][2], sum_of(-0.939692616f, -4.32320091e-09f), sum_of(0.342020154f, -1.06736593e-08f));
  UNROLLED for (int k = 0; k < 3; ++k) {
    Complex three[3] = {part[0][k], part[1][k], part[2][k]};
    butterfly3(three);
    UNROLLED for (int m = 0; m < 3; ++m) z[3 * m + k] = three[m];
  }
}

// Good and Thomas's indices need no twiddles between the factors.
INLINE void butterfly12(Complex* z) {
  Complex part[4][3];
  UNROLLED for (int n = 0; n < 4; ++n) {
    UNROLLED for (int m = 0; m < 3; ++m) part[n][m] = z[(4 * m + 3 * n) % 12];
    butterfly3(part[n]);
  }
  UNROLLED for (int k = 0; k < 3; ++k) {
    Complex four[4] = {part[0][k], part[1][k], part[2][k], part[3][k]};
    butterfly4(four);
    UNROLLED for (int m = 0; m < 4; ++m) z[(4 * k + 9 * m) % 12] = four[m];
  }
}

enum { MOST_LEGS = LANES == 8 ? 12 : 8 };
enum { NO_TWIDDLES, TWIDDLES_AFTER, TWIDDLES_BEFORE };

// Unrolled, so that a butterfly stays in registers whether or not its radix is a constant.
#define FOR_EACH_LEG(q, first, radix) UNROLLED for (int q = first; q < MOST_LEGS; ++q) if (q < (radix))

INLINE void butterfly(Complex* z, int radix) {
  if (MOST_LEGS > 8 && radix == 12) {
    butterfly12(z);
  } else if (MOST_LEGS > 8 && radix == 9) {
    butterfly9(z);
  } else if (radix == 8) {
    butterfly8(z);
  } else if (radix == 4) {
    butterfly4(z);
  } else if (radix == 5) {
    butterfly5(z);
  } else if (radix == 3) {
    butterfly3(z);
  } else {
    butterfly2(z, z + 1);
  }
}

// One butterfly of a stage, whose `twiddles` begin with the second leg's.
#define TWIDDLED_BUTTERFLY(z, radix, order, twiddles)                                                \
  if (order == TWIDDLES_BEFORE) FOR_EACH_LEG(q, 1, radix)(z)[q] = turned((z)[q], (twiddles)[q - 1]); \
  butterfly(z, radix);                                                                               \
  if (order == TWIDDLES_AFTER) FOR_EACH_LEG(q, 1, radix)(z)[q] = turned((z)[q], (twiddles)[q - 1])

// A copy of a stage's loop for each radix keeps branches out of it.
#define WITH_CONSTANT_RADIX(radix, STAGE) \
  if (radix == 8)                         \
    STAGE(8);                             \
  else if (radix == 4)                    \
    STAGE(4);                             \
  else if (radix == 5)                    \
    STAGE(5);                             \
  else if (radix == 3)                    \
    STAGE(3);                             \
  else                                    \
    STAGE(2)

// An axis's table holds each stage's twiddles in turn, then the twist of a real row.
INLINE global const Twiddle* stage_twiddles(global const Twiddle* table, struct Stages stages, int span) {
  return table + (stages.length - span);
}

INLINE global const Twiddle* twist(global const Twiddle* table, struct Stages stages) {
  return table + stages.length;
}

// The arguments of the transform kernels, which the host passes alike to both shapes.
// `room` is the work-items' scratch memory.
#if LANES == 8
#define SCRATCH global
#else
#define SCRATCH local
#endif
#define TRANSFORM UNITS, struct Stages stages, global const Twiddle *table, SCRATCH Complex *room
#define ROWS_FORWARD                                                                                        \
  rows_forward(TRANSFORM, global Complex* out, struct Spectra spectra, global const struct Window* windows, \
               int first_window, global const real_scalar* in, struct Planes planes)
#define COLUMNS_FORWARD                                                   \
  columns_forward(TRANSFORM, global Complex* out, struct Spectra spectra, \
                  global const struct Window* windows, int first_window, int filled_rows)
#define COLUMNS_INVERSE                                                             \
  columns_inverse(TRANSFORM, global Complex* out, struct Spectra spectra, int slot, \
                  global const Complex* scene, int scene_slots, int scene_slot,     \
                  global const Complex* pattern, int pattern_slot, int terms, int wanted_rows)
// The last two in one, for a single product. On a CPU, it also transforms the columns of a pattern that
// comes as `pattern_rows` transformed rows; that is 0 for a whole spectrum.
#define COLUMNS_CORRELATE                                                                   \
  columns_correlate(TRANSFORM, global Complex* out, struct Spectra spectra,                 \
                    global const struct Window* windows, int first_window, int filled_rows, \
                    global const Complex* pattern, int pattern_rows, int wanted_rows)
#define ROWS_INVERSE                                                                           \
  rows_inverse(TRANSFORM, global Complex* in, struct Spectra spectra, global real_scalar* out, \
               struct Planes planes, int wanted_slots, struct Pair factor, int accumulate,     \
               global int* peaks, int first_peak, local float* shared)

// Peaks are not negative, so their bits order as integers do.
INLINE void record_peak(global int* peak, floats magnitude, local float* shared) {
  float largest = lane_maximum(magnitude);
  GROUP_MAXIMUM(largest, shared);
  if (ITEM == 0) atomic_max(peak, as_int(largest));
}
