// Resamples a tile of a layer through any warp, which is given by where it puts the nodes of a mesh.
#if !PRECISE

// Lanczos' polynomial has the function's roots, and is within 3e-5 of it.
INLINE floats filter_at(floats distance, int radius) {
  if (radius == 1) return saturated(1 - fabs(distance));
  const floats t = SMALLER(distance * distance, (floats)(9));
  const floats t2 = t * t, low = 1.0f / 324 + t * -1.0967062e-03f,
               middle = 1.8055112e-04f + t * -1.7815628e-05f, high = 1.0600893e-06f + t * -2.9434001e-08f;
  return (1 - t) * (4 - t) * ((9 - t) * (9 - t)) * (low + t2 * (middle + t2 * high));
}

// The filter grows with a reduction, though not for one that is too slight to alias.
#define UNFILTERED_SPAN 1.02f
INLINE float widening(float span, float widest) {
  const float grown = SMALLER(span, 2 * (span - UNFILTERED_SPAN) + 1), held = SMALLER(grown, widest);
  return LARGER(held, 1.0f);
}

INLINE int least_lane(ints lanes) {
#if LANES == 8
  const ints four = SHUFFLE(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3), of_two = SMALLER(lanes, four);
  const ints two = SHUFFLE(of_two, of_two, 2, 3, 0, 1, 6, 7, 4, 5), of_four = SMALLER(of_two, two);
  int rest[8];
  STORE(of_four, rest);
  return min(rest[0], rest[1]);
#else
  return lanes;
#endif
}

// Along one axis, the pixels within `reach` of each lane's place, and of any lane's.
typedef struct {
  ints first, last;
  int begin, end;
} Reach;

INLINE Reach reach_of(floats place, float reach, ints lag) {
  Reach found;
  found.first = VECTOR(convert_int)(place - reach) + 1 - lag;
  found.last = VECTOR(convert_int)(place + reach) - lag;
  found.begin = least_lane(found.first);
  found.end = 1 - least_lane(-found.last);
  return found;
}

// Of the three colours and of alpha.
typedef struct {
  floats total, sum[4], low[4], high[4];
} Taps;

// Adds TAPS_AT_ONCE columns of one row. Colours are weighted by alpha.
INLINE void add_row(global const float* row, int width, int colours, bool weighted, const floats* across,
                    floats down, Taps* taps) {
  floats sum[4];
  UNROLLED for (int c = 0; c < 4; ++c) sum[c] = 0;
  UNROLLED for (int i = 0; i < TAPS_AT_ONCE; ++i) {
    const floats weight = weighted ? across[i] * LOAD(row + colours * width + i) : across[i];
    sum[3] += weight;
    UNROLLED for (int c = 0; c < 3; ++c) if (c < colours) sum[c] += weight * LOAD(row + c * width + i);
  }
  UNROLLED for (int c = 0; c < 4; ++c) taps->sum[c] += down * sum[c];
}

// The lanes are neighbours in the result, and each load gives them neighbours in the window, so lane i lags
// by i columns. They go together over the taps that any of them needs, which under a slight warp are hardly
// more than its own.
INLINE void sum_taps(global const float* planes, int width, int colours, bool weighted, int radius, floats u,
                     floats v, float wide_x, float wide_y, Taps* taps) {
  const Reach columns = reach_of(u, radius * wide_x, LANE_INDEX), rows = reach_of(v, radius * wide_y, 0);
  const size_t pitch = (size_t)(colours + (weighted ? 1 : 0)) * width;
  const floats lagging = u - VECTOR(convert_float)(LANE_INDEX);
  floats across[TAPS_AT_ONCE];
  const float step_x = 1 / wide_x, step_y = 1 / wide_y;
  ROLLED for (int x = columns.begin; x < columns.end; x += TAPS_AT_ONCE) {
    floats all_across = 0;
    UNROLLED for (int i = 0; i < TAPS_AT_ONCE; ++i) {
      across[i] = filter_at(((float)(x + i) - lagging) * step_x, radius);
      all_across += across[i];
    }
    ROLLED for (int y = rows.begin; y < rows.end; ++y) {
      const floats down = filter_at(((float)y - v) * step_y, radius);
      add_row(planes + y * pitch + x, width, colours, weighted, across, down, taps);
      taps->total += down * all_across;
    }
  }
}

