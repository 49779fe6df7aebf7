// Reads the samples of a layer as they are stored.

INLINE uint sample_bits(global const uchar* data, int type, size_t index) {
  switch (type) {
    case SAMPLE_U8:
      return data[index];
    case SAMPLE_U16:
      return ((global const ushort*)data)[index];
    case SAMPLE_HALF:
      return as_uint(vload_half(index, (global const half*)data));
    default:
      return ((global const uint*)data)[index];
  }
}

#if LANES == 8

INLINE uint8 run_bits(global const uchar* data, int type, size_t index) {
  switch (type) {
    case SAMPLE_U8:
      return convert_uint8(vload8(0, data + index));
    case SAMPLE_U16:
      return convert_uint8(vload8(0, (global const ushort*)data + index));
    case SAMPLE_HALF:
      return as_uint8(vload_half8(0, (global const half*)data + index));
    default:
      return vload8(0, (global const uint*)data + index);
  }
}

INLINE uint8 evens(uint8 a, uint8 b) {
  return SHUFFLE(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
}

INLINE uint8 odds(uint8 a, uint8 b) {
  return SHUFFLE(a, b, 1, 3, 5, 7, 9, 11, 13, 15);
}

// Eight whole pixels from `index` on, one vector per component.
INLINE void read_run(global const uchar* data, int type, int components, size_t index, uint8* bits) {
  index *= components;
  const uint8 a = run_bits(data, type, index);
  bits[0] = a;
  if (components == 1) return;
  const uint8 b = run_bits(data, type, index + 8);
  if (components == 2) {
    bits[0] = evens(a, b);
    bits[1] = odds(a, b);
    return;
  }
  const uint8 c = run_bits(data, type, index + 16);
  if (components == 3) {
    bits[0] = SHUFFLE(SHUFFLE(a, b, 0, 3, 6, 9, 12, 15, 6, 7), c, 0, 1, 2, 3, 4, 5, 10, 13);
    bits[1] = SHUFFLE(SHUFFLE(a, b, 1, 4, 7, 10, 13, 5, 6, 7), c, 0, 1, 2, 3, 4, 8, 11, 14);
    bits[2] = SHUFFLE(SHUFFLE(a, b, 2, 5, 8, 11, 14, 5, 6, 7), c, 0, 1, 2, 3, 4, 9, 12, 15);
    return;
  }
  const uint8 d = run_bits(data, type, index + 24);
  bits[0] = evens(evens(a, b), evens(c, d));
  bits[1] = evens(odds(a, b), odds(c, d));
  bits[2] = odds(evens(a, b), evens(c, d));
  bits[3] = odds(odds(a, b), odds(c, d));
}

BULKY void gather_bits(global const uchar* data, int type, int components, size_t row, int x, int width,
                       uint* bits) {
  for (int i = 0; i < 8 * components; ++i)
    bits[i] = sample_bits(data, type, (row + clamp(x + i % 8, 0, width - 1)) * components + i / 8);
}

#endif

// The pixels at (x, y), one value per component; outside `resident`, the nearest ones inside.
INLINE void read_bits(global const uchar* data, int type, int components, struct Box resident, int x, int y,
                      uints* bits) {
  const size_t row = (size_t)clamp(y - resident.y, 0, resident.height - 1) * resident.width;
  x -= resident.x;
#if LANES == 8
  if (x >= 0 && x + 8 <= resident.width) {
    read_run(data, type, components, row + x, bits);
  } else {
    uint8 gathered[4] = {0};
    gather_bits(data, type, components, row, x, resident.width, (uint*)gathered);
    for (int c = 0; c < 4; ++c) bits[c] = gathered[c];
  }
#else
  const size_t index = (row + clamp(x, 0, resident.width - 1)) * components;
  for (int c = 0; c < 4; ++c)
    if (c < components) bits[c] = sample_bits(data, type, index + c);
#endif
}

// stored * scale - centre, without rounding a 32-bit integer first.
INLINE real sample_value(uints bits, int type, float scale, float centre) {
  if (type >= SAMPLE_HALF) return sub(to_real(VECTOR(as_float)(bits) * scale), REAL(centre));
  if (type != SAMPLE_U32) return to_real(VECTOR(convert_float)(VECTOR(as_int)(bits)) * scale - centre);
  const floats high = VECTOR(convert_float)(VECTOR(as_int)(bits >> 8)) * (256 * scale);
  const floats low = VECTOR(convert_float)(VECTOR(as_int)(bits & 255)) * scale;
  return add(sub(to_real(high), REAL(centre)), to_real(low));
}

INLINE ints inside(struct Box box, int x, int y) {
  const ints column = x + LANE_INDEX - box.x;
  return (column >= 0) & (column < (y >= box.y && y < box.y + box.height ? box.width : 0));
}
