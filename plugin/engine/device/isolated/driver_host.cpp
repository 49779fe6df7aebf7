// correlate-opencl: loads one OpenCL driver, and carries out the engine's orders on one of its devices. When
// its caller has gone, it waits a while for the next.
#include <future>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "core/parallel.h"
#include "device/isolated/lobby.h"
#include "device/isolated/message.h"
#include "device/opencl/devices.h"

namespace correlate::isolated {
namespace {

using namespace std::chrono_literals;

// A driver that takes longer to free its buffers has hung.
constexpr auto time_to_tidy = 1s;

// Whatever goes wrong ends the process, with no goodbye to a driver that might hang in it.
[[noreturn]] void end_host() {
  std::_Exit(0);
}

class DriverHost {
 public:
  void serve(std::unique_ptr<Channel> first) {
    for (channel_ = std::move(first); channel_; channel_ = await_caller()) serve_caller();
  }

 private:
  void serve_caller() {
    std::jthread watcher;
    // Destroyed first, which tells the watcher.
    std::promise<void> served;
    watcher = std::jthread([this, done = served.get_future()] { keep_watch(done); });
    try {
      for (;; working_ = false) answer(Message::receive(*channel_));
    } catch (const Channel::Closed&) {
      working_ = false;
    }
  }

  void answer(Message order) try { carry_out(order); } catch (const Error& error) {
    if (blames_device(error.fault())) lobby_ = {};
    tell(Message(News::failed, error.fault(), std::string(error.what())));
  } catch (const std::bad_alloc&) {
    tell(Message(News::out_of_memory));
  }

  // Beside a driver that may never return: tells a long compilation from a hang, and ends work that has lost
  // its caller. The two slices that a GPU has in flight may finish.
  void keep_watch(const std::future<void>& served) {
    constexpr auto interval = 100ms, time_to_stop = 35ms;
    const auto is_served = [&](auto patience) {
      return served.wait_for(patience) == std::future_status::ready;
    };
    for (auto used = processor_time(); !is_served(0s) && !channel_->ends_within(interval);) try {
        if (const auto before = std::exchange(used, processor_time());
            working_ && used - before > interval / 8)
          tell(Message(News::busy));
      } catch (const Channel::Closed&) {
        break;
      }
    if (!is_served(time_to_stop) && (working_ || !is_served(time_to_tidy))) end_host();
  }

  // Only the open device stays, with its programs and notes.
  std::unique_ptr<Channel> await_caller() {
    if (lobby_.folder.empty()) return nullptr;
    return lobby_.place(backend_ && std::get<Capabilities>(opened_).is_gpu()).await(lobby_.patience, [this] {
      std::future<void> tidied = std::async(std::launch::async, [this] {
        channel_.reset();
        buffers_.clear();
        pages_.clear();
        if (backend_) backend_->forget_host_memory();
        let_go_of_parent();
      });
      if (tidied.wait_for(time_to_tidy) != std::future_status::ready) end_host();
      tidied.get();
    });
  }

  void carry_out(Message& order) {
    const auto kind = order.take<Order>();
    if (kind == Order::release) buffers_.erase(order.take<Key>());
    if (kind == Order::detach) pages_.erase(order.take<Key>());
    if (kind == Order::note) {
      const auto name = order.take<std::string>();
      backend_->note(name, order.take<double>());
    }
    if (kind == Order::retire) end_host();
    if (kind >= Order::release) return;
    working_ = true;
    Message reply(News::done);
    if (kind == Order::list) list(order, reply);
    if (kind == Order::open) open(order, reply);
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

  void list(Message& order, Message& reply) {
    lobby_ = {order.take<std::u8string>(), order.take<std::string>(),
              order.take<std::chrono::milliseconds>()};
    if (!devices_) devices_ = opencl::list_devices();
    for (const Device& device : *devices_)
      reply.put(static_cast<const Capabilities&>(device), device.name, device.driver);
  }

  void open(Message& order, Message& reply) {
    const decltype(opened_) wanted{order.take<std::size_t>(), order.take<Capabilities>(),
                                   order.take<std::u8string>()};
    if (std::exchange(opened_, wanted) != wanted || !backend_) {
      const auto& [index, capabilities, cache] = wanted;
      Device device = devices_.value().at(index);
      static_cast<Capabilities&>(device) = capabilities;
      backend_.reset();
      backend_ = device.open(device, Cache(cache), {});
    }
    for (const auto& [name, value] : backend_->notes()) reply.put(name, value);
  }

  void attach(Message& order) {
    const auto key = order.take<Key>();
    const auto bytes = order.take<std::size_t>();
    const std::shared_ptr<std::byte> memory = map_shared_pages(channel_->receive_handle(), bytes);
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
              if (phase == Phase::correlating && channel_->has_bytes()) stop.request_stop();
            }};
  }

  [[nodiscard]] std::shared_ptr<std::byte> memory_at(Address address) const {
    const std::shared_ptr<std::byte>& pages = pages_.at(address.pages).memory;
    return {pages, pages.get() + address.offset};
  }

  void tell(Message news) {
    const std::scoped_lock lock(telling_);
    news.send(*channel_);
  }

  std::unique_ptr<Channel> channel_;
  Lobby lobby_;
  std::shared_ptr<ThreadPool> threads_ = shared_thread_pool();  // for copies to and from pinned memory
  std::mutex telling_;
  std::atomic<bool> working_ = false;
  std::optional<std::vector<Device>> devices_;
  std::tuple<std::size_t, Capabilities, std::u8string> opened_;  // the device's index, and its cache
  std::unique_ptr<Backend> backend_;
  std::map<Key, Buffer> buffers_;
  struct Pages {
    std::shared_ptr<std::byte> memory;
    Buffer pinned;
  };
  std::map<Key, Pages> pages_;
};

}  // namespace
}  // namespace correlate::isolated

int main() {
  using namespace correlate::isolated;
  auto channel = correlate::Channel::to_parent();
  if (!channel) {
    std::cerr << "correlate-opencl is a part of gimp-correlate, which starts it when it needs OpenCL.\n";
    return 2;
  }
  DriverHost host;
  try {
    host.serve(std::move(channel));
  } catch (const std::exception& error) {
    std::cerr << "correlate-opencl: " << error.what() << '\n';
  }
  end_host();
}
