// What passes between the engine and the process that hosts an OpenCL driver. Both come from one build, so
// plain values travel as their bytes.
#pragma once

#include <cstring>

#include "device/backend.h"
#include "platform/process.h"

namespace correlate::isolated {

using namespace device;

// Each order is answered by `done` or a failure, but for those from `release` on. The other news may come
// first.
enum class Order {
  list,
  open,
  attach,
  allocate,
  wrap,
  kernel,
  run,
  distrust_cache,
  release,
  detach,
  stop,
  note,
  retire
};
enum class News { done, failed, out_of_memory, progress, slice, busy };

// Names a buffer or shared pages.
using Key = std::uint64_t;
// A place in shared pages.
struct Address {
  Key pages;
  std::size_t offset;
};

template <typename Value>
concept Plain = std::is_trivially_copyable_v<Value> && !std::is_pointer_v<Value>;

// Values are taken out in the order in which they were put in.
class Message {
 public:
  template <typename... Values>
  explicit Message(const Values&... values) {
    put(values...);
  }

  template <typename... Values>
  void put(const Values&... values) {
    (put_one(values), ...);
  }

  template <typename Value>
  Value take() {
    Value value{};
    if constexpr (Plain<Value>) {
      std::memcpy(&value, next(sizeof value), sizeof value);
    } else {
      const auto count = take<std::size_t>();
      const auto* first = reinterpret_cast<const typename Value::value_type*>(next(count));
      value.assign(first, first + count);
    }
    return value;
  }

  [[nodiscard]] bool exhausted() const { return taken_ == bytes_.size(); }

  // `waiting` is called whenever the other side has been silent for `tick`.
  void send(const Channel& channel, std::chrono::milliseconds tick = Channel::for_ever,
            const std::function<void()>& waiting = {});
  static Message receive(const Channel& channel, std::chrono::milliseconds tick = Channel::for_ever,
                         const std::function<void()>& waiting = {});

 private:
  template <typename Value>
  void put_one(const Value& value) {
    if constexpr (Plain<Value>) {
      append(&value, sizeof value);
    } else {
      static_assert(sizeof value[0] == 1);
      put_one(value.size());
      append(value.data(), value.size());
    }
  }
  void append(const void* bytes, std::size_t count);
  const std::byte* next(std::size_t count);

  // They start with their number.
  std::vector<std::byte> bytes_ = std::vector<std::byte>(sizeof(std::uint32_t));
  std::size_t taken_ = sizeof(std::uint32_t);
};

// `address_of` gives the place of a transfer's host memory, and may change its pitch.
void put_step(Message& message, const Step& step,
              const std::function<Address(const Step&, std::size_t& pitch)>& address_of);
Step take_step(Message& message, const std::function<Buffer(Key)>& buffer_of,
               const std::function<std::shared_ptr<std::byte>(Address)>& memory_at);

// On the engine's side, a buffer is its key.
inline Key key_of(const Buffer& buffer) {
  return *static_cast<const Key*>(buffer.get());
}

}  // namespace correlate::isolated
