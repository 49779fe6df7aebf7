#pragma once

#include "register/candidate.h"

namespace correlate::registration {

// What is fixed to the frame and not to the scene: a field stop, dust, hot pixels, a page's header. In two
// frames of one size, it is the sharp detail that coincides as they are. So does all of a still scene, and
// only what becomes of the rest can tell the two apart.
class StaticContent {
 public:
  explicit StaticContent(const FramePair& pair);

  [[nodiscard]] bool found() const { return has_detail_ || inside_ != mask_.bounds(); }
  // Whether it is more than blank margins.
  [[nodiscard]] bool has_detail() const { return has_detail_; }
  // The frames with no weight on it.
  [[nodiscard]] FramePair masked() { return pair_.with(masked_[0], masked_[1]); }
  // Whether more of the frames moves by `transform` than stays.
  [[nodiscard]] bool outweighed_by(const Transform& transform, bool inverted);
  // Whether the frames show one still scene, and not just the same blemishes.
  [[nodiscard]] bool is_scene(const Candidate& at_rest);

 private:
  [[nodiscard]] Raster cleaned(Frame& frame, int level) const;
  Frame masked_frame(Frame& frame);

  const FramePair& pair_;
  int level_;
  Rect inside_;             // at that level, within any margins that are the same in both frames
  Raster mask_;             // at that level: 0 on static content, and else 1
  double static_area_ = 0;  // inside the margins
  bool has_detail_ = false;
  std::array<Frame, 2> masked_;
};

}  // namespace correlate::registration