// Along one axis: where the first lane's pixel lies in the window, how much farther each next one does, and
// the square of how many of the window's pixels each spans.
typedef struct {
  float first, step, squared_span;
} Line;

INLINE floats places_on(Line line) {
  return line.first + line.step * VECTOR(convert_float)(LANE_INDEX);
}

// Along one axis, where the lanes are in the same pixel or in the next, less their lag.
typedef struct {
  int pixel;
  bool straddles;
  floats past;  // from 0 to 2
} Huddle;

// False unless they are, with a filter of its own width, and from `least` to `most`.
INLINE bool huddle_on(Line line, int lag, float least, float most, Huddle* huddle) {
  const float drift = line.step - lag, last = line.first + (LANES - 1) * drift,
              low = SMALLER(line.first, last), high = LARGER(line.first, last);
  if (!(line.squared_span <= UNFILTERED_SPAN * UNFILTERED_SPAN && high - low < 1 && low >= least &&
        high + (LANES - 1) * lag <= most))
    return false;
  huddle->pixel = (int)low;
  huddle->straddles = (int)high > huddle->pixel;
  huddle->past = (line.first - huddle->pixel) + drift * VECTOR(convert_float)(LANE_INDEX);
  return true;
}

// The taps on either side of a place are the sum and the difference of two polynomials in how far it lies
// from the middle of its pixel.
INLINE void tap_pair(floats off, float even0, float even2, float even4, float even6, float odd1, float odd3,
                     float odd5, float odd7, floats* before, floats* after) {
  const floats t = off * off, even = even0 + t * (even2 + t * (even4 + t * even6)),
               odd = odd1 + t * (odd3 + t * (odd5 + t * odd7));
  *before = even + off * odd;
  *after = even - off * odd;
}

// All of Lanczos' taps, within 2e-6, from two pixels before the huddle's. Returns their sum.
INLINE floats lanczos_taps(Huddle huddle, floats* taps) {
  const ints later = huddle.past >= 1;
  const floats off = huddle.past - PICK(later, (floats)(1.5f), (floats)(0.5f));
  floats own[8];
  own[0] = own[7] = 0;
  tap_pair(off, 0.60792741f, -0.44887762f, 0.06439186f, 0.01712030f, -1.32904699f, 1.46843874f, -0.64545198f,
           0.14579533f, own + 3, own + 4);
  tap_pair(off, -0.13509571f, 0.56071349f, -0.06833778f, -0.05193947f, 0.18012394f, -0.82740579f, 0.45439988f,
           -0.10703930f, own + 2, own + 5);
  tap_pair(off, 0.02431804f, -0.08649578f, -0.06211652f, 0.07604376f, -0.06355888f, 0.30493057f, -0.21566339f,
           0.05153293f, own + 1, own + 6);
  UNROLLED for (int i = 0; i < TAPS_AT_ONCE; ++i) taps[i] = PICK(later, own[i], own[i + 1]);
  return (own[1] + own[6]) + (own[2] + own[5]) + (own[3] + own[4]);
}

