// Aligned copies of the frames, and masks with which they add up to the blend. One unit is a row of the tile.

kernel void merge_copy(UNITS, global const uchar* pixels, GUIDANCE, struct Merging job, struct Excerpt frame,
                       global uchar* result) {
  FOR_EACH_UNIT {
    FOR_EACH_COLUMN(x, job.tile.width) {
      const Stored stored = stored_at(pixels, job, frame, job.tile.x + x, job.tile.y + unit, FLT_MAX);
      uint bits[4 * LANES];
      const bool retoned = frame.partner < 0 && frame.gains.channels > 0;
      floats own[3] = {0};
      if (retoned) own_values(stored, own, gains, curves, job, frame, job.tile.x + x, job.tile.y + unit);
      FOR_EACH_COLOUR(c, job.colours)
      STORE(retoned ? stored_bits(own[c], job) : stored.bits[c], bits + c * LANES);
      STORE(stored.alpha_bits, bits + job.colours * LANES);
      write_to_tile(bits, job.type, job.colours + 1, job, x, unit, result);
    }
  }
}

// The frames come from the lowest up, and `composite` holds what those below add up to. A mask takes that as
// near to the blend as this frame can. Where the frame differs too little to tell, its share of the weight
// decides.
kernel void merge_mask(UNITS, global const uchar* pixels, GUIDANCE, struct Merging job, struct Excerpt frame,
                       global const float* weights, global float* sums, global float* composite,
                       struct Band band, global uchar* result) {
  const float faint = job.colours * 0.015f * 0.015f;
  FOR_EACH_UNIT {
    const int y = job.tile.y + unit;
    FOR_EACH_COLUMN(column, job.tile.width) {
      const int x = job.tile.x + column;
      const Stored stored = stored_at(pixels, job, frame, x, y, LARGEST_BLENDED);
      global float *below_at = band_row(composite, band, 0, y) + x,
                   *cover_at = below_at + job.colours * band.pitch;
      const floats cover = frame.first ? (floats)(0) : LOAD(cover_at);
      const floats weight = LOAD(weights + y * job.pitch + x),
                   so_far = weight + (frame.first ? (floats)(0) : LOAD(cover_at + band.pitch));
      STORE(so_far, cover_at + band.pitch);
      floats below[3] = {0}, step[3] = {0}, along = faint * weight / LARGER(so_far, (floats)(1e-36f)),
             whole = faint;
      own_values(stored, step, gains, curves, job, frame, x, y);
      FOR_EACH_COLOUR(c, job.colours) {
        if (!frame.first) below[c] = LOAD(below_at + c * band.pitch);
        step[c] -= below[c];
        along += step[c] * (LOAD(band_row(sums, band, c, y) + x) - below[c]);
        whole += step[c] * step[c];
      }
      const floats allowed = frame.partner >= 0 ? guide_at(guide, frame.guide, x, y) : (floats)(1),
                   fitted = saturated(along / whole);
      const floats needed = 1 - cover / LARGER(stored.alpha, (floats)(1e-30f)),
                   wanted = SMALLER(fitted, allowed);
      const floats mask = LARGER(wanted, needed), opacity = mask * stored.alpha,
                   total = cover + opacity * (1 - cover);
      const floats effect = opacity / LARGER(total, (floats)(1e-30f));
      FOR_EACH_COLOUR(c, job.colours) STORE(below[c] + effect * step[c], below_at + c * band.pitch);
      STORE(total, cover_at);
      uint bits[LANES];
      STORE(bits_of(mask, SAMPLE_U16), bits);
      write_to_tile(bits, SAMPLE_U16, 1, job, column, unit, result);
    }
  }
}
