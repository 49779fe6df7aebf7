#include "correlate/map_sink.h"

#include <algorithm>

namespace correlate {

MapBuffer MapSink::open(Session& session, const Rect& band, opencl::ReusableBuffer& spare) {
  spare.reserve(session.context(), session.device(), band.area() * sizeof(float));
  return {spare.buffer(), band};
}

HostMapSink::HostMapSink(ScoreMap& map, const Rect& computed) : map_(map) {
  map.strips.clear();
  if (computed != map.placements()) std::fill_n(map.data(), map.placements().area(), unscored);
}

MapBuffer HostMapSink::open(Session& session, const Rect& band, opencl::ReusableBuffer& spare) {
  const std::size_t bytes = map_.placements().area() * sizeof(float);
  if (!session.device().zero_copy || bytes > session.device().largest_buffer)
    return MapSink::open(session, band, spare);
  if (in_place_() == nullptr)
    in_place_ = cl::Buffer(session.context(), CL_MEM_USE_HOST_PTR, bytes, map_.data());
  return {in_place_, map_.placements()};
}

void HostMapSink::close(const MapBuffer& map, const Rect& band, const std::vector<Strip>& strips,
                        opencl::Schedule& schedule) {
  map_.strips.insert(map_.strips.end(), strips.begin(), strips.end());
  const std::size_t first = map_.placements().index_of(band.x, band.y);
  if (in_place_() != nullptr) {
    const std::size_t end = map_.placements().index_of(band.right(), band.bottom() - 1);
    schedule.emplace_back(opencl::Reveal{in_place_, first * sizeof(float), (end - first) * sizeof(float)});
  } else {
    schedule.emplace_back(opencl::Download{
        {map.buffer, band.width * sizeof(float), map_.placements().width * sizeof(float), band.height},
        reinterpret_cast<std::byte*>(map_.data() + first)});
  }
}

}  // namespace correlate
