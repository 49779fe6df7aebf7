// Tables give a plane's sum over any rectangle, in wide precision, which is all that a sum needs when the
// other layer is opaque. Each shape of kernel has its own kind, and both offer:
//   Tables       those of one window
//   table_row    a TableRow: one table's sums over some rows of its plane, from the left up to each column
//   sums_before  such a sum for each lane, at a column that is within the plane
//   sums_within  the same at x + step * lane, held to the plane

#define TABLES UNITS, global const real_scalar *in, struct Tabling tabling, global wide_scalar *out

INLINE wide summand(global const real_scalar* row, size_t plane_size, int content, int channels) {
  if (content != SQUARES_OF_VALUES) return real_to_wide(LOAD(row + content * plane_size));
  const wide first = real_to_wide(LOAD(row));
  if (channels == 1) return wide_mul(first, first);
  const wide second = real_to_wide(LOAD(row + plane_size));
  const wide third = real_to_wide(LOAD(row + 2 * plane_size));
  return wide_add(wide_add(wide_mul(first, first), wide_mul(second, second)), wide_mul(third, third));
}
