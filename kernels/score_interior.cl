// Scores placements where the pattern lies wholly on opaque pixels, so that its side is the same everywhere.
// This is most of most jobs.

// A sum over the whole pattern.
INLINE wide pattern_total(Sources* in, int which) {
  const struct Sum source = in->recipe[which];
  const struct Box box = in->scoring.pattern_weighted;
  if (source.from == FROM_AREA) return wide_mul(widen((floats)(box.width)), widen((floats)(box.height)));
  const TableRow row = table_row(&in->pattern_tables, source.index, 0, box.height);
  return sums_before(row, row.width);
}

// The pattern's side of the score.
typedef struct {
  wide share, mean[3];
  floats weight, variance, variance_error, spread;
  floats covariance_error, square_error, to_spread;
  // A scene mean's size is multiplied by these to give the errors that it brings.
  floats to_covariance_error[3], to_scene_error[3];
  // No error is over this polynomial in the reciprocal of the score's denominator.
  floats most_error[3], least_tolerance;
} Interior;

BULKY Interior interior_of(Sources* in, int channels) {
  Interior own;
  const wide weight = pattern_total(in, SUM_WEIGHT);
  own.weight = narrow(weight);
  own.covariance_error = tile_error(in, SUM_CROSS);
  if (in->scoring.measure == MEASURE_EDGES) return own;

  own.share = wide_div(widen((floats)(1)), weight);
  const floats weight_error = tile_error(in, SUM_WEIGHT) + in->scoring.rounding * own.weight;
  wide variance = pattern_total(in, SUM_PATTERN_SQUARE);
  own.variance_error = tile_error(in, SUM_PATTERN_SQUARE) + in->scoring.rounding * narrow(variance);
  own.square_error = tile_error(in, SUM_SCENE_SQUARE);
  floats covariance_slope = 0, scene_slope = 0;
  for (int c = 0; c < 3; ++c) {
    if (c >= channels) break;
    const wide sum = pattern_total(in, SUM_PATTERN_VALUE + c);
    own.mean[c] = wide_mul(sum, own.share);
    variance = wide_sub(variance, wide_mul(own.mean[c], sum));
    const floats size = fabs(narrow(own.mean[c])), scene_error = tile_error(in, SUM_SCENE_VALUE + c);
    const floats error = tile_error(in, SUM_PATTERN_VALUE + c) + 2 * size * weight_error;
    own.variance_error += 2 * size * error;
    own.covariance_error += size * scene_error;
    covariance_slope += own.to_covariance_error[c] = error;
    scene_slope += own.to_scene_error[c] = 2 * scene_error + in->tile.bound * weight_error;
  }
  own.variance = LARGER(narrow(variance), (floats)(0));
  own.to_spread = narrow(own.share) / (in->tile.scene_range * in->tile.scene_range);
  own.spread = (narrow(variance) + own.variance_error) * narrow(own.share) /
               (in->tile.pattern_range * in->tile.pattern_range);
  own.least_tolerance = tolerance((floats)(1), (ints)(in->scoring.opaque ? -1 : 0), -1);
  own.most_error[0] = 0.6f * own.variance_error / LARGER(own.variance, (floats)(FLT_MIN));
  own.most_error[1] = own.covariance_error + in->tile.bound * covariance_slope;
  // Never 0, so that a denominator of 0 always counts as a large error.
  own.most_error[2] = 0.6f * own.variance * (own.square_error + in->tile.bound * scene_slope) + 1e-30f;
  return own;
}

// A sum of the scene under the whole pattern, along one row of placements.
typedef struct {
  TableRow table;
  global const real_scalar* product;
} SceneSums;

INLINE SceneSums scene_sums(Sources* in, bool tabled, int which, int row) {
  const int index = in->recipe[which].index, top = in->tile.placements.y + row - in->scene_origin.y;
  SceneSums sums = {{0}, product_row(in, index, row)};
  if (tabled)
    sums.table = table_row(&in->scene_tables, index, top, top + in->scoring.pattern_weighted.height);
  return sums;
}

typedef struct {
  bool tabled;
  int left, right;  // the pattern's sides in the tables, at the row's first placement
  global const real_scalar* cross;
  SceneSums squares, values[3];
} SceneRow;

INLINE wide scene_sum(const SceneRow* row, SceneSums sums, int column) {
  if (!row->tabled) return real_to_wide(LOAD(sums.product + column));
  return wide_sub(sums_before(sums.table, row->right + column), sums_before(sums.table, row->left + column));
}

typedef struct {
  floats covariance, variance, mean[3];
} Moments;

INLINE Moments moments_at(const SceneRow* row, const Interior* pattern, int channels, int column) {
  wide covariance = real_to_wide(LOAD(row->cross + column)), variance = scene_sum(row, row->squares, column);
  Moments moments;
  for (int c = 0; c < 3; ++c) {
    if (c >= channels) break;
    const wide sum = scene_sum(row, row->values[c], column), mean = wide_mul(sum, pattern->share);
    covariance = wide_sub(covariance, wide_mul(pattern->mean[c], sum));
    variance = wide_sub(variance, wide_mul(mean, sum));
    moments.mean[c] = narrow(mean);
  }
  moments.covariance = narrow(covariance);
  moments.variance = narrow(variance);
  return moments;
}

