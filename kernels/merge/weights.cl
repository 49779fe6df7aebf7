// Each method's own step: it turns the first level of a frame's pyramid, as merge_load leaves it, into the
// values that are blended and their weights. One unit is a row of the area.

#define WEIGHING                                                                                        \
  global const float *guide, global const float *gains, global const float *curves, struct Merging job, \
      struct Excerpt frame, global float *base, global float *pyramid, struct Band band

typedef struct {
  floats value[3];
  floats cover;  // the largest alpha of any frame
  floats own;    // the share of it that is the frame's own
} Completed;

// Where a frame has nothing, or shows something else, its partner stands in for it in its tones. So no frame
// has an edge that would show in the bands.
INLINE Completed completed(WEIGHING, int x, int y) {
  global float *row = band_row(pyramid, band, 0, y) + x, *at = base_at(base, job, 0, x, y);
  Completed pixel = {{0}, LOAD(at + BASE_COVER * job.pitch), 0};
  const floats valid = LOAD(row + job.colours * band.pitch) * guide_at(guide, frame.guide, x, y);
  FOR_EACH_COLOUR(c, job.colours) pixel.value[c] = LOAD(row + c * band.pitch);
  pixel.own = 1;
  if (ANY(valid < pixel.cover)) {
    pixel.own = PICK(valid < pixel.cover, valid / LARGER(pixel.cover, (floats)(1e-30f)), pixel.own);
    floats theirs[3] = {0};
    FOR_EACH_COLOUR(c, job.colours) theirs[c] = LOAD(at + (frame.partner + c) * job.pitch);
    retone(theirs, clipping(lightest_of(theirs), job), gains, frame.gains, curves, job, x, y);
    FOR_EACH_COLOUR(c, job.colours) {
      // The frame would have clipped it, unless it is of floats that go beyond white.
      const floats stand_in =
          job.all_clipped < 1 && frame.gains.channels > 0 ? SMALLER(theirs[c], (floats)(1)) : theirs[c];
      pixel.value[c] =
          PICK(pixel.own < 1, stand_in + pixel.own * (pixel.value[c] - stand_in), pixel.value[c]);
      STORE(pixel.value[c], row + c * band.pitch);
    }
  }
  if (frame.is_partner)
    FOR_EACH_COLOUR(c, job.colours) STORE(pixel.value[c], at + (BASE_LAST + c) * job.pitch);
  return pixel;
}

// Widens the range of the frames, to which merge_develop holds the blend.
INLINE void note_range(const floats* value, struct Merging job, int first, global float* base, int x, int y) {
  if (y < job.tile.y || y >= job.tile.y + job.tile.height || x < job.tile.x ||
      x >= job.tile.x + job.tile.width)
    return;
  FOR_EACH_COLOUR(c, job.colours) {
    global float *for_low = base_at(base, job, BASE_LOW + c, x, y),
                 *for_high = base_at(base, job, BASE_HIGH + c, x, y);
    const floats low = first ? value[c] : LOAD(for_low), high = first ? value[c] : LOAD(for_high);
    PREFETCH(for_low + BASE_PLANES * job.pitch);
    PREFETCH(for_high + BASE_PLANES * job.pitch);
    STORE(SMALLER(low, value[c]), for_low);
    STORE(LARGER(high, value[c]), for_high);
  }
}

// Only the bands' detail decides.
kernel void merge_weigh_focus(UNITS, WEIGHING) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.area.width) {
      const Completed pixel = completed(guide, gains, curves, job, frame, base, pyramid, band, x, unit);
      STORE(pixel.cover, band_row(pyramid, band, job.colours, unit) + x);
      note_range(pixel.value, job, frame.first, base, x, unit);
    }
  }
}

// As `exposedness` in exposure.cpp.
kernel void merge_weigh_exposure(UNITS, WEIGHING) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.area.width) {
      const Completed pixel = completed(guide, gains, curves, job, frame, base, pyramid, band, x, unit);
      const floats off = luminance_of(pixel.value, job.colours) - 0.55f, root = 1 - off * off * (12.5f / 16);
      floats bell = LARGER(root, (floats)(0));
      UNROLLED for (int i = 0; i < 4; ++i) bell *= bell;
      STORE(pixel.cover * (bell + 0.001f) * (1.1f - clipping(lightest_of(pixel.value), job)),
            band_row(pyramid, band, job.colours, unit) + x);
      note_range(pixel.value, job, frame.first, base, x, unit);
    }
  }
}

// The light, weighted by the inverse of its variance. The darkest frame has a weight of 1, and counts even
// where it is clipped.
kernel void merge_weigh_light(UNITS, WEIGHING) {
  FOR_EACH_UNIT {
    global float* row = band_row(pyramid, band, 0, unit);
    FOR_EACH_COLUMN(x, job.area.width) {
      const Completed pixel = completed(guide, gains, curves, job, frame, base, pyramid, band, x, unit);
      FOR_EACH_COLOUR(c, job.colours) {
        const floats tone = frame.to_reference[c] * through_table(pixel.value[c], curves + RESPONSE_TONES);
        STORE(PICK(tone > 0, raised(SMALLER(tone, (floats)(1e8f)), job.light_gamma), (floats)(0)),
              row + c * band.pitch + x);
      }
      // Ringing takes clipped values well below white, and one such would outweigh all the darker frames.
      const floats lightest = lightest_of(pixel.value),
                   unclipped = frame.weight == 1 ? (floats)(1) : 1 - clipping(1.08f * lightest, job),
                   known = through_table(saturated(lightest), curves + RESPONSE_WEIGHTS) * unclipped;
      // A stand-in tells nothing new, unless its partner is clipped.
      STORE(pixel.cover * known * frame.weight * (pixel.own + 0.01f), row + job.colours * band.pitch + x);
    }
  }
}

// A weighted mean of pixels, as their differences from the base. A lighter frame has more `weight` and is
// darkened by as much, so that the mean keeps its level where a frame is left out.
kernel void merge_weigh_guided(UNITS, WEIGHING) {
  FOR_EACH_UNIT {
    global float* row = band_row(pyramid, band, 0, unit);
    FOR_EACH_COLUMN(x, job.area.width) {
      const floats weight =
          frame.weight * LOAD(row + job.colours * band.pitch + x) * guide_at(guide, frame.guide, x, unit);
      STORE(weight, row + job.colours * band.pitch + x);
      if (!ANY(weight > 0)) continue;
      floats value[3] = {0};
      FOR_EACH_COLOUR(c, job.colours) value[c] = LOAD(row + c * band.pitch + x);
      retone(value, whiteness(value, job.colours), gains, frame.gains, curves, job, x, unit);
      FOR_EACH_COLOUR(c, job.colours) {
        STORE(value[c] * (1 / frame.weight) - LOAD(base_at(base, job, BASE_VALUE + c, x, unit)),
              row + c * band.pitch + x);
      }
    }
  }
}
