// The filter behind `phase`. It sums differences from the pixel itself, so a flat area gives exactly zero.
// A pixel keeps its weight only if all of its neighbours have some.

INLINE real whitened(global const real_scalar* own, int pitch, const struct Whitening* filter) {
  real sum = REAL_ZERO;
  UNROLLED for (int tap = 1; tap < WHITENING_SIDE * WHITENING_SIDE; ++tap) {
    const real neighbour = LOAD(own - tap / WHITENING_SIDE * pitch - tap % WHITENING_SIDE);
    sum = add(mul(REAL(filter->taps[tap]), sub(LOAD(own), neighbour)), sum);
  }
  return sum;
}

BULKY void whiten_row(global const real_scalar* from, struct Planes from_planes, int channels,
                      struct Whitening filter, struct Window window, int y, global real_scalar* to,
                      struct Planes planes, uint slots) {
  const size_t from_size = (size_t)from_planes.height * from_planes.pitch;
  const bool opaque = from_planes.slots == channels;
  // Programs that are slow to compile as it is do without a copy for the common case.
  if (DOUBLES && !PRECISE && opaque && planes.slots == 1) {
    FOR_EACH_BATCH(first, planes.width) {
      real values[BATCH];
      FOR_EACH_IN_BATCH(i) {
        const int column = batch_column(first, i, planes.width);
        const real value = whitened(from + column, from_planes.pitch, &filter);
        values[i] = choose(inside(window.weighted, window.x + column, y), value, REAL_ZERO);
      }
      PREFETCH(to + planes.pitch + first);
      FOR_EACH_IN_BATCH(i) STORE(values[i], to + batch_column(first, i, planes.width));
    }
    return;
  }
  FOR_EACH_COLUMN(column, planes.width) {
    PREFETCH(to + planes.pitch + column);
    ints present = inside(window.counted, window.x + column, y);
    ints weighted = inside(window.weighted, window.x + column, y);
    Pixel pixel = {{REAL_ZERO, REAL_ZERO, REAL_ZERO}, REAL(1)};
    if (!opaque) {
      global const real_scalar* weights = from + channels * from_size + column;
      pixel.weight = LOAD(weights);
      present &= real_to_float(pixel.weight) > 0;
      for (int dy = 0; dy <= filter.reach_y; ++dy)
        for (int dx = 0; dx <= filter.reach_x; ++dx)
          weighted &= real_to_float(LOAD(weights - dy * from_planes.pitch - dx)) > 0;
    }
    for (int c = 0; c < 3; ++c) {
      if (c >= channels) break;
      pixel.value[c] = whitened(from + c * from_size + column, from_planes.pitch, &filter);
    }
    store_pixel(pixel, present, weighted, channels, to + column, (size_t)planes.height * planes.pitch, slots,
                1);
  }
}

// One unit is LANES rows of one window. `in` has plain values and, unless they are opaque, weights, with a
// margin of ROW_GROUP above and to the left. On a GPU, `load` has filled it. On a CPU it has one unit's rows
// for each work-item, which loads them itself, so that they stay in its cache.
kernel void whiten(UNITS, global const uchar* pixels, global const uchar* mask, global const uchar* selection,
                   struct Source source, global const struct Window* windows, int first_window,
                   global real_scalar* in, struct Planes in_planes, uint in_slots, struct Whitening filter,
                   global real_scalar* out, struct Planes planes, uint slots) {
  FOR_EACH_UNIT {
    const int index = unit / (planes.height / LANES), top = unit % (planes.height / LANES) * LANES;
    const struct Window window = windows[first_window + index];
    global real_scalar* own = in + (LANES == 8 ? plane_row(in_planes, get_group_id(0), 0, ROW_GROUP)
                                               : plane_row(in_planes, index, 0, top + ROW_GROUP));
#pragma nounroll
    for (int row = LANES == 8 ? 1 - WHITENING_SIDE : 0; row < LANES; ++row) {
      global real_scalar* from = own + row * in_planes.pitch;
      if (LANES == 8)
        load_row(pixels, mask, selection, source, with_margin(window, ROW_GROUP), window.y + top + row, from,
                 in_planes, in_slots, 0);
      if (row >= 0)
        whiten_row(from + ROW_GROUP, in_planes, source.channels, filter, window, window.y + top + row,
                   out + plane_row(planes, index, 0, top + row), planes, slots);
    }
  }
}
