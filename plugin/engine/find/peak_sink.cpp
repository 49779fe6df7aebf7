#include "find/peak_sink.h"

#include <tuple>

#include "correlation_signatures.h"
#include "device/conversions.h"

namespace correlate::find {
namespace {

// The capacity of the device's list of peaks, and how many are downloaded before their number is known.
constexpr int list_room = 1 << 18, usually_listed = 4096;
// Of a good score in floats. It stands in for the error bounds of maps whose summaries are not downloaded.
constexpr float usual_error = 1e-4F;

}  // namespace

void PeakSink::close(const MapBuffer& map, const Rect& band, const std::vector<Strip>& strips,
                     device::Schedule& /*schedule*/) {
  // The widest strip must fit the list of peaks.
  constexpr int widest = 8192;
  std::vector<Strip> own;
  for (Strip strip : strips) {
    highest_ = std::max<double>(highest_.value_or(strip.high), strip.high);
    for (const Rect& part : cut(intersection(strip.placements, band), {widest, records::ROW_GROUP})) {
      strip.placements = part;
      own.push_back(strip);
    }
  }
  std::ranges::sort(own, {},
                    [](const Strip& strip) { return std::tie(strip.placements.y, strip.placements.x); });

  for (std::span<const Strip> left = own; !left.empty();) {
    std::size_t count = left.size();
    while (!pick(map, left.first(count))) {
      // The list overflowed: try a quarter of the strips, cut at the end of a row if there is one.
      std::size_t fewer = count = std::max<std::size_t>(count / 4, 1);
      while (fewer > 0 && left[fewer - 1].placements.y == left[count].placements.y) --fewer;
      if (fewer > 0) count = fewer;
    }
    left = left.subspan(count);
  }
}

bool PeakSink::pick(const MapBuffer& map, std::span<const Strip> strips) {
  std::vector<records::PeakStrip> wanted;
  for (const Strip& strip : strips) {
    const float error = 2 * (strip.reach - strip.high) + 1e-6F;
    const auto least = static_cast<float>(collector_.least(error));
    if (strip.high >= least) wanted.push_back({to_box(strip.placements), least, error});
  }
  if (wanted.empty()) return true;

  device::Schedule schedule;
  const Listing listing = schedule_listing(std::move(wanted), schedule);
  std::vector<Peak> peaks(usually_listed);
  schedule.insert(schedule.end(), {listing(map), device::download_to(peaks, peaks_.buffer())});
  context_.run(schedule, control_, {});
  const int found = peaks[0].x;
  if (found > list_room) return false;
  peaks.resize(found + 1);
  if (found >= usually_listed) context_.run({device::download_to(peaks, peaks_.buffer())}, control_, {});
  collector_.add(std::span(peaks).subspan(1));
  return true;
}

void PeakSink::pick_from(const MapBuffer& map) {
  std::vector<Strip> strips;
  for (const Rect& strip : cut(map.placements, {map.placements.width, records::ROW_GROUP}))
    strips.push_back({strip, -1, 1, 1 + usual_error / 2});
  device::Schedule none;
  close(map, map.placements, strips, none);
}

void PeakSink::pick_from_each(Correlator& correlator, std::span<const Comparison> comparisons,
                              const Rect& placements, const std::function<void(std::size_t)>& begin,
                              const Control& control, Span span) {
  const PreparedLayer& scene = *comparisons[0].scene;
  const double unit =
      comparisons[0].measure == Measure::difference
          ? scene.typical_range(comparisons[0].channels) / full_scale(scene.layer().pixels.type)
          : 1;
  const auto error = static_cast<float>(usual_error * unit);
  std::vector<records::PeakStrip> strips;
  for (const Rect& strip : cut(placements, {placements.width, records::ROW_GROUP}))
    strips.push_back({to_box(strip), static_cast<float>(collector_.least(error)), error});
  Listing listing;
  // The list's first record, which counts the others, after each map.
  std::vector<std::vector<Peak>> heads(comparisons.size(), std::vector<Peak>(1));
  const auto list = [&](std::size_t index, const MapBuffer& map, device::Schedule& schedule) {
    if (index == 0) listing = schedule_listing(strips, schedule);
    schedule.insert(schedule.end(), {listing(map), device::download_to(heads[index], peaks_.buffer())});
  };
  correlator.correlate_each(comparisons, placements, 1, list, control, span);

  std::vector<Peak> peaks(std::min(heads.back()[0].x, list_room) + 1);
  if (peaks.size() > 1) context_.run({device::download_to(peaks, peaks_.buffer())}, control_, {});
  for (std::size_t i = 0, first = 0; i < comparisons.size(); first = heads[i++][0].x) {
    begin(i);
    if (heads[i][0].x <= list_room) {
      collector_.add(std::span(peaks).subspan(first + 1, heads[i][0].x - first));
    } else if (collector_.least(error) <= 1) {
      correlator.correlate(comparisons[i], Method::repeated, placements, *this, control, span.part(1, 1));
    }
  }
}

PeakSink::Listing PeakSink::schedule_listing(std::vector<records::PeakStrip> strips,
                                             device::Schedule& schedule) {
  strips_.reserve(context_.backend(), std::bit_ceil(strips.size()) * sizeof(records::PeakStrip));
  peaks_.reserve(context_.backend(), (list_room + 1) * sizeof(Peak));
  const auto count = static_cast<int>(strips.size());
  double area = 0;
  for (const records::PeakStrip& strip : strips) area += strip.placements.width * strip.placements.height;
  const auto grid = context_.grid(context_.kernel(kernels::peaks, Precision::fast, control_), 128, count,
                                  50 + area / count);
  schedule.insert(schedule.end(), {device::upload_of(strips_.buffer(), std::move(strips)),
                                   device::Clear{peaks_.buffer(), sizeof(Peak)}});
  return [this, grid](const MapBuffer& map) {
    return grid.with(map.buffer, static_cast<int>(map.scores_above()), to_box(map.placements),
                     strips_.buffer(), peaks_.buffer(), list_room);
  };
}

}  // namespace correlate::find
