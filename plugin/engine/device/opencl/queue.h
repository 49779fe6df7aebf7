#pragma once

#include <array>

#include "device/opencl/api.h"
#include "device/slice_runner.h"

namespace correlate::opencl {

struct NamedKernel {
  std::string name;
  cl::Kernel handle;
};

inline const cl::Buffer& handle_of(const Buffer& buffer) {
  return *static_cast<const cl::Buffer*>(buffer.get());
}

// One in-order queue, with at most two slices in flight; across a bus, also one for concurrent transfers each
// way. It waits for them without spinning.
class Queue final : public SliceRunner {
 public:
  Queue(const cl::Context& context, const cl::Device& handle, const Device& device, const Slicing& slicing,
        const std::vector<NamedKernel>& kernels);
  ~Queue() override { free_stages(); }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  // Transfers within this memory are direct for as long as `pin` lasts.
  void note_pinned(const std::byte* first, std::size_t bytes, const Buffer& pin);
  // Frees the pinned memory that transfers have passed through.
  void free_stages() noexcept;

 private:
  struct Pinned {
    const std::byte *first, *end;
    std::weak_ptr<void> pin;
  };
  // Pinned host memory, which a GPU reads and writes several times faster than ordinary memory.
  struct Stage {
    cl::Buffer buffer;
    std::byte* memory = nullptr;
    cl::Event in_use;
    std::function<void()> deliver;
  };

  Completion launch(const Launch& launch, int first, int count) override;
  void launch_unwatched(const Launch& launch, int first, int count) override;
  Completion upload(const Upload& upload, int first, int count) override;
  Completion download(const Download& download, int first, int count) override;
  Completion clear(const Buffer& buffer, std::size_t first, std::size_t count) override;
  Completion reveal(const Reveal& reveal) override;
  [[nodiscard]] const std::string& name_of(const Kernel& kernel) const override {
    return kernels_.at(kernel.number).name;
  }
  [[nodiscard]] int rows_at_once(const Transfer& transfer, const std::byte* memory) const override;
  void flush() override { queue_.flush(); }
  void finish() override;
  void abandon() noexcept override;

  void enqueue_kernel(const Launch& launch, int first, int count, cl::Event* event);
  // `command` gets a queue, the events to wait for, and where to put its own.
  cl::Event in_order(const auto& command);
  cl::Event beside(cl::CommandQueue& side, const cl::Event& after, const auto& command);
  Stage& next_stage();
  static void release(Stage& stage);

  cl::Context context_;
  cl::CommandQueue queue_, uploads_, downloads_;
  cl::Event last_, last_ordered_upload_;  // of `queue_`
  std::vector<cl::Event> awaited_;        // by its next command
  std::vector<Pinned> pinned_;
  const std::vector<NamedKernel>& kernels_;
  std::array<Stage, 3> stages_;
  std::size_t stages_used_ = 0;
};

}  // namespace correlate::opencl
