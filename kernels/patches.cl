// Correlates the gradients of many small patches with those of their surroundings in another picture.
#if !PRECISE

// One unit is one patch. Its record holds two planes of `side` squared, the gradient across and down, and
// then two such planes of its surroundings, which are PATCH_SHIFTS wider and higher.
kernel void search_patches(UNITS, global const float* records, int side, global float* scores) {
  const int wide_side = side + PATCH_SHIFTS, plane = side * side, wide_plane = wide_side * wide_side;
  FOR_EACH_UNIT {
    global const float* patch = records + (size_t)unit * 2 * (plane + wide_plane);
    FOR_EACH_COLUMN(shift, PATCH_SHIFTS * PATCH_SHIFTS) {
      global const float* window =
          patch + 2 * plane + shift / PATCH_SHIFTS * wide_side + shift % PATCH_SHIFTS;
      floats product_x = 0, product_y = 0, energy_x = 0, energy_y = 0;
      // The pictures are smooth, so every other row is enough.
      ROLLED for (int y = 0; y < side; y += 2) {
        ROLLED for (int x = 0; x < side; ++x) {
          const floats across = LOAD(window + y * wide_side + x),
                       down = LOAD(window + wide_plane + y * wide_side + x);
          product_x += patch[y * side + x] * across;
          product_y += patch[plane + y * side + x] * down;
          energy_x += across * across;
          energy_y += down * down;
        }
      }
      STORE((product_x + product_y) / sqrt(energy_x + energy_y + 1e-30f),
            scores + (size_t)unit * PATCH_SHIFTS * PATCH_SHIFTS + shift);
    }
  }
}

#endif
