// The median, highest or lowest stored value of each channel. One unit is a row of the tile, which has a run
// of the largest alpha as it is stored, one of that as a float, and `depth` runs for each colour and for the
// weights. A pixel that weighs less than the heaviest at its place counts in that proportion.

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
  return ranks + (size_t)y * (2 + (job.colours + 1) * depth) * job.pitch;
}

INLINE floats floats_at(global const uint* run) {
  return VECTOR(as_float)(LOAD(run));
}

// Returns the largest alpha of the frames before this one.
INLINE floats note_alpha(Stored stored, global uint* at, int pitch, int first) {
  const uints cover = first ? (uints)(0) : LOAD(at);
  const floats heaviest = first ? (floats)(0) : floats_at(at + pitch);
  STORE(LARGER(cover, stored.alpha_bits), at);
  STORE(VECTOR(as_uint)(LARGER(heaviest, stored.alpha)), at + pitch);
  return heaviest;
}

// Each colour's runs are the extreme among the heaviest pixels, and of the others the one that would move it
// the most, with its weight.
kernel void merge_keep_extreme(UNITS, global const uchar* pixels, struct Merging job, struct Excerpt frame,
                               int rank, global uint* ranks) {
  const float outwards = rank == RANK_HIGHEST ? 0.5f : -0.5f;
  FOR_EACH_UNIT {
    global uint* row = ranks_row(ranks, job, EXTREME_RUNS, unit);
    FOR_EACH_COLUMN(x, job.area.width) {
      const Stored stored = stored_at(pixels, job, frame, x, unit, FLT_MAX);
      const floats heaviest = note_alpha(stored, row + x, job.pitch, frame.first);
      FOR_EACH_COLOUR(c, job.colours) {
        global uint* at = row + (2 + c * EXTREME_RUNS) * job.pitch + x;
        const uints key = key_of(stored.bits[c], job.type, rank), held = frame.first ? key : LOAD(at);
        const uints best =
            PICK(stored.alpha == heaviest, SMALLER(key, held), PICK(stored.alpha > heaviest, key, held));
        STORE(best, at);
        if (frame.first) STORE((uints)(0), at + 2 * job.pitch);
        if (frame.first || !ANY(stored.alpha != heaviest)) continue;
        const floats extreme = outwards * number_of(bits_of_key(best, job.type, rank), job.type),
                     value = number_of(bits_of_key(PICK(stored.alpha > heaviest, held, key), job.type, rank),
                                       job.type),
                     weight = SMALLER(stored.alpha, heaviest), old_weight = floats_at(at + 2 * job.pitch),
                     old = floats_at(at + job.pitch);
        const ints wins = (stored.alpha != heaviest) & (weight > 0) &
                          ((old_weight == 0) |
                           (weight * (outwards * value - extreme) > old_weight * (outwards * old - extreme)));
        STORE(VECTOR(as_uint)(PICK(wins, value, old)), at + job.pitch);
        STORE(VECTOR(as_uint)(PICK(wins, weight, old_weight)), at + 2 * job.pitch);
      }
    }
  }
}

kernel void merge_write_extreme(UNITS, global uint* ranks, struct Merging job, int rank,
                                global uchar* result) {
  FOR_EACH_UNIT {
    global uint* row = ranks_row(ranks, job, EXTREME_RUNS, unit);
    FOR_EACH_COLUMN(x, job.tile.width) {
      const floats heaviest = floats_at(row + job.pitch + x);
      uint bits[4 * LANES];
      FOR_EACH_COLOUR(c, job.colours) {
        global const uint* at = row + (2 + c * EXTREME_RUNS) * job.pitch + x;
        uints best = bits_of_key(LOAD(at), job.type, rank);
        const floats weight = floats_at(at + 2 * job.pitch);
        if (ANY(weight > 0)) {
          const floats extreme = number_of(best, job.type), other = floats_at(at + job.pitch),
                       share = weight / heaviest;
          best = PICK((weight > 0) & (rank == RANK_HIGHEST ? other > extreme : other < extreme),
                      bits_of((1 - share) * extreme + share * other, job.type), best);
        }
        STORE(best, bits + c * LANES);
      }
      STORE(LOAD(row + x), bits + job.colours * LANES);
      write_to_tile(bits, job.type, job.colours + 1, job, x, unit, result);
    }
  }
}

