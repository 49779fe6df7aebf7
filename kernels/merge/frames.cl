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
  const floats number = sample_value(bits, job.type, 1 / (full_scale(job.type) * job.white), 0);
  return job.curve.gamma == 1 ? number : through_curve(number, job.curve, job.in_light);
}

INLINE uints stored_bits(floats value, struct Merging job) {
  return bits_of(job.white * (job.curve.gamma == 1 ? value : through_curve(value, job.curve, !job.in_light)),
                 job.type);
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
