// Summed-area tables, for GPUs. Entry (x, y), counted from TABLE_MARGIN in x, is the sum of the plane's
// columns before x and rows before y.
#if LANES == 1

// Keeps rows aligned while leaving room for the column of zeros.
#define TABLE_MARGIN (ROW_GROUP - 1)

// One unit is one row of one table, which gets the running sums of the plane's row.
kernel void table_rows(TABLES, local wide* shared) {
  const struct Planes planes = tabling.planes, tables = tabling.tables;
  const int unit = first_unit + (int)get_group_id(0);
  const int table = unit / planes.height, y = unit % planes.height;
  const int window = table / tables.slots, content = digit(tabling.contents, table % tables.slots);
  const size_t plane_size = (size_t)planes.height * planes.pitch;
  global const real* row = in + plane_row(planes, window, 0, y);
  global wide* own = out + plane_row(tables, window, table % tables.slots, y + 1) + TABLE_MARGIN + 1;

  // Each item sums ROW_GROUP neighbours, and the work-group scans the items' totals.
  wide carry = WIDE_ZERO;
  for (int start = 0; start < planes.width; start += ITEMS * ROW_GROUP) {
    const int x = start + ITEM * ROW_GROUP;
    wide sums[ROW_GROUP];
    wide total = WIDE_ZERO;
    UNROLLED for (int i = 0; i < ROW_GROUP; ++i) {
      if (x < planes.width)
        total = wide_add(total, summand(row + x + i, plane_size, content, tabling.channels));
      sums[i] = total;
    }
    shared[ITEM] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int apart = 1; apart < ITEMS; apart *= 2) {
      if (ITEM >= apart) total = wide_add(total, shared[ITEM - apart]);
      barrier(CLK_LOCAL_MEM_FENCE);
      shared[ITEM] = total;
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    const wide before = ITEM > 0 ? wide_add(carry, shared[ITEM - 1]) : carry;
    carry = wide_add(carry, shared[ITEMS - 1]);
    barrier(CLK_LOCAL_MEM_FENCE);
    // Through local memory, so that neighbouring items write neighbouring addresses.
    UNROLLED for (int i = 0; i < ROW_GROUP; ++i) shared[ITEM * (ROW_GROUP + 1) + i] =
        wide_add(before, sums[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int i = 0; i < ROW_GROUP; ++i) {
      const int index = i * ITEMS + ITEM;
      if (start + index < planes.width) own[start + index] = shared[index + index / ROW_GROUP];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// One unit is a work-group's width of columns of one table, whose row sums it adds up downwards.
kernel void table_columns(TABLES) {
  const struct Planes planes = tabling.planes, tables = tabling.tables;
  const int groups = planes.width / ITEMS + 1;
  FOR_EACH_UNIT {
    const int x = unit % groups * ITEMS + ITEM;
    if (x > planes.width) continue;
    global wide* column = out + plane_row(tables, 0, unit / groups, 0) + TABLE_MARGIN + x;
    wide total = *column = WIDE_ZERO;
    // There are few columns for a GPU, so each keeps many loads in flight.
    enum { RUN = 4 * ROW_GROUP };
    for (int y = 0; y < planes.height; y += RUN) {
      wide sums[RUN];
      UNROLLED for (int i = 0; i < RUN; ++i) sums[i] =
          x > 0 && y + i < planes.height ? column[(size_t)(y + i + 1) * tables.pitch] : WIDE_ZERO;
      UNROLLED for (int i = 0; i < RUN; ++i) if (y + i < planes.height)
          column[(size_t)(y + i + 1) * tables.pitch] = total = wide_add(total, sums[i]);
    }
  }
}

typedef struct {
  global const wide_scalar* first;
  struct Planes layout;
} Tables;

INLINE Tables tables_of(struct Tabling tabling, global const real_scalar* planes,
                        global const wide_scalar* tables, int window, global wide_scalar* room) {
  const Tables own = {tables + plane_row(tabling.tables, window, 0, 0) + TABLE_MARGIN, tabling.tables};
  return own;
}

typedef struct {
  global const wide_scalar *top, *bottom;
  int width;
} TableRow;

INLINE TableRow table_row(Tables* tables, int index, int top, int bottom) {
  const struct Planes layout = tables->layout;
  const TableRow row = {tables->first + plane_row(layout, 0, index, clamp(top, 0, layout.height - 1)),
                        tables->first + plane_row(layout, 0, index, clamp(bottom, 0, layout.height - 1)),
                        layout.width};
  return row;
}

INLINE wide sums_before(TableRow row, int x) {
  return wide_sub(row.bottom[x], row.top[x]);
}

INLINE wide sums_within(TableRow row, int x, int step) {
  return sums_before(row, clamp(x, 0, row.width));
}

#endif
