// Laplacian pyramids, and their weighted mean band by band. One unit is a row of a band. Nothing is done
// about the edges of a tile's area: what they spoil stays within its margin.

INLINE global float* band_row(global float* pyramid, struct Band band, int plane, int y) {
  return pyramid + band.first +
         ((size_t)clamp(y, 0, band.height - 1) * (band.colours + 2) + plane) * band.pitch;
}

INLINE floats down_four(global const float* rows[4], int x) {
  return LOAD(rows[0] + x) + LOAD(rows[3] + x) + 3 * (LOAD(rows[1] + x) + LOAD(rows[2] + x));
}

// Pixel (x, y) of the next coarser level, by the filter 1 3 3 1.
INLINE floats reduced(global float* pyramid, struct Band finer, int plane, int x, int y) {
  global const float* rows[4];
  UNROLLED for (int i = 0; i < 4; ++i) rows[i] = band_row(pyramid, finer, plane, 2 * y - 1 + i) + 2 * x;
#if LANES == 8
  const floats a = down_four(rows, -1), b = down_four(rows, 7), c = down_four(rows, 1),
               d = down_four(rows, 9);
  const floats outer = SHUFFLE(a, b, 0, 2, 4, 6, 8, 10, 12, 14) + SHUFFLE(c, d, 1, 3, 5, 7, 9, 11, 13, 15),
               inner = SHUFFLE(a, b, 1, 3, 5, 7, 9, 11, 13, 15) + SHUFFLE(c, d, 0, 2, 4, 6, 8, 10, 12, 14);
#else
  const floats outer = down_four(rows, -1) + down_four(rows, 2),
               inner = down_four(rows, 0) + down_four(rows, 1);
#endif
  return (outer + 3 * inner) * (1.0f / 64);
}

// Pixel (x, y) of the next finer level, by linear interpolation.
INLINE floats expanded(global float* pyramid, struct Band coarser, int plane, int x, int y) {
  global const float *close = band_row(pyramid, coarser, plane, y / 2) + x / 2,
                     *other = band_row(pyramid, coarser, plane, y / 2 + y % 2 * 2 - 1) + x / 2;
#if LANES == 8
  const floats run = 3 * LOAD(close - 1) + LOAD(other - 1);
  const floats own = SHUFFLE(run, run, 1, 1, 2, 2, 3, 3, 4, 4),
               beside = SHUFFLE(run, run, 0, 2, 1, 3, 2, 4, 3, 5);
#else
  const floats own = 3 * close[0] + other[0], beside = 3 * close[x % 2 * 2 - 1] + other[x % 2 * 2 - 1];
#endif
  return (3 * own + beside) * (1.0f / 16);
}

INLINE floats luminance_of(const floats* value, int colours) {
  return colours == 1 ? value[0] : 0.2126f * value[0] + 0.7152f * value[1] + 0.0722f * value[2];
}

kernel void merge_reduce(UNITS, global float* pyramid, struct Band finer, struct Band band) {
  FOR_EACH_UNIT {
    ROLLED for (int plane = 0; plane <= band.colours; ++plane) {
      global float* row = band_row(pyramid, band, plane, unit);
      FOR_EACH_COLUMN(x, band.width) STORE(reduced(pyramid, finer, plane, x, unit), row + x);
    }
  }
}

// Leaves in a level what the coarser one lacks, and the energy of that. The top level gets what the host has
// found beyond the tile instead: an offset for each colour and a factor for the weight, laid out as a band.
// A band that does not exist has no width.
kernel void merge_detail(UNITS, global float* pyramid, struct Band finer, struct Band band,
                         struct Band coarser, global float* beyond, struct Detail rule, float share) {
  struct Band given = band;
  given.first = 0;
  FOR_EACH_UNIT {
    global float* row = band_row(pyramid, band, 0, unit);
    global float *weights = row + band.colours * band.pitch, *energies = weights + band.pitch;
    FOR_EACH_COLUMN(x, band.width) {
      floats value[3] = {0}, squares = 0;
      FOR_EACH_COLOUR(c, band.colours) {
        value[c] =
            LOAD(row + c * band.pitch + x) + (coarser.width > 0 ? -expanded(pyramid, coarser, c, x, unit)
                                                                : LOAD(band_row(beyond, given, c, unit) + x));
        STORE(value[c], row + c * band.pitch + x);
        squares += value[c] * value[c];
      }
      if (coarser.width == 0)
        STORE(LOAD(weights + x) * LOAD(band_row(beyond, given, band.colours, unit) + x), weights + x);
      if (rule.power == 0) continue;
      const floats grey = luminance_of(value, band.colours);
      floats energy = share * (0.75f * (grey * grey) + (0.25f / band.colours) * squares);
      if (finer.width > 0 && rule.inheritance > 0)
        energy += rule.inheritance * reduced(pyramid, finer, band.colours + 1, x, unit);
      STORE(energy, energies + x);
    }
  }
}

INLINE floats down_three(global const float* rows[3], int x) {
  return LOAD(rows[0] + x) + LOAD(rows[2] + x) + 2 * LOAD(rows[1] + x);
}

// With a `weights_pitch`, `weights` keeps the frame's own.
kernel void merge_accumulate(UNITS, global float* pyramid, global float* sums, struct Band band,
                             struct Detail rule, int first, global float* weights, int weights_pitch) {
  FOR_EACH_UNIT {
    global const float *row = band_row(pyramid, band, 0, unit), *energies[3];
    UNROLLED for (int i = 0; i < 3; ++i) energies[i] =
        band_row(pyramid, band, band.colours + 1, unit - 1 + i);
    global float *sum = band_row(sums, band, 0, unit), *totals = sum + band.colours * band.pitch;
    const float per_energy = 1 / (16 * rule.least_energy);
    FOR_EACH_COLUMN(x, band.width) {
      floats weight = LOAD(row + band.colours * band.pitch + x);
      if (rule.power > 0) {
        const floats energy =
            down_three(energies, x - 1) + down_three(energies, x + 1) + 2 * down_three(energies, x);
        // Held and scaled so that the sixth power fits a float.
        const floats ratio = 1 + energy * per_energy, held = 0.01f * SMALLER(ratio, (floats)(1e6f)),
                     square = held * held;
        weight *= square * square * (rule.power == 6 ? square : (floats)(1));
      }
      FOR_EACH_COLOUR(c, band.colours) {
        const int at = c * band.pitch + x;
        STORE(weight * LOAD(row + at) + (first ? (floats)(0) : LOAD(sum + at)), sum + at);
      }
      // The next row.
      UNROLLED for (int c = 0; c < 4; ++c) PREFETCH(sum + (band.colours + 2 + c) * band.pitch + x);
      STORE(weight + (first ? (floats)(0) : LOAD(totals + x)), totals + x);
      if (weights_pitch > 0) STORE(weight, weights + unit * weights_pitch + x);
    }
  }
}

// Turns the sums of a level into its pixels, once those of the coarser one are done.
kernel void merge_collapse(UNITS, global float* sums, struct Band band, struct Band coarser) {
  FOR_EACH_UNIT {
    global float* row = band_row(sums, band, 0, unit);
    FOR_EACH_COLUMN(x, band.width) {
      const floats total = LOAD(row + band.colours * band.pitch + x),
                   inverse = 1 / LARGER(total, (floats)(1e-36f));
      FOR_EACH_COLOUR(c, band.colours) {
        const floats mean = LOAD(row + c * band.pitch + x) * inverse;
        STORE(coarser.width > 0 ? mean + expanded(sums, coarser, c, x, unit) : mean,
              row + c * band.pitch + x);
      }
    }
  }
}
