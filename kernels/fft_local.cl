// Transforms for GPUs: a work-group takes several sequences through a run of stages in local memory.
// An axis too long for local memory takes more than one launch. Spectra are stored row by row.
#if LANES == 1

// Whether a run's first and last butterflies move the data in and out themselves. Else they are copied,
// which keeps the code small for emulators' compilers and for the rarely needed second program.
#define DIRECT_ENDS (DOUBLES && !PRECISE)
// A run works in place, so its loads from global memory must come before any item's stores.
#define STAGE_BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// The sequence that a work-item helps to transform: elements start + i * stages.stride of a row or
// column, for i up to stages.size.
typedef struct {
  int plane, across;  // `across` is the row of a row transform, or the column of a column transform
  int start;
  int rank, team;  // this item's place among those that share the sequence, and their number
  int base, step;  // element i is kept at base + i * step in local memory, before the swizzle
} Sequence;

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
  own.base = interleaved ? line : line * stages.size;
  own.step = interleaved ? stages.lines : 1;

  const uint units_per_plane = over_power_of_two(breadth * stages.sequences, stages.lines);
  const uint index = unit % units_per_plane * stages.lines + line;
  own.plane = unit / units_per_plane;
  own.across = index;
  own.start = 0;
  if (stages.sequences > 1) {
    const uint along = columns ? index / breadth : index % stages.sequences;
    own.across = columns ? index % breadth : index / stages.sequences;
    own.start = along / stages.stride * stages.span + along % stages.stride;
  }
  return own;
}

// The swizzle spreads every stage's strides over the memory banks, within each 16 elements.
INLINE int kept_at(Sequence own, int element) {
  const int index = own.base + element * own.step;
  return index ^ (index >> 3 & 15);
}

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

INLINE real pixel_at(const End* from, int n) {
  return has(from, n) ? from->row[n - from->begin] : REAL_ZERO;
}

#if DIRECT_ENDS
#define FOR_EACH_INDEX(q, n) UNROLLED for (int q = 0, n = first; q < 8; ++q, n += apart) if (q < radix)
#else
#define FOR_EACH_INDEX(q, n) for (int q = 0, n = first; q < 1; ++q)
#endif

INLINE void load_legs(Complex* z, int radix, const Run* run, int first, int apart) {
  const End* from = &run->from;
  if (from->kind == PLANE) {
    FOR_EACH_INDEX(q, n)
    z[q] = turned(make_complex(pixel_at(from, n), pixel_at(from, n + run->stages.length)),
                  twist(run->table, run->stages)[n]);
  } else if (from->kind == PRODUCTS) {
    ROLLED for (int term = 0; term < from->terms; ++term) {
      global const Complex *a = from->scene + term * from->term_step,
                           *b = from->pattern + term * from->term_step;
      FOR_EACH_INDEX(q, n) z[q] = plus(z[q], correlated(a[n * from->step], b[n * from->step]));
    }
  } else {
    FOR_EACH_INDEX(q, n) if (has(from, n)) z[q] = from->spectrum[n * from->step];
  }
}

INLINE float store_sum(const End* to, int n, real value) {
  if (n >= to->end) return 0;
  value = mul(value, to->factor);
  if (to->accumulate) value = add(value, to->row[n]);
  to->row[n] = value;
  return fabs(real_to_float(value));
}

// Returns the largest magnitude that went to a plane.
INLINE float store_legs(const Complex* z, int radix, const Run* run, int first, int apart) {
  const End* to = &run->to;
  float peak = 0;
  if (to->kind == PLANE) {
    FOR_EACH_INDEX(q, n) {
      const Complex pair = turned(z[q], twist(run->table, run->stages)[n]);
      peak = fmax(peak, fmax(store_sum(to, n, pair.im), store_sum(to, n + run->stages.length, pair.re)));
    }
  } else {
    FOR_EACH_INDEX(q, n) if (n < to->end) to->spectrum[n * to->step] = z[q];
  }
  return peak;
}

