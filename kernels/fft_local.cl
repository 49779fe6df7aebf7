// Transforms for GPUs: a work-group takes several sequences through a run of stages in local memory.
// An axis too long for local memory takes more than one launch.
#if LANES == 1

// A run works in place, so its loads from global memory must come before any item's stores.
#define STAGE_BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// A stage without twiddles is an axis's innermost. `filters` goes on from it to the inverse's first stage.
INLINE float run_stage(const Run* run, int span, int radix, int order, bool loads, bool stores,
                       bool filters) {
  const Sequence own = run->own;
  const int apart = (uint)span / radix, stride = run->stages.stride,
            butterflies = (uint)run->stages.size / radix, kept_apart = padded(apart, run->stages) * own.step;
  const float reciprocal = native_recip((float)apart);
  const bool twists =
      DIRECT_ENDS && ((loads && run->from.kind == PLANE) || (stores && run->to.kind == PLANE));
  global const Twiddle* twiddles = twists ? twisted_twiddles(run->table, run->stages)
                                          : stage_twiddles(run->table, run->stages, span * stride);
  twiddles = SETTLED(twiddles, own.offset);
  // A spectrum's order is free, so the innermost butterflies' legs are dealt out for coalesced access.
  const bool dealt = DIRECT_ENDS && order == NO_TWIDDLES;
  const int far_apart = dealt ? butterflies : apart * stride;
  float peak = 0;
  ROLLED for (int i = own.rank; i < butterflies; i += own.team) {
    // Exact for sequences that fit local memory, and much quicker than an integer division.
    const int block = order == NO_TWIDDLES ? i : (int)((i + 0.5f) * reciprocal);
    const int j = i - block * apart, element = block * span + j;
    const int first = own.start + (dealt ? i : element * stride);
    local Complex* kept = kept_at(run, element);
    // First, or a GPU waits for these one after another.
    Twiddle turns[8] = {0};
    Complex z[8] = {0}, filter[8] = {0};
    FOR_EACH_LEG(q, 0, radix) {
      if (order != NO_TWIDDLES && (q < radix - 1 || twists)) turns[q] = twiddles[(q * apart + j) * stride];
      if (DOUBLES && filters) filter[q] = run->to.pattern[(first + q * far_apart) * run->to.step];
    }
    if (DIRECT_ENDS && loads) {
      load_legs(z, radix, order == NO_TWIDDLES, run, first, far_apart);
    } else {
      FOR_EACH_LEG(q, 0, radix) z[q] = kept[q * kept_apart];
    }
    if (twists && order == TWIDDLES_BEFORE) z[0] = turned(z[0], turns[radix - 1]);
    TWIDDLED_BUTTERFLY(z, radix, order, turns);
    if (twists && order == TWIDDLES_AFTER) z[0] = turned(z[0], turns[radix - 1]);
    if (DOUBLES && filters) {
      FOR_EACH_LEG(q, 0, 8) z[q] = correlated(z[q], filter[q]);
      butterfly8(z);
    }
    if (DIRECT_ENDS && stores) {
      peak = fmax(peak, store_legs(z, radix, run, first, far_apart));
    } else {
      FOR_EACH_LEG(q, 0, radix) kept[q * kept_apart] = z[q];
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
    load_legs(z, 1, true, run, run->own.start + i * run->stages.stride, 0);
    *kept_at(run, i) = z[0];
  }
}

INLINE float copy_out(const Run* run) {
  float peak = 0;
  if (!DIRECT_ENDS) STAGE_BARRIER;
  FOR_EACH_COPIED(i) {
    Complex z[8] = {*kept_at(run, i)};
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
            SETTLED(out, element_at(spectra, own.plane, 0, window.offset_y + own.across)), 1);
  if (outermost(stages)) {
    run.from.kind = PLANE;
    run.from.begin = window.offset_x;
    run.from.end = window.offset_x + planes.width;
  }
  run.from.row = SETTLED((global real*)in, plane_row(planes, index, own.plane % spectra.slots, own.across));
  transform(&run, TWIDDLES_AFTER);
}

kernel void COLUMNS_FORWARD {
  const Sequence own = find_sequence(COLUMN_UNIT, stages, spectra.width / 2, true);
  const int top = windows[first_window + own.plane / spectra.slots].offset_y;
  Run run;
  begin_run(&run, room, own, stages, table, SETTLED(out, element_at(spectra, own.plane, own.across, 0)),
            spectra.width / 2);
  limit_rows(&run, top, filled_rows, spectra.height);
  transform(&run, TWIDDLES_AFTER);
}

#if DOUBLES
// For the columns' innermost run.
kernel void COLUMNS_CORRELATE {
  const Sequence own = find_sequence(COLUMN_UNIT, stages, spectra.width / 2, true);
  Run run;
  begin_run(&run, room, own, stages, table, SETTLED(out, element_at(spectra, own.plane, own.across, 0)),
            spectra.width / 2);
  limit_rows(&run, windows[first_window + own.plane].offset_y, filled_rows, wanted_rows);
  run.to.pattern = SETTLED(pattern, own.across);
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
            SETTLED(out, element_at(spectra, own.plane * spectra.slots + slot, own.across, 0)),
            spectra.width / 2);
  limit_rows(&run, 0, spectra.height, wanted_rows);
  if (stages.stride == 1) run.from.kind = PRODUCTS;
  run.from.scene = SETTLED(scene, element_at(spectra, own.plane * scene_slots + scene_slot, own.across, 0));
  run.from.pattern = SETTLED(pattern, element_at(spectra, pattern_slot, own.across, 0));
  run.from.term_step = element_at(spectra, 1, 0, 0);
  run.from.terms = terms;
  transform(&run, TWIDDLES_BEFORE);
}

kernel void ROWS_INVERSE {
  const Sequence own = find_sequence(ROW_UNIT, stages, planes.height, false);
  const int tile = own.plane / wanted_slots, slot = own.plane % wanted_slots;
  Run run;
  begin_run(&run, room, own, stages, table,
            SETTLED(in, element_at(spectra, tile * spectra.slots + slot, 0, own.across)), 1);
  if (outermost(stages)) {
    run.to.kind = PLANE;
    run.to.end = planes.width;
  }
  run.to.row = SETTLED(out, plane_row(planes, tile, slot, own.across));
  run.to.factor = real_pair(factor);
  run.to.accumulate = accumulate;
  record_peak(peaks + first_peak + tile * planes.slots + slot, transform(&run, TWIDDLES_BEFORE), shared);
}

#endif
