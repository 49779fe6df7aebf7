// Drivers that crash or hang, through the real ICD loader, beside a PoCL that works.
#include <thread>

#include "support/drivers.h"
#include "support/search.h"

namespace testing::drivers_tests {
namespace {

using namespace correlate;
using namespace std::chrono_literals;
using isolated::Quarantine;

// A bad driver lets some launches pass, and one search may take no more than those.
Task repeated(const Search& search) {
  return [&search](Correlator& correlator, const Control& control) {
    for (int round = 0; round < 8; ++round) search.task()(correlator, control);
  };
}

void one_that_fails_to_list_hides_no_other_and_is_left_alone_until_it_changes() {
  for (const auto& [misbehaviour, fault] : {std::pair("crash-loading", Fault::crashed_starting),
                                            {"exit-listing", Fault::crashed_starting},
                                            {"hang-loading", Fault::hung_starting},
                                            {"hang-listing", Fault::hung_starting}}) {
    const Drivers drivers(misbehaviour);
    const isolated::Inventory first = drivers.list(), second = drivers.list();
    CHECK(first.devices.size() == 1 && first.failures.size() == 1 && first.failures[0].fault() == fault,
          misbehaviour);
    CHECK(second.devices.size() == 1 && second.failures.empty() && second.quarantined.at(0).fault() == fault);
    CHECK(drivers.loads() == 1);
    if (fault == Fault::hung_starting) continue;
    drivers.update();
    CHECK(drivers.list().failures.size() == 1 && drivers.loads() == 2);
  }
}

void a_missing_device_names_the_driver_that_may_have_it() {
  const Drivers drivers("crash-listing");
  for (const unsigned attempt : {1, 2}) {
    const Error error = error_of([&] { drivers.engine("bad").warm_up({}); });
    CHECK(error.fault() == Fault::unknown_device && error.causes.at(0).fault() == Fault::crashed_starting);
    CHECK(drivers.loads() == attempt);
  }
}

void the_next_device_takes_over_and_a_named_one_is_an_error() {
  const Search search(700);
  for (const auto& [misbehaviour, fault] : {std::pair("crash-compiling", Fault::crashed_compiling),
                                            {"hang-compiling", Fault::hung_compiling},
                                            {"spin-compiling", Fault::hung_compiling},
                                            {"crash-computing", Fault::crashed_computing},
                                            {"hang-computing", Fault::hung_computing}}) {
    const Drivers drivers(misbehaviour, false);
    for (const std::size_t notes : {1, 0}) {
      Dispatcher engine = drivers.engine("cpu");
      engine.run({}, repeated(search));
      const std::vector<Error> troubles = engine.take_troubles();
      CHECK(engine.device_name() == "built-in" && troubles.size() == notes, misbehaviour);
      CHECK(notes == 0 || troubles[0].fault() == fault, misbehaviour);
    }
    const Error error = error_of([&] { drivers.engine("bad").run({}, repeated(search)); });
    CHECK(error.fault() == fault && error.devices().at(0).ends_with("bad"), misbehaviour);
  }
}

void stopping_does_not_wait_for_a_hang_nor_blame_the_driver() {
  for (const char* misbehaviour : {"hang-listing", "hang-compiling", "hang-computing"}) {
    Drivers drivers(misbehaviour, false);
    drivers.setup.patience = {1h, 1h};
    std::stop_source source;
    const std::jthread stopper([&] {
      std::this_thread::sleep_for(1s);
      source.request_stop();
    });
    CHECK(error_of([&] {
            drivers.engine("bad").run({source.get_token(), {}}, repeated(Search(700)));
          }).fault() == Fault::cancelled);
    drivers.setup.patience.silent = 1s;
    const isolated::Inventory after = drivers.list();
    CHECK(after.quarantined.empty() &&
          std::ranges::none_of(after.devices, [](const auto& one) { return one.quarantined.has_value(); }));
  }
}

void a_stopped_job_leaves_the_device_fit_for_the_next() {
  const Drivers drivers("good", false);
  Dispatcher engine = drivers.engine("bad");
  const Search search(1500);
  engine.run({}, search.task());
  std::stop_source source;
  const Control control{source.get_token(), [&](Phase, double) { source.request_stop(); }};
  const Task thinly = [&](Correlator& correlator, const Control& own) {
    correlator.context().backend().slicing.seconds = 1e-4;
    search.task()(correlator, own);
  };
  CHECK(error_of([&] { engine.run(control, thinly); }).fault() == Fault::cancelled);
  engine.run({}, search.task());
  CHECK(engine.take_troubles().empty());
}

void memory_that_is_not_shared_gives_the_same_map() {
  const Drivers drivers("good", false);
  Correlator correlator(drivers.list().devices.at(0), drivers.setup.cache);
  const Search search(2100);
  const Comparison comparison(search.scene.prepared(), search.pattern.prepared(), Measure::normalized,
                              Channels::luminance, 1);
  const Rect all = map_placements(Extent::valid, {2100, 2100}, {12, 12});
  Outcome relayed{ScoreMap(all), {}, {}};
  ScoreMap shared(all, allocate_shared_pages);
  for (ScoreMap* map : {&relayed.map, &shared}) {
    correlator.fill(comparison, Method::automatic, all, *map, {});
    correlator.context().backend().forget_host_memory();
  }
  CHECK(same_bytes(relayed.map, shared));
  relayed.best = best_match(comparison, relayed.map);
  check_accuracy(search.scene, search.pattern, {.min_overlap = 1}, relayed, 1e6);
}

void a_small_job_loads_no_driver() {
  const Drivers drivers("crash-loading");
  for (const char* request : {"auto", " Built-In "}) {
    Dispatcher engine = drivers.engine(request);
    engine.run({}, Search().task());
    CHECK(engine.device_name() == "built-in" && engine.take_troubles().empty() && drivers.loads() == 0);
  }
}

void a_missing_host_program_is_a_note() {
  Drivers drivers("good", false);
  drivers.setup.host += "-gone";
  Dispatcher engine = drivers.engine("cpu");
  engine.run({}, Search().task());
  CHECK(engine.device_name() == "built-in" && engine.take_troubles().at(0).fault() == Fault::device_failed);
}

const Group group("drivers", {TEST(a_stopped_job_leaves_the_device_fit_for_the_next),
                              TEST(one_that_fails_to_list_hides_no_other_and_is_left_alone_until_it_changes),
                              TEST(a_missing_device_names_the_driver_that_may_have_it),
                              TEST(the_next_device_takes_over_and_a_named_one_is_an_error),
                              TEST(stopping_does_not_wait_for_a_hang_nor_blame_the_driver),
                              TEST(memory_that_is_not_shared_gives_the_same_map),
                              TEST(a_small_job_loads_no_driver), TEST(a_missing_host_program_is_a_note)});

}  // namespace
}  // namespace testing::drivers_tests
