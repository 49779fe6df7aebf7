#include "correlate/transforms.h"

#include <algorithm>

#include "correlation_signatures.h"
#include "device/conversions.h"
#include "geometry/fft_lengths.h"

namespace correlate {
namespace {

// The planner pads planes to the first, and the kernels index them by the second.
static_assert(vector_width == records::ROW_GROUP);
constexpr int lane_count = vector_width;

std::vector<records::Stages> stages_of(int length, bool columns, const TilingLimits& limits) {
  std::vector<records::Stages> runs;
  int span = length;
  for (const std::vector<int>& radices : limits.lanes
                                             ? std::vector<std::vector<int>>{fft_radices(length, true)}
                                             : fft_runs(length, longest_local_run(columns, limits))) {
    records::Stages stages{length, span, span, 0, 0, 1, 1, 1};
    for (const int radix : radices) {
      stages.radices = with_digit(stages.radices, stages.count++, radix);
      stages.stride /= radix;
    }
    stages.size = span / stages.stride;
    stages.sequences = length / stages.size;
    span = stages.stride;
    runs.push_back(stages);
  }
  return runs;
}

// Small work-groups hide each other's waits, but columns must be side by side to fill a memory transaction.
int lines_per_group(int size, int sequences, bool columns, const device::Kernel& kernel,
                    const TilingLimits& limits) {
  const int room = std::min(columns ? std::max(2048, 16 * size) : 1024, limits.local_elements);
  int lines = kernel.group_size(reducing_group);
  while (lines > 1 && (lines * size > room || sequences % lines != 0)) lines /= 2;
  return lines;
}

}  // namespace

Transforms::Transforms(device::Context& context, FftCache& fft, Precision precision, const Tiling& tiling,
                       const Control& control, device::Schedule& schedule)
    : context_(context),
      fft_(fft),
      control_(control),
      precision_(precision),
      limits_(fft.limits(precision)),
      tiling_(tiling),
      schedule_(schedule) {}

std::size_t Transforms::scratch_bytes() const {
  return limits_.lanes
             ? limits_.real_size * lane_count *
                   std::max(tiling_.transform.width, 4 * tiling_.transform.height) * context_.lane_workers()
             : 0;
}

records::Spectra Transforms::spectra(int slots) const {
  return {tiling_.transform.width, tiling_.transform.height, slots};
}

void Transforms::sweep(auto signature, const Sweep& sweep, const auto&... arguments) {
  const auto kernel = context_.kernel(signature, precision_, control_);
  const int length = sweep.columns ? tiling_.transform.height : tiling_.transform.width / 2;
  std::vector<records::Stages> runs = stages_of(length, sweep.columns, limits_);
  const double element_cost =
      (transform_cost(length, sweep.columns, limits_) + 0.5) / static_cast<double>(runs.size());
  if (sweep.runs == Runs::outer) runs.pop_back();
  if (sweep.runs == Runs::innermost) runs = {runs.back()};
  if (sweep.way == Way::inverse) std::ranges::reverse(runs);

  for (records::Stages& stages : runs) {
    const int sequences = sweep.breadth * stages.sequences;
    stages.lines =
        limits_.lanes ? lane_count : lines_per_group(stages.size, sequences, sweep.columns, kernel, limits_);
    const int elements = stages.lines * stages.size;
    // An item takes two butterflies where that leaves enough items; rows need more, as they have more
    // arithmetic for each element. Emulators compile a kernel anew for each size of group.
    const int least_items = context_.device().doubles
                                ? std::max(stages.lines, sweep.columns || elements < 1024 ? 64 : 128)
                                : reducing_group;
    const int items = std::clamp(elements / 16, least_items, reducing_group);
    const device::LocalMemory local{(elements + elements / 8) * 2 * limits_.real_size};
    const device::Scratch room = limits_.lanes ? device::Scratch(context_[Slot::scratch]) : local;
    schedule_.emplace_back(
        context_.grid(kernel, items, sweep.planes * (sequences / stages.lines), element_cost * elements)
            .with(stages, fft_.twiddles(length, precision_), room, arguments...));
  }
}

void Transforms::forward_rows(Slot source, const records::Planes& planes, int spectra_count, int first_window,
                              int count, Slot target) {
  sweep(kernels::rows_forward, {Way::forward, false, count * spectra_count, planes.height}, context_[target],
        spectra(spectra_count), context_[Slot::windows], first_window, context_[source], planes);
}

void Transforms::forward_columns(Runs runs, const records::Planes& planes, int spectra_count,
                                 int first_window, int count, Slot target) {
  sweep(kernels::columns_forward,
        {Way::forward, true, count * spectra_count, tiling_.transform.width / 2, runs}, context_[target],
        spectra(spectra_count), context_[Slot::windows], first_window, planes.height);
}

void Transforms::forward(Slot source, const records::Planes& planes, int spectra_count, int first_window,
                         int count, Slot target) {
  forward_rows(source, planes, spectra_count, first_window, count, target);
  forward_columns(Runs::all, planes, spectra_count, first_window, count, target);
}

// Devices without doubles include emulators, on which another kernel costs more to compile than it saves.
bool Transforms::fuses_columns(const Recipe& recipe) const {
  return context_.device().doubles && recipe.workload.product_terms == 1;
}

// A spectrum that is used once is cheaper to finish in the cache than to store.
int Transforms::deferred_rows(const Recipe& recipe) const {
  return limits_.lanes && fuses_columns(recipe) && !tiling_.pattern_shared ? tiling_.pattern_plane.height : 0;
}

void Transforms::prepare_pattern(const Recipe& recipe, Slot source, const records::Planes& planes,
                                 int window) {
  const int spectra_count = recipe.workload.pattern_spectra;
  forward_rows(source, planes, spectra_count, window, 1, Slot::pattern_spectra);
  if (deferred_rows(recipe) == 0)
    forward_columns(Runs::all, planes, spectra_count, window, 1, Slot::pattern_spectra);
}

void Transforms::correlate(const Recipe& recipe, const records::Planes& planes, int first_window,
                           const records::Planes& products, int first_tile, int count, bool accumulate) {
  if (fuses_columns(recipe)) {
    forward_rows(Slot::planes, planes, 1, first_window, count, Slot::scene_spectra);
    forward_columns(Runs::outer, planes, 1, first_window, count, Slot::scene_spectra);
    sweep(kernels::columns_correlate,
          {Way::forward, true, count, tiling_.transform.width / 2, Runs::innermost},
          context_[Slot::scene_spectra], spectra(1), context_[Slot::windows], first_window, planes.height,
          context_[Slot::pattern_spectra], deferred_rows(recipe), products.height);
    inverse_columns(Runs::outer, recipe, 0, Slot::scene_spectra, 1, products, count);
    return inverse_rows(Slot::scene_spectra, 1, products, 1, first_tile, count, accumulate);
  }
  forward(Slot::planes, planes, recipe.workload.scene_spectra, first_window, count, Slot::scene_spectra);
  correlate_again(recipe, products, products.slots, first_tile, count, accumulate);
}

void Transforms::correlate_again(const Recipe& recipe, const records::Planes& products, int wanted,
                                 int first_tile, int count, bool accumulate) {
  const bool in_place = !recipe.workload.keeps_scene;
  const Slot target = in_place ? Slot::scene_spectra : Slot::product_spectra;
  const int slots = in_place ? recipe.workload.scene_spectra : products.slots;
  for (int slot = 0; slot < wanted; ++slot)
    inverse_columns(Runs::all, recipe, slot, target, slots, products, count);
  inverse_rows(target, slots, products, wanted, first_tile, count, accumulate);
}

void Transforms::inverse_columns(Runs runs, const Recipe& recipe, int slot, Slot target, int slots,
                                 const records::Planes& products, int count) {
  const Recipe::Product& product = recipe.products[slot];
  sweep(kernels::columns_inverse, {Way::inverse, true, count, tiling_.transform.width / 2, runs},
        context_[target], spectra(slots), slot, context_[Slot::scene_spectra], recipe.workload.scene_spectra,
        product.scene_slot, context_[Slot::pattern_spectra], product.pattern_slot, product.terms,
        products.height);
}

void Transforms::inverse_rows(Slot source, int slots, const records::Planes& products, int wanted,
                              int first_tile, int count, bool accumulate) {
  sweep(kernels::rows_inverse, {Way::inverse, false, count * wanted, products.height}, context_[source],
        spectra(slots), context_[Slot::products], products, wanted,
        to_pair(2 / static_cast<double>(tiling_.transform.area())), accumulate ? 1 : 0, context_[Slot::peaks],
        first_tile * products.slots, peak_room);
}

}  // namespace correlate
