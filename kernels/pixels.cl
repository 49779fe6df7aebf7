// Turns a layer's native pixels into planes of centred, scaled and weighted values.

INLINE real sample_share(uints bits, int type, struct Pair unit) {
  if (type < SAMPLE_HALF) return mul(sample_value(bits, type, 1, 0), real_pair(unit));
  const floats share = VECTOR(as_float)(bits);
  return to_real(PICK(share > 0, SMALLER(share, (floats)(1)), (floats)(0)));
}

INLINE real read_share(global const uchar* data, int type, struct Pair unit, struct Box resident, int x,
                       int y) {
  uints bits[4];
  read_bits(data, type, 1, resident, x, y, bits);
  return sample_share(bits[0], type, unit);
}

// The coefficients are exact in binary, so 8-bit colours of equal luminance stay equal. The host
// allows for their sum, which is 10000 / 16384.
INLINE real luminance(real red, real green, real blue) {
  return add(add(mul(red, REAL(2126.0f / 16384)), mul(green, REAL(7152.0f / 16384))),
             mul(blue, REAL(722.0f / 16384)));
}

typedef struct {
  real value[3];
  real weight;
} Pixel;

INLINE Pixel read_pixel(global const uchar* pixels, global const uchar* mask, global const uchar* selection,
                        struct Source source, struct Window window, int x, int y) {
  const bool colour = source.components >= 3;
  uints bits[4] = {0};
  read_bits(pixels, source.type, source.components, source.resident, x, y, bits);

  Pixel pixel;
  pixel.value[0] = sample_value(bits[0], source.type, window.scale, window.centre[0]);
  pixel.value[1] = pixel.value[2] = pixel.value[0];
  if (colour) {
    pixel.value[1] = sample_value(bits[1], source.type, window.scale, window.centre[1]);
    pixel.value[2] = sample_value(bits[2], source.type, window.scale, window.centre[2]);
  }
  pixel.weight = REAL(1);

  if (!source.opaque || source.flatten) {
    real cover = REAL(1);
    if (source.components % 2 == 0)
      cover = sample_share(colour ? bits[3] : bits[1], source.type, source.alpha_unit);
    if (source.mask_type != SAMPLE_ABSENT)
      cover = mul(cover, read_share(mask, source.mask_type, source.mask_unit, source.resident, x, y));
    if (source.type >= SAMPLE_HALF) {
      const uints infinite = 0x7f800000;
      ints broken = (bits[0] & infinite) == infinite;
      if (colour) broken |= ((bits[1] & infinite) == infinite) | ((bits[2] & infinite) == infinite);
      cover = choose(broken, REAL_ZERO, cover);
    }
    // The scale is chosen for pixels with weight; the others may have overflowed.
    const ints covered = real_to_float(cover) > 0;
    for (int c = 0; c < 3; ++c) pixel.value[c] = choose(covered, pixel.value[c], REAL_ZERO);
    if (source.flatten) {
      for (int c = 0; c < 3; ++c) {
        const real background = sub(REAL(source.background * window.scale), REAL(window.centre[c]));
        pixel.value[c] = add(background, mul(cover, sub(pixel.value[c], background)));
      }
    } else {
      pixel.weight = cover;
    }
    if (source.selection_type != SAMPLE_ABSENT)
      pixel.weight = mul(pixel.weight, read_share(selection, source.selection_type, source.selection_unit,
                                                  source.resident, x, y));
  }
  if (colour && source.channels == 1)
    pixel.value[0] = luminance(pixel.value[0], pixel.value[1], pixel.value[2]);
  return pixel;
}

// The common case, with the format known at compile time: opaque pixels into a plane of values, and any
// second one of their squares, from column `begin` up to `end`, all of them inside the layer.
INLINE void load_plain_run(global const uchar* pixels, int type, int components, struct Source source,
                           struct Window window, int begin, int end, int y, global real_scalar* row,
                           struct Planes planes) {
  const size_t pixel_bytes = (type == SAMPLE_FLOAT ? 4 : 1) * components;
  // A tile's rows are too short for a processor to foresee the next.
  global const uchar* later =
      pixels + pixel_bytes * ((size_t)(y + 2 - source.resident.y) * source.resident.width + window.x + begin -
                              source.resident.x);
  source.type = type;
  source.components = components;
  source.channels = source.opaque = 1;
  source.flatten = 0;
  const size_t plane_size = plane_row(planes, 0, 1, 0);
  if (outgrows_cache(plane_size * planes.slots)) {
    FOR_EACH_COLUMN(i, end - begin) {
      const real value = read_pixel(pixels, pixels, pixels, source, window, window.x + begin + i, y).value[0];
      PREFETCH(later + i * pixel_bytes);
      STREAM(value, (global real*)(row + begin + i));
      if (planes.slots == 2) STREAM(mul(value, value), (global real*)(row + plane_size + begin + i));
    }
    return;
  }
  FOR_EACH_BATCH(first, end - begin) {
    real values[BATCH];
    FOR_EACH_IN_BATCH(i) {
      const int x = window.x + begin + batch_column(first, i, end - begin);
      values[i] = read_pixel(pixels, pixels, pixels, source, window, x, y).value[0];
    }
    PREFETCH(later + first * pixel_bytes);
    PREFETCH(row + planes.pitch + begin + first);
    FOR_EACH_IN_BATCH(i) STORE(values[i], row + begin + batch_column(first, i, end - begin));
  }
  FOR_EACH_COLUMN(i, planes.slots == 2 ? end - begin : 0) {
    const real value = LOAD(row + begin + i);
    STORE(mul(value, value), row + plane_size + begin + i);
  }
}

