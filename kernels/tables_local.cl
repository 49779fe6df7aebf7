// Summed-area tables, for GPUs. Entry (x, y), counted from TABLE_MARGIN in x, is the sum of the plane's
// columns before x and rows before y.
#if LANES == 1

// Keeps rows aligned while leaving room for the column of zeros.
#define TABLE_MARGIN (ROW_GROUP - 1)

// A table is written only once. Each block of ROW_GROUP rows first learns its columns' sums over all the rows
// above, which wait in its first row of the table.
typedef struct {
  global const real* summands;
  size_t plane_size;
  int content;
  global wide* entries;  // for the first summand
} Block;

INLINE Block block_of(global const real_scalar* in, struct Tabling tabling, global wide_scalar* out,
                      int unit) {
  const struct Planes planes = tabling.planes, tables = tabling.tables;
  const int blocks = planes.height / ROW_GROUP, table = unit / blocks, top = unit % blocks * ROW_GROUP;
  const Block block = {in + plane_row(planes, table / tables.slots, 0, top),
                       (size_t)planes.height * planes.pitch, digit(tabling.contents, table % tables.slots),
                       out + plane_row(tables, 0, table, top + 1) + TABLE_MARGIN + 1};
  return block;
}

// The running sums down a column of the block.
INLINE void sum_down(Block block, struct Tabling tabling, int x, wide total, wide* sums) {
#define SUM_DOWN(content, channels)                              \
  UNROLLED for (int y = 0; y < ROW_GROUP; ++y) sums[y] = total = \
      wide_add(total, summand(from + y * tabling.planes.pitch, block.plane_size, content, channels))
  global const real* from = block.summands + x;
  // Without a branch between them, the loads are under way together.
  if (DOUBLES && block.content != SQUARES_OF_VALUES) {
    SUM_DOWN(block.content, 1);
  } else if (DOUBLES && tabling.channels == 1) {
    SUM_DOWN(SQUARES_OF_VALUES, 1);
  } else {
    SUM_DOWN(block.content, tabling.channels);
  }
}

// One unit is one block of one table.
kernel void table_blocks(TABLES) {
  const Block block = block_of(in, tabling, out, first_unit + (int)get_group_id(0));
  FOR_EACH_COLUMN(x, tabling.planes.width) {
    wide sums[ROW_GROUP];
    sum_down(block, tabling, x, WIDE_ZERO, sums);
    block.entries[x] = sums[ROW_GROUP - 1];
  }
}

// One unit is a work-group's width of columns of one table, whose blocks' sums it adds up downwards.
kernel void table_columns(TABLES) {
  const struct Planes planes = tabling.planes, tables = tabling.tables;
  const int groups = (planes.width - 1) / ITEMS + 1, unit = first_unit + (int)get_group_id(0);
  const int x = unit % groups * ITEMS + ITEM, blocks = planes.height / ROW_GROUP;
  if (x >= planes.width) return;
  const size_t step = (size_t)ROW_GROUP * tables.pitch;
  global wide* column = out + plane_row(tables, 0, unit / groups, 1) + TABLE_MARGIN + 1 + x;
  wide total = column[-tables.pitch] = WIDE_ZERO;
  // There are few columns for a GPU, so each keeps many loads in flight.
  enum { RUN = DOUBLES ? 32 : 8 };
  ROLLED for (int first = 0; first < blocks; first += RUN) {
    wide sums[RUN];
    UNROLLED for (int i = 0; i < RUN; ++i) sums[i] = column[min(first + i, blocks - 1) * step];
    UNROLLED for (int i = 0; i < RUN; ++i) {
      if (first + i < blocks) column[(first + i) * step] = total;
      total = wide_add(total, sums[i]);
    }
  }
}

// One unit is one block of one table, which it finishes `chunk` columns at a time. A row of `shared` has
// segments of ROW_GROUP sums, each followed by the sum of all before it, and then the sum of the chunks so
// far.
kernel void table_rows(TABLES, int chunk, local wide* shared) {
  const int unit = first_unit + (int)get_group_id(0), width = tabling.planes.width,
            pitch = tabling.tables.pitch;
  const Block block = block_of(in, tabling, out, unit);
  const int segments = chunk / ROW_GROUP, row_room = segments * (ROW_GROUP + 1) + 1;
  if (ITEM == 0 && unit % (tabling.planes.height / ROW_GROUP) == 0) block.entries[-pitch - 1] = WIDE_ZERO;
  FOR_EACH_COLUMN(y, ROW_GROUP) shared[(y + 1) * row_room - 1] = block.entries[y * pitch - 1] = WIDE_ZERO;
  for (int left = 0; left < width; left += chunk) {
    const int columns = min(chunk, width - left);
    FOR_EACH_COLUMN(x, columns) {
      wide sums[ROW_GROUP];
      sum_down(block, tabling, left + x, block.entries[left + x], sums);
      UNROLLED for (int y = 0; y < ROW_GROUP; ++y) shared[y * row_room + x + x / ROW_GROUP] = sums[y];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_COLUMN(i, columns) {
      local wide* segment = shared + i % ROW_GROUP * row_room + i / ROW_GROUP * (ROW_GROUP + 1);
      UNROLLED for (int k = 1; k < ROW_GROUP; ++k) segment[k] = wide_add(segment[k - 1], segment[k]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_COLUMN(y, ROW_GROUP) {
      local wide *row = shared + y * row_room, *end = row + columns / ROW_GROUP * (ROW_GROUP + 1);
      wide total = row[row_room - 1];
      for (local wide* segment = row; segment < end; segment += ROW_GROUP + 1) {
        segment[ROW_GROUP] = total;
        total = wide_add(total, segment[ROW_GROUP - 1]);
      }
      row[row_room - 1] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_COLUMN(x, columns) {
      local const wide* segment = shared + x / ROW_GROUP * (ROW_GROUP + 1);
      UNROLLED for (int y = 0; y < ROW_GROUP; ++y, segment += row_room) block.entries[y * pitch + left + x] =
          wide_add(segment[ROW_GROUP], segment[x % ROW_GROUP]);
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
