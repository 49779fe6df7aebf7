// Gathers each placement's sums from products, tables and geometry, and writes its score.

// Where one tile's sums are.
typedef struct {
  struct Scoring scoring;
  struct Tile tile;
  global const struct Sum* recipe;
  global const float* peaks;
  global const real_scalar* products;
  global const wide_scalar *scene_tables, *pattern_tables;
  struct Planes planes, scene_layout, pattern_layout;
  int2 scene_origin, pattern_origin;  // the pixels at the tables' corners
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

INLINE global float* tile_row(const Sources* in, global float* map, int row) {
  return map_row(map, in->scoring.map, in->tile.placements.x, in->tile.placements.y + row);
}

// Any measure at any placements: the columns of `area` outside those from `gap` for `skipped`.
BULKY void score_generally(const Sources* in, struct Box area, int gap, int skipped, global float* map,
                           Tally* tally) {
  const struct Scoring scoring = in->scoring;
  const int sum_count = scoring.measure == MEASURE_RAW || scoring.measure == MEASURE_EDGES ? SUM_CROSS + 1
                        : scoring.measure == MEASURE_PHASE ? SUM_SCENE_SQUARE + 1
                                                           : SUM_SCENE_VALUE + scoring.channels;
  if (ITEM * LANES >= area.width - skipped) return;
  float errors[SUM_TOTAL];
#pragma nounroll
  for (int which = 0; which < sum_count; ++which) errors[which] = tile_error(in, which);

  for (int row = area.y; row < area.y + area.height; ++row) {
    FOR_EACH_COLUMN(rest, area.width - skipped) {
      const int column = rest < gap ? rest : rest + skipped;
      const int2 at = MAKE(int2)(in->tile.placements.x + column, in->tile.placements.y + row);
      Sums sums;
#pragma nounroll
      for (int which = 0; which < sum_count; ++which) {
        const struct Sum source = in->recipe[which];
        const struct Box scene = which == SUM_COUNT ? scoring.scene_counted : scoring.scene_weighted;
        const struct Box pattern = which == SUM_COUNT ? scoring.pattern_counted : scoring.pattern_weighted;
        wide sum = WIDE_ZERO;
        floats error = errors[which];
        if (source.from == FROM_PRODUCT) {
          sum = real_to_wide(LOAD(in->products + plane_row(in->planes, 0, source.index, row) + column));
        } else if (source.from == FROM_AREA) {
          sum = shared_area(scene, pattern, at.x, at.y);
        } else if (source.from != FROM_NOWHERE) {
          sum = source.from == FROM_SCENE_TABLE
                    ? table_sum(in->scene_tables + plane_row(in->scene_layout, 0, source.index, 0),
                                in->scene_layout, moved(pattern, at - in->scene_origin), 1)
                    : table_sum(in->pattern_tables + plane_row(in->pattern_layout, 0, source.index, 0),
                                in->pattern_layout, moved(scene, -at - in->pattern_origin), -1);
          error += scoring.rounding * fabs(narrow(sum));
        }
        sums.sum[which] = sum;
        sums.error[which] = error;
      }

      const floats overlap = narrow(sums.sum[SUM_COUNT]) * (1 / scoring.smaller_count);
      const ints quarter_overlap = overlap > 0.249f;
      Scores scores;
      if (scoring.measure == MEASURE_RAW) {
        scores = raw(narrow(sums.sum[SUM_CROSS]), errors[SUM_CROSS], in->tile);
      } else if (scoring.measure == MEASURE_EDGES) {
        scores = edges(narrow(sums.sum[SUM_CROSS]), sums.error[SUM_CROSS], narrow(sums.sum[SUM_WEIGHT]),
                       scoring, in->tile);
      } else if (scoring.measure == MEASURE_DIFFERENCE) {
        scores = difference(&sums, scoring, in->tile, quarter_overlap);
      } else {
        // Whitened values have no mean to take out, and no promise of four digits.
        const bool phase = scoring.measure == MEASURE_PHASE;
        const ints opaque_inside = inside(scoring.opaque_inside, at.x, at.y);
        scores = normalized(&sums, phase ? 0 : scoring.channels, in->tile, opaque_inside, quarter_overlap);
        // A few shared pixels agree by chance; this keeps the borders from making peaks.
        if (phase) scores.score *= sqrt(within_one(4 * LARGER(overlap, (floats)(0))));
      }
      const floats margin = narrow(wide_sub(sums.sum[SUM_COUNT], wide_pair(scoring.least_count)));
      scores.scored = margin > 0;
      scores.doubt = PICK(scores.scored, scores.doubt, (floats)(0));
      // A count is a whole number, so an error under a half leaves no doubt.
      if (errors[SUM_COUNT] > 0.45f)
        scores.doubt = PICK(fabs(margin) < errors[SUM_COUNT], (floats)(FLT_MAX), scores.doubt);
      write_scores(scores, tile_row(in, map, row) + column, area.width - column, tally);
    }
  }
}

// `raw` on opaque layers, where every placement is scored.
INLINE void score_products(const Sources* in, struct Box area, global float* map, Tally* tally) {
  const float error = tile_error(in, SUM_CROSS);
  for (int row = area.y; row < area.y + area.height; ++row) {
    FOR_EACH_COLUMN(column, area.width) {
      Scores scores =
          raw(real_to_float(LOAD(in->products + plane_row(in->planes, 0, 0, row) + column)), error, in->tile);
      scores.scored = -1;
      write_scores(scores, tile_row(in, map, row) + column, area.width - column, tally);
    }
  }
}

// A sum over the whole pattern.
INLINE wide pattern_total(const Sources* in, int which) {
  const struct Sum source = in->recipe[which];
  const struct Box box = in->scoring.pattern_weighted;
  if (source.from == FROM_AREA) return wide_mul(widen((floats)(box.width)), widen((floats)(box.height)));
  const struct Planes layout = in->pattern_layout;
  return (wide)(in->pattern_tables[plane_row(layout, 0, source.index, layout.height - 1) + TABLE_MARGIN +
                                   layout.width]);
}

// A sum of the scene under the whole pattern, from plane `index` of the tables or of the products.
INLINE wide scene_total(const Sources* in, bool tabled, int index, int column, int row) {
  if (!tabled) return real_to_wide(LOAD(in->products + plane_row(in->planes, 0, index, row) + column));
  const int2 at = MAKE(int2)(in->tile.placements.x + column, in->tile.placements.y + row) - in->scene_origin;
  const struct Box box = in->scoring.pattern_weighted;
  global const wide_scalar* top =
      in->scene_tables + plane_row(in->scene_layout, 0, index, at.y) + TABLE_MARGIN + at.x;
  global const wide_scalar* bottom = top + (size_t)box.height * in->scene_layout.pitch;
  return wide_sub(wide_sub(LOAD(bottom + box.width), LOAD(top + box.width)),
                  wide_sub(LOAD(bottom), LOAD(top)));
}

// `normalized` with the pattern wholly on opaque pixels, where the pattern's side is the same everywhere.
// This is most of most jobs. `area` is whole vectors.
INLINE Tally score_interior(const Sources* shared_in, int channels, struct Box area, global float* map) {
  // A copy, which the compiler knows that stores to the map leave alone.
  const Sources copy = *shared_in, *in = &copy;
  Tally tally = empty_tally();
  const bool tabled = in->recipe[SUM_SCENE_SQUARE].from == FROM_SCENE_TABLE;
  const int square_index = in->recipe[SUM_SCENE_SQUARE].index;
  const wide weight = pattern_total(in, SUM_WEIGHT), share = wide_div(widen((floats)(1)), weight);
  const floats weight_error = tile_error(in, SUM_WEIGHT) + in->scoring.rounding * narrow(weight);

  wide pattern = pattern_total(in, SUM_PATTERN_SQUARE), p_mean[3];
  floats pattern_error = tile_error(in, SUM_PATTERN_SQUARE) + in->scoring.rounding * narrow(pattern);
  floats covariance_error = tile_error(in, SUM_CROSS);
  const float square_error = tile_error(in, SUM_SCENE_SQUARE);
  // A scene mean's size is multiplied by these to give the errors that it brings.
  floats to_covariance_error[3], to_scene_error[3];
  int value_index[3];
  for (int c = 0; c < 3; ++c) {
    if (c >= channels) break;
    const wide sum = pattern_total(in, SUM_PATTERN_VALUE + c);
    p_mean[c] = wide_mul(sum, share);
    pattern = wide_sub(pattern, wide_mul(p_mean[c], sum));
    const floats p_size = fabs(narrow(p_mean[c])), s_error = tile_error(in, SUM_SCENE_VALUE + c);
    const floats p_error = tile_error(in, SUM_PATTERN_VALUE + c) + 2 * p_size * weight_error;
    pattern_error += 2 * p_size * p_error;
    covariance_error += p_size * s_error;
    to_covariance_error[c] = p_error;
    to_scene_error[c] = 2 * s_error + in->tile.bound * weight_error;
    value_index[c] = in->recipe[SUM_SCENE_VALUE + c].index;
  }
  const floats to_spread = narrow(share) / (in->tile.scene_range * in->tile.scene_range);
  const floats p_spread =
      (narrow(pattern) + pattern_error) * narrow(share) / (in->tile.pattern_range * in->tile.pattern_range);
  const ints opaque = in->scoring.opaque ? -1 : 0;

  for (int row = area.y; row < area.y + area.height; ++row) {
    global float* to = tile_row(in, map, row);
    FOR_EACH_COLUMN(i, area.width) {
      const int column = area.x + i;
      wide covariance = scene_total(in, false, 0, column, row);
      wide scene = scene_total(in, tabled, square_index, column, row);
      floats scene_error = square_error, own_error = covariance_error;
      for (int c = 0; c < 3; ++c) {
        if (c >= channels) break;
        const wide sum = scene_total(in, tabled, value_index[c], column, row), mean = wide_mul(sum, share);
        covariance = wide_sub(covariance, wide_mul(p_mean[c], sum));
        scene = wide_sub(scene, wide_mul(mean, sum));
        const floats size = fabs(narrow(mean));
        scene_error += size * to_scene_error[c];
        own_error += size * to_covariance_error[c];
      }
      const floats spread = (narrow(scene) + scene_error) * to_spread;
      Scores scores =
          correlation(narrow(covariance), own_error, narrow(pattern), pattern_error, narrow(scene),
                      scene_error, tolerance(SMALLER(spread, p_spread), opaque, -1));
      scores.scored = -1;
      write_scores(scores, to + column, LANES, &tally);
    }
  }
  return tally;
}

// The same for `edges`.
INLINE Tally score_edges_inside(const Sources* in, struct Box area, global float* map) {
  const struct Scoring scoring = in->scoring;
  const struct Tile tile = in->tile;
  const floats weight = narrow(pattern_total(in, SUM_WEIGHT)), error = tile_error(in, SUM_CROSS);
  Tally tally = empty_tally();
  for (int row = area.y; row < area.y + area.height; ++row) {
    global const real_scalar* from = in->products + plane_row(in->planes, 0, 0, row) + area.x;
    global float* to = tile_row(in, map, row) + area.x;
    FOR_EACH_COLUMN(i, area.width) {
      Scores scores = edges(real_to_float(LOAD(from + i)), error, weight, scoring, tile);
      scores.scored = -1;
      write_scores(scores, to + i, LANES, &tally);
    }
  }
  return tally;
}

// The part of a unit's rows that score_interior takes.
INLINE struct Box interior_part(const Sources* in, struct Box rows) {
  const struct Box box = in->tile.placements, interior = in->scoring.interior;
  rows.x = (max(interior.x - box.x, 0) + LANES - 1) & -LANES;
  rows.width = max((min(interior.x + interior.width - box.x, box.width) & -LANES) - rows.x, 0);
  if (box.y + rows.y < interior.y || box.y + rows.y + rows.height > interior.y + interior.height)
    rows.width = 0;
  return rows;
}

// One unit is ROW_GROUP rows of one tile. The interior has a kernel of its own, since the general
// code's registers would leave a GPU with too few work-items.
#define SCORING                                                                                           \
  UNITS, struct Scoring scoring, global const struct Sum *recipe, global const struct Tile *tiles,        \
      global const struct Window *windows, int first_tile, global const real_scalar *products,            \
      struct Planes planes, global const float *peaks, global const wide_scalar *scene_tables,            \
      struct Planes scene_layout, global const wide_scalar *pattern_tables, struct Planes pattern_layout, \
      struct Window pattern_window, global float *map, global struct Summary *summaries,                  \
      local float4 *shared

// Declares the unit's sources `in`, its `rows` and its `summary`.
#define BEGIN_SCORING_UNIT                                                                        \
  const int groups = planes.height / ROW_GROUP, index = unit / groups, tile = first_tile + index; \
  const Sources in = {scoring,                                                                    \
                      tiles[tile],                                                                \
                      recipe,                                                                     \
                      peaks + tile * planes.slots,                                                \
                      products + plane_row(planes, index, 0, 0),                                  \
                      scene_tables + plane_row(scene_layout, index, 0, 0),                        \
                      pattern_tables,                                                             \
                      planes,                                                                     \
                      scene_layout,                                                               \
                      pattern_layout,                                                             \
                      MAKE(int2)(windows[tile].x, windows[tile].y),                               \
                      MAKE(int2)(pattern_window.x, pattern_window.y)};                            \
  const int top = unit % groups * ROW_GROUP;                                                      \
  const struct Box rows = {0, top, in.tile.placements.width,                                      \
                           min((int)ROW_GROUP, in.tile.placements.height - top)};                 \
  global struct Summary* summary = summaries + (size_t)first_tile * groups + unit

BULKY Tally tally_interior(const Sources* in, struct Box area, global float* map) {
  if (ITEM * LANES >= area.width) return empty_tally();
  if (in->scoring.measure == MEASURE_EDGES) return score_edges_inside(in, area, map);
  // The copy for one channel is quicker, but not worth compiling for pairs of floats.
  if (DOUBLES && in->scoring.channels == 1) return score_interior(in, 1, area, map);
  return score_interior(in, DOUBLES ? 3 : in->scoring.channels, area, map);
}

kernel void score_inside(SCORING) {
  FOR_EACH_UNIT {
    BEGIN_SCORING_UNIT;
    write_summary(tally_interior(&in, interior_part(&in, rows), map), summary, false, shared);
  }
}

// Follows score_inside, unless the interior is empty.
kernel void score(SCORING) {
  FOR_EACH_UNIT {
    BEGIN_SCORING_UNIT;
    const struct Box done = interior_part(&in, rows);
    Tally tally = empty_tally();
    if (scoring.measure == MEASURE_RAW && recipe[SUM_COUNT].from == FROM_AREA) {
      score_products(&in, rows, map, &tally);
    } else {
      score_generally(&in, rows, done.x, done.width, map, &tally);
    }
    write_summary(tally, summary, scoring.interior.width > 0, shared);
  }
}
