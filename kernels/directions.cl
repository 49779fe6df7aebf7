// What `edges` compares of the scene, as correlate/edge_directions.h describes it. It is made tile by tile
// from the native pixels, so it is never stored whole.

// A work-item holds the pixels of a run of LANES rows, with one more on every side.
enum { EDGE_RUN = LANES == 8 ? 64 : 1, EDGE_PITCH = LANES == 8 ? 72 : 3, EDGE_ROWS = LANES + 2 };
enum { EDGE_PLANE = EDGE_ROWS * EDGE_PITCH, EDGE_WEIGHTS = 3 * EDGE_PLANE };

typedef struct {
  floats straight, slanted, trace;
} Tensor;

// Of Sobel's gradient; `above` is the pixel above and to the left.
INLINE void add_gradient(const float* above, float share, Tensor* tensor) {
  const float *own = above + EDGE_PITCH, *below = own + EDGE_PITCH;
  const floats across =
      (LOAD(above + 2) + 2 * LOAD(own + 2) + LOAD(below + 2)) - (LOAD(above) + 2 * LOAD(own) + LOAD(below));
  const floats down = (LOAD(below) - LOAD(above)) + 2 * (LOAD(below + 1) - LOAD(above + 1)) +
                      (LOAD(below + 2) - LOAD(above + 2));
  const floats xx = share * across * across, yy = share * down * down;
  tensor->straight += xx - yy;
  tensor->slanted += 2 * share * across * down;
  tensor->trace += xx + yy;
}

// The colours, multiplied by their weights, and then the weights.
INLINE void hold_pixel(Pixel pixel, int channels, float* to) {
  const floats weight = real_to_float(pixel.weight), largest = 1e8f;
  UNROLLED for (int c = 0; c < 3; ++c) {
    if (c >= channels) break;
    const floats value = LARGER(real_to_float(pixel.value[c]), -largest);
    STORE(weight * SMALLER(value, largest), to + c * EDGE_PLANE);
  }
  STORE(weight, to + EDGE_WEIGHTS);
}

// A pixel has a direction if any around it has weight.
INLINE void store_direction(const float* above, struct Source source, struct Directions directions,
                            float scale, ints present, global real_scalar* to, size_t plane_size,
                            uint slots) {
  Tensor tensor = {0, 0, 0};
  UNROLLED for (int c = 0; c < 3; ++c) if (c < source.channels)
      add_gradient(above + c * EDGE_PLANE, 1.0f / 64 / source.channels, &tensor);
  if (!source.opaque) {
    add_gradient(above + EDGE_WEIGHTS, 1.0f / 64, &tensor);
    floats weights = 0;
    UNROLLED for (int i = 0; i < 9; ++i) weights += LOAD(above + EDGE_WEIGHTS + i / 3 * EDGE_PITCH + i % 3);
    present &= weights > 0;
  }
  const floats length = scale * directions.unit / (tensor.trace + directions.faint_square);
  const Pixel pixel = {{to_real(tensor.straight * length), to_real(tensor.slanted * length), REAL_ZERO},
                       REAL(1)};
  store_pixel(pixel, present, present, 2, to, plane_size, slots, 1);
}

// One unit is LANES rows of one window.
kernel void load_directions(UNITS, global const uchar* pixels, global const uchar* mask,
                            global const uchar* selection, struct Source source,
                            global const struct Window* windows, int first_window,
                            struct Directions directions, global real_scalar* out, struct Planes planes,
                            uint slots) {
  FOR_EACH_UNIT {
    const int index = unit / (planes.height / LANES), top = unit % (planes.height / LANES) * LANES;
    const struct Window window = windows[first_window + index];
    struct Window reading = window;
    reading.scale = directions.gain;
    reading.centre[0] = reading.centre[1] = reading.centre[2] = 0;
    ROLLED for (int first = ITEM * EDGE_RUN; first < planes.width; first += ITEMS * EDGE_RUN) {
      const int x = window.x + first, y = window.y + top;
      const int count = LANES == 8 ? min((int)EDGE_RUN, planes.width - first) : 1;
      float held[4 * EDGE_PLANE];
      for (int row = 0; row < EDGE_ROWS; ++row)
        for (int i = 0; i < count + 2; i += LANES)
          hold_pixel(read_pixel(pixels, mask, selection, source, reading, x + i - 1, y + row - 1),
                     source.channels, held + row * EDGE_PITCH + i);
      for (int row = 0; row < LANES; ++row)
        for (int i = 0; i < count; i += LANES)
          store_direction(held + row * EDGE_PITCH + i, source, directions, window.scale,
                          inside(window.counted, x + i, y + row),
                          out + plane_row(planes, index, 0, top + row) + first + i,
                          (size_t)planes.height * planes.pitch, slots);
    }
  }
}
