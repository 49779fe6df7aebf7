// Tone curves, and the writing of samples.

#if !PRECISE

// For positive numbers, to a float's precision.
BULKY floats raised(floats base, float exponent) {
  const ints octaves = (VECTOR(as_int)(base) - 0x3f3504f3) >> 23;
  const floats near_one = VECTOR(as_float)(VECTOR(as_int)(base) - octaves * 0x800000);
  const floats t = (near_one - 1) / (near_one + 1), t2 = t * t;
  const floats rest =
      t * (2.88539008f + t2 * (0.961796694f + t2 * (0.577078016f + t2 * (0.412198583f + t2 * 0.32059889f))));
  const floats power = (VECTOR(convert_float)(octaves) + rest) * exponent;
  const floats held = SMALLER(LARGER(power, (floats)(-126)), (floats)(126));
  const ints whole = VECTOR(convert_int)(held + 127.5f);
  const floats x = (held - VECTOR(convert_float)(whole - 127)) * 0.693147181f;
  const floats high = 1.0f / 24 + x * (1.0f / 120 + x * (1.0f / 720 + x * (1.0f / 5040)));
  return (1 + x * (1 + x * (0.5f + x * (1.0f / 6 + x * high)))) * VECTOR(as_float)(whole << 23);
}

INLINE floats to_light(floats stored, struct Curve curve) {
  if (curve.gamma == 1) return stored;
  const floats size = fabs(stored),
               light = raised((size + curve.offset) * (1 / (1 + curve.offset)), curve.gamma);
  return PICK(size <= curve.toe_end, stored * (1 / curve.toe_slope), PICK(stored < 0, -light, light));
}

INLINE floats from_light(floats light, struct Curve curve) {
  if (curve.gamma == 1) return light;
  const floats size = fabs(light), stored = raised(size, 1 / curve.gamma) * (1 + curve.offset) - curve.offset;
  return PICK(size * curve.toe_slope <= curve.toe_end, light * curve.toe_slope,
              PICK(light < 0, -stored, stored));
}

INLINE floats looked_up(global const float* table, ints index) {
#if LANES == 8
  int at[8];
  STORE(index, at);
  return MAKE(float8)(table[at[0]], table[at[1]], table[at[2]], table[at[3]], table[at[4]], table[at[5]],
                      table[at[6]], table[at[7]]);
#else
  return table[index];
#endif
}

// Between the entry at `index` and the next. A CPU loads each lane's two as one.
INLINE floats interpolated(global const float* table, ints index, floats share) {
#if LANES == 8
  int at[8];
  STORE(index, at);
  global const float *a = table + at[0], *b = table + at[1], *c = table + at[2], *d = table + at[3],
                     *e = table + at[4], *f = table + at[5], *g = table + at[6], *h = table + at[7];
  const floats one = MAKE(float8)(a[0], a[1], b[0], b[1], e[0], e[1], f[0], f[1]),
               other = MAKE(float8)(c[0], c[1], d[0], d[1], g[0], g[1], h[0], h[1]),
               low = SHUFFLE(one, other, 0, 2, 8, 10, 4, 6, 12, 14),
               high = SHUFFLE(one, other, 1, 3, 9, 11, 5, 7, 13, 15);
#else
  const float low = table[index], high = table[index + 1];
#endif
  return low + (high - low) * share;
}

INLINE floats saturated(floats value) {
  const floats positive = LARGER(value, (floats)(0));
  return SMALLER(positive, (floats)(1));
}

INLINE float full_scale(int type) {
  return type == SAMPLE_U8 ? 255.0f : type == SAMPLE_U16 ? 65535.0f : type == SAMPLE_U32 ? 0x1p32f : 1.0f;
}

// As sample_bits gives them, so a half as a float.
INLINE uints bits_of(floats value, int type) {
  if (type >= SAMPLE_HALF) return VECTOR(as_uint)(value);
  const floats scaled = saturated(value) * full_scale(type);
  if (type != SAMPLE_U32) return VECTOR(as_uint)(VECTOR(convert_int)(scaled + 0.5f));
  return PICK(value >= 1, (uints)(0xffffffffu),
              VECTOR(convert_uint)(SMALLER(scaled, (floats)(0x1.fffffep31f))));
}

INLINE ushort half_bits(uint bits) {
  const float size = fabs(as_float(bits));
  const uint rest = !(size < 65520)   ? (size > 0 ? 0x7c00 : 0x7e00)
                    : size < 0x1p-14f ? (uint)(size * 0x1p24f + 0.5f)
                                      : (as_uint(size) - 0x37fff000) >> 13;
  return (ushort)((bits >> 16 & 0x8000) | rest);
}

// `bits` has LANES pixels of each component in turn.
BULKY void write_pixels(const uint* bits, int type, int components, int count, global uchar* to,
                        size_t first) {
#if LANES == 8
  if (type == SAMPLE_U8 && components == 4 && count == 8) {
    STORE(LOAD(bits) | LOAD(bits + 8) << 8 | LOAD(bits + 16) << 16 | LOAD(bits + 24) << 24,
          (global uint*)to + first);
    return;
  }
#endif
  ROLLED for (int c = 0; c < components; ++c) {
    for (int i = 0; i < count; ++i) {
      const uint one = bits[c * LANES + i];
      const size_t index = (first + i) * components + c;
      if (type == SAMPLE_U8) {
        to[index] = (uchar)one;
      } else if (type == SAMPLE_U16 || type == SAMPLE_HALF) {
        ((global ushort*)to)[index] = type == SAMPLE_U16 ? (ushort)one : half_bits(one);
      } else {
        ((global uint*)to)[index] = one;
      }
    }
  }
}

#endif
