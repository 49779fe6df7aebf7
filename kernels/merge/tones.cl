// Reduced pictures that steer a merge, and the response curve.

// Interpolates one channel between the middles of its cells.
BULKY floats between_cells(global const float* cells, int level, int pitch, int x, int y) {
  const float cell = 1.0f / (1 << level), v = (y + 0.5f) * cell - 0.5f, down = v - (int)v;
  const floats u = (VECTOR(convert_float)(LANE_INDEX + x) + 0.5f) * cell - 0.5f;
  const ints left = VECTOR(convert_int)(u);
  global const float *above = cells + (int)v * pitch, *below = above + pitch;
  const floats across = u - VECTOR(convert_float)(left);
#if LANES == 8
  // The lanes lie between three large cells.
  if (level >= 3) {
    const int first = (int)((x + 0.5f) * cell - 0.5f);
    float column[3];
    UNROLLED for (int i = 0; i < 3; ++i) column[i] =
        above[first + i] + down * (below[first + i] - above[first + i]);
    return PICK(left > first, column[1] + across * (column[2] - column[1]),
                column[0] + across * (column[1] - column[0]));
  }
#endif
  const floats upper = interpolated(above, left, across);
  return upper + down * (interpolated(below, left, across) - upper);
}

INLINE floats field_at(global const float* cells, struct Field field, int channel, int x, int y) {
  if (field.pitch == 0) return field.uniform[channel];
  return between_cells(cells + channel * field.plane, field.level, field.pitch, field.x + x, field.y + y);
}

INLINE floats guide_at(global const float* cells, struct Field guide, int x, int y) {
#if LANES == 8
  // Most of a frame counts fully.
  if (guide.pitch > 0) {
    const int half_cell = (1 << guide.level) / 2;
    global const float* above = cells + ((guide.y + y - half_cell) >> guide.level) * guide.pitch +
                                ((guide.x + x - half_cell) >> guide.level);
    if (!ANY((LOAD(above) != 1) | (LOAD(above + guide.pitch) != 1))) return 1;
  }
#endif
  return field_at(cells, guide, 0, x, y);
}

// As Response::through.
BULKY floats through_table(floats number, global const float* table) {
  const floats within = saturated(number), place = within * (float)RESPONSE_STEPS;
  const ints step = SMALLER(VECTOR(convert_int)(place), (ints)(RESPONSE_STEPS - 1));
  return interpolated(table, step, place - VECTOR(convert_float)(step)) + (number - within);
}

// As Response::clipping.
INLINE floats clipping(floats value, struct Merging job) {
  const floats t = saturated((value - job.first_clipped) * (1 / (job.all_clipped - job.first_clipped)));
  return t * t * (3 - 2 * t);
}

INLINE floats exposed(floats value, floats gain, global const float* curves) {
  return through_table(gain * through_table(value, curves + RESPONSE_TONES), curves + RESPONSE_VALUES);
}

INLINE floats lightest_of(const floats* value) {
  const floats warm = LARGER(value[0], value[1]);
  return LARGER(warm, value[2]);
}

// As `whiteness` in patchwork.cpp.
INLINE floats whiteness(const floats* value, int colours) {
  const floats warm = SMALLER(value[0], value[1]),
               darkest = colours == 1 ? value[0] : SMALLER(warm, value[2]),
               t = saturated((darkest - 0.6f) * 2.5f);
  return t * t;
}

// Multiplies a pixel's tones by the gains there. Those for clipped values count by the share `clipped`.
INLINE void retone(floats* value, floats clipped, global const float* cells, struct Field gains,
                   global const float* curves, struct Merging job, int x, int y) {
  if (gains.channels == 0) return;
  FOR_EACH_COLOUR(c, job.colours) {
    floats gain = field_at(cells, gains, c, x, y);
    if (ANY(clipped > 0)) gain += clipped * (field_at(cells, gains, 3 + c, x, y) - gain);
    value[c] = exposed(value[c], gain, curves);
  }
}

// The buffers of a frame's guide and gains, and the response curve's.
#define GUIDANCE global const float *guide, global const float *gains, global const float *curves

// A frame's own pixel. With a partner, its gains are for that, and not for itself.
INLINE void own_values(Stored stored, floats* value, global const float* gains, global const float* curves,
                       struct Merging job, struct Excerpt frame, int x, int y) {
  UNROLLED for (int c = 0; c < 3; ++c) value[c] =
      c < job.colours ? working_value(stored.bits[c], job) : (floats)(0);
  if (frame.partner < 0) retone(value, whiteness(value, job.colours), gains, frame.gains, curves, job, x, y);
}