// For the median, each frame has a `place` of its own among the runs.
kernel void merge_gather(UNITS, global const uchar* pixels, struct Merging job, struct Excerpt frame,
                         int place, int depth, global uint* ranks) {
  FOR_EACH_UNIT {
    global uint* row = ranks_row(ranks, job, depth, unit);
    FOR_EACH_COLUMN(x, job.area.width) {
      const Stored stored = stored_at(pixels, job, frame, x, unit, FLT_MAX);
      note_alpha(stored, row + x, job.pitch, frame.first);
      FOR_EACH_COLOUR(c, job.colours) {
        STORE(PICK(stored.alpha > 0, key_of(stored.bits[c], job.type, RANK_MEDIAN), (uints)(ABSENT)),
              row + (2 + c * depth + place) * job.pitch + x);
      }
      STORE(VECTOR(as_uint)(stored.alpha), row + (2 + job.colours * depth + place) * job.pitch + x);
    }
  }
}

// With the values sorted and each as wide as its weight, the median is their mean over a window in the middle
// that is as wide as the heaviest. For equal weights, that is the plain median. All keys become this one.
BULKY void settle_median(global uint* keys, global const uint* weights, int depth, int pitch, int type,
                         floats heaviest, floats total, ints partial) {
  const floats from = (total - heaviest) / 2, to = from + heaviest;
  floats median = 0;
  ROLLED for (int i = 0; i < depth; ++i) {
    const uints key = LOAD(keys + i * pitch);
    floats below = 0;
    ROLLED for (int j = 0; j < depth; ++j) {
      const uints other = LOAD(keys + j * pitch);
      below += PICK(j < i ? other <= key : other < key, floats_at(weights + j * pitch), (floats)(0));
    }
    const floats above = below + floats_at(weights + i * pitch),
                 width = SMALLER(above, to) - LARGER(below, from);
    median +=
        PICK(width > 0, width / heaviest * number_of(bits_of_key(key, type, RANK_MEDIAN), type), (floats)(0));
  }
  const uints settled = key_of(bits_of(median, type), type, RANK_MEDIAN);
  ROLLED for (int i = 0; i < depth; ++i)
      STORE(PICK(partial, settled, LOAD(keys + i * pitch)), keys + i * pitch);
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

kernel void merge_select(UNITS, global uint* ranks, struct Merging job, int depth, global uchar* result) {
  FOR_EACH_UNIT {
    global uint *row = ranks_row(ranks, job, depth, unit),
                *weights = row + (2 + job.colours * depth) * job.pitch;
    FOR_EACH_COLUMN(x, job.tile.width) {
      const floats heaviest = floats_at(row + job.pitch + x);
      floats total = 0;
      ints count = 0, partial = 0;
      ROLLED for (int place = 0; place < depth; ++place) {
        const floats weight = floats_at(weights + place * job.pitch + x);
        total += weight;
        count = PICK(weight > 0, count + 1, count);
        partial |= (weight > 0) & (weight < heaviest);
      }
      ROLLED for (int c = 0; c < job.colours && ANY(partial); ++c)
          settle_median(row + (2 + c * depth) * job.pitch + x, weights + x, depth, job.pitch, job.type,
                        heaviest, total, partial);
      STORE(VECTOR(as_uint)(count), row + job.pitch + x);
    }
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
        const uints middle = halfway(bits_of_key(lower, job.type, RANK_MEDIAN),
                                     bits_of_key(upper, job.type, RANK_MEDIAN), job.type);
        STORE(PICK(count > 0, middle, (uints)(0)), bits + c * LANES);
      }
      STORE(LOAD(row + x), bits + job.colours * LANES);
      write_to_tile(bits, job.type, job.colours + 1, job, x, unit, result);
    }
  }
}
