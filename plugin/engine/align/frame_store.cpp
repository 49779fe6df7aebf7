#include "align/frame_store.h"

namespace correlate::align {
namespace {

// Whether the layer's detail is mostly in its alpha, as with strokes of flat colours. Such a layer is
// flattened so that its outline counts. A masked photograph is not, since its mask need not move with the
// scene.
bool is_drawing(const PreparedLayer& prepared) {
  const Statistics& whole = prepared.survey().whole();
  if (whole.least_cover == whole.most_cover) return false;
  const Layer& layer = prepared.layer();
  double inner = 0, changes = 0, outline = 0;
  PixelRun run;
  for (int y = 0; y < layer.size.height; y += 1 + layer.size.height / 512) {
    run.read(layer, std::nullopt, 0, y, layer.size.width);
    run.reduce(layer.colours(), 1);
    for (int x = 1; x < layer.size.width; ++x) {
      outline += std::abs(run.covers[x] - run.covers[x - 1]);
      if (run.weights[x] < 0.5 || run.weights[x - 1] < 0.5) continue;
      inner += 1;
      changes += run.values[0][x] != run.values[0][x - 1] ? 1 : 0;
    }
  }
  return changes <= inner / 2 && changes < 4 * outline;
}

}  // namespace

FrameStore::FrameStore(const Layers& layers, Arrangement arrangement, std::size_t budget,
                       const Control& control)
    : layers_(layers),
      arrangement_(arrangement),
      budget_(budget),
      control_(control),
      blank_(layers.places.size()) {
  for (int index = 0; index < std::ssize(layers.places); ++index)
    frames_.emplace_back(Rect{0, 0, layers.places[index].width, layers.places[index].height},
                         [this, index](int) { return read(index); });
}

Frame& FrameStore::operator[](int index) {
  recent_.remove(index);
  recent_.push_front(index);
  return frames_[index];
}

bool FrameStore::blank(int index) {
  return (*this)[index].count() == 0 || blank_[index];
}

void FrameStore::make_room(int index) {
  constexpr int most_in_stack = 5;
  std::size_t held = layers_.places[index].area() * sizeof(float) * 4 / 3;
  for (int rank = 0; const int other : recent_) {
    Frame& frame = frames_[other];
    held += frame.large_bytes();
    if (++rank <= 2 || other == index) continue;
    if (held > budget_) frame.release_large();
    if (arrangement_ == Arrangement::stack && rank > most_in_stack) frame.release_all();
  }
}

SharedLayer FrameStore::prepare(int index) {
  control_.check();
  auto prepared = std::make_shared<PreparedLayer>(layers_.read(index), control_);
  if (prepared->survey().whole().count > 0 && (prepared->line_art_background() || is_drawing(*prepared))) {
    // All drawings get the same background, except line art, which needs one that contrasts with its ink.
    if (!paper_) paper_ = prepared->paper();
    prepared = std::make_shared<PreparedLayer>(prepared->layer(), control_,
                                               prepared->line_art_background().value_or(*paper_));
  }
  return prepared;
}

Raster FrameStore::read(int index) {
  make_room(index);
  const SharedLayer prepared = prepare(index);
  if (prepared->layer().colours() > 1)
    frames_[index].read_colours = [this, index] {
      return Colours{3, [this, layer = prepare(index)](const Rect& area) {
                       return read_raster(*layer, area, 3, 0, *gain_);
                     }};
    };
  blank_[index] = prepared->survey().whole().one_colour(prepared->layer().colours());
  if (!gain_) {
    const double gain = safe_gain(*prepared);
    // The gain keeps extreme values within the range of floats. One near 1 is skipped, which saves a copy.
    gain_ = std::abs(std::ilogb(gain)) > 4 ? gain : 1;
  }
  return luminance_of(*prepared, *gain_);
}

}  // namespace correlate::align
