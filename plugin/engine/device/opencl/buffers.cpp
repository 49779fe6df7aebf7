#include "device/opencl/buffers.h"

#include <algorithm>

#include "platform/host_memory.h"

namespace correlate::opencl {
namespace {

using Owner = std::shared_ptr<const std::byte>;

cl::Buffer wrap(const cl::Context& context, cl_mem_flags access, const Owner& memory, std::size_t bytes) {
  cl::Buffer buffer(context, access | CL_MEM_USE_HOST_PTR, bytes, const_cast<std::byte*>(memory.get()));
  auto owner = std::make_unique<Owner>(memory);
  buffer.setDestructorCallback([](cl_mem, void* kept) { delete static_cast<Owner*>(kept); }, owner.get());
  static_cast<void>(owner.release());
  return buffer;
}

}  // namespace

cl::Buffer wrap_read_only(const cl::Context& context, const Owner& memory, std::size_t bytes) {
  return wrap(context, CL_MEM_READ_ONLY, memory, bytes);
}

bool ReusableBuffer::reserve(const cl::Context& context, const Device& device, std::size_t bytes) {
  // Kernels get every buffer as an argument, needed or not, and none may be empty.
  bytes = std::max<std::size_t>(bytes, 256);
  if (bytes <= size_) return true;
  release();
  // Our own allocation gets large pages, which a CPU runtime's does not.
  buffer_ = device.kind == DeviceKind::cpu && device.lanes
                ? wrap(context, CL_MEM_READ_WRITE, allocate_pages(bytes), bytes)
                : cl::Buffer(context, CL_MEM_READ_WRITE, bytes);
  size_ = bytes;
  return false;
}

void ReusableBuffer::release() {
  buffer_ = cl::Buffer();
  size_ = 0;
}

}  // namespace correlate::opencl
