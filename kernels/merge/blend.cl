// The ends of a weighted blend: frames into pyramids, and the mean of those into samples. `tones` has a table
// for each colour from the reference to the frame, and then those for the way back.

// Lays a frame into the base, where it has precedence. One unit is a row of the area.
kernel void merge_compose(UNITS, global const uchar* pixels, global const float* guide,
                          global const float* tones, struct Merging job, struct Excerpt frame,
                          struct Weighing rule, float precedence, global float* base) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.area.width) {
      const Stored stored = stored_at(pixels, job, frame, x, unit, LARGEST_BLENDED);
      global float* at = base_at(base, job, 0, x, unit);
      global uint* bits_at = (global uint*)at;
      const floats claim =
          stored.alpha * precedence * (rule.vetoes ? (floats)(1) : guide_at(guide, frame, x, unit));
      const floats held = frame.first ? (floats)(-1) : LOAD(at + BASE_PRECEDENCE * job.pitch);
      const ints wins = claim > held;
      STORE(LARGER(claim, held), at + BASE_PRECEDENCE * job.pitch);
      FOR_EACH_COLOUR(c, job.colours) {
        floats value = gained(working_value(stored.bits[c], job), frame.gain[c], frame.shoulder[c]);
        if (frame.has_tones) value = through_tones(value, tones + (3 + c) * (TONE_STEPS + 1));
        const uints bits = frame.has_tones || frame.gain[c] != 1 ? stored_bits(value, job) : stored.bits[c];
        const int for_value = (BASE_VALUE + c) * job.pitch, for_bits = (BASE_BITS + c) * job.pitch;
        STORE(frame.first ? value : PICK(wins, value, LOAD(at + for_value)), at + for_value);
        STORE(frame.first ? bits : PICK(wins, bits, LOAD(bits_at + for_bits)), bits_at + for_bits);
      }
      const int for_cover = BASE_COVER * job.pitch, for_bits = BASE_COVER_BITS * job.pitch;
      const floats cover = frame.first ? (floats)(0) : LOAD(at + for_cover);
      const uints cover_bits = frame.first ? (uints)(0) : LOAD(bits_at + for_bits);
      STORE(LARGER(stored.alpha, cover), at + for_cover);
      STORE(LARGER(stored.alpha_bits, cover_bits), bits_at + for_bits);
    }
  }
}

// Near a Gaussian of 0.2 about 0.6, which is lighter than the middle since shadows hold less detail.
INLINE floats exposedness(floats grey) {
  const floats root = 1 - (grey - 0.6f) * (grey - 0.6f) * (12.5f / 16);
  floats bell = LARGER(root, (floats)(0));
  UNROLLED for (int i = 0; i < 4; ++i) bell *= bell;
  return bell + 0.001f;
}

