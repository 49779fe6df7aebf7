// The engine as a C library, so that the benchmarks can hand it thousands of arrays in one process.
#include <iostream>
#include <span>

#include "align/align.h"
#include "built_engine.h"
#include "core/parallel.h"
#include "find/find.h"
#include "merge/merge.h"
#include "resample/warp_layer.h"

using namespace correlate;

// The arrays are the caller's, and outlive the call.
struct Array {
  const std::byte* pixels;
  int width, height, components, type;
};

namespace {

// The memory of the last array that was lent.
std::shared_ptr<std::byte> lent;

Layer layer_of(const Array& array) {
  const auto memory =
      array.pixels == lent.get() ? lent : device::HostMemory(array.pixels, [](const std::byte*) {});
  return {
      {array.width, array.height}, array.components, {memory, static_cast<SampleType>(array.type)}, {}, {}};
}

// The warps of the last alignment.
std::vector<Warp> last_warps;

int run(Dispatcher* engine, const Task& job) try {
  engine->run({}, job);
  return 0;
} catch (const Error& error) {
  std::cerr << "fault " << static_cast<int>(error.fault()) << ": " << error.what() << '\n';
  return 1;
}

}  // namespace

extern "C" {

Dispatcher* open_engine(const char* device, const char* cache) {
  return built_engine(device, Method::automatic, cache).release();
}

// Memory such as the plug-in reads a layer into, which lasts until the next call.
std::byte* lend_memory(Dispatcher* engine, std::size_t bytes) {
  return (lent = engine->allocator()(bytes)).get();
}

// Fills a row of Register's eleven numbers for each layer, the reference first. A skipped one scores NaN.
// `feature` is null, or `x y width height` in the reference.
int align_arrays(Dispatcher* engine, const Array* arrays, int count, int motion, int arrangement,
                 double max_shift, double min_overlap, const int* feature, double* rows) {
  align::Layers layers;
  for (const Array& array : std::span(arrays, count))
    layers.places.push_back({0, 0, array.width, array.height});
  layers.read = [&](int index) { return layer_of(arrays[index]); };
  std::vector<std::byte> selected;
  if (feature != nullptr) {
    layers.feature = Rect{feature[0], feature[1], feature[2], feature[3]};
    selected.assign(layers.feature->area(), std::byte{255});
    layers.feature_weights = {{selected.data(), [](const std::byte*) {}}, SampleType::u8};
  }
  const align::Options options{static_cast<align::Motion>(motion),
                               static_cast<align::Arrangement>(arrangement), max_shift, min_overlap};
  return run(engine, [&](Correlator& correlator, const Control& control) {
    double* next = rows;
    last_warps.clear();
    for (const align::Placement& placement : align::align_layers(correlator, layers, options, control)) {
      next = std::ranges::copy(elements_of(placement.warp.nearest_homography()), next).out;
      *next++ = placement.failure ? NAN : *placement.score;
      *next++ = placement.misfit;
      last_warps.push_back(placement.warp);
    }
  });
}

// Replaces each `x y` by the place in a layer of the last alignment that belongs there.
void places_in_layer(int index, Spot* places, int count) {
  for (Spot& place : std::span(places, count)) place = last_warps.at(index).backward(place);
}

// Fills `result`, which has alpha, with an sRGB `array` through a matrix.
int warp_array(Dispatcher* engine, const Array* array, const Transform::Matrix* matrix, int width, int height,
               std::byte* result) {
  return run(engine, [&](Correlator& correlator, const Control& control) {
    const Layer layer = layer_of(*array);
    const Resampling resampling{
        Transform(*matrix), {0, 0, width, height}, Interpolation::lanczos, srgb_encoding};
    const std::size_t row_bytes = sample_size(layer.pixels.type) * resampling.components_for(layer) * width;
    warp_layer(
        correlator.context(), layer, resampling,
        [&](const Rect& band, const std::byte* samples) {
          copy_bytes(result + band.y * row_bytes, samples, band.height * row_bytes);
        },
        control);
  });
}

// Fills `result`, which has alpha and covers `area` (x y width height) of the first array. The arrays are
// sRGB, and lie as in the last alignment, or else at `offsets`.
int merge_arrays(Dispatcher* engine, const Array* arrays, int count, const Point* offsets, int method,
                 bool without_ghosts, const Rect* area, std::byte* result) {
  const Layer first = layer_of(arrays[0]);
  merge::Stack stack{{}, 0, area->size(), first.colours(), first.pixels.type, srgb_encoding};
  for (int index = 0; index < count; ++index) {
    const Layer layer = layer_of(arrays[index]);
    Warp warp = offsets != nullptr ? Transform::translation(spot_of(offsets[index])) : last_warps.at(index);
    if (const auto whole = warp.snapped(layer.rect(), align::whole_pixel_tolerance)) warp = *whole;
    stack.frames.push_back({layer.size, warp.moved(0, -spot_of({area->x, area->y})),
                            [layer](const Rect&) { return merge::Excerpt{layer}; }});
  }
  const merge::Plan plan = merge::plan_for(stack, {static_cast<merge::Method>(method), without_ghosts}, {});
  const auto keep = [&, pixel = plan.result_bytes()](const Rect& tile, const std::byte* samples) {
    copy_rows(result + stack.canvas().index_of(tile.x, tile.y) * pixel, area->width * pixel, samples,
              tile.width * pixel, tile.width * pixel, tile.height);
  };
  return run(engine, [&](Correlator& correlator, const Control& control) {
    merge_frames(correlator.context(), plan, {keep}, control);
  });
}

// Fills a row of `x y angle scale score` for each match, and returns how many there are, or -1.
int find_in_array(Dispatcher* engine, const Array* scene, const Array* pattern, int measure, int channels,
                  int max_matches, double min_overlap, double threshold, double max_angle, double max_scale,
                  double* rows) {
  int count = -1;
  run(engine, [&](Correlator& correlator, const Control& control) {
    const Comparison comparison(std::make_shared<PreparedLayer>(layer_of(*scene)),
                                std::make_shared<PreparedLayer>(layer_of(*pattern)),
                                static_cast<Measure>(measure), static_cast<Channels>(channels), min_overlap);
    const std::vector<find::Found> matches =
        find::find_matches(correlator, comparison, {threshold, max_matches, max_angle, max_scale}, control)
            .matches;
    count = 0;
    for (const auto& [pose, score] : matches)
      std::ranges::copy(row_of(pose, layer_of(*pattern).rect(), score), rows + 5 * count++);
  });
  return count;
}
}
