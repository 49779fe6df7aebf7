// A driver's process that outlives its call, and serves the next.
#include <csignal>
#include <thread>

#include "support/drivers.h"
#include "support/search.h"

namespace testing::lobby_tests {
namespace {

using namespace correlate;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 2000 && !condition(); ++tries) std::this_thread::sleep_for(10ms);
  return condition();
}

struct Calls {
  Calls() { drivers.setup.lobby = lobby; }
  ~Calls() {
    if (waiting() > 0) kill(drivers.process(), SIGKILL);
  }
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;

  // It must give the right answer, with no word of trouble.
  void call(const Task& also = [](Correlator&, const Control&) {}) const {
    Dispatcher engine = drivers.engine("bad");
    engine.run({}, [&](Correlator& correlator, const Control& control) {
      search.task()(correlator, control);
      also(correlator, control);
    });
    CHECK(engine.take_troubles().empty());
  }
  void call_and_leave(std::ptrdiff_t expected = 1) const {
    call();
    CHECK(eventually([&] { return waiting() == expected; }));
  }
  [[nodiscard]] std::ptrdiff_t waiting() const {
    std::error_code none;
    return std::distance(fs::directory_iterator(lobby, none), {});
  }
  [[nodiscard]] fs::path status() const { return "/proc/" + std::to_string(drivers.process()); }

  Search search{300};
  ScratchFolder folder;
  fs::path lobby = folder.path + "/lobby";
  Drivers drivers{"good", false};
};

void the_next_call_finds_the_device_open_and_tested() {
  const Calls calls;
  calls.call([](Correlator& correlator, const Control&) { correlator.context().backend().note("seen", 7); });
  CHECK(eventually([&] { return calls.waiting() == 1; }));
  calls.call([](Correlator& correlator, const Control&) {
    const auto& notes = correlator.context().backend().notes();
    CHECK(notes.at("seen") == 7 && notes.size() > 1);
  });
  CHECK(calls.drivers.loads() == 1);
}

void it_keeps_nothing_of_its_caller_and_ends_by_itself() {
  Calls calls;
  calls.drivers.setup.linger = 1500ms;
  calls.call_and_leave();
  CHECK(eventually([&] { return fs::read_symlink(calls.status() / "cwd") == "/"; }));
  CHECK(fs::read_symlink(calls.status() / "fd/2") == "/dev/null");
  std::ifstream maps(calls.status() / "maps");
  for (std::string line; std::getline(maps, line);)
    CHECK(line.find("memfd:gimp-correlate") == std::string::npos);
  CHECK(eventually([&] { return !fs::exists(calls.status()); }) && calls.waiting() == 0);
}

void a_second_caller_need_not_wait_for_the_first() {
  Calls calls;
  calls.drivers.setup.linger = 3s;
  calls.call_and_leave();
  calls.call([&](Correlator&, const Control&) { calls.call(); });
  CHECK(calls.drivers.loads() == 2 && eventually([&] { return calls.waiting() == 2; }));
}

void one_that_died_hangs_or_went_stale_is_replaced_unnoticed() {
  const Calls calls;
  calls.call_and_leave();
  kill(calls.drivers.process(), SIGKILL);
  calls.call_and_leave();
  const int stopped = calls.drivers.process();
  kill(stopped, SIGSTOP);
  calls.call_and_leave();
  kill(stopped, SIGKILL);
  const fs::path stale = calls.status();
  fs::remove(calls.drivers.process_file());
  calls.call_and_leave();
  CHECK(calls.drivers.loads() == 4 && eventually([&] { return !fs::exists(stale); }));
  CHECK(!calls.drivers.list().devices.at(0).quarantined);
}

void another_build_driver_or_setting_gets_a_process_of_its_own() {
  Calls calls;
  calls.drivers.setup.linger = 5s;
  const auto starts_anew = [&] {
    const auto before = calls.drivers.loads();
    const auto others = calls.waiting();
    CHECK(calls.drivers.list().devices.size() == 1);
    eventually([&] { return calls.waiting() >= others + static_cast<int>(calls.drivers.loads() - before); });
    return calls.drivers.loads() > before;
  };
  CHECK(starts_anew());
  setenv("POCL_MAX_WORK_GROUP_SIZE", "64", 1);
  CHECK(starts_anew());
  unsetenv("POCL_MAX_WORK_GROUP_SIZE");
  CHECK(!starts_anew());
  calls.drivers.update();
  CHECK(starts_anew());
  calls.drivers.setup.host = calls.folder.path + "/correlate-opencl";
  fs::copy_file(CORRELATE_DRIVER_HOST, calls.drivers.setup.host);
  CHECK(starts_anew());
}

void auto_begins_on_a_faster_gpu_that_was_left_open() {
  const Calls calls;
  const isolated::Setup& setup = calls.drivers.setup;
  const DeviceLister as_gpu = [&](isolated::Quarantine quarantine, const Control& control) {
    isolated::Inventory inventory = list_devices(setup, quarantine, control);
    inventory.devices.at(0).kind = device::Kind::integrated_gpu;
    return inventory;
  };
  calls.call_and_leave();
  CHECK(!is_gpu_waiting(setup));
  for (const double speedup : {5.0, 0.5}) {
    Dispatcher("gpu", Method::automatic, as_gpu, setup.cache)
        .run({}, [&](Correlator& correlator, const Control&) {
          correlator.context().backend().note("speedup", speedup);
        });
    CHECK(eventually([&] { return is_gpu_waiting(setup); }));
    {
      Dispatcher engine("auto", Method::automatic, as_gpu, setup.cache, GpuState::left_open);
      // On a busy machine, the first task does not wait for it.
      CHECK(eventually([&] {
        engine.run({}, [](Correlator&, const Control&) {});
        return engine.device_name().ends_with("bad") == (speedup > 1);
      }));
    }
    if (speedup > 1) CHECK(eventually([&] { return is_gpu_waiting(setup); }) && calls.drivers.loads() == 1);
  }
}

void without_a_private_folder_it_ends_with_its_call() {
  Calls calls;
  fs::create_directory(calls.lobby);
  fs::permissions(calls.lobby, fs::perms::all);
  for (const fs::path& lobby : {calls.lobby, calls.lobby / std::string(200, 'x'), calls.lobby / "no/such"}) {
    calls.drivers.setup.lobby = lobby;
    calls.call();
    CHECK(eventually([&] { return !fs::exists(calls.status()); }));
  }
  CHECK(calls.drivers.loads() == 3);
}

const Group group("lobby", {TEST(the_next_call_finds_the_device_open_and_tested),
                            TEST(it_keeps_nothing_of_its_caller_and_ends_by_itself),
                            TEST(a_second_caller_need_not_wait_for_the_first),
                            TEST(one_that_died_hangs_or_went_stale_is_replaced_unnoticed),
                            TEST(another_build_driver_or_setting_gets_a_process_of_its_own),
                            TEST(auto_begins_on_a_faster_gpu_that_was_left_open),
                            TEST(without_a_private_folder_it_ends_with_its_call)});

}  // namespace
}  // namespace testing::lobby_tests
