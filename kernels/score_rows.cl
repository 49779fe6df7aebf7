// Gathers the sums of a row of placements from products, tables and geometry, and writes their scores.

// Where one tile's sums are.
typedef struct {
  struct Scoring scoring;
  struct Tile tile;
  global const struct Sum* recipe;
  global const float* peaks;
  global const real_scalar* products;
  struct Planes planes;
  Tables scene_tables, pattern_tables;
  int2 scene_origin, pattern_origin;  // the pixels at the tables' corners
  global float* map;
} Sources;

// The part of a sum's error that is the same all over a tile.
INLINE float tile_error(const Sources* in, int which) {
  const struct Sum sum = in->recipe[which];
  float error = sum.error;
  if (which == SUM_CROSS || which == SUM_SCENE_SQUARE || which >= SUM_SCENE_VALUE) error *= in->tile.bound;
  if (which == SUM_SCENE_SQUARE) error *= in->tile.bound;
  return sum.from == FROM_PRODUCT ? error + in->scoring.peak_error * in->peaks[sum.index] : error;
}

INLINE struct Box moved(struct Box box, int2 by) {
  box.x += by.x;
  box.y += by.y;
  return box;
}

INLINE global float* tile_row(const Sources* in, int row) {
  return map_row(in->map, in->scoring.map, in->tile.placements.x, in->tile.placements.y + row);
}

INLINE global const real_scalar* product_row(const Sources* in, int index, int row) {
  return in->products + plane_row(in->planes, 0, index, row);
}

// A CPU gathers each sum for several vectors, so that it seldom has to ask where the sum comes from.
enum { GATHERED = LANES == 8 ? 16 : 1 };

// One layer's table, under the other layer at the placements from one on.
typedef struct {
  TableRow table;
  int left, width, step;
} Covered;

INLINE Covered covered_at(Sources* in, int which, int2 at) {
  const struct Sum source = in->recipe[which];
  const bool counted = which == SUM_COUNT, of_scene = source.from == FROM_SCENE_TABLE;
  const struct Box box =
      of_scene
          ? moved(counted ? in->scoring.pattern_counted : in->scoring.pattern_weighted, at - in->scene_origin)
          : moved(counted ? in->scoring.scene_counted : in->scoring.scene_weighted, -at - in->pattern_origin);
  const Covered covered = {of_scene ? table_row(&in->scene_tables, source.index, box.y, box.y + box.height)
                                    : table_row(&in->pattern_tables, source.index, box.y, box.y + box.height),
                           box.x, box.width, of_scene ? 1 : -1};
  return covered;
}

INLINE wide covered_sum(Covered covered, int step, int past) {
  const int x = covered.left + step * past;
  return wide_sub(sums_within(covered.table, x + covered.width, step), sums_within(covered.table, x, step));
}

INLINE void gather_sum(Sources* in, int which, int column, int row, int count, Sums* run) {
  const struct Sum source = in->recipe[which];
  const int2 at = MAKE(int2)(in->tile.placements.x + column, in->tile.placements.y + row);
  const struct Box scene = which == SUM_COUNT ? in->scoring.scene_counted : in->scoring.scene_weighted;
  const struct Box pattern = which == SUM_COUNT ? in->scoring.pattern_counted : in->scoring.pattern_weighted;
  const floats error = tile_error(in, which), rounding = in->scoring.rounding;
  if (source.from == FROM_SCENE_TABLE || source.from == FROM_PATTERN_TABLE) {
    const Covered covered = covered_at(in, which, at);
    ROLLED for (int i = 0; i < count; ++i) {
      run[i].sum[which] = covered_sum(covered, covered.step, i * LANES);
      run[i].error[which] = error + rounding * fabs(narrow(run[i].sum[which]));
    }
    return;
  }
  global const real_scalar* products = product_row(in, source.index, row) + column;
  ROLLED for (int i = 0; i < count; ++i) {
    run[i].sum[which] = source.from == FROM_PRODUCT ? real_to_wide(LOAD(products + i * LANES))
                        : source.from == FROM_AREA  ? shared_area(scene, pattern, at.x + i * LANES, at.y)
                                                    : WIDE_ZERO;
    run[i].error[which] = error;
  }
}

// A few shared pixels agree by chance, so `phase` is scaled by the root of this. It keeps the borders from
// making peaks.
INLINE floats overlap_share(floats overlap) {
  return within_one(4 * LARGER(overlap, (floats)(0)));
}

