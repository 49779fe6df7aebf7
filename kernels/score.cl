// Turns the sums of the FFT method into scores. Every sum comes with a bound on its error, so a
// placement whose score may miss the promised accuracy is reported as doubtful and computed again.

// Below this error a score is kept; above it, it becomes 0.
#define LARGEST_KEPT_ERROR 0.04f

typedef struct {
  wide sum[SUM_TOTAL];
  floats error[SUM_TOTAL];
} Sums;

// The error allowed in a normalized score. `spread` is the smaller side's variance over its range squared.
INLINE floats tolerance(floats spread, ints opaque_inside, ints quarter_overlap) {
  floats allowed = quarter_overlap & (spread >= 0.004f * 0.004f) ? (floats)(2e-2f) : (floats)(FLT_MAX);
  allowed = quarter_overlap & (spread >= 0.02f * 0.02f) ? (floats)(1e-3f) : allowed;
  return opaque_inside & (spread >= 0.001f * 0.001f) ? (floats)(1e-4f) : allowed;
}

// covariance / sqrt(variance * variance), each given with its error.
INLINE Scores correlation(floats covariance, floats covariance_error, floats pattern, floats pattern_error,
                          floats scene, floats scene_error, floats allowed) {
  const ints varies = (pattern > 4 * pattern_error) & (scene > 4 * scene_error);
  const floats product = pattern * scene;
  const floats inverse = 1 / sqrt(LARGER(product, (floats)(FLT_MIN)));
  const floats score = covariance * inverse;
  const floats error = inverse * (covariance_error + 0.6f * fabs(score) * inverse *
                                                         (scene_error * pattern + pattern_error * scene));
  const ints kept = varies & (product > FLT_MIN) & (error < LARGEST_KEPT_ERROR);
  Scores scores;
  scores.score = kept ? within_one(score) : (floats)(0);
  scores.error = kept ? error : (floats)(0);
  scores.doubt = (kept ? error : (floats)(1)) > allowed ? (floats)(1) : (floats)(0);
  return scores;
}

INLINE Scores normalized(const Sums* sums, int channels, struct Tile tile, ints opaque_inside,
                         ints quarter_overlap) {
  const floats weight = narrow(sums->sum[SUM_WEIGHT]), weight_error = sums->error[SUM_WEIGHT];
  const ints weighed = weight > 4 * weight_error + FLT_MIN;
  wide covariance = sums->sum[SUM_CROSS];
  wide pattern = sums->sum[SUM_PATTERN_SQUARE], scene = sums->sum[SUM_SCENE_SQUARE];
  floats covariance_error = sums->error[SUM_CROSS];
  floats pattern_error = sums->error[SUM_PATTERN_SQUARE], scene_error = sums->error[SUM_SCENE_SQUARE];

  const wide one = widen((floats)(1));
  const wide share = channels > 0 ? wide_div(one, wide_choose(weighed, sums->sum[SUM_WEIGHT], one)) : one;
  for (int c = 0; c < 3; ++c) {
    if (c >= channels) break;
    const wide p = sums->sum[SUM_PATTERN_VALUE + c], s = sums->sum[SUM_SCENE_VALUE + c];
    const wide p_mean = wide_mul(p, share), s_mean = wide_mul(s, share);
    covariance = wide_sub(covariance, wide_mul(p_mean, s));
    pattern = wide_sub(pattern, wide_mul(p_mean, p));
    scene = wide_sub(scene, wide_mul(s_mean, s));

    const floats p_size = fabs(narrow(p_mean)), s_size = fabs(narrow(s_mean));
    const floats p_error = sums->error[SUM_PATTERN_VALUE + c], s_error = sums->error[SUM_SCENE_VALUE + c];
    covariance_error += p_size * (s_error + s_size * weight_error) + s_size * p_error;
    pattern_error += p_size * (2 * p_error + p_size * weight_error);
    scene_error += s_size * (2 * s_error + s_size * weight_error);
  }

  const floats p_spread = (narrow(pattern) + pattern_error) * (1 / (tile.pattern_range * tile.pattern_range));
  const floats s_spread = (narrow(scene) + scene_error) * (1 / (tile.scene_range * tile.scene_range));
  const floats spread = weighed ? SMALLER(p_spread, s_spread) / weight : (floats)(1);
  return correlation(narrow(covariance), covariance_error, weighed ? narrow(pattern) : (floats)(0),
                     pattern_error, narrow(scene), scene_error,
                     tolerance(spread, opaque_inside, quarter_overlap));
}