// sum_taps for Lanczos, with a third of the arithmetic for the weights. `columns` is 7 if `x` straddles,
// or 6.
INLINE void sum_huddled_taps(global const float* planes, int width, int colours, bool weighted, Huddle x,
                             Huddle y, int columns, Taps* taps) {
  const size_t pitch = (size_t)(colours + (weighted ? 1 : 0)) * width;
  floats across[TAPS_AT_ONCE], down[TAPS_AT_ONCE];
  taps->total = lanczos_taps(x, across) * lanczos_taps(y, down);
  global const float* row = planes + (y.pixel - 2) * pitch + x.pixel - 2;
  if (weighted) {
#pragma nounroll
    for (int i = 0; i < (y.straddles ? 7 : 6); ++i)
      add_row(row + i * pitch, width, colours, true, across, down[i], taps);
    return;
  }
  // Plane by plane, so that one pointer serves a row's loads.
  UNROLLED for (int c = 0; c < 3; ++c) {
    if (c == colours) break;
    global const float* from = row + c * width;
    UNROLLED for (int i = 0; i < 7; ++i, from += pitch) {
      if (i == 6 && !y.straddles) break;
      floats sum = across[0] * LOAD(from);
      UNROLLED for (int k = 1; k < 7; ++k) if (k < 6 || columns == 7) sum += across[k] * LOAD(from + k);
      taps->sum[c] += down[i] * sum;
    }
  }
}

// Of each lane's own two pixels in a row.
INLINE void bound_pair(global const float* row, Huddle x, floats* low, floats* high) {
  floats outer = LOAD(row);
  if (x.straddles) outer = PICK(x.past >= 1, LOAD(row + 2), outer);
  const floats middle = LOAD(row + 1);
  *low = SMALLER(outer, middle);
  *high = LARGER(outer, middle);
}

// bound_taps for opaque pixels.
INLINE void bound_square(global const float* planes, int width, int colours, Huddle x, Huddle y, Taps* taps) {
  const size_t pitch = (size_t)colours * width;
  UNROLLED for (int c = 0; c < 3; ++c) {
    if (c == colours) break;
    global const float* row = planes + y.pixel * pitch + c * width + x.pixel;
    floats outer_low, outer_high, low, high;
    bound_pair(row, x, &outer_low, &outer_high);
    if (y.straddles) {
      bound_pair(row + 2 * pitch, x, &low, &high);
      outer_low = PICK(y.past >= 1, low, outer_low);
      outer_high = PICK(y.past >= 1, high, outer_high);
    }
    bound_pair(row + pitch, x, &low, &high);
    taps->low[c] = SMALLER(low, outer_low);
    taps->high[c] = LARGER(high, outer_high);
  }
}

// The range of the visible pixels under the filter's main lobe.
INLINE void bound_taps(global const float* planes, int width, int colours, bool weighted, floats u, floats v,
                       float wide_x, float wide_y, Taps* taps) {
  const size_t pitch = (size_t)(colours + (weighted ? 1 : 0)) * width;
  const Reach columns = reach_of(u, wide_x, LANE_INDEX), rows = reach_of(v, wide_y, 0);
  UNROLLED for (int c = 0; c < 4; ++c) {
    taps->low[c] = FLT_MAX;
    taps->high[c] = -FLT_MAX;
  }
  ROLLED for (int y = rows.begin; y < rows.end; ++y) {
    ROLLED for (int x = columns.begin; x < columns.end; ++x) {
      global const float* row = planes + y * pitch + x;
      const ints within = (rows.first <= y) & (rows.last >= y) & (columns.first <= x) & (columns.last >= x);
      floats floor = PICK(within, (floats)(-FLT_MAX), (floats)(FLT_MAX));
      UNROLLED for (int c = 3; c >= 0; --c) {
        if (c == 3 ? !weighted : c >= colours) continue;
        const floats value = LOAD(row + min(c, colours) * width);
        const floats for_low = LARGER(value, floor), for_high = SMALLER(value, -floor);
        taps->low[c] = SMALLER(taps->low[c], for_low);
        taps->high[c] = LARGER(taps->high[c], for_high);
        if (c == 3) floor = PICK(value > 0, floor, (floats)(FLT_MAX));
      }
    }
  }
}

