#include "device/context.h"

#include <utility>

namespace correlate::device {

Context::Context(Device device, const Cache& cache, const Control& control)
    : budget(device), device_(std::move(device)), backend_(device_.open(device_, cache, control)) {}

Kernel Context::kernel_named(const std::string& name, Precision precision, const Control& control) {
  const std::pair key(name, precision);
  if (!kernels_.contains(key)) kernels_.emplace(key, backend_->kernel(name, precision, control));
  return kernels_.at(key);
}

void Context::run(const Schedule& schedule, const Control& control, Span span) {
  busy_since_ = std::chrono::steady_clock::now();
  const auto stop_timing = [](Context* self) {
    self->busy_ += std::chrono::steady_clock::now() - *std::exchange(self->busy_since_, {});
  };
  const std::unique_ptr<Context, decltype(stop_timing)> timing(this, stop_timing);
  backend_->run(schedule, control, span);
}

double Context::busy_seconds() const {
  const auto now = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(busy_ + (now - busy_since_.value_or(now))).count();
}

std::set<BufferName> Context::reserve(const std::map<BufferName, std::size_t>& sizes) {
  std::size_t needed = 0, kept = 0;
  for (const auto& [name, bytes] : sizes) {
    needed += bytes;
    kept += bytes - std::min(bytes, buffers_[name].size());
  }
  for (const auto& [name, buffer] : buffers_) kept += buffer.size();
  // Allocating is slow, so only those with the most to spare are given up.
  const auto spare = [&](const auto& entry) {
    const auto& [name, buffer] = entry;
    return buffer.size() - std::min(buffer.size(), sizes.contains(name) ? sizes.at(name) : 0);
  };
  while (kept > std::max(budget.buffers, needed) + 16 * mebibyte) {
    auto& roomiest = *std::ranges::max_element(buffers_, {}, spare);
    kept -= spare(roomiest);
    roomiest.second.release();
  }
  std::set<BufferName> fresh;
  for (const auto& [name, bytes] : sizes)
    if (!buffers_[name].reserve(*backend_, bytes)) fresh.insert(name);
  return fresh;
}

bool Context::shrink() {
  constexpr std::size_t least_memory = 2 * mebibyte;
  std::size_t held = 0;
  for (const auto& [name, buffer] : buffers_) held += buffer.size();
  release_buffers();
  if (budget.most_buffers > budget.buffers && held > budget.buffers) {
    budget.most_buffers = std::min(budget.most_buffers, held) / 2;
  } else {
    budget.most_buffers = budget.buffers /= 2;
  }
  return budget.buffers >= least_memory;
}

}  // namespace correlate::device
