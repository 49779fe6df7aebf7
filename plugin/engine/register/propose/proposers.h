#pragma once

#include "register/frame_pair.h"

// Each suggests transforms, the most promising first, within a budget of work that does not grow with the
// frames.
namespace correlate::registration {

// By correlating whole frames: at the search level; at a coarser one, for noisy or blurred frames; and at
// finer ones, for thin overlaps and small frames.
Proposals propose_shifts(const FramePair& pair);
Proposals propose_coarse_shifts(const FramePair& pair);
Proposals propose_fine_shifts(const FramePair& pair);
// The same with the moving frame turned by a few degrees.
Proposals propose_small_rotations(const FramePair& pair);
// For pictures that repeat themselves: the shifts with the best NCC, however small the overlap; and the peaks
// near home at full size, for a pattern that is too fine to survive reduction.
Proposals propose_best_fits(const FramePair& pair);
Proposals propose_shifts_near_home(const FramePair& pair);
// For frames that are too small to give enough evidence: the best fit, with a prior, if no other comes near
// it.
Proposals propose_distinct_fit(const FramePair& pair);

// Where the moving frame lies now.
inline Proposals propose_home(const FramePair& pair) {
  return {{pair.home, pair.search_level()}};
}

// By correlating thumbnails at every angle, and at scales from a half to two.
Proposals propose_rotations(const FramePair& pair);

// By matching keypoints: at a coarse level; at a finer one, as a small frame in a large one needs; and of
// simulated oblique views.
Proposals propose_from_keypoints(const FramePair& pair);
Proposals propose_from_fine_keypoints(const FramePair& pair);
Proposals propose_from_tilted_keypoints(const FramePair& pair);

// By matching pairs of bright dots by their positions.
Proposals propose_from_stars(const FramePair& pair);

}  // namespace correlate::registration
