// Records for the kernels that merge; records.h has the rules.
#ifndef CORRELATE_MERGE_RECORDS_H
#define CORRELATE_MERGE_RECORDS_H

// NOLINTBEGIN(modernize-avoid-c-arrays)
#ifdef __cplusplus
#include "records.h"

namespace correlate::records {
#endif

// The tables of a response curve, one after the other, each with so many even steps from 0 to 1: tones for
// values, values for tones, and how well a value tells the light.
enum {
  RESPONSE_STEPS = 1024,
  RESPONSE_TONES = 0,
  RESPONSE_VALUES = RESPONSE_STEPS + 1,
  RESPONSE_WEIGHTS = 2 * RESPONSE_VALUES
};

// What is kept of each pixel beside the pyramids: the frame that has precedence there, as working values and
// as stored; the last frame that was completed; the range of all frames; and the largest alpha, as a float
// and as stored.
enum {
  BASE_VALUE,
  BASE_BITS = 3,
  BASE_LAST = 6,
  BASE_LOW = 9,
  BASE_HIGH = 12,
  BASE_COVER = 15,
  BASE_COVER_BITS,
  BASE_PRECEDENCE,
  BASE_PLANES
};

// For the highest or lowest value, so many runs of a row are kept for each colour.
enum { EXTREME_RUNS = 3 };
enum { RANK_MEDIAN, RANK_HIGHEST, RANK_LOWEST };

// One tile of the result.
struct Merging {
  struct Box area;  // on the canvas, with its margin
  struct Box tile;  // within that area
  int pitch;        // of planes that have the area's size
  int type, colours;
  struct Curve curve;
  int in_light;  // 1 if working values are the light of stored ones, 0 if they are stored ones encoded
  float white;   // the stored value whose working value is 1
  float first_clipped, all_clipped;  // working values
  float light_gamma;                 // the power that turns tones into light
};

// The part of a reduced picture that lies under a tile's area.
struct Field {
  int level;  // how often it is halved
  int x, y;   // the area's corner, in pixels from the first cell's
  int pitch;  // 0 if it is `uniform` all over
  int plane;  // from one channel to the next
  int channels;
  float uniform[6];
};

// What the device holds of one frame. Guidance in plan.h explains the members after the first three.
struct Excerpt {
  struct Box resident;  // on the canvas
  struct Box counted;   // the same, but with no end where the canvas has one
  int components;
  struct Field guide, gains;
  int partner;     // the base's first plane of that, or -1
  int is_partner;  // 1 if the next frame needs this one in the base
  float to_reference[3];
  float weight;
  int first;  // 1 if no other frame has had this kernel's turn in the tile
};

// How a band's own detail raises its weight: by (1 + energy / least_energy) ^ power.
struct Detail {
  int power;  // 0, 4 or 6
  float least_energy;
  float inheritance;  // of the finer band's energy
};

// A tone curve for a blend, whose values may have left the range from 0 to 1.
struct Development {
  float veil;        // is taken off all but the deepest shadows
  float lift;        // is added to black, and less to lighter values
  float gain;        // then multiplies them
  float knee, bend;  // as in tones::Shoulder
  float brightness;  // the slope at black of a last curve, which keeps black and white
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
