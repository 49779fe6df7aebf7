// The engine as a C library, so that the benchmarks can hand it thousands of arrays in one process.
#include <iostream>
#include <span>

#include "align/align.h"
#include "correlate/engine.h"

using namespace correlate;

// The arrays are the caller's, and outlive the call.
struct Array {
  const std::byte* pixels;
  int width, height, components, type, x, y;
};

namespace {

Layer layer_of(const Array& array) {
  return {{array.width, array.height}, array.components,
          {{array.pixels, [](const std::byte*) {}}, static_cast<SampleType>(array.type)}, {}, {}};
}

int run(Engine* engine, const std::function<void(Correlator&)>& job) try {
  engine->run(Method::automatic, {}, job);
  return 0;
} catch (const Error& error) {
  std::cerr << "fault " << static_cast<int>(error.fault()) << ": " << error.what() << '\n';
  return 1;
}

}  // namespace

extern "C" {

Engine* open_engine(const char* device, const char* cache) {
  return new Engine(opencl::choose_devices(opencl::list_devices(), device), cache);
}

// Fills a row of `failure dx dy angle scale score` for each layer; the first is the reference.
int align_arrays(Engine* engine, const Array* arrays, int count, int motion, int arrangement, double max_shift,
                 double min_overlap, double* rows) {
  align::Layers layers;
  for (const Array& array : std::span(arrays, count)) layers.places.push_back({array.x, array.y, array.width, array.height});
  layers.read = [&](int index) { return layer_of(arrays[index]); };
  const align::Options options{static_cast<align::Motion>(motion), static_cast<align::Arrangement>(arrangement), max_shift, min_overlap};
  return run(engine, [&](Correlator& correlator) {
    for (int i = 0; const auto& [failure, pose, score] : align::align_layers(correlator, layers, options, {})) {
      const Spot centre = centre_of(layers.places[i]), move = pose(centre) - centre;
      const std::array row{failure ? 1.0 + static_cast<int>(*failure) : 0, move.real(), move.imag(), pose.degrees(), pose.scale(), score};
      std::ranges::copy(row, rows + row.size() * i++);
    }
  });
}
}
