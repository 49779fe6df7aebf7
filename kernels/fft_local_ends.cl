// Where a GPU's run of FFT stages finds its sequence, keeps it, and leaves it. Spectra are stored row by row.
#if LANES == 1

// Whether a run's first and last butterflies move the data in and out themselves. Else they are copied,
// which keeps the code small for emulators' compilers and for the rarely needed second program.
#define DIRECT_ENDS (DOUBLES && !PRECISE)

// The sequence that a work-item helps to transform: elements start + i * stages.stride of a row or
// column, for i up to stages.size.
typedef struct {
  int plane, across;  // `across` is the row of a row transform, or the column of a column transform
  int start, offset;  // `offset` is start % stages.stride
  int rank, team;     // this item's place among those that share the sequence, and their number
  int base, step;     // element i is kept at base + padded(i) * step in local memory
} Sequence;

// A gap after every eight elements spreads the innermost butterflies over the memory banks. The other stages
// of that run have their legs whole eights apart, so these stay evenly spaced.
INLINE int padded(int elements, struct Stages stages) {
  return elements + (elements >> (stages.stride == 1 ? 3 : 31));
}

INLINE int over_power_of_two(int number, int power) {
  return number >> (31 - clz(power));
}

// One unit is `stages.lines` sequences of one plane, which has `breadth` rows or columns.
INLINE Sequence find_sequence(int unit, struct Stages stages, uint breadth, bool columns) {
  Sequence own;
  own.team = over_power_of_two(ITEMS, stages.lines);
  // Neighbouring items take neighbouring addresses.
  const bool interleaved = columns || stages.stride > 1;
  const int line = interleaved ? ITEM & (stages.lines - 1) : over_power_of_two(ITEM, own.team);
  own.rank = interleaved ? over_power_of_two(ITEM, stages.lines) : ITEM & (own.team - 1);
  own.base = interleaved ? line : line * padded(stages.size, stages);
  own.step = interleaved ? stages.lines : 1;

  const uint units_per_plane = over_power_of_two(breadth * stages.sequences, stages.lines);
  const uint index = unit % units_per_plane * stages.lines + line;
  own.plane = unit / units_per_plane;
  own.across = index;
  own.start = own.offset = 0;
  if (stages.sequences > 1) {
    const uint along = columns ? index / breadth : index % stages.sequences;
    own.across = columns ? index % breadth : index / stages.sequences;
    own.offset = along % stages.stride;
    own.start = along / stages.stride * stages.span + own.offset;
  }
  return own;
}

// pointer + index, through an integer. NVIDIA's compiler would add a plain sum up again for each leg of a
// butterfly, in 64 bits.
#define SETTLED(pointer, index) ((__typeof__(pointer))((uintptr_t)(pointer) + (index) * sizeof *(pointer)))

// Where a run's data come from or go to.
enum { SPECTRUM, PLANE, PRODUCTS };
typedef struct {
  int kind;
  int begin, end;  // other indices read as zero, and are not written
  global Complex* spectrum;
  uint step;
  global real* row;  // of a plane, whose pixels are twisted into pairs
  real factor;
  int accumulate;
  global const Complex *scene, *pattern;
  size_t term_step;
  int terms;
} End;

INLINE bool has(const End* end, int n) {
  return (uint)(n - end->begin) < (uint)(end->end - end->begin);
}

// All that stays the same through a run.
typedef struct {
  local Complex* room;
  Sequence own;
  struct Stages stages;
  global const Twiddle* table;
  End from, to;
} Run;

INLINE local Complex* kept_at(const Run* run, int element) {
  return run->room + run->own.base + padded(element, run->stages) * run->own.step;
}

INLINE real pixel_at(const End* from, int n) {
  return has(from, n) ? from->row[n - from->begin] : REAL_ZERO;
}

// For a row's outermost stage, each times the twist of its butterfly's first leg, whose own come last.
INLINE global const Twiddle* twisted_twiddles(global const Twiddle* table, struct Stages stages) {
  return twist(table, stages) + stages.length;
}

// The twist of element `n`, which is leg `q` of an outermost butterfly. With DIRECT_ENDS it is only the part
// that is the same in every butterfly: the rest is in the twiddles, which saves a load for each leg.
INLINE Complex twisted(Complex z, const Run* run, int n, int q, int radix) {
  if (!DIRECT_ENDS) return turned(z, twist(run->table, run->stages)[n]);
  // The cosines of these parts of a right angle.
  const float eighths[] = {
      1, 0.98078528f, 0.923879533f, 0.831469612f, 0.707106781f, 0.555570233f, 0.382683432f, 0.195090322f};
  const float fifths[] = {1, 0.951056516f, 0.809016994f, 0.587785252f, 0.309016994f};
  const float thirds[] = {1, 0.866025404f, 0.5f};
#define COSINE(q) REAL(radix == 5 ? fifths[(q) % 5] : radix == 3 ? thirds[(q) % 3] : eighths[(q) * 8 / radix])
  return q == 0 ? z : rotated(z, COSINE(q), -COSINE(radix - q));
}

#if DIRECT_ENDS
#define FOR_EACH_INDEX(q, n) UNROLLED for (int q = 0, n = first; q < 8; ++q, n += apart) if (q < radix)
#else
#define FOR_EACH_INDEX(q, n) for (int q = 0, n = first; q < 1; ++q)
#endif

// Only an innermost stage takes products, and the others are spared their code.
INLINE void load_legs(Complex* z, int radix, bool innermost, const Run* run, int first, int apart) {
  const End* from = &run->from;
  if (from->kind == PLANE) {
    FOR_EACH_INDEX(q, n)
    z[q] = twisted(make_complex(pixel_at(from, n), pixel_at(from, n + run->stages.length)), run, n, q, radix);
  } else if (innermost && from->kind == PRODUCTS) {
    ROLLED for (int term = 0; term < from->terms; ++term) {
      global const Complex *a = from->scene + term * from->term_step,
                           *b = from->pattern + term * from->term_step;
      FOR_EACH_INDEX(q, n) z[q] = plus(z[q], correlated(a[n * from->step], b[n * from->step]));
    }
  } else {
    FOR_EACH_INDEX(q, n) if (has(from, n)) z[q] = from->spectrum[n * from->step];
  }
}

INLINE real sum_at(const End* to, int n) {
  return n < to->end ? to->row[n] : REAL_ZERO;
}

INLINE float store_sum(const End* to, int n, real value) {
  if (n < to->end) to->row[n] = value;
  return n < to->end ? fabs(real_to_float(value)) : 0;
}

// Returns the largest magnitude that went to a plane.
INLINE float store_legs(Complex* z, int radix, const Run* run, int first, int apart) {
  const End* to = &run->to;
  float peak = 0;
  if (to->kind == PLANE) {
    const int length = run->stages.length;
    FOR_EACH_INDEX(q, n) z[q] = scaled(to->factor, twisted(z[q], run, n, q, radix));
    if (to->accumulate)
      FOR_EACH_INDEX(q, n) z[q] = plus(z[q], make_complex(sum_at(to, n + length), sum_at(to, n)));
    FOR_EACH_INDEX(q, n)
    peak = fmax(peak, fmax(store_sum(to, n, z[q].im), store_sum(to, n + length, z[q].re)));
  } else {
    FOR_EACH_INDEX(q, n) if (n < to->end) to->spectrum[n * to->step] = z[q];
  }
  return peak;
}

#endif
