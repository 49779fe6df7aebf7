// Picks the peaks of a band of the map, so that only they leave the device.
#if !PRECISE

INLINE bool is_scored(float value) {
  return as_uint(value) != as_uint(UNSCORED);
}

INLINE bool is_peak(global float* map, struct Box held, int x, int y, struct PeakStrip strip) {
  const float value = *map_row(map, held, x, y);
  if (!(value >= strip.least) || !is_scored(value)) return false;
  for (int row = max(y - 1, held.y); row < min(y + 2, held.y + held.height); ++row) {
    for (int column = max(x - 1, held.x); column < min(x + 2, held.x + held.width); ++column) {
      const float neighbour = *map_row(map, held, column, row);
      if (neighbour > value + strip.error && is_scored(neighbour)) return false;
    }
  }
  return true;
}

// `found[0].x` counts the records, which follow it in no particular order for as long as there is room.
INLINE void list_peak(struct Peak peak, global struct Peak* found, int room) {
  if (peak.count == 0) return;
  const int index = atomic_inc(&found->x);
  if (index < room) found[index + 1] = peak;
}

// A plateau would otherwise take a record for every placement.
BULKY void list_run(global float* map, struct Box held, int left, int right, int y, struct PeakStrip strip,
                    global struct Peak* found, int room) {
  struct Peak run = {left, y, 0, 0, strip.error};
#pragma nounroll
  for (int x = left; x < right; ++x) {
    if (!is_peak(map, held, x, y, strip)) continue;
    const float value = *map_row(map, held, x, y);
    if (run.count == 0 || x > run.x + run.count || fabs(value - run.score) > strip.error / 2) {
      list_peak(run, found, room);
      run.x = x;
      run.count = 0;
      run.score = value;
    }
    ++run.count;
  }
  list_peak(run, found, room);
}

// One unit is one strip. The map starts after `skipped` scores.
kernel void peaks(UNITS, global float* map, int skipped, struct Box held,
                  global const struct PeakStrip* strips, global struct Peak* found, int room) {
  enum { RUN = 32 };
  map += skipped;
  FOR_EACH_UNIT {
    const struct PeakStrip strip = strips[unit];
    const struct Box box = strip.placements;
    const int runs = (box.width + RUN - 1) / RUN;
    // Once the list has overflowed, the host starts again with fewer strips.
    if (LANES > 1 && atomic_add(&found->x, 0) > room) return;
    for (int index = ITEM; index < runs * box.height; index += ITEMS) {
      const int left = box.x + index % runs * RUN, right = min(left + RUN, box.x + box.width),
                y = box.y + index / runs;
      bool wanted = LANES == 1 || right - left < RUN;
      for (int x = left; !wanted && x < right; x += LANES)
        wanted = ANY(LOAD(map_row(map, held, x, y)) >= strip.least);
      if (wanted) list_run(map, held, left, right, y, strip, found, room);
    }
  }
}

#endif