// Fills what it can of a row by the plain route, from `begin` on, and returns where it stopped. Programs
// that are slow to compile as it is do without it.
INLINE int load_plain(global const uchar* pixels, struct Source source, struct Window window, int begin,
                      int end, int y, global real_scalar* row, struct Planes planes) {
#define PLAIN_FORMAT(sample, count)                                                    \
  if (source.type == (sample) && source.components == (count)) {                       \
    load_plain_run(pixels, sample, count, source, window, begin, end, y, row, planes); \
    return end;                                                                        \
  }
#if !PRECISE && DOUBLES
  PLAIN_FORMAT(SAMPLE_FLOAT, 1)
  PLAIN_FORMAT(SAMPLE_U8, 1)
  PLAIN_FORMAT(SAMPLE_U8, 3)
  PLAIN_FORMAT(SAMPLE_U8, 4)
#endif
  return begin;
}

// Stores a pixel in each wanted plane. `slots` has a digit per plane role, NO_SLOT for a role that is not
// wanted. Without `premultiply`, value planes are not multiplied by the weight.
INLINE void store_pixel(Pixel pixel, ints present, ints weighted, int channels, global real_scalar* to,
                        size_t plane_size, uint slots, int premultiply) {
  const real weight = choose(weighted, pixel.weight, REAL_ZERO);
  real square = REAL_ZERO;
  for (int c = 0; c < 3; ++c) {
    if (c >= channels) break;
    const real value = choose(weighted, pixel.value[c], REAL_ZERO);
    square = add(square, mul(mul(value, weight), value));
    STORE(premultiply ? mul(value, weight) : value, to + c * plane_size);
  }
#define STORE_ROLE(role, content) \
  if (digit(slots, role) != NO_SLOT) STORE(content, to + digit(slots, role) * plane_size)
  STORE_ROLE(PLANE_SQUARE, square);
  STORE_ROLE(PLANE_WEIGHT, weight);
  STORE_ROLE(PLANE_PRESENCE, choose(present, REAL(1), REAL_ZERO));
}

BULKY void load_row(global const uchar* pixels, global const uchar* mask, global const uchar* selection,
                    struct Source source, struct Window window, int y, global real_scalar* row,
                    struct Planes planes, uint slots, int premultiply) {
  const struct Box box = window.counted;
  const size_t plane_size = (size_t)planes.height * planes.pitch;
  const int plain_begin = (max(box.x - window.x, 0) + LANES - 1) & -LANES;
  const int plain_end = min(box.x + box.width - window.x, planes.width) & -LANES;
  int skipped = 0;
  if (source.opaque && !source.flatten && source.channels == 1 &&
      planes.slots == (digit(slots, PLANE_SQUARE) == NO_SLOT ? 1 : 2) && plain_begin < plain_end &&
      y >= box.y && y < box.y + box.height) {
    skipped = load_plain(pixels, source, window, plain_begin, plain_end, y, row, planes) - plain_begin;
  }

  FOR_EACH_COLUMN(rest, planes.width - skipped) {
    const int column = rest < plain_begin ? rest : rest + skipped;
    ints present = inside(box, window.x + column, y);
    Pixel pixel = {{REAL_ZERO, REAL_ZERO, REAL_ZERO}, REAL_ZERO};
    if (ANY(present)) pixel = read_pixel(pixels, mask, selection, source, window, window.x + column, y);
    present &= real_to_float(pixel.weight) > 0;
    store_pixel(pixel, present, present, source.channels, row + column, plane_size, slots, premultiply);
  }
}

INLINE struct Window with_margin(struct Window window, int margin) {
  if (margin == 0) return window;
  window.x -= margin;
  window.y -= margin;
  window.counted = window.read;
  return window;
}

// One unit is LANES rows of one window. With a `margin`, the planes start that far above and left of it.
kernel void load(UNITS, global const uchar* pixels, global const uchar* mask, global const uchar* selection,
                 struct Source source, global const struct Window* windows, int first_window, int margin,
                 global real_scalar* out, struct Planes planes, uint slots, int premultiply) {
  FOR_EACH_UNIT {
    const int index = unit / (planes.height / LANES), top = unit % (planes.height / LANES) * LANES;
    const struct Window window = with_margin(windows[first_window + index], margin);
#pragma nounroll
    for (int row = top; row < top + LANES; ++row)
      load_row(pixels, mask, selection, source, window, window.y + row,
               out + plane_row(planes, index, 0, row), planes, slots, premultiply);
  }
}
