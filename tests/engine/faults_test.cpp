// Failures injected between the engine and a real runtime.
#include "support/faults.h"

#include <fstream>
#include <set>
#include <thread>

#include "device/choice.h"
#include "device/opencl/devices.h"
#include "support/harness.h"
#include "support/search.h"

namespace testing::faults_tests {
namespace {

using namespace correlate;

std::vector<device::Device> copies_of_the_device(int count) {
  faults().reset();
  std::vector<device::Device> devices(count, test_device());
  for (device::Device& device : devices) device.keeps_binaries = false;
  make_names_distinct(devices);
  faults().reset();
  return devices;
}

// Builds from source are slow, so the cache is refilled whenever a test makes the engine drop it.
class WarmCache {
 public:
  WarmCache() {
    for (const device::Device& device : copies_of_the_device(2))
      Engine({device}, device::Cache(original_.path)).warm_up(Method::automatic, {});
  }
  [[nodiscard]] const std::string& refilled() const {
    std::filesystem::copy(original_.path, copy_.path, std::filesystem::copy_options::overwrite_existing);
    return copy_.path;
  }

 private:
  ScratchFolder original_, copy_;
};

// CORRELATE_TEST_STRIDE skips calls, for a quick run; but the first of each kind always fails once.
void every_call_can_fail() {
  const int stride = std::stoi(setting("CORRELATE_TEST_STRIDE", "1"));
  const Search task(300);
  WarmCache cache;
  const auto devices = copies_of_the_device(2);
  {
    Engine engine(devices, device::Cache(cache.refilled()));
    task.run_on(engine);
  }
  const std::vector<std::string> calls = faults().calls;
  std::set<std::string> kinds;
  int moves = 0;
  for (int call = 0; call < std::ssize(calls); ++call) {
    if (!kinds.insert(calls[call]).second && call % stride != 0) continue;
    faults().reset();
    faults().failing = call;
    faults().code = call % 3 == 0 ? CL_OUT_OF_RESOURCES : CL_INVALID_OPERATION;
    faults().lost = call % 2 == 0;
    {
      Engine engine(devices, device::Cache(cache.refilled()));
      task.run_on(engine);
      CHECK(engine.device().name == devices[engine.passed_over().size()].name, calls[call]);
      moves += static_cast<int>(engine.passed_over().size());
    }
    CHECK(faults().live_objects == 0, faults().live_objects, " objects are left after ", calls[call],
          " failed");
  }
  CHECK(moves > 0 && kinds.size() > 12);
}

void a_named_device_that_fails_is_an_error() {
  const auto devices = copies_of_the_device(1);
  Engine engine(devices, device::Cache(test_cache_folder()));
  engine.warm_up(Method::automatic, {});
  faults().failing = static_cast<int>(faults().calls.size()) + 20;
  faults().lost = true;
  const Error error = error_of([&] { Search().run_on(engine); });
  CHECK(error.fault() == Fault::device_failed && error.devices().at(0) == devices[0].name);
}

void a_failed_build_from_source_moves_on() {
  const auto devices = copies_of_the_device(2);
  faults().failing_kind = "clBuildProgram";
  faults().code = CL_BUILD_PROGRAM_FAILURE;
  Engine engine(devices, device::Cache(""));
  Search().run_on(engine);
  CHECK(engine.passed_over().size() == 1 && engine.passed_over()[0].fault() == Fault::device_failed);
}

void a_wrong_answer_is_caught() {
  const auto devices = copies_of_the_device(2);
  faults().miscomputing_contexts = 1;
  Engine engine(devices, device::Cache(""));
  Search().run_on(engine);
  CHECK(engine.passed_over().size() == 1 && engine.passed_over()[0].fault() == Fault::wrong_answer);
  faults().miscomputing_contexts = 1;
  CHECK(error_of([&] { Engine({devices[0]}, device::Cache("")).warm_up(Method::automatic, {}); }).fault() ==
        Fault::wrong_answer);
}

void a_driver_that_is_wrong_only_in_some_jobs_is_caught() {
  for (const auto& [kernel, length, search] :
       {std::tuple("rows_inverse", 32, Search(300)), {"whiten", 0, Search(40, Measure::phase)}}) {
    Engine engine(copies_of_the_device(2), device::Cache(test_cache_folder()));
    faults().miscomputing_contexts = 1;
    faults().idle_kernel = kernel;
    faults().least_idle_length = length;
    Search(30).run_on(engine);
    CHECK(engine.passed_over().empty(), kernel);
    search.run_on(engine);
    CHECK(engine.passed_over().size() == 1 && engine.passed_over()[0].fault() == Fault::wrong_answer, kernel);
  }
}

void finished_commands_are_waited_for_and_host_memory_is_whole_lines() {
  Engine engine(copies_of_the_device(1), device::Cache(test_cache_folder()));
  Search(41).run_on(engine);
  const std::vector<std::string>& calls = faults().calls;
  CHECK(std::ranges::count(calls, "clWaitForEvents") >= std::ranges::count(calls, "clEnqueueNDRangeKernel"));
  CHECK(faults().copied_wraps == 0);
}

void short_memory_means_smaller_tiles() {
  auto devices = copies_of_the_device(1);
  devices[0].zero_copy = false;
  faults().largest_buffer = 9 * mebibyte;
  Engine engine(devices, device::Cache(test_cache_folder()));
  Search(2000).run_on(engine);
  CHECK(faults().failures > 0);
  faults().largest_buffer = 100;
  CHECK(error_of([&] {
          Engine(devices, device::Cache(test_cache_folder())).warm_up(Method::automatic, {});
        }).fault() == Fault::device_out_of_memory);
}

void a_job_too_large_for_the_host_does_not_cramp_the_next() {
  Engine engine(copies_of_the_device(1), device::Cache(test_cache_folder()));
  std::vector<std::size_t> allowances;
  const auto record = [&](Correlator& correlator, const Control&) {
    allowances.push_back(correlator.context().budget.buffers);
  };
  try {
    engine.run(Method::automatic, {}, [&](Correlator& correlator, const Control&) {
      record(correlator, {});
      throw std::bad_alloc();
    });
  } catch (const std::bad_alloc&) {
    CHECK(allowances.back() < allowances.front());
    engine.run(Method::automatic, {}, record);
  }
  CHECK(allowances.size() > 2 && allowances.back() == allowances.front());
}

void listing_survives_any_failure_and_an_empty_platform() {
  faults().reset();
  const std::size_t all = opencl::list_devices().size(), calls = faults().calls.size();
  for (std::size_t call = 0; call < calls; ++call) {
    faults().reset();
    faults().failing = static_cast<int>(call);
    CHECK(opencl::list_devices().size() <= all && faults().failures == 1);
  }
  faults().reset();
  faults().empty_platform = true;
  CHECK(opencl::list_devices().size() == all);
}

void work_items_in_one_dimension_are_enough() {
  faults().reset();
  faults().flat_work_items = true;
  Engine engine({test_device()}, device::Cache(test_cache_folder()));
  Search().run_on(engine);
}

int source_builds_with(const std::string& cache) {
  Engine engine(copies_of_the_device(1), device::Cache(cache));
  Search().run_on(engine);
  return static_cast<int>(std::ranges::count(faults().calls, "clCreateProgramWithSource"));
}

void a_bad_cache_costs_only_time() {
  const ScratchFolder cache;
  CHECK(source_builds_with(cache.path) == 1);
  CHECK(source_builds_with(cache.path) == 0);
  const std::filesystem::path file = *std::filesystem::directory_iterator(cache.path);
  std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
  CHECK(source_builds_with(cache.path) == 1);
  std::fstream(file, std::ios::in | std::ios::out).seekp(300) << "damage";
  CHECK(source_builds_with(cache.path) == 1);
  CHECK(source_builds_with(cache.path) == 0);
  CHECK(source_builds_with(file / "cannot be a folder") == 1);

  // A binary that loads, but computes nonsense, is built again for the same device.
  Engine engine(copies_of_the_device(1), device::Cache(cache.path));
  faults().miscomputing_contexts = 1;
  Search().run_on(engine);
  const std::vector<std::string> calls = faults().calls;
  const auto last_context = std::find(calls.rbegin(), calls.rend(), "clCreateContext");
  CHECK(std::ranges::count(calls, "clCreateContext") == 2);
  CHECK(std::count(calls.rbegin(), last_context, "clCreateProgramWithSource") == 1);

  auto updated = copies_of_the_device(1);
  updated[0].driver += " (newer)";
  Engine(updated, device::Cache(cache.path)).warm_up(Method::automatic, {});
  CHECK(std::ranges::count(faults().calls, "clCreateProgramWithSource") == 1);
}

void a_cache_can_be_written_and_read_at_once() {
  const ScratchFolder folder;
  const device::Cache cache(folder.path);
  std::atomic<int> torn = 0, read = 0;
  {
    std::vector<std::jthread> users;
    for (unsigned char user = 1; user <= 4; ++user)
      users.emplace_back([&, user] {
        for (int round = 0; round < 50; ++round) {
          cache.store("key", std::vector<unsigned char>(100'000, user));
          const auto binary = cache.load("key");
          read += binary ? 1 : 0;
          torn += binary && std::ranges::count(*binary, binary->front()) != 100'000 ? 1 : 0;
        }
      });
  }
  CHECK(torn == 0 && read > 0 && !cache.load("another key"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 1);
}

const Group group("faults", {TEST(every_call_can_fail), TEST(a_named_device_that_fails_is_an_error),
                             TEST(a_failed_build_from_source_moves_on), TEST(a_wrong_answer_is_caught),
                             TEST(a_driver_that_is_wrong_only_in_some_jobs_is_caught),
                             TEST(finished_commands_are_waited_for_and_host_memory_is_whole_lines),
                             TEST(short_memory_means_smaller_tiles),
                             TEST(a_job_too_large_for_the_host_does_not_cramp_the_next),
                             TEST(listing_survives_any_failure_and_an_empty_platform),
                             TEST(work_items_in_one_dimension_are_enough), TEST(a_bad_cache_costs_only_time),
                             TEST(a_cache_can_be_written_and_read_at_once)});

}  // namespace
}  // namespace testing::faults_tests
