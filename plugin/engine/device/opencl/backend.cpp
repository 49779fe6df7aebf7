#include "device/opencl/backend.h"

#include "device/opencl/kernel_source.h"
#include "device/opencl/program.h"
#include "device/opencl/queue.h"

namespace correlate::opencl {
namespace {

auto with_engine_errors(const auto& action) {
  try {
    return action();
  } catch (const cl::Error& error) {
    throw as_engine_error(error);
  }
}

class OpenclBackend final : public Backend {
 public:
  OpenclBackend(const cl::Device& handle, const Device& device, Cache cache)
      : Backend(device),
        handle_(handle),
        device_(device),
        cache_(std::move(cache)),
        context_(handle),
        queue_(context_, handle, device, slicing, kernels_) {}

  Buffer allocate(std::size_t bytes) override {
    // Our own allocation gets large pages, which a CPU runtime's does not.
    if (device_.lanes) return wrap(allocate_pages(bytes), bytes, Access::read_write);
    return with_engine_errors(
        [&] { return std::make_shared<cl::Buffer>(context_, CL_MEM_READ_WRITE, bytes); });
  }

  // Intel's GPUs copy the memory after all, unless it starts on a page and is whole cache lines.
  Buffer wrap(const HostMemory& memory, std::size_t bytes, Access access) override {
    constexpr std::size_t line = 64;
    if (reinterpret_cast<std::uintptr_t>(memory.get()) % page_bytes != 0) return nullptr;
    return with_engine_errors([&] {
      const auto both = std::make_shared<std::pair<HostMemory, cl::Buffer>>(
          memory,
          cl::Buffer(context_,
                     (access == Access::read ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE) | CL_MEM_USE_HOST_PTR,
                     (bytes + line - 1) / line * line, const_cast<std::byte*>(memory.get())));
      // A runtime may hold on to the buffer a little longer than we do. Not every one can say how long.
      auto owner = std::make_unique<HostMemory>(memory);
      const auto forget = [](cl_mem, void* kept) { delete static_cast<HostMemory*>(kept); };
      if (clSetMemObjectDestructorCallback(both->second(), forget, owner.get()) == CL_SUCCESS)
        static_cast<void>(owner.release());
      return Buffer(both, &both->second);
    });
  }

  Buffer pin(const HostMemory& memory, std::size_t bytes) override try {
    if (!device_.pins_pages || bytes > device_.largest_buffer) return nullptr;
    const Buffer pinned = wrap(memory, bytes, Access::read_write);
    if (pinned) queue_.note_pinned(memory.get(), bytes, pinned);
    return pinned;
  } catch (const Error&) {
    // The system limits how much can be pinned.
    return nullptr;
  }

  Kernel kernel(const std::string& name, Precision precision, const Control& control) override {
    if (const auto known = built_.find({name, precision}); known != built_.end()) return known->second;
    return built_[{name, precision}] = with_engine_errors([&] {
             const KernelSource source = source_with(name);
             const Program& program = programs_
                                          .try_emplace({source.text.data(), source.part, precision}, context_,
                                                       handle_, device_, source, precision, cache_, control)
                                          .first->second;
             const cl::Kernel kernel(program.handle(), name.c_str());
             kernels_.push_back({name, kernel});
             return Kernel{static_cast<int>(kernels_.size()) - 1,
                           std::max<std::size_t>(
                               1, std::min(device_.widest_group,
                                           kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(handle_))),
                           kernel.getWorkGroupInfo<CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE>(handle_)};
           });
  }

  void run(const Schedule& schedule, const Control& control, Span span) override {
    with_engine_errors([&] { queue_.run(schedule, control, span); });
  }

  void forget_host_memory() override { queue_.free_stages(); }

  bool distrust_cache() override {
    bool any = false;
    for (const auto& [key, program] : programs_) {
      if (program.came_from_cache()) program.forget_cached();
      any |= program.came_from_cache();
    }
    return any;
  }

 private:
  cl::Device handle_;
  Device device_;
  Cache cache_;
  cl::Context context_;
  std::map<std::tuple<const char*, int, Precision>, Program> programs_;
  std::map<std::pair<std::string, Precision>, Kernel> built_;
  std::vector<NamedKernel> kernels_;
  Queue queue_;
};

}  // namespace

std::unique_ptr<Backend> open(const cl::Device& handle, const Device& device, const Cache& cache) {
  return with_engine_errors([&] { return std::make_unique<OpenclBackend>(handle, device, cache); });
}

}  // namespace correlate::opencl
