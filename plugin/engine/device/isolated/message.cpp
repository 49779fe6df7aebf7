#include "device/isolated/message.h"

namespace correlate::isolated {
namespace {

void read_all(const Channel& channel, std::span<std::byte> bytes, std::chrono::milliseconds tick,
              const std::function<void()>& waiting) {
  while (!bytes.empty()) {
    const std::size_t count = channel.read_some(bytes, tick);
    if (count == 0 && waiting) waiting();
    bytes = bytes.subspan(count);
  }
}

template <typename Variant, typename Alternative>
constexpr std::size_t index_in = [] {
  return []<typename... All>(std::variant<All...>*) {
    std::size_t index = 0;
    static_cast<void>(((std::is_same_v<All, Alternative> || (++index, false)) || ...));
    return index;
  }(static_cast<Variant*>(nullptr));
}();

void put_launch(Message& message, const Launch& launch) {
  message.put(static_cast<const Grid&>(launch), launch.arguments.size());
  for (const Argument& argument : launch.arguments) {
    message.put(argument.value.index());
    if (const auto* buffer = std::get_if<Buffer>(&argument.value)) message.put(key_of(*buffer));
    if (const auto* local = std::get_if<LocalMemory>(&argument.value)) message.put(*local);
    if (const auto* bytes = std::get_if<Argument::Bytes>(&argument.value)) message.put(*bytes);
  }
}

Launch take_launch(Message& message, const std::function<Buffer(Key)>& buffer_of) {
  using Value = decltype(Argument::value);
  Launch launch{message.take<Grid>()};
  for (auto count = message.take<std::size_t>(); count > 0; --count) {
    const auto kind = message.take<std::size_t>();
    if (kind == index_in<Value, Buffer>) launch.arguments.emplace_back(buffer_of(message.take<Key>()));
    if (kind == index_in<Value, LocalMemory>) launch.arguments.emplace_back(message.take<LocalMemory>());
    if (kind == index_in<Value, Argument::Bytes>)
      launch.arguments.emplace_back(message.take<Argument::Bytes>());
  }
  return launch;
}

}  // namespace

void Message::append(const void* bytes, std::size_t count) {
  const auto* first = static_cast<const std::byte*>(bytes);
  std::copy_n(first, count, std::back_inserter(bytes_));
}

// A driver may have spoilt the other process's memory.
const std::byte* Message::next(std::size_t count) {
  if (count > bytes_.size() - taken_) throw Channel::Closed();
  return bytes_.data() + std::exchange(taken_, taken_ + count);
}

void Message::send(const Channel& channel, std::chrono::milliseconds tick,
                   const std::function<void()>& waiting) {
  const auto size = static_cast<std::uint32_t>(bytes_.size());
  std::memcpy(bytes_.data(), &size, sizeof size);
  for (std::span<const std::byte> left = bytes_; !left.empty();) {
    const std::size_t count = channel.write_some(left, tick);
    if (count == 0 && waiting) waiting();
    left = left.subspan(count);
  }
}

Message Message::receive(const Channel& channel, std::chrono::milliseconds tick,
                         const std::function<void()>& waiting) {
  std::uint32_t size = 0;
  read_all(channel, std::as_writable_bytes(std::span(&size, 1)), tick, waiting);
  if (size < sizeof size) throw Channel::Closed();
  Message message;
  message.bytes_ = std::vector<std::byte>(size);
  read_all(channel, std::span(message.bytes_).subspan(sizeof size), tick, waiting);
  return message;
}

void put_step(Message& message, const Step& step,
              const std::function<Address(const Step&, std::size_t&)>& address_of) {
  const auto put_transfer = [&](const Transfer& transfer) {
    std::size_t pitch = transfer.pitch;
    const Address address = address_of(step, pitch);
    message.put(key_of(transfer.buffer), transfer.row_bytes, pitch, transfer.rows, transfer.first_row,
                transfer.concurrent, address);
  };
  message.put(step.index());
  if (const auto* launch = std::get_if<Launch>(&step)) put_launch(message, *launch);
  if (const auto* upload = std::get_if<Upload>(&step)) put_transfer(*upload);
  if (const auto* download = std::get_if<Download>(&step)) put_transfer(*download);
  if (const auto* clear = std::get_if<Clear>(&step)) message.put(key_of(clear->buffer), clear->bytes);
  if (const auto* reveal = std::get_if<Reveal>(&step))
    message.put(key_of(reveal->buffer), reveal->offset, reveal->bytes);
}

// The parts of a braced list are evaluated in order.
Step take_step(Message& message, const std::function<Buffer(Key)>& buffer_of,
               const std::function<std::shared_ptr<std::byte>(Address)>& memory_at) {
  const auto size = [&] { return message.take<std::size_t>(); };
  const std::size_t kind = size();
  if (kind == index_in<Step, Launch>) return take_launch(message, buffer_of);
  const Buffer buffer = buffer_of(message.take<Key>());
  if (kind == index_in<Step, Clear>) return Clear{buffer, size()};
  if (kind == index_in<Step, Reveal>) return Reveal{buffer, size(), size()};
  const Transfer transfer{
      buffer, size(), size(), message.take<int>(), message.take<int>(), message.take<bool>()};
  const std::shared_ptr<std::byte> memory = memory_at(message.take<Address>());
  if (kind == index_in<Step, Upload>) return Upload{transfer, memory};
  return Download{transfer, memory};
}

}  // namespace correlate::isolated
