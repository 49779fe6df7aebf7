#include "register/frame.h"

namespace correlate::registration {

Frame Frame::masked(const Rect& bounds, const std::function<MaskedRaster(int)>& read, int base) {
  const auto whole = [read](int level) {
    const MaskedRaster parts = read(level);
    return parts.cropped(parts.bounds());
  };
  Frame frame(bounds, whole, base);
  frame.read_masked_ = read;
  frame.masked_levels_ = base;
  return frame;
}

Detail Frame::detail(int level) {
  if (const auto known = details_.find(level); known != details_.end()) return known->second;
  const Detail made(detail_of(this->level(level)));
  if (made.raster.bounds().area() <= small_area) details_.emplace(level, made);
  return made;
}

const std::vector<Keypoint>& Frame::keypoints(int level, bool tilted) {
  const std::pair key(level, tilted);
  if (!keypoints_.contains(key))
    keypoints_[key] = (tilted ? tilted_keypoints_of : keypoints_of)(this->level(level),
                                                                    Transform().between_levels(level, 0));
  return keypoints_[key];
}

void Frame::release_all() {
  release_levels();
  details_.clear();
  keypoints_.clear();
}

}  // namespace correlate::registration
