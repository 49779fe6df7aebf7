#include "correlate/map_sink.h"

#include <algorithm>
#include <utility>

namespace correlate {

MapBuffer MapSink::open(device::Context& context, const Rect& band, device::ReusableBuffer& spare) {
  spare.reserve(context.backend(), band.area() * sizeof(float));
  return {spare.buffer(), band};
}

HostMapSink::HostMapSink(ScoreMap& map, const Rect& computed) : map_(map) {
  map.strips.clear();
  if (computed != map.placements()) std::fill_n(map.data(), map.placements().area(), unscored);
}

MapBuffer HostMapSink::open(device::Context& context, const Rect& band, device::ReusableBuffer& spare) {
  const std::size_t bytes = map_.placements().area() * sizeof(float);
  if (!in_place_ && context.device().zero_copy && bytes <= context.device().largest_buffer)
    in_place_ = context.backend().wrap(map_.memory(), bytes, device::Access::read_write);
  return in_place_ ? MapBuffer{in_place_, map_.placements()} : MapSink::open(context, band, spare);
}

void HostMapSink::take_early(const MapBuffer& map, int rows, device::Schedule& schedule) {
  if (in_place_ || rows <= taken_rows_) return;
  const Rect& band = map.placements;
  const int first = std::exchange(taken_rows_, rows);
  float* to = map_.data() + map_.placements().index_of(band.x, band.y + first);
  schedule.emplace_back(device::Download{{map.buffer, band.width * sizeof(float),
                                          map_.placements().width * sizeof(float), rows - first, first, true},
                                         {map_.memory(), reinterpret_cast<std::byte*>(to)}});
}

void HostMapSink::close(const MapBuffer& map, const Rect& band, const std::vector<Strip>& strips,
                        device::Schedule& schedule) {
  map_.strips.insert(map_.strips.end(), strips.begin(), strips.end());
  take_early(map, band.height, schedule);
  taken_rows_ = 0;
  if (!in_place_) return;
  const std::size_t first = map_.placements().index_of(band.x, band.y),
                    end = map_.placements().index_of(band.right(), band.bottom() - 1);
  schedule.emplace_back(device::Reveal{in_place_, first * sizeof(float), (end - first) * sizeof(float)});
}

}  // namespace correlate