INLINE void load_frame_row(global const uchar* pixels, global const float* guide, global const float* tones,
                           struct Merging job, struct Excerpt frame, struct Weighing rule, global float* base,
                           global float* row, int pitch, int y) {
  const bool in_tile = rule.bounded && y >= job.tile.y && y < job.tile.y + job.tile.height;
  FOR_EACH_COLUMN(x, job.area.width) {
    const Stored stored = stored_at(pixels, job, frame, x, y, LARGEST_BLENDED);
    global float* at = base_at(base, job, 0, x, y);
    const floats weight = stored.alpha * guide_at(guide, frame, x, y),
                 valid = rule.vetoes ? weight : stored.alpha;
    floats value[3] = {0}, cover = 1, doubt = 0;
    FOR_EACH_COLOUR(c, job.colours)
    value[c] = gained(working_value(stored.bits[c], job), frame.gain[c], frame.shoulder[c]);
    // The base stands in where the frame has nothing, or its edges would show in the coarse bands.
    if (ANY(valid < 1)) {
      cover = LOAD(at + BASE_COVER * job.pitch);
      const floats share = valid / LARGER(rule.in_bands ? cover : valid, (floats)(1e-30f));
      // Its tones are a guess, which the coarse bands may put right.
      if (frame.has_tones) doubt = 0.6f * saturated(1 - share);
      FOR_EACH_COLOUR(c, job.colours) {
        floats filling = LOAD(at + (BASE_VALUE + c) * job.pitch);
        if (frame.has_tones) filling = through_tones(filling, tones + c * (TONE_STEPS + 1));
        value[c] = PICK(share < 1, filling + share * (value[c] - filling), value[c]);
      }
    }
    FOR_EACH_COLOUR(c, job.colours) STORE(value[c], row + c * pitch + x);
    // The next row.
    UNROLLED for (int c = 0; c < 5; ++c) PREFETCH(row + (job.colours + 2 + c) * pitch + x);
    STORE(rule.by_exposure ? cover * exposedness(luminance_of(value, job.colours)) : weight,
          row + job.colours * pitch + x);
    if (!in_tile || x < job.tile.x || x >= job.tile.x + job.tile.width) continue;
    FOR_EACH_COLOUR(c, job.colours) {
      global float *for_low = at + (BASE_LOW + c) * job.pitch, *for_high = at + (BASE_HIGH + c) * job.pitch;
      const floats least = value[c] - doubt * saturated(value[c]),
                   most = value[c] + doubt * saturated(1 - value[c]);
      const floats low = frame.first ? least : LOAD(for_low), high = frame.first ? most : LOAD(for_high);
      PREFETCH(for_low + BASE_PLANES * job.pitch);
      PREFETCH(for_high + BASE_PLANES * job.pitch);
      STORE(SMALLER(low, least), for_low);
      STORE(LARGER(high, most), for_high);
    }
  }
}

// Fills the first level of a frame's pyramid. One unit is a row of the area.
kernel void merge_load(UNITS, global const uchar* pixels, global const float* guide,
                       global const float* tones, struct Merging job, struct Excerpt frame,
                       struct Weighing rule, global float* base, global float* pyramid, struct Band band) {
  FOR_EACH_UNIT {
    global float* row = band_row(pyramid, band, 0, unit);
    if (LANES == 8 && job.type == SAMPLE_U8 && job.colours == 3) {
      // Photographs are worth a copy of the code without its branches.
      struct Merging known = job;
      known.type = SAMPLE_U8;
      known.colours = 3;
      load_frame_row(pixels, guide, tones, known, frame, rule, base, row, band.pitch, unit);
    } else {
      load_frame_row(pixels, guide, tones, job, frame, rule, base, row, band.pitch, unit);
    }
  }
}

// A value that is the base's keeps all its digits. One unit is a row of the tile.
kernel void merge_finish(UNITS, global float* base, global float* sums, struct Band band, struct Merging job,
                         struct Weighing rule, global uchar* result) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.tile.width) {
      global const float* at = base_at(base, job, 0, job.tile.x + x, job.tile.y + unit);
      global const uint* bits_at = (global const uint*)at;
      const ints covered = LOAD(at + BASE_COVER * job.pitch) > 0;
      uint bits[4 * LANES];
      FOR_EACH_COLOUR(c, job.colours) {
        global float* blended = band_row(sums, band, c, job.tile.y + unit) + job.tile.x + x;
        const floats plain = LOAD(at + (BASE_VALUE + c) * job.pitch);
        floats value = rule.cut_only ? plain : LOAD(blended);
        if (rule.bounded) {
          const floats low = LOAD(at + (BASE_LOW + c) * job.pitch),
                       high = LOAD(at + (BASE_HIGH + c) * job.pitch);
          value = LARGER(value, low);
          value = SMALLER(value, high);
        }
        STORE(value, blended);
        const uints own =
            PICK(value == plain, LOAD(bits_at + (BASE_BITS + c) * job.pitch), stored_bits(value, job));
        STORE(PICK(covered, own, (uints)(0)), bits + c * LANES);
      }
      STORE(LOAD(bits_at + BASE_COVER_BITS * job.pitch), bits + job.colours * LANES);
      write_to_tile(bits, job.type, job.colours + 1, job, x, unit, result);
    }
  }
}
