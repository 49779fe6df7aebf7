// The parts that need no device.
#include <atomic>
#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "correlation_signatures.h"
#include "device/builtin/builtin.h"
#include "device/choice.h"
#include "device/context.h"
#include "geometry/fft_lengths.h"
#include "geometry/tiling.h"
#include "image/masked_raster.h"
#include "platform/host_memory.h"
#include "platform/rendezvous.h"
#include "support/harness.h"
#include "support/picture.h"

namespace testing::core_tests {
namespace {

using namespace correlate;

template <const auto& signature, typename... Given>
constexpr bool launches_with = requires(device::Context& context, Given... arguments) {
  device::Step(context.grid(context.kernel(signature, Precision::fast, {}), 1, 1, 1).with(arguments...));
};
using device::Buffer;
static_assert(launches_with<kernels::peaks, Buffer, int, records::Box, Buffer, Buffer, int>);
// Too few, and too many.
static_assert(!launches_with<kernels::peaks, Buffer, int, records::Box, Buffer, Buffer>);
static_assert(!launches_with<kernels::peaks, Buffer, int, records::Box, Buffer, Buffer, int, int>);
// A buffer for a number, a number for a buffer, and other kinds of memory.
static_assert(!launches_with<kernels::peaks, Buffer, int, records::Box, Buffer, Buffer, Buffer>);
static_assert(!launches_with<kernels::peaks, int, int, records::Box, Buffer, Buffer, int>);
static_assert(!launches_with<kernels::peaks, device::LocalMemory, int, records::Box, Buffer, Buffer, int>);
static_assert(
    !launches_with<kernels::peaks, std::shared_ptr<std::byte>, int, records::Box, Buffer, Buffer, int>);
// Another record of the same size, and numbers that would convert.
static_assert(!launches_with<kernels::peaks, Buffer, int, records::Planes, Buffer, Buffer, int>);
static_assert(!launches_with<kernels::peaks, Buffer, int, records::Box, Buffer, Buffer, float>);
static_assert(!launches_with<kernels::peaks, Buffer, int, records::Box, Buffer, Buffer, std::size_t>);
// No arguments at all.
static_assert(!std::is_constructible_v<device::Step, device::TypedGrid<Buffer>>);

void extents_hold_the_documented_placements() {
  const Size scene{10, 8}, pattern{4, 3};
  CHECK((map_placements(Extent::same, scene, pattern) == Rect{-2, -1, 10, 8}));
  CHECK((map_placements(Extent::valid, scene, pattern) == Rect{0, 0, 7, 6}));
  CHECK((map_placements(Extent::full, scene, pattern) == Rect{-3, -2, 13, 10}));
  CHECK((map_placements(Extent::corner, scene, pattern) == Rect{0, 0, 10, 8}));
  CHECK(map_placements(Extent::valid, {4, 30}, {5, 3}).empty());
}

void every_half_survives_a_round_trip() {
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    const auto value = static_cast<double>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits)));
    CHECK(std::isnan(value) ? (bits & 0x7fffU) > 0x7c00 : std::bit_cast<std::uint16_t>(Half(value)) == bits,
          bits);
  }
  CHECK(static_cast<double>(Half(1.0 / 3)) == 0.333251953125 && static_cast<double>(Half(65519.0)) == 65504);
}

void every_length_fits_the_kernels() {
  for (const int length : fft_lengths()) {
    for (const bool lanes : {false, true}) {
      const std::vector<int> radices = fft_radices(length, lanes);
      int product = 1;
      for (const int radix : radices) product *= radix;
      CHECK(product == length && radices.back() == 8 && radices.size() <= 8, length);
    }
  }
}

void plans_stay_within_memory_and_split_only_when_they_must() {
  const Workload whole{1, 1, 2, 1, 1, 2, 0, 1, 1}, split{3, 3, 0, 3, 3, 0, 0, 5, 5};
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    const Size scene{between(random, 1, 30000), between(random, 1, 20000)};
    const Rect pattern{0, 0, between(random, 1, round % 2 == 0 ? 300 : 9000),
                       between(random, 1, round % 2 == 0 ? 300 : 9000)};
    const Rect placements = map_placements(Extent::full, scene, pattern.size());
    const TilingLimits limits{round % 3 == 0, 2, 4096, 4, 256 * mebibyte, 256 * mebibyte, 128 * mebibyte, {}};
    const Tiling tiling = plan_tiles({{placements}, scene, pattern, whole, split, limits});
    const TileMemory memory = tile_memory(tiling, tiling.split ? split : whole, limits);
    CHECK(memory.total() <= limits.memory && memory.largest() <= limits.largest_buffer, round);
    CHECK(!tiling.split || round % 2 == 1, round);
  }
}

