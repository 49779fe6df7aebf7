// The median, highest or lowest stored value of each channel. One unit is a row of the tile, which has a run
// of the largest alpha, one of the count of frames with weight, and then `depth` runs of keys for each
// colour.

#define ABSENT 0xffffffffu

// Keys are in the order of their values, or for the highest, in the opposite one.
INLINE uints key_of(uints bits, int type, int rank) {
  const uints key =
      type < SAMPLE_HALF ? bits : PICK(VECTOR(as_int)(bits) < 0, bits ^ ABSENT, bits ^ 0x80000000u);
  return rank == RANK_HIGHEST ? key ^ ABSENT : key;
}

INLINE uints bits_of_key(uints key, int type, int rank) {
  if (rank == RANK_HIGHEST) key ^= ABSENT;
  return type < SAMPLE_HALF ? key : PICK(VECTOR(as_int)(key) < 0, key ^ 0x80000000u, key ^ ABSENT);
}

INLINE global uint* ranks_row(global uint* ranks, struct Merging job, int depth, int y) {
  return ranks + (size_t)y * (2 + job.colours * depth) * job.pitch;
}

// For the median, each frame has a `place` of its own; the others have one for all.
kernel void merge_gather(UNITS, global const uchar* pixels, struct Merging job, struct Excerpt frame,
                         int rank, int place, int depth, global uint* ranks) {
  FOR_EACH_UNIT {
    global uint* row = ranks_row(ranks, job, depth, unit);
    FOR_EACH_COLUMN(x, job.area.width) {
      const Stored stored = stored_at(pixels, job, frame, x, unit, FLT_MAX);
      const uints cover = frame.first ? (uints)(0) : LOAD(row + x),
                  count = frame.first ? (uints)(0) : LOAD(row + job.pitch + x);
      STORE(LARGER(cover, stored.alpha_bits), row + x);
      STORE(PICK(stored.alpha > 0, count + 1, count), row + job.pitch + x);
      FOR_EACH_COLOUR(c, job.colours) {
        global uint* at = row + (2 + c * depth + place) * job.pitch + x;
        const uints key = PICK(stored.alpha > 0, key_of(stored.bits[c], job.type, rank), (uints)(ABSENT));
        const uints held = frame.first || rank == RANK_MEDIAN ? key : LOAD(at);
        STORE(SMALLER(key, held), at);
      }
    }
  }
}

// Batcher's merge exchange, whose steps do not depend on the keys.
BULKY void sort_runs(global uint* runs, int depth, int pitch, int width) {
  int top = 1;
  while (2 * top < depth) top *= 2;
  ROLLED for (int stage = top; stage > 0; stage /= 2) {
    ROLLED for (int span = top, apart = stage, phase = 0; span >= stage;
                apart = span - stage, span /= 2, phase = stage) {
      ROLLED for (int i = 0; i + apart < depth; ++i) {
        if ((i & stage) != phase) continue;
        global uint *lower = runs + i * pitch, *upper = lower + apart * pitch;
        FOR_EACH_COLUMN(x, width) {
          const uints a = LOAD(lower + x), b = LOAD(upper + x);
          STORE(SMALLER(a, b), lower + x);
          STORE(LARGER(a, b), upper + x);
        }
      }
    }
  }
}

INLINE uints halfway(uints a, uints b, int type) {
  if (type < SAMPLE_HALF) return (a | b) - ((a ^ b) >> 1);
  return PICK(a == b, a, VECTOR(as_uint)(0.5f * VECTOR(as_float)(a) + 0.5f * VECTOR(as_float)(b)));
}

kernel void merge_select(UNITS, global uint* ranks, struct Merging job, int rank, int depth,
                         global uchar* result) {
  FOR_EACH_UNIT {
    global uint* row = ranks_row(ranks, job, depth, unit);
    ROLLED for (int c = 0; c < job.colours; ++c)
        sort_runs(row + (2 + c * depth) * job.pitch, depth, job.pitch, job.tile.width);
    FOR_EACH_COLUMN(x, job.tile.width) {
      const ints count = VECTOR(as_int)(LOAD(row + job.pitch + x));
      uint bits[4 * LANES];
      FOR_EACH_COLOUR(c, job.colours) {
        global const uint* keys = row + (2 + c * depth) * job.pitch + x;
        uints lower = LOAD(keys), upper = lower;
        ROLLED for (int place = 1; place <= depth / 2; ++place) {
          const uints key = LOAD(keys + place * job.pitch);
          lower = PICK(count > 2 * place, key, lower);
          upper = PICK(count >= 2 * place, key, upper);
        }
        const uints middle =
            halfway(bits_of_key(lower, job.type, rank), bits_of_key(upper, job.type, rank), job.type);
        STORE(PICK(count > 0, middle, (uints)(0)), bits + c * LANES);
      }
      STORE(LOAD(row + x), bits + job.colours * LANES);
      write_to_tile(bits, job.type, job.colours + 1, job, x, unit, result);
    }
  }
}
