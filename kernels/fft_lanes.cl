// Transforms for CPUs: a work-item takes 8 rows or 8 columns through a whole transform, one in each
// vector lane, with no barriers. A spectrum is stored as strips of 8 columns, each strip contiguous.
#if LANES == 8

INLINE void transpose(real* rows) {
  real pairs[8], fours[8];
  UNROLLED for (int i = 0; i < 8; i += 2) {
    const real a = rows[i], b = rows[i + 1];
    pairs[i] = SHUFFLE(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = SHUFFLE(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  }
  UNROLLED for (int i = 0; i < 4; ++i) {
    const real a = pairs[i / 2 * 4 + i % 2], b = pairs[i / 2 * 4 + i % 2 + 2];
    fours[2 * i] = SHUFFLE(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
    fours[2 * i + 1] = SHUFFLE(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  }
  UNROLLED for (int i = 0; i < 4; ++i) {
    rows[i] = SHUFFLE(fours[i], fours[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    rows[i + 4] = SHUFFLE(fours[i], fours[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

// Reads 8 vectors `from_step` apart and writes them transposed, `to_step` apart.
INLINE void move_block(global const real* from, size_t from_step, global real* to, size_t to_step) {
  real rows[8];
  UNROLLED for (int i = 0; i < 8; ++i) rows[i] = from[i * from_step];
  transpose(rows);
  UNROLLED for (int i = 0; i < 8; ++i) to[i * to_step] = rows[i];
}

INLINE void move_complex_block(global const Complex* from, global Complex* to) {
  move_block(&from->re, 2, &to->re, 2);
  move_block(&from->im, 2, &to->im, 2);
}

// Memory that will be wanted soon: two arrays of `count` complex vectors, the first in runs of 8 that are
// `step` bytes apart. Asking for a little of it with each butterfly hides the wait for memory behind the
// arithmetic.
typedef struct {
  global const uchar *first, *second;
  size_t gap;  // between the runs
  uint left;   // in pairs
} Ahead;

#define CONTIGUOUS (8 * sizeof(Complex))

INLINE Ahead ahead_of(global const void* first, size_t step, global const void* second, int count) {
  const Ahead ahead = {(global const uchar*)first, (global const uchar*)second, step - CONTIGUOUS,
                       (uint)count / 2};
  return ahead;
}

INLINE void fetch_ahead(Ahead* ahead) {
  if (PRECISE || ahead->left == 0) return;
  UNROLLED for (int i = 0; i < 2; ++i) {
    PREFETCH(ahead->first + i * sizeof(Complex));
    PREFETCH(ahead->second + i * sizeof(Complex));
  }
  ahead->first += 2 * sizeof(Complex) + (--ahead->left % 4 == 0 ? ahead->gap : 0);
  ahead->second += 2 * sizeof(Complex);
}

INLINE void run_stage(global Complex* data, int length, int span, int radix, int order,
                      global const Twiddle* twiddles, Ahead* ahead) {
  const int apart = order == NO_TWIDDLES ? 1 : span / radix;
  for (int block = 0; block < length; block += span) {
#pragma nounroll
    for (int j = 0; j < apart; ++j) {
      global Complex* first = data + block + j;
      Complex z[MOST_LEGS];
      FOR_EACH_LEG(q, 0, radix) z[q] = first[(size_t)q * apart];
      fetch_ahead(ahead);
      TWIDDLED_BUTTERFLY(z, radix, order, twiddles + j * (radix - 1));
      FOR_EACH_LEG(q, 0, radix) first[(size_t)q * apart] = z[q];
    }
  }
}

// Depth first: a block that fits the nearest cache goes through all of its stages before the next one does.
// The planner ends every axis with radix 8, whose stage needs no twiddles.
INLINE void run_stages(global Complex* data, struct Stages stages, global const Twiddle* table, int order,
                       Ahead ahead) {
  int block = stages.length;
  for (int i = 0; block * sizeof(Complex) > 24 * 1024; ++i) block /= digit(stages.radices, i);
  for (int start = 0; start < stages.length; start += block) {
    int span = order == TWIDDLES_AFTER ? stages.length : 8;
    if (order == TWIDDLES_BEFORE) run_stage(data + start, block, 8, 8, NO_TWIDDLES, table, &ahead);
    for (int i = 0; i < stages.count - 1; ++i) {
      const int radix = digit(stages.radices, order == TWIDDLES_AFTER ? i : stages.count - 2 - i);
      if (order == TWIDDLES_BEFORE) span *= radix;
      // A stage that spans several blocks runs before the first of them, or after the last.
      const int length = max(span, block), first = order == TWIDDLES_AFTER ? start : start + block - length;
#define STAGE(r) run_stage(data + first, length, span, r, order, stage_twiddles(table, stages, span), &ahead)
      if (first % length != 0) {
      } else if (radix == 12) {
        STAGE(12);
      } else if (radix == 9) {
        STAGE(9);
      } else {
        WITH_CONSTANT_RADIX(radix, STAGE);
      }
      if (order == TWIDDLES_AFTER) span /= radix;
    }
    if (order == TWIDDLES_AFTER) run_stage(data + start, block, 8, 8, NO_TWIDDLES, table, &ahead);
  }
}

BULKY void forward(global Complex* data, struct Stages stages, global const Twiddle* table, Ahead ahead) {
  run_stages(data, stages, table, TWIDDLES_AFTER, ahead);
}

BULKY void inverse(global Complex* data, struct Stages stages, global const Twiddle* table, Ahead ahead) {
  run_stages(data, stages, table, TWIDDLES_BEFORE, ahead);
}

// Strips are padded so that the rows of neighbouring ones fall into different cache sets.
INLINE size_t strip_start(struct Spectra spectra, int plane, int strip) {
  return ((size_t)plane * (spectra.width / 16) + strip) * (spectra.height + ROW_GROUP);
}

INLINE size_t strip_bytes(struct Spectra spectra) {
  return strip_start(spectra, 0, 1) * sizeof(Complex);
}

// Its two halves, as one array would be fetched too slowly.
INLINE Ahead strip_ahead(global const Complex* strip, int rows) {
  return ahead_of(strip, CONTIGUOUS, strip + rows / 2, rows / 2);
}

INLINE bool is_streamed(struct Spectra spectra) {
  return outgrows_cache((size_t)spectra.width * spectra.height * spectra.slots);
}

INLINE void stream_out(global const Complex* from, global Complex* to, int count) {
#pragma nounroll
  for (int i = 0; i < count; ++i) {
    STREAM(from[i].re, &to[i].re);
    STREAM(from[i].im, &to[i].im);
  }
}

// One unit is ROW_GROUP rows of one plane.
kernel void ROWS_FORWARD {
  const int length = stages.length, groups = planes.height / ROW_GROUP;
  global Complex* line = room + get_group_id(0) * length;
  FOR_EACH_UNIT {
    const int plane = unit / groups, y = unit % groups * ROW_GROUP;
    const struct Window window = windows[first_window + plane / spectra.slots];
    global const real* rows =
        (global const real*)(in + plane_row(planes, plane / spectra.slots, plane % spectra.slots, y));
    for (int n = 0; n < length; n += 8) {
#pragma nounroll
      for (int part = 0; part < 2; ++part) {
        global real* to = &line[n].re + part;
        const int x = n + part * length - window.offset_x;
        if (x >= 0 && x < planes.width) {
          move_block(rows + x / 8, planes.pitch / 8, to, 2);
        } else {
          for (int i = 0; i < 8; ++i) to[2 * i] = REAL_ZERO;
        }
      }
      for (int i = n; i < n + 8; ++i) line[i] = turned(line[i], twist(table, stages)[i]);
    }
    global Complex* to = out + strip_start(spectra, plane, 0) + window.offset_y + y;
    global const Complex* next = (global const Complex*)(rows + planes.pitch);
    const bool streamed = is_streamed(spectra);
    forward(
        line, stages, table,
        streamed ? strip_ahead(next, planes.pitch / 2) : ahead_of(to, strip_bytes(spectra), next, length));
    for (int n = 0; n < length; n += 8, to += strip_start(spectra, 0, 1)) {
      move_complex_block(line + n, streamed ? line + n : to);
      if (streamed) stream_out(line + n, to, 8);
    }
  }
}

INLINE void clear_rows(global Complex* line, int begin, int end) {
#pragma nounroll
  for (int y = begin; y < end; ++y) line[y] = make_complex(REAL_ZERO, REAL_ZERO);
}

// One unit is one strip of one plane.
kernel void COLUMNS_FORWARD {
  const int strips = spectra.width / 16;
  FOR_EACH_UNIT {
    const int plane = unit / strips;
    const int top = windows[first_window + plane / spectra.slots].offset_y;
    global Complex* line = out + strip_start(spectra, plane, unit % strips);
    clear_rows(line, 0, top);
    clear_rows(line, top + filled_rows, spectra.height);
    forward(line, stages, table, strip_ahead(line + strip_start(spectra, 0, 1), spectra.height));
  }
}

INLINE void copy_filled(global const Complex* strip, int top, int filled, global Complex* line, int length) {
  clear_rows(line, 0, top);
#pragma nounroll
  for (int y = top; y < top + filled; ++y) line[y] = strip[y];
  clear_rows(line, top + filled, length);
}

// One unit is one strip of one tile. It works in `room`, so that rows of zeros never reach memory.
kernel void COLUMNS_CORRELATE {
  const int strips = spectra.width / 16;
  global Complex* line = room + get_group_id(0) * 2 * stages.length;
  FOR_EACH_UNIT {
    const int tile = unit / strips, top = windows[first_window + tile].offset_y;
    global Complex* own = out + strip_start(spectra, tile, unit % strips);
    global const Complex* factors = pattern + strip_start(spectra, 0, unit % strips);
    copy_filled(own, top, filled_rows, line, spectra.height);
    forward(line, stages, table, strip_ahead(factors, pattern_rows > 0 ? pattern_rows : spectra.height));
    if (pattern_rows > 0) {
      copy_filled(factors, 0, pattern_rows, line + stages.length, spectra.height);
      forward(line + stages.length, stages, table, strip_ahead(factors, 0));
      factors = line + stages.length;
    }
#pragma nounroll
    for (int y = 0; y < spectra.height; ++y) line[y] = correlated(line[y], factors[y]);
    inverse(line, stages, table, strip_ahead(own + strip_start(spectra, 0, 1) + top, filled_rows));
#pragma nounroll
    for (int y = 0; y < wanted_rows; ++y) own[y] = line[y];
  }
}

// One unit is one strip of one tile.
kernel void COLUMNS_INVERSE {
  const int strips = spectra.width / 16;
  FOR_EACH_UNIT {
    const int tile = unit / strips, strip = unit % strips;
    global Complex* to = out + strip_start(spectra, tile * spectra.slots + slot, strip);
    // In place, the strip has just been read.
    const bool streamed = is_streamed(spectra) && out != scene;
    global Complex* line = streamed ? room + get_group_id(0) * stages.length : to;
    for (int term = 0; term < terms; ++term) {
      global const Complex* a = scene + strip_start(spectra, tile * scene_slots + scene_slot + term, strip);
      global const Complex* b = pattern + strip_start(spectra, pattern_slot + term, strip);
      if (term == 0) {
#pragma nounroll
        for (int y = 0; y < spectra.height; ++y) line[y] = correlated(a[y], b[y]);
      } else {
#pragma nounroll
        for (int y = 0; y < spectra.height; ++y) line[y] = plus(line[y], correlated(a[y], b[y]));
      }
    }
    inverse(line, stages, table,
            ahead_of(scene + strip_start(spectra, tile * scene_slots + scene_slot, strip + 1), CONTIGUOUS,
                     pattern + strip_start(spectra, pattern_slot, strip + 1), spectra.height));
    if (streamed) stream_out(line, to, wanted_rows);
  }
}

// One unit is ROW_GROUP rows of one product.
kernel void ROWS_INVERSE {
  const int length = stages.length, groups = planes.height / ROW_GROUP;
  global Complex* line = room + get_group_id(0) * length;
  FOR_EACH_UNIT {
    const int y = unit % groups * ROW_GROUP, tile = unit / groups / wanted_slots,
              slot = unit / groups % wanted_slots;
    global const Complex* from = in + strip_start(spectra, tile * spectra.slots + slot, 0) + y;
    global real* rows = (global real*)(out + plane_row(planes, tile, slot, y));
    for (int n = 0; n < length; n += 8) move_complex_block(from + strip_start(spectra, 0, n / 8), line + n);
    inverse(line, stages, table, ahead_of(from + ROW_GROUP, strip_bytes(spectra), rows, length));

    floats peak = 0;
    for (int n = 0; n < min(length, planes.width); n += 8) {
      for (int i = n; i < n + 8; ++i) line[i] = turned(line[i], twist(table, stages)[i]);
#pragma nounroll
      for (int part = 0; part < 2 && n + part * length < planes.width; ++part) {
        real block[8];
        UNROLLED for (int i = 0; i < 8; ++i) block[i] = (&line[n + i].im)[-part];
        transpose(block);
        UNROLLED for (int i = 0; i < 8; ++i) {
          global real* to = rows + (size_t)i * (planes.pitch / 8) + (n + part * length) / 8;
          real value = mul(block[i], real_pair(factor));
          if (accumulate) value = add(value, *to);
          *to = value;
          const floats magnitude = fabs(real_to_float(value));
          peak = LARGER(peak, magnitude);
        }
      }
    }
    record_peak(peaks + first_peak + tile * planes.slots + slot, peak, shared);
  }
}

#endif