INLINE Scores scores_from(const Sums* sums, const struct Scoring* scoring, const struct Tile* tile, int x,
                          int y) {
  const floats overlap = narrow(sums->sum[SUM_COUNT]) * (1 / scoring->smaller_count);
  const ints quarter_overlap = overlap > 0.249f;
  Scores scores;
  if (scoring->measure == MEASURE_RAW) {
    scores = raw(narrow(sums->sum[SUM_CROSS]), sums->error[SUM_CROSS], *tile);
  } else if (scoring->measure == MEASURE_EDGES) {
    scores = edges(narrow(sums->sum[SUM_CROSS]), sums->error[SUM_CROSS], narrow(sums->sum[SUM_WEIGHT]),
                   *scoring, *tile);
  } else if (scoring->measure == MEASURE_DIFFERENCE) {
    scores = difference(sums, *scoring, *tile, quarter_overlap);
  } else {
    // Whitened values have no mean to take out, and no promise of four digits.
    const bool phase = scoring->measure == MEASURE_PHASE;
    scores = normalized(sums, phase ? 0 : scoring->channels, *tile, inside(scoring->opaque_inside, x, y),
                        quarter_overlap);
    if (phase) scores.score *= sqrt(overlap_share(overlap));
  }
  const floats margin = narrow(wide_sub(sums->sum[SUM_COUNT], wide_pair(scoring->least_count)));
  scores.scored = margin > 0;
  // A count is a whole number, so an error under a half leaves no doubt.
  const floats count_error = sums->error[SUM_COUNT];
  scores.doubt = PICK((count_error > 0.45f) & (fabs(margin) < count_error), (floats)(FLT_MAX),
                      PICK(scores.scored, scores.doubt, (floats)(0)));
  return scores;
}

// Whether any of these placements may overlap enough to be scored, by their counts alone.
INLINE bool any_in_reach(const Sums* run, int count, struct Pair least_count) {
  ints reached = 0;
  for (int i = 0; i < count; ++i)
    reached |= narrow(wide_sub(run[i].sum[SUM_COUNT], wide_pair(least_count))) >= -run[i].error[SUM_COUNT];
  return ANY(reached);
}

// Whether opaque layers overlap enough. Along a row, they do between any two placements where they do.
INLINE ints is_counted(const struct Scoring* scoring, int2 at, int past) {
  const wide count = shared_area(scoring->scene_counted, scoring->pattern_counted, at.x + past, at.y);
  return narrow(wide_sub(count, wide_pair(scoring->least_count))) > 0;
}

enum { PHASE_BATCH = GATHERED * BATCH };
#if LANES == 8
#define FOR_EACH_IN_PHASE_BATCH(i, past) for (int i = 0, past = 0; i < PHASE_BATCH; past = ++i * LANES)
#else
#define FOR_EACH_IN_PHASE_BATCH(i, past) \
  UNROLLED for (int i = 0, past = 0; i < PHASE_BATCH; past = batch_column(column, ++i, end) - column)
#endif

// `phase` on opaque layers, for PHASE_BATCH vectors with one rough bound on all their errors. Returns whether
// that bound is small enough.
INLINE bool score_phase_quickly(Sources* in, const struct Scoring* scoring, int column, int end, int row,
                                Tally* tally) {
  const int2 at = MAKE(int2)(in->tile.placements.x + column, in->tile.placements.y + row);
  const Covered scene = covered_at(in, SUM_SCENE_SQUARE, at),
                pattern = covered_at(in, SUM_PATTERN_SQUARE, at);
  global const real_scalar* cross = product_row(in, 0, row) + column;
  global float* to = tile_row(in, row) + column;
  const int pitch = in->planes.pitch;
  const floats most = FLT_MAX;
  floats low = most, high = -most, least_scene = most, least_pattern = most;
  // In short loops, so that a CPU can work on several vectors while it waits for the root of one.
  floats products[PHASE_BATCH], crosses[PHASE_BATCH];
  ints scored[PHASE_BATCH], any_scored = 0;
  const bool all_scored =
      LANES == 8 &&
      !ANY((is_counted(scoring, at, 0) & is_counted(scoring, at, (PHASE_BATCH - 1) * LANES)) == 0);
  FOR_EACH_IN_PHASE_BATCH(i, past) {
    PREFETCH(to + scoring->map.width + past);
    any_scored |= scored[i] = all_scored ? (ints)(-1) : is_counted(scoring, at, past);
  }
  if (!ANY(any_scored)) {
    FOR_EACH_IN_PHASE_BATCH(i, past) STORE((floats)(UNSCORED), to + past);
    return true;
  }
  FOR_EACH_IN_PHASE_BATCH(i, past) {
    PREFETCH(cross + pitch + past);
    const floats of_scene = PICK(scored[i], narrow(covered_sum(scene, 1, past)), most),
                 of_pattern = PICK(scored[i], narrow(covered_sum(pattern, -1, past)), most);
    least_scene = SMALLER(of_scene, least_scene);
    least_pattern = SMALLER(of_pattern, least_pattern);
    products[i] = of_scene * of_pattern;
    crosses[i] = real_to_float(LOAD(cross + past));
  }
  const float per_column =
      shared_rows(scoring->scene_counted, scoring->pattern_counted, at.y) / scoring->smaller_count;
  FOR_EACH_IN_PHASE_BATCH(i, past) {
    const floats share = overlap_share(
        shared_columns(scoring->scene_counted, scoring->pattern_counted, at.x + past) * per_column);
    // Adding zero turns a negative zero into a plain one.
    const floats value = within_one(crosses[i] * sqrt(share / products[i])) + 0.0f;
    low = SMALLER(PICK(scored[i], value, most), low);
    high = LARGER(PICK(scored[i], value, -most), high);
    STORE(PICK(scored[i], value, (floats)(UNSCORED)), to + past);
  }
  const floats product = least_scene * least_pattern;
  const floats error =
      tile_error(in, SUM_CROSS) / sqrt(product) + 0.6f * (tile_error(in, SUM_SCENE_SQUARE) / least_scene +
                                                          tile_error(in, SUM_PATTERN_SQUARE) / least_pattern);
  if (ANY(((least_scene > 0) & (product > FLT_MIN) & (error < tolerance((floats)(1), 0, -1))) == 0))
    return false;
  tally->low = LARGER(-low, tally->low);
  tally->high = LARGER(high, tally->high);
  tally->reach = LARGER(high + error, tally->reach);
  return true;
}

