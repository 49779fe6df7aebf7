// Records that the host hands to the kernels. This file is read as C++ and as OpenCL C, so every
// field is a 4-byte int or float, which both lay out alike.
#ifndef CORRELATE_RECORDS_H
#define CORRELATE_RECORDS_H

// NOLINTBEGIN(modernize-avoid-c-arrays)
#ifdef __cplusplus
namespace correlate::records {
#endif

// Kernels work on this many rows at once, and pad planes to multiples of it.
enum { ROW_GROUP = 8 };
// On a CPU, tables keep sums over blocks of this many rows.
enum { TABLE_BLOCK = 64 };
// Placements that one work-item of the tiled direct sum keeps in registers, top to bottom.
enum { DIRECT_ROWS = 16 };
// The whitening filter is a square that ends at the pixel.
enum { WHITENING_SIDE = 3 };
// A patch is looked for at this many shifts along each axis.
enum { PATCH_SHIFTS = 16 };
// A search with turns keeps the best of so many neighbouring angles, for so many placements at once.
enum { SECTOR_POSES = 8, MIXED_RUN = 2048 };
// A warp is given at every so many pixels, and is linear between them.
enum { MESH_STEP = 8 };
// Its filter takes so many columns at once for eight pixels, and so may read the others beyond its reach.
enum { TAPS_AT_ONCE = 7, SPARE_COLUMNS = TAPS_AT_ONCE + 6 };
// For 8-bit samples, a curve is a table: the light of each value, and then the value of each light from 2^-24
// to 1, by the leading bits of its float.
enum { CURVE_VALUES = 256, CURVE_SHIFT = 14, CURVE_DARKEST = 0x33800000, CURVE_LIGHTS = 24 * 512 + 1 };
enum { SAMPLE_U8, SAMPLE_U16, SAMPLE_U32, SAMPLE_HALF, SAMPLE_FLOAT, SAMPLE_ABSENT };
enum { MEASURE_NORMALIZED, MEASURE_RAW, MEASURE_DIFFERENCE, MEASURE_PHASE, MEASURE_EDGES };

// What a plane holds at each pixel: weight * value per channel, weight * value squared summed over
// the channels, the weight, or 1 where there is weight. Tables can also hold plain squares.
enum { PLANE_VALUE, PLANE_SQUARE = 3, PLANE_WEIGHT, PLANE_PRESENCE, PLANE_ROLES };
enum { NO_SLOT = 15, SQUARES_OF_VALUES = 14 };

// The sums over a placement from which every measure is made; the VALUE sums take three places.
enum {
  SUM_COUNT,
  SUM_WEIGHT,
  SUM_CROSS,
  SUM_PATTERN_SQUARE,
  SUM_SCENE_SQUARE,
  SUM_PATTERN_VALUE,
  SUM_SCENE_VALUE = SUM_PATTERN_VALUE + 3,
  SUM_TOTAL = SUM_SCENE_VALUE + 3
};
// The direct sums keep each side's anchor, in three places, after them.
enum { PATTERN_ANCHOR = SUM_TOTAL, SCENE_ANCHOR = PATTERN_ANCHOR + 3, ANCHORED_TOTAL = SCENE_ANCHOR + 3 };
enum { FROM_NOWHERE, FROM_AREA, FROM_PRODUCT, FROM_SCENE_TABLE, FROM_PATTERN_TABLE };

struct Box {
  int x, y, width, height;
};

// A number with about 48 bits: high + low.
struct Pair {
  float high, low;
};

// How to read a layer's native pixels.
struct Source {
  struct Box resident;  // the pixels that the buffers hold
  int type, components, mask_type, selection_type;
  struct Pair alpha_unit, mask_unit, selection_unit;
  int channels;
  int opaque;        // every pixel is finite and has weight 1
  int flatten;       // alpha and mask blend the value with `background`
  float background;  // in stored units
};

// The part of a layer that one plane holds, and the map from stored numbers to plane values:
// value = stored * scale - centre.
struct Window {
  int x, y;                // the layer pixel at the plane's first element
  int offset_x, offset_y;  // where the plane lies in its transform
  struct Box counted;      // pixels outside it are not present
  struct Box read;         // the pixels that whitening them takes
  struct Box weighted;     // once whitened, pixels outside it have no weight
  float scale;
  float centre[3];
};

struct Whitening {
  float taps[WHITENING_SIDE * WHITENING_SIDE];
  int reach_x, reach_y;
};

// How a scene's stored numbers become the directions of its edges.
struct Directions {
  float gain;          // per stored unit
  float faint_square;  // the squared slope that counts half
  float unit;          // the length of a clear edge's direction, as a pattern stores it
};

// `slots` planes per window, each `height` rows of `width` elements, `pitch` apart.
struct Planes {
  int width, height, pitch, slots;
};

// How the tables of a window come from its planes.
struct Tabling {
  struct Planes planes, tables;  // on a CPU, the tables have a row for each block, or none
  unsigned int contents;         // a digit per table: the slot of the plane to sum, or SQUARES_OF_VALUES
  int channels;
};

// A real transform of `width` by `height`, stored as width / 2 by height complex numbers.
struct Spectra {
  int width, height, slots;
};

// A run of butterfly stages along one axis of length `length`. The first stage combines `span`
// elements; `radices` has one hexadecimal digit per stage, the first stage lowest.
struct Stages {
  int length, span, stride, count;
  unsigned int radices;
  // In the local-memory shape: a sequence's elements, an axis's sequences, and a work-group's.
  int size, sequences, lines;
};

// The placements of one tile, and what turns its sums back into the layers' own units.
struct Tile {
  struct Box placements;
  float bound;  // no scene plane value is larger
  float scene_range, pattern_range;
  struct Pair scene_factor, pattern_factor, centre_gap[3];  // for `difference`, in units of the gain
  struct Pair gain;
  int gain_exponent;
};

struct Sum {
  int from, index;
  float error;  // the part of its error that is known in advance, for a scene bound of 1
};

// What the scoring kernels need beyond a tile's own record.
struct Scoring {
  int measure, channels, opaque;
  struct Box scene_counted, scene_weighted, pattern_counted, pattern_weighted;
  struct Box interior;       // the placements that the quick kernel may take
  struct Box opaque_inside;  // those that are promised four digits
  struct Pair least_count;   // halfway between the last unscored count and the first scored one
  float smaller_count;       // of the two layers' pixels with weight
  float difference_tolerance;
  float least_weight;          // that `edges` divides by
  float peak_error, rounding;  // error per unit of a product's peak, and of a table's sum
  struct Box map;              // the placements that the map buffer holds
};

// What is known about ROW_GROUP rows of a tile once they are scored.
struct Summary {
  float low, high;  // over the scored placements; low > high if there are none
  float reach;      // no true score is higher
  float doubt;      // over 0 where the promised accuracy is not assured; `raw`: its error bound
};

// Rows of a map to look for peaks in.
struct PeakStrip {
  struct Box placements;
  float least;  // no lower score is wanted
  float error;  // a neighbour that is higher by no more than this may truly be lower
};

// `count` placements in a row, from (x, y) on, whose scores are within `error` of `score`.
struct Peak {
  int x, y, count;
  float score, error;
};

// An Encoding.
struct Curve {
  float gamma, offset, toe_end, toe_slope;
};

// One tile of a resampled layer.
struct Warping {
  struct Box resident;  // the layer's pixels that the buffer holds
  struct Box window;    // those that the planes hold, with its edges repeated
  struct Curve curve;
  int type, components;
  int weighted;  // 1 if there is a plane of alpha
  int alpha;     // 1 if the result has it
  int width, mesh_columns;
  int first, pitch;  // where its pixels go in the result
  int radius;        // of the filter: 0 for the nearest pixel, 1 for a tent, 3 for Lanczos
  float widest;      // the factor by which the window lets it grow
};

#ifdef __cplusplus
}  // namespace correlate::records
#endif
// NOLINTEND(modernize-avoid-c-arrays)

#endif
