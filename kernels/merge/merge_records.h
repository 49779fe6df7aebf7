// Records for the kernels that merge; records.h has the rules.
#ifndef CORRELATE_MERGE_RECORDS_H
#define CORRELATE_MERGE_RECORDS_H

// NOLINTBEGIN(modernize-avoid-c-arrays)
#ifdef __cplusplus
#include "records.h"

namespace correlate::records {
#endif

// A tone table has this many even steps from 0 to 1.
enum { TONE_STEPS = 64 };

// What is kept of each pixel beside the pyramids: the frame that has precedence there, as working values and
// as stored, the range of all frames, and the largest alpha, as a float and as stored.
enum {
  BASE_VALUE,
  BASE_BITS = 3,
  BASE_LOW = 6,
  BASE_HIGH = 9,
  BASE_COVER = 12,
  BASE_COVER_BITS,
  BASE_PRECEDENCE,
  BASE_PLANES
};

enum { RANK_MEDIAN, RANK_HIGHEST, RANK_LOWEST };

// One tile of the result.
struct Merging {
  struct Box area;  // on the canvas, with its margin
  struct Box tile;  // within that area
  int pitch;        // of planes that have the area's size
  int type, colours;
  struct Curve curve;
  int in_light;  // 1 if working values are the light of stored ones, 0 if they are stored ones encoded
};

// What the device holds of one frame.
struct Excerpt {
  struct Box resident;  // on the canvas
  struct Box counted;   // the same, but with no end where the canvas has one
  int components;
  float gain[3], shoulder[3];
  int guide_level, guide_pitch;  // a pitch of 0: the guide is `guide` all over
  float guide;
  int has_tones;
  int first;  // 1 if no other frame has had this kernel's turn in the tile
};

struct Weighing {
  int in_bands;     // 0 if pixels are averaged one by one
  int vetoes;       // 1 if the guide tells where a frame shows something else; 0 if it is only a weight
  int by_exposure;  // 1 if a pixel weighs by how well it is exposed
  int power;        // of the detail's energy: 0, 4 or 6
  float least_energy;
  float inheritance;  // of the finer band's energy
  int bounded;        // 1 if the result keeps to the range of the frames
  int cut_only;       // 1 if the result is the frame that has precedence
};

// A level of a pyramid. Each row holds the colours, the weight and the energy, `pitch` apart.
struct Band {
  int first, width, height, pitch, colours;
};

#ifdef __cplusplus
}  // namespace correlate::records
#endif
// NOLINTEND(modernize-avoid-c-arrays)

#endif
