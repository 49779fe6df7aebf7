#pragma once

#include <deque>
#include <list>

#include "align/align.h"
#include "register/frame.h"

namespace correlate::align {

using registration::Colours;
using registration::Frame;

// The frames of a job's layers, in a cache that evicts the least recently used.
class FrameStore {
 public:
  // A mosaic compares every pair, so it keeps the small levels of every frame.
  FrameStore(const Layers& layers, Arrangement arrangement, std::size_t budget, const Control& control);

  // Marks the frame as recently used, so call it for each use.
  Frame& operator[](int index);
  // Whether the layer is empty or of one colour.
  bool blank(int index);

 private:
  SharedLayer prepare(int index);
  Raster read(int index);
  void make_room(int index);

  const Layers& layers_;
  Arrangement arrangement_;
  std::size_t budget_;  // in bytes, for the large levels
  const Control& control_;
  std::deque<Frame> frames_;
  std::vector<bool> blank_;
  std::list<int> recent_;
  std::optional<double> paper_;  // the background on which drawings are flattened
  std::optional<double> gain_;   // shared by all frames, so that equal pixels stay equal
};

}  // namespace correlate::align
