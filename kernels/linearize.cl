// Turns the pixels under a tile of a warp into planes of linear light.
#if !PRECISE

// A CPU looks opaque 8-bit colours up more quickly one by one than it can take vectors apart. Returns the
// columns that it has done, from x up to y.
INLINE int2 linearize_bytes(global const uchar* pixels, global const float* table, struct Warping job, int y,
                            global float* row) {
  const int left = job.resident.x - job.window.x, width = job.window.width, begin = (left + 7) & -8,
            end = (left + job.resident.width) & -8;
  if (LANES == 1 || job.type != SAMPLE_U8 || job.components != 3 || begin >= end) return MAKE(int2)(0, 0);
  global const uchar* from =
      pixels +
      3 * ((size_t)clamp(job.window.y + y - job.resident.y, 0, job.resident.height - 1) * job.resident.width +
           begin - left);
  for (int x = begin; x < end; x += 4, from += 12) {
    UNROLLED for (int c = 0; c < 3; ++c) {
      UNROLLED for (int i = 0; i < 4; ++i) row[c * width + x + i] = table[from[3 * i + c]];
    }
  }
  return MAKE(int2)(begin, end);
}

// One unit is a row of the window. It gets a run of linear light for each colour, then one of alpha if
// needed.
kernel void linearize(UNITS, global const uchar* pixels, global const float* table, struct Warping job,
                      global float* planes) {
  const int colours = job.components >= 3 ? 3 : 1, width = job.window.width;
  const float unit_value = 1 / full_scale(job.type);
  FOR_EACH_UNIT {
    global float* row = planes + (size_t)unit * (colours + job.weighted) * width;
    const int2 done = linearize_bytes(pixels, table, job, unit, row);
    FOR_EACH_COLUMN(rest, width - (done.y - done.x)) {
      const int x = rest < done.x ? rest : rest + done.y - done.x;
      uints bits[4] = {0};
      read_bits(pixels, job.type, job.components, job.resident, job.window.x + x, job.window.y + unit, bits);
      floats alpha = 1;
      if (job.components % 2 == 0)
        alpha =
            saturated(sample_value(colours == 3 ? bits[3] : bits[1], job.type, 1, 0) / full_scale(job.type));
      UNROLLED for (int c = 0; c < 3; ++c) {
        if (c == colours) break;
        if (job.type == SAMPLE_U8) {
          STORE(looked_up(table, VECTOR(as_int)(bits[c])), row + c * width + x);
          continue;
        }
        const floats stored = sample_value(bits[c], job.type, unit_value, 0);
        // What is not finite has no weight; nor has what would overflow the sums.
        const ints usable = fabs(stored) < (job.curve.gamma == 1 ? 1e35f : 1e11f);
        alpha = PICK(usable, alpha, (floats)(0));
        STORE(to_light(PICK(usable, stored, (floats)(0)), job.curve), row + c * width + x);
      }
      if (job.weighted) STORE(alpha, row + colours * width + x);
    }
  }
}

#endif
