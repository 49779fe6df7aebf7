#pragma once

#include <map>
#include <span>
#include <vector>

#include "register/propose/keypoints.h"

namespace correlate::align {

// For the pairs of pieces that seem to overlap, the lower index first: how many keypoints they share. The
// work grows with the number of keypoints, not with the number of pairs.
std::map<std::pair<int, int>, int> shared_keypoints(
    std::span<const std::vector<registration::Keypoint>> pieces);

}  // namespace correlate::align
