// correlate-opencl: loads one OpenCL driver, and carries out the engine's orders on one of its devices.
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "core/parallel.h"
#include "device/isolated/message.h"
#include "device/opencl/devices.h"

namespace correlate::isolated {
namespace {

using namespace std::chrono_literals;

class DriverHost {
 public:
  explicit DriverHost(Channel channel) : channel_(channel) {}

  [[noreturn]] void serve() {
    for (;;) {
      Message order = Message::receive(channel_);
      try {
        carry_out(order);
      } catch (const Error& error) {
        tell(Message(News::failed, error.fault(), std::string(error.what())));
      } catch (const std::bad_alloc&) {
        tell(Message(News::out_of_memory));
      }
      working_ = false;
    }
  }

  // Beside a driver that may never return: tells a long compilation from a hang, and ends with the parent.
  void keep_watch() {
    constexpr auto interval = 100ms;
    for (auto used = processor_time(); !channel_.ends_within(interval);)
      if (const auto before = std::exchange(used, processor_time()); working_ && used - before > interval / 8)
        tell(Message(News::busy));
  }

 private:
  void carry_out(Message& order) {
    const auto kind = order.take<Order>();
    if (kind == Order::release) buffers_.erase(order.take<Key>());
    if (kind == Order::detach) pages_.erase(order.take<Key>());
    if (kind >= Order::release) return;
    working_ = true;
    Message reply(News::done);
    if (kind == Order::list) list(reply);
    if (kind == Order::open) open(order);
    if (kind == Order::attach) attach(order);
    if (kind == Order::allocate || kind == Order::wrap) reply.put(make_buffer(kind, order));
    if (kind == Order::kernel) {
      const auto name = order.take<std::string>();
      reply.put(backend_->kernel(name, order.take<Precision>(), reporting()));
    }
    if (kind == Order::run) run(order);
    if (kind == Order::distrust_cache) reply.put(backend_->distrust_cache());
    tell(reply);
  }

  void list(Message& reply) {
    devices_ = opencl::list_devices();
    for (const Device& device : devices_)
      reply.put(static_cast<const Capabilities&>(device), device.name, device.driver);
  }

  void open(Message& order) {
    Device device = devices_.at(order.take<std::size_t>());
    static_cast<Capabilities&>(device) = order.take<Capabilities>();
    backend_ = device.open(device, Cache(order.take<std::u8string>()), {});
  }

  void attach(Message& order) {
    const auto key = order.take<Key>();
    const auto bytes = order.take<std::size_t>();
    const std::shared_ptr<std::byte> memory = map_shared_pages(channel_.receive_handle(), bytes);
    pages_[key] = {memory, backend_->pin(memory, bytes)};
  }

  bool make_buffer(Order kind, Message& order) {
    const auto key = order.take<Key>();
    const auto bytes = order.take<std::size_t>();
    const HostMemory memory = kind == Order::wrap ? memory_at(order.take<Address>()) : nullptr;
    const Buffer buffer =
        memory ? backend_->wrap(memory, bytes, order.take<Access>()) : backend_->allocate(bytes);
    return buffer && buffers_.emplace(key, buffer).second;
  }

  void run(Message& order) {
    backend_->slicing = {order.take<double>()};
    if (order.take<bool>())
      backend_->slicing.observer = [this](const SliceRecord& record) {
        Message news(News::slice, record.seconds);
        for (const auto& [name, seconds] : record.parts) news.put(name, seconds);
        tell(news);
      };
    Schedule schedule;
    while (!order.exhausted())
      schedule.push_back(take_step(
          order, [this](Key key) { return buffers_.at(key); },
          std::bind_front(&DriverHost::memory_at, this)));
    backend_->run(schedule, reporting(), {});
  }

  // The only order that comes before an answer is to stop.
  Control reporting() {
    std::stop_source stop;
    return {stop.get_token(), [this, stop](Phase phase, double done) mutable {
              tell(Message(News::progress, phase, done));
              if (phase == Phase::correlating && channel_.has_bytes()) stop.request_stop();
            }};
  }

  [[nodiscard]] std::shared_ptr<std::byte> memory_at(Address address) const {
    const std::shared_ptr<std::byte>& pages = pages_.at(address.pages).memory;
    return {pages, pages.get() + address.offset};
  }

  void tell(Message news) {
    const std::scoped_lock lock(telling_);
    news.send(channel_);
  }

  Channel channel_;
  std::shared_ptr<ThreadPool> threads_ = shared_thread_pool();  // for copies to and from pinned memory
  std::mutex telling_;
  std::atomic<bool> working_ = false;
  std::vector<Device> devices_;
  std::unique_ptr<Backend> backend_;
  std::map<Key, Buffer> buffers_;
  struct Pages {
    std::shared_ptr<std::byte> memory;
    Buffer pinned;
  };
  std::map<Key, Pages> pages_;
};

// Whatever ends either thread ends the process, with no goodbye to a driver that might hang in it.
[[noreturn]] void exit_after(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    std::cerr << "correlate-opencl: " << error.what() << '\n';
  } catch (...) {
    std::_Exit(0);
  }
  std::_Exit(0);
}

}  // namespace
}  // namespace correlate::isolated

int main() {
  using namespace correlate::isolated;
  const auto channel = correlate::Channel::to_parent();
  if (!channel) {
    std::cerr << "correlate-opencl is a part of gimp-correlate, which starts it when it needs OpenCL.\n";
    return 2;
  }
  DriverHost host(*channel);
  exit_after([&] {
    std::thread(exit_after, [&] { host.keep_watch(); }).detach();
    host.serve();
  });
}