// With P = centre + factor * p on each side, the sum of (P - S)^2 follows from the same sums.
INLINE Scores difference(const Sums* sums, struct Scoring scoring, struct Tile tile, ints quarter_overlap) {
  const wide p_factor = wide_pair(tile.pattern_factor), s_factor = wide_pair(tile.scene_factor);
  const float p_size = tile.pattern_factor.high, s_size = tile.scene_factor.high;
  const wide cross = wide_mul(s_factor, sums->sum[SUM_CROSS]);
  wide total = wide_add(
      wide_mul(p_factor, wide_sub(wide_mul(p_factor, sums->sum[SUM_PATTERN_SQUARE]), wide_add(cross, cross))),
      wide_mul(s_factor, wide_mul(s_factor, sums->sum[SUM_SCENE_SQUARE])));
  floats error = p_size * (p_size * sums->error[SUM_PATTERN_SQUARE] + 2 * s_size * sums->error[SUM_CROSS]) +
                 s_size * s_size * sums->error[SUM_SCENE_SQUARE];
  for (int c = 0; c < 3; ++c) {
    if (c >= scoring.channels) break;
    const wide gap = wide_pair(tile.centre_gap[c]);
    const wide offset = wide_sub(wide_mul(p_factor, sums->sum[SUM_PATTERN_VALUE + c]),
                                 wide_mul(s_factor, sums->sum[SUM_SCENE_VALUE + c]));
    total = wide_add(total,
                     wide_mul(gap, wide_add(wide_add(offset, offset), wide_mul(gap, sums->sum[SUM_WEIGHT]))));
    const float gap_size = fabs(tile.centre_gap[c].high);
    error += gap_size * (2 * (p_size * sums->error[SUM_PATTERN_VALUE + c] +
                              s_size * sums->error[SUM_SCENE_VALUE + c]) +
                         gap_size * sums->error[SUM_WEIGHT]);
  }

  const floats weight = narrow(sums->sum[SUM_WEIGHT]), least_weight = 4 * sums->error[SUM_WEIGHT] + FLT_MIN;
  const floats share = 1 / (LARGER(weight, least_weight) * scoring.channels);
  const floats mean = LARGER(narrow(total), (floats)(0)) * share;
  error = (error + mean * scoring.channels * sums->error[SUM_WEIGHT]) * share;
  const floats root = sqrt(mean), root_above = sqrt(mean + error);
  // Bounds the change of the root for an error of either sign.
  const floats root_error = error / LARGER(0.5f * (root + root_above), (floats)(FLT_MIN));

  Scores scores;
  scores.error = scaled_finite(SMALLER(root_error, root_above) * tile.gain.high, tile.gain_exponent);
  const ints unsure = (scores.error > scoring.difference_tolerance) | (weight < least_weight);
  // Rounding noise must not pass for a match.
  scores.score = 1 - scaled_finite((unsure ? root_above : root) * tile.gain.high, tile.gain_exponent);
  scores.doubt = unsure & quarter_overlap ? (floats)(1) : (floats)(0);
  return scores;
}

INLINE Scores raw(floats cross, float error, struct Tile tile) {
  Scores scores;
  scores.score = scaled_finite(cross * tile.gain.high, tile.gain_exponent);
  scores.error = scores.doubt = scaled_finite((floats)(error * tile.gain.high), tile.gain_exponent);
  return scores;
}

// The part of a sum's error that is the same all over a tile.
INLINE float tile_error(int which, struct Sum sum, struct Scoring scoring, struct Tile tile,
                        global const float* peaks) {
  float error = sum.error;
  if (which == SUM_CROSS || which == SUM_SCENE_SQUARE || which >= SUM_SCENE_VALUE) error *= tile.bound;
  if (which == SUM_SCENE_SQUARE) error *= tile.bound;
  return sum.from == FROM_PRODUCT ? error + scoring.peak_error * peaks[sum.index] : error;
}

INLINE struct Box moved(struct Box box, int x, int y) {
  box.x += x;
  box.y += y;
  return box;
}