// A stage without twiddles is an axis's innermost. `filters` goes on from it to the inverse's first stage.
INLINE float run_stage(const Run* run, int span, int radix, int order, bool loads, bool stores,
                       bool filters) {
  const Sequence own = run->own;
  const int apart = (uint)span / radix, stride = run->stages.stride,
            butterflies = (uint)run->stages.size / radix;
  const float reciprocal = native_recip((float)apart);
  global const Twiddle* twiddles = stage_twiddles(run->table, run->stages, span * stride);
  if (stride > 1) twiddles += own.start % stride;
  // A spectrum's order is free, so the innermost butterflies' legs are dealt out for coalesced access.
  const bool dealt = DIRECT_ENDS && order == NO_TWIDDLES;
  const int far_apart = dealt ? butterflies : apart * stride;
  float peak = 0;
  ROLLED for (int i = own.rank; i < butterflies; i += own.team) {
    // Exact for sequences that fit local memory, and much quicker than an integer division.
    const int block = order == NO_TWIDDLES ? i : (int)((i + 0.5f) * reciprocal);
    const int j = i - block * apart, element = block * span + j;
    const int first = own.start + (dealt ? i : element * stride);
    Complex z[8] = {0};
    if (DIRECT_ENDS && loads) {
      load_legs(z, radix, run, first, far_apart);
    } else {
      FOR_EACH_LEG(q, 0, radix) z[q] = run->room[kept_at(own, element + q * apart)];
    }
    butterfly(z, radix, order, twiddles + j * stride, apart * stride);
    if (DOUBLES && filters) {
      FOR_EACH_LEG(q, 0, 8) z[q] = correlated(z[q], run->to.pattern[(first + q * far_apart) * run->to.step]);
      butterfly8(z);
    }
    if (DIRECT_ENDS && stores) {
      peak = fmax(peak, store_legs(z, radix, run, first, far_apart));
    } else {
      FOR_EACH_LEG(q, 0, radix) run->room[kept_at(own, element + q * apart)] = z[q];
    }
  }
  return peak;
}

// The first `count` stages of a run; backwards if the twiddles come before. `loads` and `stores` say
// whether these begin and end the run.
INLINE float run_stages(const Run* run, int count, int order, bool loads, bool stores) {
  float peak = 0;
  int span = run->stages.size;
  for (int i = 0; order == TWIDDLES_BEFORE && i < count; ++i) span /= digit(run->stages.radices, i);
  for (int i = 0; i < count; ++i) {
    const int radix = digit(run->stages.radices, order == TWIDDLES_AFTER ? i : count - 1 - i);
    if (order == TWIDDLES_BEFORE) span *= radix;
    const bool first = loads && i == 0, last = stores && i == count - 1;
    if (!DIRECT_ENDS || !first) STAGE_BARRIER;
#define STAGE(r)                                              \
  (peak = run_stage(run, span, r, order, first, last, false), \
   span = order == TWIDDLES_AFTER ? (uint)span / r : span)
#if DOUBLES
    if (DIRECT_ENDS && span * run->stages.stride == 8) {
      peak = run_stage(run, 8, 8, NO_TWIDDLES, first, last, false);
    } else {
      WITH_CONSTANT_RADIX(radix, STAGE);
    }
#else
    // The devices without doubles include emulators, whose compilers need the code small.
    STAGE(radix);
#endif
  }
  return peak;
}

#define FOR_EACH_COPIED(i) \
  ROLLED for (int i = run->own.rank; !DIRECT_ENDS && i < run->stages.size; i += run->own.team)

INLINE void copy_in(const Run* run) {
  FOR_EACH_COPIED(i) {
    Complex z[8] = {0};
    load_legs(z, 1, run, run->own.start + i * run->stages.stride, 0);
    run->room[kept_at(run->own, i)] = z[0];
  }
}

INLINE float copy_out(const Run* run) {
  float peak = 0;
  if (!DIRECT_ENDS) STAGE_BARRIER;
  FOR_EACH_COPIED(i) {
    const Complex z[8] = {run->room[kept_at(run->own, i)]};
    peak = fmax(peak, store_legs(z, 1, run, run->own.start + i * run->stages.stride, 0));
  }
  return peak;
}

INLINE float transform(const Run* run, int order) {
  copy_in(run);
  const float peak = run_stages(run, run->stages.count, order, true, true);
  return fmax(peak, copy_out(run));
}

INLINE size_t element_at(struct Spectra spectra, int plane, int x, int y) {
  return ((size_t)plane * spectra.height + y) * (spectra.width / 2) + x;
}

INLINE bool outermost(struct Stages stages) {
  return stages.span == stages.length;
}

// Each launch of these kernels has one work-group per unit.
#define ROW_UNIT (first_unit + (int)get_group_id(0))
// Columns go the other way, and so begin with what the rows have left in the cache.
#define COLUMN_UNIT (end_unit - 1 - (int)get_group_id(0))

