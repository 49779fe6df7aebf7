#include "jobs/search.h"

#include "find/faint.h"
#include "find/isolate.h"
#include "jobs/limits.h"
#include "jobs/text.h"

namespace correlate::jobs {

Layer Inputs::thing(const Terms& terms) const {
  return terms.isolate && !terms.faint ? find::isolated(pattern, terms.measure) : pattern;
}

Comparison Inputs::compare(const Terms& terms, const Control& control, SharedLayer prepared) const {
  if (!prepared || prepared->background()) prepared = std::make_shared<PreparedLayer>(scene, control);
  const bool filtered = terms.faint && terms.measure == Measure::normalized;
  return {prepared,
          pattern.pixels.data == scene.pixels.data
              ? prepared
              : std::make_shared<PreparedLayer>(
                    filtered ? find::without_noise_and_gradient(pattern) : thing(terms), control),
          terms.measure,
          terms.channels,
          terms.min_overlap,
          control};
}

void SearchSource::check_limits(Measure measure, Size map) const {
  for (const Size size : {scene, pattern, map}) check_size(size);
  const std::size_t directions = measure == Measure::edges ? 48 * pattern.area() : 0;
  check_memory(bytes + directions + map.area() * sizeof(float));
}

std::pair<Inputs, Comparison> SearchSource::read_and_compare(const Terms& terms, EngineTask& engine,
                                                             Progress& progress, Span span) const {
  const Inputs inputs = read(
      [&](double done) {
        engine.check();
        progress.show(_("Reading the layers"), span.at(done));
      },
      engine.allocator());
  std::optional<Comparison> comparison;
  progress.follow([&] { comparison = inputs.compare(terms, progress.control()); }, span.part(1, 1));
  return {inputs, comparison.value()};
}

}  // namespace correlate::jobs
