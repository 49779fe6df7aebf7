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
  floats allowed = PICK(quarter_overlap & (spread >= 0.004f * 0.004f), (floats)(2e-2f), (floats)(FLT_MAX));
  allowed = PICK(quarter_overlap & (spread >= 0.02f * 0.02f), (floats)(1e-3f), allowed);
  return PICK(opaque_inside & (spread >= 0.001f * 0.001f), (floats)(1e-4f), allowed);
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
  scores.score = PICK(kept, within_one(score), (floats)(0));
  scores.error = PICK(kept, error, (floats)(0));
  scores.doubt = PICK(PICK(kept, error, (floats)(1)) > allowed, (floats)(1), (floats)(0));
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
  const floats spread = PICK(weighed, SMALLER(p_spread, s_spread) / weight, (floats)(1));
  return correlation(narrow(covariance), covariance_error, PICK(weighed, narrow(pattern), (floats)(0)),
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
    error += gap_size *
             (2 * (p_size * sums->error[SUM_PATTERN_VALUE + c] + s_size * sums->error[SUM_SCENE_VALUE + c]) +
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
  scores.score = 1 - scaled_finite(PICK(unsure, root_above, root) * tile.gain.high, tile.gain_exponent);
  scores.doubt = PICK(unsure & quarter_overlap, (floats)(1), (floats)(0));
  return scores;
}

INLINE Scores raw(floats cross, floats error, struct Tile tile) {
  Scores scores;
  scores.score = scaled_finite(cross * tile.gain.high, tile.gain_exponent);
  scores.error = scores.doubt = scaled_finite(error * tile.gain.high, tile.gain_exponent);
  return scores;
}

// The weighted mean of the products of two layers' directions.
INLINE Scores edges(floats cross, floats error, floats weight, struct Scoring scoring, struct Tile tile) {
  const floats share = scaled_finite((floats)(tile.gain.high), tile.gain_exponent) /
                       LARGER(weight, (floats)(scoring.least_weight));
  Scores scores;
  scores.score = within_one(cross * share);
  scores.error = error * share;
  scores.doubt = 0;
  return scores;
}