// One unit is ROW_GROUP rows of one tile.
kernel void score(UNITS, struct Scoring scoring, global const struct Sum* recipe,
                  global const struct Tile* tiles, global const struct Window* windows, int first_tile,
                  global const real_scalar* products, struct Planes planes, global const float* all_peaks,
                  global const wide_scalar* scene_tables, struct Planes scene_layout,
                  global const wide_scalar* pattern_tables, struct Planes pattern_layout,
                  struct Window pattern_window, global float* map, global struct Summary* summaries,
                  local float* shared) {
  const int groups = planes.height / ROW_GROUP;
  const struct Box pattern_box = scoring.pattern_weighted, scene_box = scoring.scene_weighted;
  const int sum_count = scoring.measure == MEASURE_RAW     ? SUM_CROSS + 1
                        : scoring.measure == MEASURE_PHASE ? SUM_SCENE_SQUARE + 1
                                                           : SUM_SCENE_VALUE + scoring.channels;
  // The common cases skip the recipe wherever the pattern lies wholly inside the scene.
  const bool plain = scoring.opaque && recipe[SUM_CROSS].from == FROM_PRODUCT &&
                     (scoring.measure == MEASURE_NORMALIZED && scoring.channels == 1 &&
                      recipe[SUM_SCENE_VALUE].from == FROM_SCENE_TABLE);
  const bool plain_raw = scoring.measure == MEASURE_RAW && recipe[SUM_COUNT].from == FROM_AREA;

  FOR_EACH_UNIT {
    const int index = unit / groups, top = unit % groups * ROW_GROUP;
    const struct Tile tile = tiles[first_tile + index];
    const struct Window window = windows[first_tile + index];
    const struct Box box = tile.placements;
    const int bottom = min(top + ROW_GROUP, box.height);
    float errors[SUM_TOTAL];
    for (int which = 0; which < sum_count; ++which)
      errors[which] = tile_error(which, recipe[which], scoring, tile, all_peaks + (first_tile + index) * planes.slots);
    const float cross_error = errors[SUM_CROSS];

    int plain_begin = 0, plain_end = 0;
    wide share = WIDE_ZERO, pattern_mean = WIDE_ZERO;
    floats pattern_variance = 0, pattern_error = 0, pattern_spread = 0, mean_error = 0;
    if (plain) {
      plain_begin = (max(-box.x, 0) + LANES - 1) & -LANES;
      plain_end = min(scene_box.width - pattern_box.width + 1 - box.x, box.width) & -LANES;
      const size_t corner = (size_t)(pattern_layout.height - 1) * pattern_layout.pitch + TABLE_MARGIN +
                            pattern_layout.width;
      const wide sum =
          (wide)(pattern_tables[plane_row(pattern_layout, 0, recipe[SUM_PATTERN_VALUE].index, 0) + corner]);
      const wide squares =
          (wide)(pattern_tables[plane_row(pattern_layout, 0, recipe[SUM_PATTERN_SQUARE].index, 0) + corner]);
      share = wide_div(widen((floats)(1)), shared_area(pattern_box, pattern_box, 0, 0));
#if LANES == 8
      share = share.s0;
#endif
      pattern_mean = wide_mul(sum, share);
      pattern_variance = narrow(wide_sub(squares, wide_mul(pattern_mean, sum)));
      pattern_error = errors[SUM_PATTERN_SQUARE] + 2 * fabs(narrow(pattern_mean)) * errors[SUM_PATTERN_VALUE];
      pattern_spread =
          (pattern_variance + pattern_error) * narrow(share) / (tile.pattern_range * tile.pattern_range);
      mean_error = fabs(narrow(pattern_mean)) * errors[SUM_SCENE_VALUE] + tile.bound * errors[SUM_PATTERN_VALUE];
    }

    Tally tally = empty_tally();
    for (int row = top; row < bottom; ++row) {
      const int y = box.y + row;
      global float* to = map_row(map, scoring.map, box.x, y);
      global const real_scalar* cross = products + plane_row(planes, index, 0, row);
      const bool rows_inside = y >= 0 && y + pattern_box.height <= scene_box.height;
      int skipped = 0;

      if (plain && rows_inside && plain_begin < plain_end) {
        skipped = plain_end - plain_begin;
        const size_t left = (size_t)(y - window.y) * scene_layout.pitch + TABLE_MARGIN + (box.x - window.x);
        const size_t right = pattern_box.width, down = (size_t)pattern_box.height * scene_layout.pitch;
        global const wide_scalar* values =
            scene_tables + plane_row(scene_layout, index, recipe[SUM_SCENE_VALUE].index, 0) + left;
        global const wide_scalar* squares =
            scene_tables + plane_row(scene_layout, index, recipe[SUM_SCENE_SQUARE].index, 0) + left;
        const float scene_error = errors[SUM_SCENE_SQUARE] + 2 * tile.bound * errors[SUM_SCENE_VALUE];
        const floats to_spread = narrow(share) / (tile.scene_range * tile.scene_range);
#define WINDOW_SUM(table) \
  wide_sub(wide_sub(LOAD(table + down + right), LOAD(table + right)), wide_sub(LOAD(table + down), LOAD(table)))
        FOR_EACH_COLUMN(i, skipped) {
          const int column = plain_begin + i;
          const wide sum = WINDOW_SUM(values + column);
          const floats variance =
              narrow(wide_sub(WINDOW_SUM(squares + column), wide_mul(wide_mul(sum, share), sum)));
          const floats covariance =
              narrow(wide_sub(real_to_wide(LOAD(cross + column)), wide_mul(pattern_mean, sum)));
          const floats spread = (variance + scene_error) * to_spread;
          Scores scores =
              correlation(covariance, cross_error + mean_error, pattern_variance, pattern_error, variance,
                          scene_error, tolerance(SMALLER(spread, pattern_spread), -1, 0));
          scores.scored = -1;
          write_scores(scores, to + column, LANES, &tally);
        }
      } else if (plain_raw) {
        skipped = box.width;
        FOR_EACH_COLUMN(column, box.width) {
          Scores scores = raw(real_to_float(LOAD(cross + column)), cross_error, tile);
          scores.scored = -1;
          write_scores(scores, to + column, box.width - column, &tally);
        }
      }

      FOR_EACH_COLUMN(rest, box.width - skipped) {
        const int column = rest < plain_begin ? rest : rest + skipped;
        const int x = box.x + column;
        Sums sums;
#pragma nounroll
        for (int which = 0; which < sum_count; ++which) {
          const struct Sum source = recipe[which];
          wide sum = WIDE_ZERO;
          floats error = errors[which];
          if (source.from == FROM_PRODUCT) {
            sum = real_to_wide(LOAD(products + plane_row(planes, index, source.index, row) + column));
          } else if (source.from != FROM_NOWHERE) {
            const struct Box scene = which == SUM_COUNT ? scoring.scene_counted : scene_box;
            const struct Box pattern = which == SUM_COUNT ? scoring.pattern_counted : pattern_box;
            if (source.from == FROM_AREA) {
              sum = shared_area(scene, pattern, x, y);
            } else if (source.from == FROM_SCENE_TABLE) {
              sum = table_sum(scene_tables + plane_row(scene_layout, index, source.index, 0), scene_layout,
                              moved(pattern, x - window.x, y - window.y), 1);
            } else {
              sum = table_sum(pattern_tables + plane_row(pattern_layout, 0, source.index, 0), pattern_layout,
                              moved(scene, -x - pattern_window.x, -y - pattern_window.y), -1);
            }
            if (which != SUM_COUNT) error += scoring.rounding * fabs(narrow(sum));
          }
          sums.sum[which] = sum;
          sums.error[which] = error;
        }

        const floats overlap = narrow(sums.sum[SUM_COUNT]) / scoring.smaller_count;
        const ints quarter_overlap = overlap > 0.249f;
        Scores scores;
        if (scoring.measure == MEASURE_RAW) {
          scores = raw(narrow(sums.sum[SUM_CROSS]), cross_error, tile);
        } else if (scoring.measure == MEASURE_DIFFERENCE) {
          scores = difference(&sums, scoring, tile, quarter_overlap);
        } else {
          // Whitened values have no mean to take out, and no promise of four digits.
          const bool phase = scoring.measure == MEASURE_PHASE;
          const ints left = x + LANE_INDEX;
          const int width = scoring.opaque && rows_inside && !phase ? scene_box.width : 0;
          scores = normalized(&sums, phase ? 0 : scoring.channels, tile,
                              (left >= 0) & (left + pattern_box.width <= width), quarter_overlap);
          // A few shared pixels agree by chance; this keeps the borders from making peaks.
          if (phase) scores.score *= sqrt(clamp(4 * overlap, 0.0f, 1.0f));
        }
        const floats margin = narrow(wide_sub(sums.sum[SUM_COUNT], wide_pair(scoring.least_count)));
        scores.scored = margin > 0;
        scores.doubt = scores.scored ? scores.doubt : (floats)(0);
        // A count is a whole number, so an error under a half leaves no doubt.
        if (errors[SUM_COUNT] > 0.45f)
          scores.doubt = fabs(margin) < errors[SUM_COUNT] ? (floats)(FLT_MAX) : scores.doubt;
        write_scores(scores, to + column, box.width - column, &tally);
      }
    }
    write_summary(tally, summaries + (size_t)first_tile * groups + unit, shared);
  }
}
