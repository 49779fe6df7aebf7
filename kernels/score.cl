// The kernels that score tiles, and summarise each ROW_GROUP rows of them.

// One unit is `band_rows` rows of one tile. A CPU's work-item has `room_size` numbers of `room` for its
// tables.
#define SCORING                                                                                    \
  UNITS, struct Scoring scoring, global const struct Sum *recipe, global const struct Tile *tiles, \
      global const struct Window *windows, int first_tile, int band_rows,                          \
      global const real_scalar *products, struct Planes planes, global const float *peaks,         \
      global const real_scalar *scene_planes, global const wide_scalar *scene_tables,              \
      struct Tabling scene_tabling, global const real_scalar *pattern_planes,                      \
      global const wide_scalar *pattern_tables, struct Tabling pattern_tabling,                    \
      struct Window pattern_window, global wide_scalar *room, int room_size, global float *map,    \
      global struct Summary *summaries, local float4 *shared

// Declares the unit's sources `in`, its first row `top`, and the `summary` of that row's group.
#define BEGIN_SCORING_UNIT                                                                                \
  const int bands = (planes.height - 1) / band_rows + 1, index = unit / bands, tile = first_tile + index; \
  global wide_scalar* own_room = room + get_group_id(0) * room_size;                                      \
  Sources in = {                                                                                          \
      scoring,                                                                                            \
      tiles[tile],                                                                                        \
      recipe,                                                                                             \
      peaks + tile * planes.slots,                                                                        \
      products + plane_row(planes, index, 0, 0),                                                          \
      planes,                                                                                             \
      tables_of(scene_tabling, scene_planes, scene_tables, index, own_room),                              \
      tables_of(pattern_tabling, pattern_planes, pattern_tables, 0,                                       \
                own_room + 2 * scene_tabling.tables.slots * (scene_tabling.planes.width + ROW_GROUP)),    \
      MAKE(int2)(windows[tile].x, windows[tile].y),                                                       \
      MAKE(int2)(pattern_window.x, pattern_window.y),                                                     \
      map};                                                                                               \
  const int top = unit % bands * band_rows;                                                               \
  global struct Summary* summary = summaries + ((size_t)tile * planes.height + top) / ROW_GROUP

// The columns of a row that score_interior takes, from x up to y.
INLINE int2 interior_columns(const Sources* in, int row) {
  const struct Box box = in->tile.placements, interior = in->scoring.interior;
  const int begin = (max(interior.x - box.x, 0) + LANES - 1) & -LANES,
            end = interior.x + interior.width - box.x;
  const int whole_end = end >= box.width ? box.width : end & -LANES;
  const bool any_columns =
      box.y + row >= interior.y && box.y + row < interior.y + interior.height && begin < whole_end;
  return any_columns ? MAKE(int2)(begin, whole_end) : MAKE(int2)(0, 0);
}

INLINE void score_outside(Sources* in, int row, int2 interior, Tally* tally) {
  if (in->scoring.measure == MEASURE_RAW && in->recipe[SUM_COUNT].from == FROM_AREA) {
    score_products(in, row, tally);
    return;
  }
#pragma nounroll
  for (int side = 0; side < 2; ++side) {
    const int begin = side == 0 ? 0 : interior.y, end = side == 0 ? interior.x : in->tile.placements.width;
    if (begin < end) score_generally(in, row, begin, end, tally);
  }
}

#if LANES == 8

// Row after row, since the tables slide.
kernel void score(SCORING) {
  FOR_EACH_UNIT {
    BEGIN_SCORING_UNIT;
    Interior pattern;
    bool known = false;
    for (int group = top; group < min(top + band_rows, planes.height); group += ROW_GROUP) {
      Tally tally = empty_tally();
#pragma nounroll
      for (int row = group; row < min(group + ROW_GROUP, in.tile.placements.height); ++row) {
        const int2 interior = interior_columns(&in, row);
        if (interior.y > 0) {
          if (!known) pattern = interior_of(&in, scoring.channels);
          known = true;
          score_interior(&in, &pattern, row, interior.x, interior.y, &tally);
        }
        score_outside(&in, row, interior, &tally);
      }
      write_summary(tally, summary++, false, shared);
    }
  }
}

#else

// A band is one group of rows. The interior has a kernel of its own, since the general code's registers would
// leave a GPU with too few work-items.
kernel void score_inside(SCORING) {
  FOR_EACH_UNIT {
    BEGIN_SCORING_UNIT;
    const Interior pattern = interior_of(&in, scoring.channels);
    Tally tally = empty_tally();
    ROLLED for (int row = top; row < min(top + ROW_GROUP, in.tile.placements.height); ++row) {
      const int2 interior = interior_columns(&in, row);
      score_interior(&in, &pattern, row, interior.x, interior.y, &tally);
    }
    write_summary(tally, summary, false, shared);
  }
}

// Follows score_inside, unless the interior is empty.
kernel void score(SCORING) {
  FOR_EACH_UNIT {
    BEGIN_SCORING_UNIT;
    Tally tally = empty_tally();
    ROLLED for (int row = top; row < min(top + ROW_GROUP, in.tile.placements.height); ++row)
        score_outside(&in, row, interior_columns(&in, row), &tally);
    write_summary(tally, summary, scoring.interior.width > 0, shared);
  }
}

#endif
