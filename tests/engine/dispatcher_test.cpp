// How "auto" chooses. Its devices are the built-in one, made slow or broken.
#include "correlate/dispatcher.h"

#include <thread>

#include "support/harness.h"
#include "support/search.h"

namespace testing::dispatcher_tests {
namespace {

using namespace correlate;
using namespace device;
using namespace std::chrono_literals;

// Rests after each slice for this many times as long as the slice took.
class Slowed final : public Backend {
 public:
  Slowed(const Device& device, double rest)
      : Backend(device), inner_(builtin::devices().front().open(device, Cache({}), {})) {
    inner_->slicing = {1e-3, [rest](const SliceRecord& slice) {
                         std::this_thread::sleep_for(std::chrono::duration<double>(rest * slice.seconds));
                       }};
  }
  Buffer allocate(std::size_t bytes) override { return inner_->allocate(bytes); }
  Buffer wrap(const HostMemory& memory, std::size_t bytes, Access access) override {
    return inner_->wrap(memory, bytes, access);
  }
  Kernel kernel(const std::string& name, Precision precision, const Control& control) override {
    return inner_->kernel(name, precision, control);
  }
  void run(const Schedule& schedule, const Control& control, Span span) override {
    inner_->run(schedule, control, span);
  }

 private:
  std::unique_ptr<Backend> inner_;
};

Device slowed(const char* name, Kind kind, double rest) {
  Device device = builtin::devices().front();
  device.name = name;
  device.kind = kind;
  device.open = [rest](const Device& self, const Cache&, const Control&) {
    return std::make_unique<Slowed>(self, rest);
  };
  return device;
}

Device broken(const std::function<void(const Control&)>& failure) {
  Device device = slowed("broken", Kind::discrete_gpu, 0);
  device.open = [failure](const Device&, const Cache&, const Control& control) {
    failure(control);
    return nullptr;
  };
  return device;
}

struct Computer {
  explicit Computer(const std::vector<Device>& gpus, double processor_rest, bool compiled = true) {
    const Cache cache(folder.path);
    if (compiled) isolated::note_compiled_for_gpu(cache, Precision::fast);
    const DeviceLister list = [this, gpus](isolated::Quarantine, const Control&) {
      listed = true;
      return isolated::Inventory{gpus};
    };
    engine.emplace("auto", Method::automatic, list, cache, GpuState::unknown,
                   slowed("processor", Kind::built_in, processor_rest));
  }

  // Small tasks, until `enough`.
  void work_until(const std::function<bool()>& enough) {
    for (int task = 0; task < 100'000 && !enough(); ++task) engine->run({}, search.task());
  }

  Search search{300};
  ScratchFolder folder;
  std::atomic<bool> listed = false;
  std::optional<Dispatcher> engine;
};

void a_short_task_looks_for_no_gpu() {
  Computer computer({slowed("gpu", Kind::discrete_gpu, 0)}, 0, false);
  computer.engine->run({}, Search().task());
  // This waits for a search that has begun.
  computer.engine.reset();
  CHECK(!computer.listed);
}

void a_long_task_moves_to_a_faster_gpu() {
  Computer computer({slowed("gpu", Kind::discrete_gpu, 0)}, 15);
  const Search search(1000);
  int attempts = 0;
  computer.engine->run({}, [&](Correlator& correlator, const Control& control) {
    ++attempts;
    // A task of hours, as its progress has it.
    for (int step = 1; correlator.context().device().name == "processor" && step < 10'000; ++step)
      search.task()(correlator,
                    {control.stop, [&](Phase phase, double) { control.tell(phase, 1e-6 * step); }});
    search.task()(correlator, control);
  });
  CHECK(attempts == 2 && computer.engine->device_name() == "gpu" && computer.engine->take_troubles().empty());
}

void many_short_tasks_move_to_the_first_gpu_that_works() {
  const Device crashing = broken([](const Control&) { throw Error(Fault::crashed_starting); });
  Computer computer({crashing, slowed("gpu", Kind::integrated_gpu, 0)}, 15);
  computer.engine->warm_up({});
  CHECK(!computer.listed);
  computer.work_until([&] { return computer.engine->device_name() == "gpu"; });
  const std::vector<Error> troubles = computer.engine->take_troubles();
  CHECK(computer.engine->device_name() == "gpu" && troubles.size() == 1 &&
        troubles[0].devices().at(0) == "broken");
}

void a_slower_gpu_is_not_used() {
  const Device crashing = broken([](const Control&) { throw Error(Fault::crashed_starting); });
  Computer computer({crashing, slowed("gpu", Kind::integrated_gpu, 20)}, 1);
  computer.engine->warm_up({});
  // The note on the first GPU comes once the second has been timed.
  computer.work_until([&] { return !computer.engine->take_troubles().empty(); });
  computer.engine->run({}, computer.search.task());
  CHECK(computer.listed && computer.engine->device_name() == "processor");
}

void a_gpu_that_never_starts_holds_nothing_up() {
  const Device hanging = broken([](const Control& control) {
    for (;; std::this_thread::sleep_for(1ms)) control.check();
  });
  Computer computer({hanging}, 15);
  computer.work_until([&] { return computer.listed.load(); });
  computer.engine->run({}, computer.search.task());
  CHECK(computer.listed && computer.engine->device_name() == "processor");
}

void compiling_counts_as_part_of_the_start() {
  std::map<bool, double> busy_seconds;
  for (const bool compiled : {true, false}) {
    Computer computer({}, 100, compiled);
    const auto start = std::chrono::steady_clock::now();
    computer.engine->warm_up({});
    while (!computer.listed)
      computer.engine->run({}, [&](Correlator& correlator, const Control& control) {
        computer.search.task()(correlator,
                               {control.stop, [&](Phase phase, double) { control.tell(phase, 1); }});
        busy_seconds[compiled] = correlator.context().busy_seconds();
      });
    CHECK(busy_seconds[compiled] * 1s < std::chrono::steady_clock::now() - start, busy_seconds[compiled]);
  }
  CHECK(busy_seconds[true] > 0.3 && busy_seconds[false] > 3);
}

const Group group("dispatcher",
                  {TEST(a_short_task_looks_for_no_gpu), TEST(a_long_task_moves_to_a_faster_gpu),
                   TEST(many_short_tasks_move_to_the_first_gpu_that_works), TEST(a_slower_gpu_is_not_used),
                   TEST(a_gpu_that_never_starts_holds_nothing_up),
                   TEST(compiling_counts_as_part_of_the_start)});

}  // namespace
}  // namespace testing::dispatcher_tests
