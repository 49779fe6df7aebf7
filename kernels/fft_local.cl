// Transforms for GPUs: a work-group takes several sequences through a run of stages in local memory.
// An axis too long for local memory takes more than one launch. Spectra are stored row by row.
#if LANES == 1

// The sequence that a work-item helps to transform: elements start + i * stages.stride of a row or
// column, for i up to `size`.
typedef struct {
  int plane, across;  // `across` is the row of a row transform, or the column of a column transform
  int start, size;
  int rank, team;  // this item's place among those that share the sequence, and their number
  int base, step;  // element i is kept at base + i * step in local memory, before padding
} Sequence;

// One unit is `stages.lines` sequences of one plane, which has `breadth` rows or columns.
INLINE Sequence find_sequence(int unit, struct Stages stages, int breadth, bool columns) {
  Sequence own;
  own.size = stages.span / stages.stride;
  own.team = ITEMS / stages.lines;
  // Neighbouring items take neighbouring addresses.
  const bool interleaved = columns || stages.stride > 1;
  const int line = interleaved ? ITEM % stages.lines : ITEM / own.team;
  own.rank = interleaved ? ITEM / stages.lines : ITEM % own.team;
  own.base = interleaved ? line : line * own.size;
  own.step = interleaved ? stages.lines : 1;

  const int per_axis = stages.length / own.size;
  const int units_per_plane = breadth * per_axis / stages.lines;
  const int index = unit % units_per_plane * stages.lines + line;
  const int along = columns ? index / breadth : index % per_axis;
  own.plane = unit / units_per_plane;
  own.across = columns ? index % breadth : index / per_axis;
  own.start = along / stages.stride * stages.span + along % stages.stride;
  return own;
}

// One spare element in 16 spreads power-of-two strides over the memory banks.
INLINE int kept_at(Sequence own, int element) {
  const int index = own.base + element * own.step;
  return index + (index >> 4);
}

#define FOR_EACH_ELEMENT(n, kept)                                                                            \
  ROLLED for (int element = own.rank, n = own.start + element * stages.stride, kept = kept_at(own, element); \
              element < own.size;                                                                            \
              element += own.team, n += own.team * stages.stride, kept = kept_at(own, element))

// Sets each element to `value`, which may use its `element` and its index `n` along the axis. An item waits
// for memory once for several.
enum { LOADS_AT_ONCE = DOUBLES && !PRECISE ? 4 : 1 };
#define LOAD_ELEMENTS(n, value)                                                            \
  ROLLED for (int batch = own.rank; batch < own.size; batch += LOADS_AT_ONCE * own.team) { \
    Complex loaded[LOADS_AT_ONCE];                                                         \
    UNROLLED for (int i = 0; i < LOADS_AT_ONCE; ++i) {                                     \
      const int element = batch + i * own.team < own.size ? batch + i * own.team : batch,  \
                n = own.start + element * stages.stride;                                   \
      loaded[i] = (value);                                                                 \
    }                                                                                      \
    UNROLLED for (int i = 0; i < LOADS_AT_ONCE; ++i) if (batch + i * own.team < own.size)  \
        room[kept_at(own, batch + i * own.team)] = loaded[i];                              \
  }

INLINE void run_stage(local Complex* room, Sequence own, struct Stages stages, int span, int radix, int order,
                      global const Twiddle* table) {
  const int apart = span / radix;
  const float reciprocal = 1.0f / apart;
  global const Twiddle* twiddles =
      stage_twiddles(table, stages, span * stages.stride) + own.start % stages.stride;
  ROLLED for (int i = own.rank; i < own.size / radix; i += own.team) {
    // Exact for sequences that fit local memory, and much quicker than an integer division.
    const int block = (int)((i + 0.5f) * reciprocal);
    const int j = i - block * apart;
    Complex z[8] = {0};
    FOR_EACH_LEG(q, 0, radix) z[q] = room[kept_at(own, block * span + j + q * apart)];
    butterfly(z, radix, order, twiddles + j * stages.stride, apart * stages.stride);
    FOR_EACH_LEG(q, 0, radix) room[kept_at(own, block * span + j + q * apart)] = z[q];
  }
}

