// Tables for CPUs, on which a summed-area table would cost more in memory traffic than the transforms do.
// A work-item keeps each column's sum over the rows in use, slides them along as it scores, and so makes only
// the one row of the table that it needs. Sums over blocks of TABLE_BLOCK rows give it a quick start.
#if LANES == 8

// One unit is one block of one table.
kernel void table_blocks(TABLES) {
  const struct Planes planes = tabling.planes, tables = tabling.tables;
  const size_t plane_size = (size_t)planes.height * planes.pitch;
  FOR_EACH_UNIT {
    const int table = unit % tables.slots, block = unit / tables.slots % tables.height,
              window = unit / tables.slots / tables.height, content = digit(tabling.contents, table);
    global wide* own = (global wide*)(out + plane_row(tables, window, table, block));
    for (int x = 0; x < planes.width / 8; ++x) own[x] = 0;
    for (int y = block * TABLE_BLOCK; y < (block + 1) * TABLE_BLOCK; ++y) {
      global const real_scalar* row = in + plane_row(planes, window, 0, y);
      for (int x = 0; x < planes.width / 8; ++x) {
        PREFETCH(row + planes.pitch + 8 * x);
        own[x] += summand(row + 8 * x, plane_size, content, tabling.channels);
      }
    }
  }
}

typedef struct {
  struct Tabling tabling;
  global const real_scalar* planes;
  global const wide_scalar* blocks;
  global wide_scalar* room;
  int top[PLANE_ROLES], bottom[PLANE_ROLES];  // the rows that each table's sums are over
} Tables;

// `room` has two rows for each table: the columns' sums, and their running sums.
INLINE Tables tables_of(struct Tabling tabling, global const real_scalar* planes,
                        global const wide_scalar* blocks, int window, global wide_scalar* room) {
  Tables own = {tabling, planes + plane_row(tabling.planes, window, 0, 0),
                blocks + plane_row(tabling.tables, window, 0, 0), room};
  for (int i = 0; i < PLANE_ROLES; ++i) own.top[i] = own.bottom[i] = -2;
  return own;
}

INLINE wide running_sums(wide a) {
  a += SHUFFLE(a, WIDE_ZERO, 8, 0, 10, 2, 12, 4, 14, 6);
  a += SHUFFLE(a, WIDE_ZERO, 8, 9, 1, 1, 12, 13, 5, 5);
  return a + SHUFFLE(a, WIDE_ZERO, 8, 9, 10, 11, 3, 3, 3, 3);
}

BULKY void sum_columns(const Tables* tables, int index, int top, int bottom, global wide* columns) {
  const struct Tabling tabling = tables->tabling;
  const size_t plane_size = (size_t)tabling.planes.height * tabling.planes.pitch;
  const int content = digit(tabling.contents, index), count = tabling.planes.width / 8;
  for (int x = 0; x < count; ++x) columns[x] = 0;
  for (int y = top; y < bottom; ++y) {
    if (tabling.tables.height > 0 && y % TABLE_BLOCK == 0 && y + TABLE_BLOCK <= bottom) {
      global const wide_scalar* block = tables->blocks + plane_row(tabling.tables, 0, index, y / TABLE_BLOCK);
      for (int x = 0; x < count; ++x) columns[x] += LOAD(block + 8 * x);
      y += TABLE_BLOCK - 1;
    } else {
      global const real_scalar* row = tables->planes + plane_row(tabling.planes, 0, 0, y);
      for (int x = 0; x < count; ++x)
        columns[x] += summand(row + 8 * x, plane_size, content, tabling.channels);
    }
  }
}

// The running sums have a vector of zeros before them and one of their total after them.
BULKY void slide_columns(Tables* tables, int index, int top, int bottom, global wide* columns,
                         global wide* sums) {
  const struct Planes planes = tables->tabling.planes;
  const size_t plane_size = (size_t)planes.height * planes.pitch;
  const int content = digit(tables->tabling.contents, index), channels = tables->tabling.channels;
  int top_move = top - tables->top[index], bottom_move = bottom - tables->bottom[index];
  if (max(top_move, bottom_move) > 1 || min(top_move, bottom_move) < -1) {
    sum_columns(tables, index, top, bottom, columns);
    top_move = bottom_move = 0;
  }
  tables->top[index] = top;
  tables->bottom[index] = bottom;
  // The row that each end has passed. Where both stay, any row will do, times zero.
  global const real_scalar* upper =
      tables->planes + plane_row(planes, 0, 0, top_move ? top - (top_move > 0) : 0);
  global const real_scalar* lower =
      tables->planes + plane_row(planes, 0, 0, bottom_move ? bottom - (bottom_move > 0) : 0);
  const bool both = top_move && bottom_move;
  global const real_scalar* first = top_move ? upper : lower;
  const int first_move = top_move ? top_move : bottom_move;
  const wide first_sign = (wide)((double)(top_move ? -top_move : bottom_move)),
             lower_sign = (wide)((double)bottom_move);
  wide carry = sums[0] = 0;
  for (int x = 0; x < planes.width / 8; ++x) {
    wide column = columns[x] + first_sign * summand(first + 8 * x, plane_size, content, channels);
    PREFETCH(first + first_move * planes.pitch + 8 * x);
    if (both) {
      column += lower_sign * summand(lower + 8 * x, plane_size, content, channels);
      PREFETCH(lower + bottom_move * planes.pitch + 8 * x);
    }
    columns[x] = column;
    const wide own = running_sums(column);
    sums[x + 1] = own + carry;
    carry += SHUFFLE(own, own, 7, 7, 7, 7, 7, 7, 7, 7);
  }
  sums[planes.width / 8 + 1] = carry;
}

typedef struct {
  global const wide_scalar* sums;
  int width;
} TableRow;

// It holds until the same table is asked for other rows.
INLINE TableRow table_row(Tables* tables, int index, int top, int bottom) {
  const struct Planes planes = tables->tabling.planes;
  global wide_scalar* columns = tables->room + index * 2 * (planes.width + ROW_GROUP);
  global wide_scalar* sums = columns + planes.width;
  top = clamp(top, 0, planes.height);
  bottom = clamp(bottom, 0, planes.height);
  if (top != tables->top[index] || bottom != tables->bottom[index])
    slide_columns(tables, index, top, bottom, (global wide*)columns, (global wide*)sums);
  const TableRow row = {sums + 7, planes.width};
  return row;
}

INLINE wide sums_before(TableRow row, int x) {
  return LOAD(row.sums + x);
}

INLINE wide sums_within(TableRow row, int x, int step) {
  const wide sums = sums_before(row, clamp(step > 0 ? x : x - 7, -7, row.width));
  return step > 0 ? sums : SHUFFLE(sums, sums, 7, 6, 5, 4, 3, 2, 1, 0);
}

#endif