// In place, on the spectrum that has an element every `step` from `first`.
INLINE void begin_run(Run* run, local Complex* room, Sequence own, struct Stages stages,
                      global const Twiddle* table, global Complex* first, int step) {
  run->room = room;
  run->own = own;
  run->stages = stages;
  run->table = table;
  run->from.kind = run->to.kind = SPECTRUM;
  run->from.begin = 0;
  run->from.end = run->to.end = stages.length;
  run->from.spectrum = run->to.spectrum = first;
  run->from.step = run->to.step = step;
}

// The spectrum is zero outside the `filled` rows from `top`, and only its first `wanted` rows will be read.
INLINE void limit_rows(Run* run, int top, int filled, int wanted) {
  if (!outermost(run->stages)) return;
  run->from.begin = top;
  run->from.end = top + filled;
  run->to.end = wanted;
}

kernel void ROWS_FORWARD {
  const Sequence own = find_sequence(ROW_UNIT, stages, planes.height, false);
  const int index = own.plane / spectra.slots;
  const struct Window window = windows[first_window + index];
  Run run;
  begin_run(&run, room, own, stages, table,
            out + element_at(spectra, own.plane, 0, window.offset_y + own.across), 1);
  if (outermost(stages)) {
    run.from.kind = PLANE;
    run.from.begin = window.offset_x;
    run.from.end = window.offset_x + planes.width;
  }
  run.from.row = (global real*)in + plane_row(planes, index, own.plane % spectra.slots, own.across);
  transform(&run, TWIDDLES_AFTER);
}

kernel void COLUMNS_FORWARD {
  const Sequence own = find_sequence(COLUMN_UNIT, stages, spectra.width / 2, true);
  const int top = windows[first_window + own.plane / spectra.slots].offset_y;
  Run run;
  begin_run(&run, room, own, stages, table, out + element_at(spectra, own.plane, own.across, 0),
            spectra.width / 2);
  limit_rows(&run, top, filled_rows, spectra.height);
  transform(&run, TWIDDLES_AFTER);
}

#if DOUBLES
// For the columns' innermost run.
kernel void COLUMNS_CORRELATE {
  const Sequence own = find_sequence(COLUMN_UNIT, stages, spectra.width / 2, true);
  Run run;
  begin_run(&run, room, own, stages, table, out + element_at(spectra, own.plane, own.across, 0),
            spectra.width / 2);
  limit_rows(&run, windows[first_window + own.plane].offset_y, filled_rows, wanted_rows);
  run.to.pattern = pattern + own.across;
  const bool alone = stages.count == 1;
  copy_in(&run);
  run_stages(&run, stages.count - 1, TWIDDLES_AFTER, true, false);
  STAGE_BARRIER;
  run_stage(&run, 8, 8, NO_TWIDDLES, alone, alone, true);
  run_stages(&run, stages.count - 1, TWIDDLES_BEFORE, false, true);
  copy_out(&run);
}
#endif

kernel void COLUMNS_INVERSE {
  const Sequence own = find_sequence(COLUMN_UNIT, stages, spectra.width / 2, true);
  Run run;
  begin_run(&run, room, own, stages, table,
            out + element_at(spectra, own.plane * spectra.slots + slot, own.across, 0), spectra.width / 2);
  limit_rows(&run, 0, spectra.height, wanted_rows);
  if (stages.stride == 1) run.from.kind = PRODUCTS;
  run.from.scene = scene + element_at(spectra, own.plane * scene_slots + scene_slot, own.across, 0);
  run.from.pattern = pattern + element_at(spectra, pattern_slot, own.across, 0);
  run.from.term_step = element_at(spectra, 1, 0, 0);
  run.from.terms = terms;
  transform(&run, TWIDDLES_BEFORE);
}

kernel void ROWS_INVERSE {
  const Sequence own = find_sequence(ROW_UNIT, stages, planes.height, false);
  const int tile = own.plane / planes.slots, slot = own.plane % planes.slots;
  Run run;
  begin_run(&run, room, own, stages, table,
            in + element_at(spectra, tile * spectra.slots + slot, 0, own.across), 1);
  if (outermost(stages)) {
    run.to.kind = PLANE;
    run.to.end = planes.width;
  }
  run.to.row = out + plane_row(planes, tile, slot, own.across);
  run.to.factor = real_pair(factor);
  run.to.accumulate = accumulate;
  record_peak(peaks + first_peak + own.plane, transform(&run, TWIDDLES_BEFORE), shared);
}

#endif
