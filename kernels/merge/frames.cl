// Reads the frames of a tile, and writes its result. Coordinates count from the corner of the tile's area.

#define FOR_EACH_COLOUR(c, colours) UNROLLED for (int c = 0; c < 3; ++c) if (c < (colours))

typedef struct {
  uints bits[3], alpha_bits;
  floats alpha;
} Stored;

INLINE floats number_of(uints bits, int type) {
  return sample_value(bits, type, 1 / full_scale(type), 0);
}

// Outside the frame, and where a value's size reaches `limit` or is no number, all is 0.
INLINE Stored stored_at(global const uchar* pixels, struct Merging job, struct Excerpt frame, int x, int y,
                        float limit) {
  uints bits[4] = {0};
  read_bits(pixels, job.type, frame.components, frame.resident, job.area.x + x, job.area.y + y, bits);
  ints usable = inside(frame.counted, job.area.x + x, job.area.y + y);
  Stored stored;
  stored.alpha = 1;
  stored.alpha_bits = bits_of(stored.alpha, job.type);
  if (frame.components % 2 == 0) {
    const uints alpha_bits = job.colours == 3 ? bits[3] : bits[1];
    const floats alpha = sample_value(alpha_bits, job.type, 1, 0);
    const ints partial = alpha < full_scale(job.type);
    usable &= alpha > 0;
    stored.alpha = PICK(partial, alpha * (1 / full_scale(job.type)), stored.alpha);
    stored.alpha_bits = job.type < SAMPLE_HALF ? alpha_bits : PICK(partial, alpha_bits, stored.alpha_bits);
  }
  if (job.type >= SAMPLE_HALF)
    FOR_EACH_COLOUR(c, job.colours) usable &= fabs(VECTOR(as_float)(bits[c])) <= limit;
  stored.alpha = PICK(usable, stored.alpha, (floats)(0));
  stored.alpha_bits = PICK(usable, stored.alpha_bits, (uints)(0));
  UNROLLED for (int c = 0; c < 3; ++c) stored.bits[c] = PICK(usable, bits[c], (uints)(0));
  return stored;
}

// Sums of larger values, or of their light, could overflow.
#define LARGEST_BLENDED 1e11f

BULKY floats through_curve(floats value, struct Curve curve, bool lightens) {
  return lightens ? to_light(value, curve) : from_light(value, curve);
}

INLINE floats working_value(uints bits, struct Merging job) {
  const floats number = number_of(bits, job.type);
  return job.curve.gamma == 1 ? number : through_curve(number, job.curve, job.in_light);
}

INLINE uints stored_bits(floats value, struct Merging job) {
  return bits_of(job.curve.gamma == 1 ? value : through_curve(value, job.curve, !job.in_light), job.type);
}

// The guide's window starts one cell before the area.
INLINE floats guide_at(global const float* guide, struct Excerpt frame, int x, int y) {
  if (frame.guide_pitch == 0) return frame.guide;
  const float cell = 1.0f / (1 << frame.guide_level), v = (y + 0.5f) * cell + 0.5f, down = v - (int)v;
  const floats u = (VECTOR(convert_float)(LANE_INDEX + x) + 0.5f) * cell + 0.5f;
  const ints left = VECTOR(convert_int)(u);
  global const float *above = guide + (int)v * frame.guide_pitch, *below = above + frame.guide_pitch;
#if LANES == 8
  // Most of a frame counts fully.
  const int first = (int)((x + 0.5f) * cell + 0.5f);
  ints full = -1;
  UNROLLED for (int i = first; i < first + 2; ++i) full &= (LOAD(above + i) == 1) & (LOAD(below + i) == 1);
  if (!ANY(full == 0)) return 1;
#endif
  const floats across = u - VECTOR(convert_float)(left);
  return (1 - across) * ((1 - down) * looked_up(above, left) + down * looked_up(below, left)) +
         across * ((1 - down) * looked_up(above + 1, left) + down * looked_up(below + 1, left));
}

// Above 1, the table goes on in proportion.
BULKY floats through_tones(floats value, global const float* table) {
  const floats place = saturated(value) * (float)TONE_STEPS;
  const ints step = SMALLER(VECTOR(convert_int)(place), (ints)(TONE_STEPS - 1));
  const floats low = looked_up(table, step), high = looked_up(table + 1, step);
  return (low + (high - low) * (place - VECTOR(convert_float)(step))) * LARGER(value, (floats)(1));
}

INLINE global float* base_at(global float* base, struct Merging job, int plane, int x, int y) {
  return base + ((size_t)y * BASE_PLANES + plane) * job.pitch + x;
}

// `bits` is as for write_pixels, and (x, y) counts from the tile's own corner.
INLINE void write_to_tile(const uint* bits, int type, int components, struct Merging job, int x, int y,
                          global uchar* result) {
  write_pixels(bits, type, components, min(LANES, job.tile.width - x), result,
               (size_t)y * job.tile.width + x);
}

// As Gain in gains.h.
INLINE floats gained(floats value, float gain, float shoulder) {
  if (shoulder == 0) return value * gain;
  const floats bounded = saturated(value), cube = bounded * bounded * bounded;
  return value * gain + shoulder * (cube * cube);
}
