#include "device/builtin/builtin.h"

#include <cstring>

#include "core/parallel.h"
#include "device/builtin/kernels.h"
#include "device/slice_runner.h"
#include "geometry/rect.h"

namespace correlate::builtin {
namespace {

using namespace device;

struct InstructionSet {
  const char* name;
  const CompiledKernel *fast, *precise, *merge;
};

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
#ifdef HAS_AVX512
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    sets.push_back({"avx512", compiled::avx512_fast, compiled::avx512_precise, compiled::avx512_merge});
#endif
#ifdef HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    sets.push_back({"avx2", compiled::avx2_fast, compiled::avx2_precise, compiled::avx2_merge});
#endif
#ifdef HAS_BASELINE
  sets.push_back({"baseline", compiled::baseline_fast, compiled::baseline_precise, compiled::baseline_merge});
#endif
  if (sets.empty())
    throw std::runtime_error("this build lacks the instruction set \"baseline\", which this processor needs");
  return sets;
}

std::byte* bytes_of(const Buffer& buffer) {
  return static_cast<std::byte*>(buffer.get());
}

// Each command is done by the time that it has been enqueued.
class Processor final : public Backend, private SliceRunner {
 public:
  Processor(const Device& device, InstructionSet set)
      : Backend(device), SliceRunner(device, slicing, 1), set_(set) {}

  Buffer allocate(std::size_t bytes) override { return allocate_pages(bytes); }
  Buffer wrap(const HostMemory& memory, std::size_t, Access) override {
    return std::const_pointer_cast<std::byte>(memory);
  }

  Kernel kernel(const std::string& wanted, Precision precision, const Control&) override {
    for (const CompiledKernel* table :
         {precision == Precision::fast ? set_.fast : set_.precise, set_.merge}) {
      for (const CompiledKernel* one = table; one->name != nullptr; ++one) {
        if (one->name != wanted) continue;
        kernels_.emplace_back(wanted, one->call);
        return {static_cast<int>(kernels_.size()) - 1};
      }
    }
    throw std::logic_error("there is no kernel " + wanted);
  }

  void run(const Schedule& schedule, const Control& control, Span span) override {
    SliceRunner::run(schedule, control, span);
  }

 private:
  static Completion timed(const auto& command) {
    const Clock::time_point start = Clock::now();
    command();
    return [seconds = Seconds(Clock::now() - start).count()](Clock::time_point, Seconds) { return seconds; };
  }

  Completion launch(const Launch& launch, int first, int count) override {
    // Kernels in this shape use no local memory.
    static constexpr const void* no_memory = nullptr;
    std::vector<void*> pointers(launch.arguments.size());
    std::vector<const void*> arguments(pointers.size(), static_cast<const void*>(&no_memory));
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto* value = &launch.arguments[i].value;
      if (const auto* bytes = std::get_if<Argument::Bytes>(value)) arguments[i] = bytes->data();
      if (const auto* buffer = std::get_if<Buffer>(value)) arguments[i] = &(pointers[i] = buffer->get());
    }
    // In nanoseconds: the work that is worth handing out, and that is worth another thread.
    constexpr double task_cost = 1e4, worker_cost = 2e4;
    const int per_task = static_cast<int>(std::clamp<double>(task_cost / launch.unit_cost, 1, count));
    const auto workers =
        static_cast<int>(std::clamp<double>(count * launch.unit_cost / worker_cost, 1, launch.most_groups));
    const KernelCall call = kernels_[launch.kernel.number].second;
    first += launch.first_unit;
    return timed([&] {
      share_out(workers, divide_up(count, per_task), [&](int worker, int task) {
        call(worker, first + task * per_task, first + std::min((task + 1) * per_task, count),
             arguments.data());
      });
    });
  }

  Completion upload(const Upload& upload, int first, int count) override {
    const std::size_t row = upload.row_bytes;
    return timed([&] {
      copy_rows(bytes_of(upload.buffer) + (upload.first_row + first) * row, row,
                upload.from.get() + first * upload.pitch, upload.pitch, row, count);
    });
  }

  Completion download(const Download& download, int first, int count) override {
    const std::size_t row = download.row_bytes;
    return timed([&] {
      copy_rows(download.to.get() + first * download.pitch, download.pitch,
                bytes_of(download.buffer) + (download.first_row + first) * row, row, row, count);
    });
  }

  Completion clear(const Buffer& buffer, std::size_t first, std::size_t count) override {
    return timed([&] { std::memset(bytes_of(buffer) + first, 0, count); });
  }

  Completion reveal(const Reveal&) override {
    return timed([] {});
  }

  [[nodiscard]] const std::string& name_of(const Kernel& kernel) const override {
    return kernels_[kernel.number].first;
  }

  InstructionSet set_;
  std::vector<std::pair<std::string, KernelCall>> kernels_;
};

}  // namespace

std::vector<Device> devices() {
  Device device;
  device.name = name;
  device.kind = Kind::built_in;
  device.doubles = device.zero_copy = device.lanes = true;
  device.compute_units = most_workers();
  // The memory budget holds it to what is free.
  device.memory = device.largest_buffer = SIZE_MAX / 2;
  std::vector<Device> all;
  for (const InstructionSet set : instruction_sets()) {
    device.driver = set.name;
    device.open = [set](const Device& self, const Cache&, const Control&) {
      return std::make_unique<Processor>(self, set);
    };
    all.push_back(device);
  }
  return all;
}

}  // namespace correlate::builtin
