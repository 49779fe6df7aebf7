// The ends of a weighted blend: frames into pyramids, and the mean of those into samples.

// Lays a frame into the base, where it has precedence. One unit is a row of the area.
kernel void merge_compose(UNITS, global const uchar* pixels, GUIDANCE, struct Merging job,
                          struct Excerpt frame, float precedence, global float* base) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.area.width) {
      const Stored stored = stored_at(pixels, job, frame, x, unit, LARGEST_BLENDED);
      global float* at = base_at(base, job, 0, x, unit);
      global uint* bits_at = (global uint*)at;
      const floats claim = stored.alpha * precedence * (guide_at(guide, frame.guide, x, unit) + 1e-20f);
      const floats held = frame.first ? (floats)(-1) : LOAD(at + BASE_PRECEDENCE * job.pitch);
      const ints wins = claim > held;
      STORE(LARGER(claim, held), at + BASE_PRECEDENCE * job.pitch);
      if (ANY(wins)) {
        floats own[3];
        own_values(stored, own, gains, curves, job, frame, x, unit);
        FOR_EACH_COLOUR(c, job.colours) {
          floats value = own[c];
          if (frame.to_reference[c] != 1) value = exposed(value, frame.to_reference[c], curves);
          const uints bits = frame.gains.channels > 0 || frame.to_reference[c] != 1 ? stored_bits(value, job)
                                                                                    : stored.bits[c];
          const int for_value = (BASE_VALUE + c) * job.pitch, for_bits = (BASE_BITS + c) * job.pitch;
          STORE(frame.first ? value : PICK(wins, value, LOAD(at + for_value)), at + for_value);
          STORE(frame.first ? bits : PICK(wins, bits, LOAD(bits_at + for_bits)), bits_at + for_bits);
        }
      }
      const int for_cover = BASE_COVER * job.pitch, for_bits = BASE_COVER_BITS * job.pitch;
      const floats cover = frame.first ? (floats)(0) : LOAD(at + for_cover);
      const uints cover_bits = frame.first ? (uints)(0) : LOAD(bits_at + for_bits);
      STORE(LARGER(stored.alpha, cover), at + for_cover);
      STORE(LARGER(stored.alpha_bits, cover_bits), bits_at + for_bits);
    }
  }
}

INLINE void load_frame_row(global const uchar* pixels, struct Merging job, struct Excerpt frame,
                           global float* row, int pitch, int y) {
  FOR_EACH_COLUMN(x, job.area.width) {
    const Stored stored = stored_at(pixels, job, frame, x, y, LARGEST_BLENDED);
    FOR_EACH_COLOUR(c, job.colours) STORE(working_value(stored.bits[c], job), row + c * pitch + x);
    STORE(stored.alpha, row + job.colours * pitch + x);
    // The next row.
    UNROLLED for (int c = 0; c < 5; ++c) PREFETCH(row + (job.colours + 2 + c) * pitch + x);
  }
}

// Fills the first level of a frame's pyramid, with its alpha as the weight. One unit is a row of the area.
kernel void merge_load(UNITS, global const uchar* pixels, struct Merging job, struct Excerpt frame,
                       global float* pyramid, struct Band band) {
  FOR_EACH_UNIT {
    global float* row = band_row(pyramid, band, 0, unit);
    if (LANES == 8 && job.type == SAMPLE_U8 && job.colours == 3) {
      // Photographs are worth a copy of the code without its branches.
      struct Merging known = job;
      known.type = SAMPLE_U8;
      known.colours = 3;
      load_frame_row(pixels, known, frame, row, band.pitch, unit);
    } else {
      load_frame_row(pixels, job, frame, row, band.pitch, unit);
    }
  }
}

// Puts a blend of bands through its tone curve and holds it to the range of the frames. Like the other
// blends, it is then a difference from the base. One unit is a row of the tile.
kernel void merge_develop(UNITS, global float* base, global float* sums, struct Band band, struct Merging job,
                          struct Development curve) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.tile.width) {
      global const float* at = base_at(base, job, 0, job.tile.x + x, job.tile.y + unit);
      global float* blended = band_row(sums, band, 0, job.tile.y + unit) + job.tile.x + x;
      floats value[3] = {0}, lightest = 0;
      FOR_EACH_COLOUR(c, job.colours) {
        value[c] = LOAD(blended + c * band.pitch);
        const floats share = saturated(value[c]), square = share * share, rest = 1 - share;
        value[c] += curve.lift * rest * rest * rest;
        value[c] =
            curve.gain * (value[c] - curve.veil * square / (square + curve.veil * curve.veil + 1e-20f));
        lightest = LARGER(lightest, value[c]);
      }
      // All colours shrink alike, so that highlights keep their hue.
      const floats over = lightest - curve.knee,
                   factor = PICK(curve.bend * over > 0,
                                 (curve.knee + over / (1 + curve.bend * over)) / lightest, (floats)(1));
      FOR_EACH_COLOUR(c, job.colours) {
        const floats low = LOAD(at + (BASE_LOW + c) * job.pitch),
                     high = LOAD(at + (BASE_HIGH + c) * job.pitch), rolled = value[c] * factor,
                     raised_to = LARGER(rolled, low), held = SMALLER(raised_to, high);
        const floats within = saturated(held), more = curve.brightness - 1;
        STORE(held + more * within * (1 - within) / (1 + more * within) -
                  LOAD(at + (BASE_VALUE + c) * job.pitch),
              blended + c * band.pitch);
      }
    }
  }
}

// Adds the base to the blend. A value that is the base's keeps all its digits. One unit is a row of the tile.
kernel void merge_finish(UNITS, global float* base, global float* sums, struct Band band, struct Merging job,
                         global uchar* result) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.tile.width) {
      global const float* at = base_at(base, job, 0, job.tile.x + x, job.tile.y + unit);
      global const uint* bits_at = (global const uint*)at;
      const ints covered = LOAD(at + BASE_COVER * job.pitch) > 0;
      uint bits[4 * LANES];
      FOR_EACH_COLOUR(c, job.colours) {
        global float* blended = band_row(sums, band, c, job.tile.y + unit) + job.tile.x + x;
        const floats plain = LOAD(at + (BASE_VALUE + c) * job.pitch), value = plain + LOAD(blended);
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

// Writes a blend of light as floats that are encoded by `curve`.
kernel void merge_finish_light(UNITS, global float* base, global float* sums, struct Band band,
                               struct Merging job, struct Curve curve, global uchar* result) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.tile.width) {
      uint bits[4 * LANES];
      FOR_EACH_COLOUR(c, job.colours) {
        const floats light = LOAD(band_row(sums, band, c, job.tile.y + unit) + job.tile.x + x);
        STORE(VECTOR(as_uint)(through_curve(light, curve, false)), bits + c * LANES);
      }
      STORE(VECTOR(as_uint)(LOAD(base_at(base, job, BASE_COVER, job.tile.x + x, job.tile.y + unit))),
            bits + job.colours * LANES);
      write_to_tile(bits, SAMPLE_FLOAT, job.colours + 1, job, x, unit, result);
    }
  }
}
