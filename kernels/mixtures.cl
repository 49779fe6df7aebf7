// From the maps of a few eigen-templates to those of the many poses that they span.
#if !PRECISE

// `maps` has `count` maps of `area` scores, and after them room for one more for each of the `sectors`. A
// sector has SECTOR_POSES poses, each a weighted sum of the maps; `shares` has a row of their weights for
// each map. A sector's map gets its best score, with that pose's number in the lowest bits, or none where no
// pose can reach `least`. One unit is MIXED_RUN scores.
kernel void best_mixtures(UNITS, global float* maps, int count, int area, global const float* shares,
                          int sectors, float least) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(column, min((int)MIXED_RUN, area - unit * MIXED_RUN)) {
      global float* first = maps + unit * MIXED_RUN + column;
      // No row of weights is longer than 1, so this bounds every pose's square.
      floats energy = 0;
      for (int k = 0; k < count; ++k) energy += LOAD(first + k * area) * LOAD(first + k * area);
      const ints hopeful = (energy >= least * least) & (VECTOR(as_int)(LOAD(first)) != as_int(UNSCORED));
      for (int sector = 0; sector < sectors; ++sector) {
        floats best = -1;
        if (ANY(hopeful)) {
          global const float* own = shares + sector * count * SECTOR_POSES;
          floats scores[SECTOR_POSES];
          UNROLLED for (int i = 0; i < SECTOR_POSES; ++i) scores[i] = 0;
          for (int k = 0; k < count; ++k) {
            const floats score = LOAD(first + k * area);
            UNROLLED for (int i = 0; i < SECTOR_POSES; ++i) scores[i] += own[k * SECTOR_POSES + i] * score;
          }
          UNROLLED for (int i = 0; i < SECTOR_POSES; ++i) {
            const floats marked =
                VECTOR(as_float)((VECTOR(as_int)(within_one(scores[i])) & -SECTOR_POSES) | i);
            best = LARGER(marked, best);
          }
        }
        STORE(PICK(hopeful, best, (floats)(UNSCORED)), first + (count + sector) * area);
      }
    }
  }
}

#endif