INLINE void transform(local Complex* room, Sequence own, struct Stages stages, global const Twiddle* table,
                      int order) {
  int span = order == TWIDDLES_AFTER ? own.size : 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < stages.count; ++i) {
    const int radix = digit(stages.radices, order == TWIDDLES_AFTER ? i : stages.count - 1 - i);
    if (order == TWIDDLES_BEFORE) span *= radix;
#if DOUBLES
#define STAGE(r) run_stage(room, own, stages, span, r, order, table)
    WITH_CONSTANT_RADIX(radix, STAGE);
#else
    // The devices without doubles include emulators, whose compilers need the code small.
    run_stage(room, own, stages, span, radix, order, table);
#endif
    if (order == TWIDDLES_AFTER) span /= radix;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

INLINE size_t element_at(struct Spectra spectra, int plane, int x, int y) {
  return ((size_t)plane * spectra.height + y) * (spectra.width / 2) + x;
}

// Each launch of these kernels has one work-group per unit.
#define OWN_UNIT (first_unit + (int)get_group_id(0))

INLINE real padded(global const real* row, int x, int width) {
  return x >= 0 && x < width ? row[x] : REAL_ZERO;
}

kernel void ROWS_FORWARD {
  const Sequence own = find_sequence(OWN_UNIT, stages, planes.height, false);
  const int index = own.plane / spectra.slots;
  const struct Window window = windows[first_window + index];
  global Complex* row = out + element_at(spectra, own.plane, 0, window.offset_y + own.across);
  if (stages.span == stages.length) {
    global const real* from = in + plane_row(planes, index, own.plane % spectra.slots, own.across);
    LOAD_ELEMENTS(n, turned(make_complex(padded(from, n - window.offset_x, planes.width),
                                         padded(from, n - window.offset_x + stages.length, planes.width)),
                            twist(table, stages)[n]));
  } else {
    LOAD_ELEMENTS(n, row[n]);
  }
  transform(room, own, stages, table, TWIDDLES_AFTER);
  FOR_EACH_ELEMENT(n, kept) row[n] = room[kept];
}

INLINE void forward_columns(Sequence own, struct Stages stages, global const Twiddle* table,
                            local Complex* room, global const Complex* in, struct Spectra spectra,
                            global const struct Window* windows, int first_window, int filled_rows) {
  const bool first = stages.span == stages.length;
  const int top = first ? windows[first_window + own.plane / spectra.slots].offset_y : 0;
  const int bottom = first ? top + filled_rows : spectra.height;
  LOAD_ELEMENTS(y, y >= top && y < bottom ? in[element_at(spectra, own.plane, own.across, y)]
                                          : make_complex(REAL_ZERO, REAL_ZERO));
  transform(room, own, stages, table, TWIDDLES_AFTER);
}

kernel void COLUMNS_FORWARD {
  const Sequence own = find_sequence(OWN_UNIT, stages, spectra.width / 2, true);
  forward_columns(own, stages, table, room, out, spectra, windows, first_window, filled_rows);
  FOR_EACH_ELEMENT(y, kept) out[element_at(spectra, own.plane, own.across, y)] = room[kept];
}

// For columns that fit local memory.
kernel void COLUMNS_CORRELATE {
  const Sequence own = find_sequence(OWN_UNIT, stages, spectra.width / 2, true);
  forward_columns(own, stages, table, room, out, spectra, windows, first_window, filled_rows);
  LOAD_ELEMENTS(y, correlated(room[kept_at(own, element)], pattern[element_at(spectra, 0, own.across, y)]));
  transform(room, own, stages, table, TWIDDLES_BEFORE);
  FOR_EACH_ELEMENT(y, kept)
  if (y < wanted_rows) out[element_at(spectra, own.plane, own.across, y)] = room[kept];
}

kernel void COLUMNS_INVERSE {
  const Sequence own = find_sequence(OWN_UNIT, stages, spectra.width / 2, true);
  const int plane = own.plane * spectra.slots + slot;
  if (stages.stride == 1) {
    for (int term = 0; term < terms; ++term) {
      global const Complex* a =
          scene + element_at(spectra, own.plane * scene_slots + scene_slot + term, own.across, 0);
      global const Complex* b = pattern + element_at(spectra, pattern_slot + term, own.across, 0);
      LOAD_ELEMENTS(y, plus(term == 0 ? make_complex(REAL_ZERO, REAL_ZERO) : room[kept_at(own, element)],
                            correlated(a[element_at(spectra, 0, 0, y)], b[element_at(spectra, 0, 0, y)])));
    }
  } else {
    LOAD_ELEMENTS(y, out[element_at(spectra, plane, own.across, y)]);
  }
  transform(room, own, stages, table, TWIDDLES_BEFORE);
  FOR_EACH_ELEMENT(y, kept) out[element_at(spectra, plane, own.across, y)] = room[kept];
}

INLINE float store_sum(global real* to, real value, struct Pair factor, int accumulate) {
  value = mul(value, real_pair(factor));
  if (accumulate) value = add(value, *to);
  *to = value;
  return fabs(real_to_float(value));
}

kernel void ROWS_INVERSE {
  const Sequence own = find_sequence(OWN_UNIT, stages, planes.height, false);
  const int tile = own.plane / planes.slots, slot = own.plane % planes.slots;
  global Complex* row = in + element_at(spectra, tile * spectra.slots + slot, 0, own.across);
  LOAD_ELEMENTS(n, row[n]);
  transform(room, own, stages, table, TWIDDLES_BEFORE);

  float peak = 0;
  if (stages.span == stages.length) {
    global real* to = out + plane_row(planes, tile, slot, own.across);
    FOR_EACH_ELEMENT(n, kept) {
      const Complex z = turned(room[kept], twist(table, stages)[n]);
      if (n < planes.width) peak = fmax(peak, store_sum(to + n, z.im, factor, accumulate));
      if (n + stages.length < planes.width)
        peak = fmax(peak, store_sum(to + n + stages.length, z.re, factor, accumulate));
    }
  } else {
    FOR_EACH_ELEMENT(n, kept) row[n] = room[kept];
  }
  record_peak(peaks + first_peak + own.plane, peak, shared);
}

#endif