void the_budget_leaves_a_third_of_the_memory_free() {
  device::Capabilities processor;
  processor.zero_copy = true;
  processor.memory = SIZE_MAX / 2;
  for (const std::size_t free : {std::size_t{0}, 90 * mebibyte, 1000 * mebibyte, 3000 * mebibyte}) {
    const device::MemoryBudget budget(processor, free), without_device({}, free);
    CHECK(budget.most_buffers + budget.layers_of(free) + budget.pyramids + budget.scores +
                  budget.results_of(free) <=
              free / 3 * 2,
          free);
    CHECK(budget.buffers <= budget.most_buffers && budget.layers == without_device.layers, free);
  }
  const device::MemoryBudget ample(processor, 3000 * mebibyte);
  CHECK(ample.buffers == 256 * mebibyte && ample.layers == 384 * mebibyte);
  const device::MemoryBudget vast(processor, 30'000 * mebibyte);
  CHECK(vast.layers_of(mebibyte) == ample.layers && vast.layers_of(300 * mebibyte) == 1500 * mebibyte);
}

void a_survey_goes_on_from_the_rows_that_it_has_seen() {
  Picture picture = noise(300, 200, 1);
  const Layer whole = picture.prepared()->layer();
  const Survey truth(whole, std::nullopt, {});
  for (const int rows : {0, 63, 130, 200}) {
    Layer layer = whole;
    const auto begun = std::make_shared<Survey>(layer);
    begun->advance(layer, rows);
    layer.survey = begun;
    const Survey own(layer, std::nullopt, {});
    for (const Rect& block : cut(layer.rect(), {64, 64}))
      CHECK(own.around(block).weighted_sum == truth.around(block).weighted_sum, rows);
    // It says nothing of other pixels.
    layer.pixels = noise(300, 200, 2).prepared()->layer().pixels;
    CHECK(Survey(layer, std::nullopt, {}).around({0, 0, 1, 1}).weighted_sum !=
          truth.around({0, 0, 1, 1}).weighted_sum);
  }
}

void a_caller_meets_one_who_waits_under_that_name() {
  using namespace std::chrono_literals;
  const ScratchFolder folder;
  const std::string name = std::to_string(std::random_device{}());
  const Rendezvous place(folder.path + "/lobby", name), other(folder.path + "/lobby", name + "g");
  CHECK(!place.call() && !place.await(1ms, [] {}) && !place.is_attended());
  std::unique_ptr<Channel> caller;
  const std::unique_ptr<Channel> called = place.await(1min, [&] {
    CHECK(place.is_attended() && !other.is_attended() && !other.call());
    caller = place.call();
  });
  std::array<std::byte, 1> sent{std::byte{7}}, received{};
  CHECK(caller && called && caller->write_some(sent, 1min) == 1 && called->read_some(received, 1min) == 1);
  CHECK(received == sent && !place.is_attended());
}

void a_coarse_mask_weighs_only_the_parts_under_it() {
  const Raster plain({0, 0, 22, 9}, 1, false), mask({0, 0, 6, 3}, 1, false);
  for (int y = 0; y < 9; ++y)
    std::iota(plain.row(0, y).begin(), plain.row(0, y).end(), 100.0F * static_cast<float>(y));
  for (int y = 0; y < 3; ++y) std::ranges::fill(mask.row(0, y), 1.0F);
  *mask.at(0, 5, 1) = 0;
  const MaskedRaster masked(plain, mask, 2);
  CHECK(!masked.cropped({-3, 0, 23, 9}).weighted() && masked.cropped({40, 0, 5, 5}).bounds().empty());
  const Raster part = masked.cropped({17, 3, 30, 30});
  CHECK((part.bounds() == Rect{17, 3, 5, 6}));
  for (int y = 3; y < 10; ++y) {
    for (int x = 17; x < 23; ++x) {
      const float wanted = x >= 22 || y >= 9 || (x >= 20 && y >= 4 && y < 8) ? 0 : 1;
      CHECK(part.weight({x, y}) == wanted && masked.weight({x, y}) == wanted, x, ", ", y);
      CHECK(wanted == 0 || *part.at(0, x, y) == *plain.at(0, x, y));
    }
  }
}

void an_exception_leaves_a_parallel_loop() {
  const auto failing = [] {
    parallel_for(100, [](int index) { index == 57 ? throw Error(Fault::cancelled) : void(); });
  };
  CHECK(error_of(failing).fault() == Fault::cancelled);
  std::vector<int> done(100);
  parallel_for(100, [&](int index) { ++done[index]; });
  CHECK(std::ranges::count(done, 1) == 100);
}

void threads_end_with_the_last_context() {
  // Another group of tests may have left a context open.
  const long others = shared_thread_pool().use_count() - 1;
  for (int round = 0; round < 50; ++round) {
    std::optional<device::Context> first(std::in_place, builtin::devices().front(), device::Cache({}));
    const std::weak_ptr<ThreadPool> pool = shared_thread_pool();
    {
      const device::Context second(builtin::devices().front(), device::Cache({}));
      first.reset();
      std::atomic<int> done = 0;
      parallel_for(round, [&](int) { ++done; });
      CHECK(done == round && pool.use_count() == others + 1);
    }
    CHECK(pool.use_count() == others);
  }
}

std::vector<device::Device> workstation() {
  using Kind = device::Kind;
  std::vector<device::Device> devices;
  for (const auto& [name, kind] : {std::pair("PoCL: Ryzen", Kind::cpu),
                                   {"Intel: Iris", Kind::integrated_gpu},
                                   {"NVIDIA: RTX", Kind::discrete_gpu},
                                   {"NVIDIA: RTX", Kind::discrete_gpu},
                                   {"Old: Fire", Kind::discrete_gpu}}) {
    devices.emplace_back().name = name;
    devices.back().kind = kind;
  }
  devices.back().obstacle = device::Obstacle::too_old;
  make_names_distinct(devices);
  return devices;
}

std::string choice_for(const char* request) {
  std::string names;
  for (const device::Device& device : choose_devices(workstation(), request)) names += device.name + ";";
  return names;
}

void devices_are_chosen_by_kind_or_name() {
  CHECK(choice_for("auto") == "NVIDIA: RTX;NVIDIA: RTX #2;Intel: Iris;Old: Fire;built-in;");
  CHECK(choice_for(" GPU") == "NVIDIA: RTX;NVIDIA: RTX #2;Intel: Iris;Old: Fire;");
  CHECK(choice_for("cpu") == "PoCL: Ryzen;built-in;");
  CHECK(choice_for("Built-in ") == "built-in;" && device::choose_devices({}, "cpu").at(0).name == "built-in");
  CHECK(choice_for("nvidia:  rtx") == "NVIDIA: RTX;");
  CHECK(choice_for("#2") == "NVIDIA: RTX #2;");
  CHECK(choice_for("IRIS") == "Intel: Iris;");
}

void a_quarantined_device_is_tried_only_when_asked_for() {
  std::vector<device::Device> devices = workstation();
  for (device::Device& device : devices) device.quarantined = Error(Fault::hung_compiling);
  for (const char* request : {"auto", "cpu"})
    CHECK(choose_devices(devices, request).front().name == "built-in");
  CHECK(choose_devices(devices, "iris").size() == 1 && choose_devices(devices, "gpu").size() == 4);
  devices[1].quarantined.reset();
  CHECK(choose_devices(devices, "gpu").size() == 1);
}

void a_bad_device_name_lists_the_devices() {
  const Error several = error_of([] { choice_for("rtx"); }), none = error_of([] { choice_for("abacus"); });
  CHECK(several.fault() == Fault::ambiguous_device && several.devices().size() == 5);
  CHECK(none.fault() == Fault::unknown_device && none.devices().size() == 5);
  CHECK(error_of([] { device::choose_devices({}, "gpu"); }).fault() == Fault::no_runtime);
}

const Group group("core", {TEST(extents_hold_the_documented_placements),
                           TEST(every_half_survives_a_round_trip), TEST(every_length_fits_the_kernels),
                           TEST(plans_stay_within_memory_and_split_only_when_they_must),
                           TEST(the_budget_leaves_a_third_of_the_memory_free),
                           TEST(a_survey_goes_on_from_the_rows_that_it_has_seen),
                           TEST(a_caller_meets_one_who_waits_under_that_name),
                           TEST(a_coarse_mask_weighs_only_the_parts_under_it),
                           TEST(an_exception_leaves_a_parallel_loop), TEST(threads_end_with_the_last_context),
                           TEST(devices_are_chosen_by_kind_or_name),
                           TEST(a_quarantined_device_is_tried_only_when_asked_for),
                           TEST(a_bad_device_name_lists_the_devices)});

}  // namespace
}  // namespace testing::core_tests