// Held to the range of the nearest pixels, a mean leaves no rim beside a hard edge.
INLINE floats bounded_mean(const Taps* taps, int c, floats per_weight) {
  const floats mean = taps->sum[c] * per_weight, raised_to_low = LARGER(mean, taps->low[c]);
  return SMALLER(raised_to_low, taps->high[c]);
}

INLINE uints encoded(floats light, global const float* table, struct Warping job) {
  if (job.type != SAMPLE_U8) return bits_of(from_light(light, job.curve), job.type);
  const ints bits = VECTOR(as_int)(light), lit = LARGER(bits, (ints)(CURVE_DARKEST));
  const ints index = SMALLER((lit - CURVE_DARKEST) >> CURVE_SHIFT, (ints)(CURVE_LIGHTS - 1));
  return VECTOR(as_uint)(VECTOR(convert_int)(looked_up(table + CURVE_VALUES, index)));
}

// For the pixels from (x, y) on, and the mesh of either axis.
INLINE Line line_through(global const float* mesh, int columns, int x, int y) {
  global const float *node = mesh + 2 * (y / MESH_STEP * columns + x / MESH_STEP),
                     *below = node + 2 * columns;
  const float down = y % MESH_STEP * (1.0f / MESH_STEP), left = node[0] + (below[0] - node[0]) * down,
              right = node[2] + (below[2] - node[2]) * down, fall = (below[0] - node[0]) * (1.0f / MESH_STEP);
  Line line;
  line.step = (right - left) * (1.0f / MESH_STEP);
  line.first = left + line.step * (LANES == 8 ? 0 : x % MESH_STEP);
  line.squared_span = line.step * line.step + fall * fall;
  return line;
}

// The share of a pixel that lies on the layer, along one axis. Behind the horizon, places are not numbers.
INLINE floats covered_share(floats place, float span, int first, int count) {
  const floats from = place - (first - 0.5f);
  return saturated(saturated(from * (1 / span) + 0.5f) +
                   saturated(((float)count - from) * (1 / span) + 0.5f) - 1);
}

// Where a pixel is wholly on the layer, and Lanczos' taps are in the window, along one axis.
INLINE float least_inside(int first, int spare) {
  return max(first + 1, 3 + spare);
}
INLINE float most_inside(int first, int count, int window, int spare) {
  return min(first + count - 2, window - 4 - spare);
}