// Any measure, for up to GATHERED vectors. `first` is on a whole vector, as in all such functions.
INLINE void score_gathered(Sources* in, const struct Scoring* scoring, const struct Tile* tile, int first,
                           int end, int row, Tally* tally) {
  global float* to = tile_row(in, row);
  global const real_scalar* next_cross = product_row(in, 0, row + 1);
  const int sum_count = scoring->measure == MEASURE_RAW || scoring->measure == MEASURE_EDGES ? SUM_CROSS + 1
                        : scoring->measure == MEASURE_PHASE ? SUM_SCENE_SQUARE + 1
                                                            : SUM_SCENE_VALUE + scoring->channels;
  const int count = LANES == 8 ? min((int)GATHERED, (end - first + LANES - 1) / LANES) : 1;
  Sums run[GATHERED];
  bool wanted = true;
#pragma nounroll
  for (int which = 0; which < sum_count && wanted; ++which) {
    if (which < SUM_PATTERN_VALUE + scoring->channels || which >= SUM_SCENE_VALUE)
      gather_sum(in, which, first, row, count, run);
    if (which == SUM_COUNT) wanted = any_in_reach(run, count, scoring->least_count);
  }
  if (!wanted) {
    for (int column = first; column < min(first + LANES * GATHERED, end); ++column) to[column] = UNSCORED;
    return;
  }
  for (int i = 0; i < count; ++i) {
    const int column = first + i * LANES;
    PREFETCH(next_cross + column);
    PREFETCH(to + scoring->map.width + column);
    write_scores(scores_from(run + i, scoring, tile, tile->placements.x + column, tile->placements.y + row),
                 to + column, end - column, tally);
  }
}

BULKY void score_generally(Sources* in, int row, int begin, int end, Tally* total) {
  // Copies, which the compiler knows that stores to the map leave alone.
  const struct Scoring scoring = in->scoring;
  const struct Tile tile = in->tile;
  Tally tally = *total;
  const bool tabled_phase = DOUBLES && !PRECISE && scoring.measure == MEASURE_PHASE && scoring.opaque &&
                            in->recipe[SUM_SCENE_SQUARE].from == FROM_SCENE_TABLE;
  const int stride = ITEMS * LANES * GATHERED;
  ROLLED for (int first = begin + ITEM * LANES; first < end; first += stride * BATCH) {
    if (tabled_phase && first + LANES * GATHERED <= end &&
        score_phase_quickly(in, &scoring, first, end, row, &tally))
      continue;
    ROLLED for (int column = first; column < min(first + stride * BATCH, end); column += stride)
        score_gathered(in, &scoring, &tile, column, end, row, &tally);
  }
  *total = tally;
}

// `raw` on opaque layers, where every placement is scored.
INLINE void score_products(const Sources* in, int row, Tally* total) {
  const struct Tile tile = in->tile;
  const floats error = tile_error(in, SUM_CROSS);
  global const real_scalar* from = product_row(in, 0, row);
  global float* to = tile_row(in, row);
  Tally tally = *total;
  const int width = tile.placements.width;
  FOR_EACH_BATCH(first, width) {
    floats crosses[BATCH];
    FOR_EACH_IN_BATCH(i) crosses[i] = real_to_float(LOAD(from + batch_column(first, i, width)));
    FOR_EACH_IN_BATCH(i) {
      const int column = batch_column(first, i, width);
      Scores scores = raw(crosses[i], error, tile);
      scores.scored = -1;
      write_scores(scores, to + column, width - column, &tally);
    }
  }
  *total = tally;
}