// Scores whole vectors with one rough bound on all their errors, which takes a third of the arithmetic.
// Returns whether that bound is small enough.
INLINE bool score_quickly(const Sources* in, const SceneRow* scene, const Interior* pattern, int channels,
                          int begin, int end, global float* to, Tally* tally) {
  global const real_scalar* next_cross = scene->cross + in->planes.pitch;
  global const float* next_to = to + in->scoring.map.width;
  floats low = 1, high = -1, largest = 0;
  for (int column = begin; column < end; column += LANES) {
    const Moments moments = moments_at(scene, pattern, channels, column);
    const floats inverse = 1 / sqrt(LARGER(pattern->variance * moments.variance, (floats)(FLT_MIN)));
    // Adding zero turns a negative zero into a plain one.
    const floats score = within_one(moments.covariance * inverse) + 0.0f;
    STORE(score, to + column);
    low = SMALLER(score, low);
    high = LARGER(score, high);
    largest = LARGER(inverse, largest);
    PREFETCH(next_cross + column);
    PREFETCH(next_to + column);
  }
  const floats error =
      pattern->most_error[0] + largest * (pattern->most_error[1] + largest * pattern->most_error[2]);
  if (ANY(error >= pattern->least_tolerance)) return false;
  tally->low = LARGER(-low, tally->low);
  tally->high = LARGER(high, tally->high);
  tally->reach = LARGER(high + error, tally->reach);
  return true;
}

INLINE Scores scores_inside(const Interior* pattern, Moments scene, int channels, ints opaque) {
  floats scene_error = pattern->square_error, covariance_error = pattern->covariance_error;
  for (int c = 0; c < 3; ++c) {
    if (c >= channels) break;
    scene_error += fabs(scene.mean[c]) * pattern->to_scene_error[c];
    covariance_error += fabs(scene.mean[c]) * pattern->to_covariance_error[c];
  }
  const floats spread = SMALLER((scene.variance + scene_error) * pattern->to_spread, pattern->spread);
  Scores scores = correlation(scene.covariance, covariance_error, pattern->variance, pattern->variance_error,
                              scene.variance, scene_error, tolerance(spread, opaque, -1));
  scores.scored = -1;
  return scores;
}

INLINE void score_normalized_inside(Sources* in, const Interior* shared_pattern, int channels, int row,
                                    int begin, int end, Tally* total) {
  SceneRow scene;
  scene.tabled = in->recipe[SUM_SCENE_SQUARE].from == FROM_SCENE_TABLE;
  scene.left = in->tile.placements.x - in->scene_origin.x;
  scene.right = scene.left + in->scoring.pattern_weighted.width;
  scene.cross = product_row(in, 0, row);
  scene.squares = scene_sums(in, scene.tabled, SUM_SCENE_SQUARE, row);
  UNROLLED for (int c = 0; c < 3; ++c) if (c < channels) scene.values[c] =
      scene_sums(in, scene.tabled, SUM_SCENE_VALUE + c, row);

  const Interior pattern = *shared_pattern;
  const ints opaque = in->scoring.opaque ? -1 : 0;
  global float* to = tile_row(in, row);
  Tally tally = *total;
  ROLLED for (int first = begin + ITEM * LANES; first < end; first += ITEMS * LANES * GATHERED) {
    const int last = min(first + LANES * GATHERED, end), whole = last & -LANES;
    const bool quick = LANES == 8 && first < whole &&
                       score_quickly(in, &scene, &pattern, channels, first, whole, to, &tally);
    ROLLED for (int column = quick ? whole : first; column < last; column += LANES) write_scores(
        scores_inside(&pattern, moments_at(&scene, &pattern, channels, column), channels, opaque),
        to + column, end - column, &tally);
  }
  *total = tally;
}

INLINE void score_edges_inside(const Sources* in, const Interior* pattern, int row, int begin, int end,
                               Tally* total) {
  const struct Scoring scoring = in->scoring;
  const struct Tile tile = in->tile;
  const floats weight = pattern->weight, error = pattern->covariance_error;
  global const real_scalar* from = product_row(in, 0, row);
  global float* to = tile_row(in, row);
  Tally tally = *total;
  ROLLED for (int column = begin + ITEM * LANES; column < end; column += ITEMS * LANES) {
    Scores scores = edges(real_to_float(LOAD(from + column)), error, weight, scoring, tile);
    scores.scored = -1;
    write_scores(scores, to + column, end - column, &tally);
  }
  *total = tally;
}

BULKY void score_interior(Sources* in, const Interior* pattern, int row, int begin, int end, Tally* tally) {
  if (in->scoring.measure == MEASURE_EDGES) {
    score_edges_inside(in, pattern, row, begin, end, tally);
  } else if (DOUBLES && in->scoring.channels == 1) {
    // The copy for one channel is quicker, but not worth compiling for pairs of floats.
    score_normalized_inside(in, pattern, 1, row, begin, end, tally);
  } else {
    score_normalized_inside(in, pattern, DOUBLES ? 3 : in->scoring.channels, row, begin, end, tally);
  }
}