INLINE void filter_pixels(global const float* planes, global const float* table, struct Warping job,
                          int colours, bool weighted, Line across, Line down, int count, uint* bits) {
  const int width = job.window.width, left = job.resident.x - job.window.x,
            top = job.resident.y - job.window.y;
  floats u = places_on(across), v = places_on(down), cover = 1;
  Taps taps;
  taps.total = 0;
  UNROLLED for (int c = 0; c < 4; ++c) taps.sum[c] = taps.low[c] = taps.high[c] = 0;
  Huddle x, y;
  // A CPU's usual case is a slight warp.
  if (LANES == 8 && job.radius == 3 &&
      huddle_on(across, 1, least_inside(left, SPARE_COLUMNS),
                most_inside(left, job.resident.width, width, SPARE_COLUMNS), &x) &&
      huddle_on(down, 0, least_inside(top, 0), most_inside(top, job.resident.height, job.window.height, 0),
                &y)) {
    if (x.straddles) {
      sum_huddled_taps(planes, width, colours, weighted, x, y, 7, &taps);
    } else {
      sum_huddled_taps(planes, width, colours, weighted, x, y, 6, &taps);
    }
    if (weighted) {
      bound_taps(planes, width, colours, true, u, v, 1, 1, &taps);
    } else {
      bound_square(planes, width, colours, x, y, &taps);
    }
  } else {
    const float span_x = sqrt(across.squared_span), span_y = sqrt(down.squared_span);
    cover = PICK(LANE_INDEX < count,
                 covered_share(u, span_x, left, job.resident.width) *
                     covered_share(v, span_y, top, job.resident.height),
                 (floats)(0));
    if (!ANY(cover > 0)) return;
    const float wide_x = widening(span_x, job.widest), wide_y = widening(span_y, job.widest);
    // No tap leaves the window, wherever the warp goes.
    const float reach_x = job.radius * wide_x, reach_y = job.radius * wide_y;
    const floats past_left = LARGER(u, (floats)(reach_x + SPARE_COLUMNS)),
                 past_top = LARGER(v, (floats)(reach_y));
    u = SMALLER(past_left, (floats)(width - 1 - SPARE_COLUMNS - reach_x));
    v = SMALLER(past_top, (floats)(job.window.height - 1 - reach_y));
    sum_taps(planes, width, colours, weighted, job.radius, u, v, wide_x, wide_y, &taps);
    bound_taps(planes, width, colours, weighted, u, v, wide_x, wide_y, &taps);
  }

  floats per_weight = 1 / taps.total, alpha = cover;
  if (weighted) {
    alpha *= bounded_mean(&taps, 3, per_weight);
    per_weight = 1 / LARGER(taps.sum[3], (floats)(1e-20f));
  }
  // What is wholly transparent keeps its colour, for Anti-erase to bring back.
  const ints hidden = (alpha == 0) & (cover > 0);
  const ints nearest =
      VECTOR(convert_int)(v + 0.5f) * ((colours + 1) * job.window.width) + VECTOR(convert_int)(u + 0.5f);
  UNROLLED for (int c = 0; c < 3; ++c) {
    if (c == colours) break;
    floats light = PICK(alpha > 0, bounded_mean(&taps, c, per_weight), (floats)(0));
    if (weighted && ANY(hidden))
      light = PICK(hidden, looked_up(planes + c * job.window.width, nearest), light);
    STORE(encoded(light, table, job), bits + c * LANES);
  }
  STORE(bits_of(alpha, job.type), bits + colours * LANES);
}

BULKY void copy_nearest(global const uchar* pixels, struct Warping job, Line across, Line down, uint* bits) {
  float u[LANES], v[LANES];
  uint opaque[LANES];
  STORE(places_on(across) + (job.window.x - job.resident.x + 0.5f), u);
  STORE(places_on(down) + (job.window.y - job.resident.y + 0.5f), v);
  STORE(bits_of((floats)(1), job.type), opaque);
  for (int i = 0; i < LANES; ++i) {
    if (!(u[i] >= 0 && u[i] < job.resident.width && v[i] >= 0 && v[i] < job.resident.height)) continue;
    const size_t first = ((size_t)v[i] * job.resident.width + (size_t)u[i]) * job.components;
    ROLLED for (int c = 0; c < 4; ++c) bits[c * LANES + i] =
        c < job.components ? sample_bits(pixels, job.type, first + c) : opaque[0];
  }
}

// One unit is a row of the tile.
kernel void warp(UNITS, global const uchar* pixels, global const float* planes, global const float* mesh,
                 global const float* table, struct Warping job, global uchar* result) {
  const int colours = job.components >= 3 ? 3 : 1;
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.width) {
      const Line across = line_through(mesh, job.mesh_columns, x, unit),
                 down = line_through(mesh + 1, job.mesh_columns, x, unit);
      const int count = min(LANES, job.width - x);
      uint bits[4 * LANES] = {0};
      if (job.radius == 0) {
        copy_nearest(pixels, job, across, down, bits);
      } else if (LANES == 8 && colours == 3 && !job.weighted) {
        // Photographs are worth a copy of the code without its branches.
        filter_pixels(planes, table, job, 3, false, across, down, count, bits);
      } else {
        filter_pixels(planes, table, job, colours, job.weighted, across, down, count, bits);
      }
      write_pixels(bits, job.type, colours + job.alpha, count, result,
                   job.first + (size_t)unit * job.pitch + x);
    }
  }
}

#endif
