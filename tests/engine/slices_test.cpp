// Slicing, stopping, progress, and what is kept between jobs.
#include "support/harness.h"
#include "support/trial.h"

namespace testing::slices_tests {
namespace {

using namespace correlate;

// Makes every command a slice of its own, as small as it can be, while it lives.
class ThinSlices {
 public:
  ThinSlices()
      : slicing_(shared_correlator().context().backend().slicing),
        usual_(std::exchange(slicing_.seconds, 1e-9)) {
    slicing_.observer = [this](const device::SliceRecord&) { ++count; };
  }
  ~ThinSlices() {
    slicing_.seconds = usual_;
    slicing_.observer = nullptr;
  }
  ThinSlices(const ThinSlices&) = delete;
  ThinSlices& operator=(const ThinSlices&) = delete;
  int count = 0;

 private:
  device::Slicing& slicing_;
  double usual_;
};

void slicing_changes_no_byte() {
  const Picture scene = noise(120, 90, 1, SampleType::u8, 3), opaque = noise(40, 70, 2, SampleType::u8, 3);
  for (const Picture& pattern : {opaque, Picture(opaque).with_alpha(disc(20, 30, 25, 8))}) {
    for (const Options& options :
         {Options{.transform = {{64, 96}}}, Options{Measure::phase}, Options{.method = Method::direct},
          Options{.measure = Measure::raw, .method = Method::direct}}) {
      const Outcome usual = run(scene, pattern, options);
      const ThinSlices thin;
      CHECK(same_bytes(usual.map, run(scene, pattern, options).map));
      CHECK(thin.count > 5);
    }
  }
}

void a_job_stops_within_two_slices_wherever_it_is() {
  const Picture scene = noise(48, 40, 3), pattern = scene.crop({5, 7, 12, 10});
  for (const Method method : {Method::automatic, Method::direct}) {
    const Outcome whole = run(scene, pattern, {.method = method});
    int stopped = 0;
    for (bool finished = false; !finished;) {
      const Comparison comparison(scene.prepared(), pattern.prepared(), Measure::normalized,
                                  Channels::luminance, 0.5);
      ScoreMap map(whole.map.placements());
      const ThinSlices thin;
      std::stop_source source;
      const Control control{source.get_token(),
                            [&](Phase, double) { thin.count > stopped&& source.request_stop(); }};
      try {
        shared_correlator().fill(comparison, method, map.placements(), map, control);
        finished = true;
      } catch (const Error& error) {
        CHECK(error.fault() == Fault::cancelled);
        ++stopped;
      }
      CHECK(thin.count <= stopped + 2 + (finished ? 1 : 0));
      shared_correlator().fill(comparison, method, map.placements(), map, {});
      CHECK(same_bytes(map, whole.map), "after a stop at slice ", stopped);
    }
    CHECK(stopped > 5);
  }
}

void a_huge_direct_job_can_be_cancelled() {
  const auto speckled = [](Size size) {
    const auto memory = allocate_pages(size.area());
    for (std::size_t i = 0; i < size.area(); ++i) memory.get()[i] = static_cast<std::byte>(i * i >> 7U);
    return std::make_shared<PreparedLayer>(Layer{size, 1, {memory, SampleType::u8}, {}, {}});
  };
  run(noise(8, 8, 1), noise(2, 2, 2), {});
  const Comparison comparison(speckled({8192, 8192}), speckled({1024, 1024}), Measure::normalized,
                              Channels::luminance, 0.5);
  ScoreMap map(map_placements(Extent::valid, {8192, 8192}, {1024, 1024}));
  std::stop_source source;
  int reports = 0;
  double reached = 0;
  const Control control{source.get_token(), [&](Phase, double done) {
                          reached = done;
                          if (++reports == 30) source.request_stop();
                        }};
  const Error error =
      error_of([&] { shared_correlator().fill(comparison, Method::direct, map.placements(), map, control); });
  CHECK(error.fault() == Fault::cancelled && reports <= 32 && reached < 0.1, reports, " reports, up to ",
        reached);
}

void progress_runs_once_from_zero_to_one() {
  Picture scene = noise(400, 300, 4).with_alpha(disc(100, 100, 220, 5));
  scene.set(20, 20, 0, 1e9);
  const Comparison comparison(scene.prepared(), noise(9, 9, 5).prepared(), Measure::normalized,
                              Channels::luminance, 0.5);
  run(noise(8, 8, 1), noise(2, 2, 2), {.memory = 400'000});
  ScoreMap map({0, 0, 392, 292});
  std::vector<double> reports;
  const Control control{{}, [&](Phase phase, double done) {
                          if (phase == Phase::correlating) reports.push_back(done);
                        }};
  CHECK(shared_correlator()
            .fill(comparison, Method::automatic, map.placements(), map, control)
            .precise_placements > 0);
  CHECK(reports.size() > 5 && reports.front() < 0.3 && std::abs(reports.back() - 1) < 1e-9);
  for (std::size_t i = 1; i < reports.size(); ++i) CHECK(reports[i] > reports[i - 1] - 1e-9);
}

void prepared_layers_are_not_transformed_again() {
  const Picture scene = noise(100, 80, 6), pattern = scene.crop({5, 7, 12, 10}),
                other = scene.crop({50, 30, 12, 10});
  const Outcome fresh = run(scene, pattern, {}), other_fresh = run(scene, other, {});
  const SharedLayer prepared_scene = scene.prepared(), prepared_pattern = pattern.prepared();
  const auto loads_for = [&](const SharedLayer& sought, const Outcome& expected) {
    int loads = 0;
    device::Slicing& slicing = shared_correlator().context().backend().slicing;
    slicing.observer = [&](const device::SliceRecord& record) {
      for (const auto& [name, seconds] : record.parts) loads += name == "load" ? 1 : 0;
    };
    ScoreMap map(expected.map.placements());
    shared_correlator().fill({prepared_scene, sought, Measure::normalized, Channels::luminance, 0.5},
                             Method::automatic, map.placements(), map, {});
    slicing.observer = nullptr;
    CHECK(same_bytes(map, expected.map));
    return loads;
  };
  const int first = loads_for(prepared_pattern, fresh);
  CHECK(loads_for(prepared_pattern, fresh) < first);
  // Other work may take the pattern's memory, and the correlator is not told.
  shared_correlator().context().release_buffers();
  CHECK(loads_for(prepared_pattern, fresh) == first);
  loads_for(other.prepared(), other_fresh);
  loads_for(prepared_pattern, fresh);
}

// A CPU transforms less of the pattern ahead for one tile than for several.
void a_held_pattern_serves_one_tile_or_several() {
  const Picture scene = noise(100, 80, 6), pattern = scene.crop({5, 7, 12, 10});
  const Comparison comparison(scene.prepared(), pattern.prepared(), Measure::normalized, Channels::luminance,
                              0.5);
  for (const Rect computed : {Rect{0, 0, 20, 15}, Rect{0, 0, 89, 71}, Rect{0, 0, 20, 15}}) {
    shared_correlator().force_transform(Size{32, 24});
    Outcome outcome{ScoreMap({0, 0, 89, 71}), {}, {}};
    outcome.account = shared_correlator().fill(comparison, Method::repeated, computed, outcome.map, {});
    shared_correlator().force_transform({});
    CHECK(outcome.account.tiling.pattern_shared == (computed.width > 20));
    outcome.best = best_match(comparison, outcome.map);
    check_accuracy(scene, pattern, {.only = computed}, outcome);
  }
}

void large_layers_are_split_when_memory_is_short() {
  const Picture scene = clouds(260, 200, 1, 7, SampleType::u8), pattern = scene.crop({30, 20, 210, 170});
  for (const Measure measure : {Measure::normalized, Measure::raw, Measure::difference, Measure::phase}) {
    const Outcome outcome =
        run_checked(scene, pattern, {.measure = measure, .extent = Extent::same, .memory = 500'000});
    CHECK(outcome.account.tiling.split);
    CHECK(measure == Measure::raw || (outcome.best.value().placement == Point{30, 20}));
  }
}

// Cores share a tile in bands, each of which starts its tables anew.
void tables_are_right_across_their_bands() {
  const Picture scene = clouds(2300, 2900, 1, 9, SampleType::u8);
  check_exact_match(run_checked(scene, scene.crop({700, 950, 20, 40}), {.transform = {{2304, 3072}}}), 700,
                    950);
}

// A CPU streams this tile's planes and spectra past its caches.
void a_tile_too_large_for_the_cache_is_right() {
  const int height = shared_correlator().context().device().lanes ? 2040 : 250;
  const Picture scene = noise(2100, height, 10, SampleType::u8);
  check_exact_match(run_checked(scene, scene.crop({700, 150, 20, 24}).with_alpha(disc(10, 12, 10)),
                                {.transform = {{2304, height > 250 ? 2048 : 256}}}),
                    700, 150);
}

// These take several launches along one axis on a GPU.
void long_transforms_are_right() {
  for (const Size size : {Size{20000, 3}, Size{3, 5000}}) {
    const Picture scene = noise(size.width, size.height, 8);
    const Size transform = size.width > 3 ? Size{19200, 8} : Size{16, 4800};
    check_exact_match(
        run_checked(scene, scene.crop({0, 0, std::min(size.width, 50), std::min(size.height, 50)}),
                    {.transform = transform}),
        0, 0);
  }
}

const Group group("slices",
                  {TEST(slicing_changes_no_byte), TEST(a_job_stops_within_two_slices_wherever_it_is),
                   TEST(a_huge_direct_job_can_be_cancelled), TEST(progress_runs_once_from_zero_to_one),
                   TEST(prepared_layers_are_not_transformed_again),
                   TEST(a_held_pattern_serves_one_tile_or_several),
                   TEST(large_layers_are_split_when_memory_is_short),
                   TEST(tables_are_right_across_their_bands), TEST(a_tile_too_large_for_the_cache_is_right),
                   TEST(long_transforms_are_right)});

}  // namespace
}  // namespace testing::slices_tests
