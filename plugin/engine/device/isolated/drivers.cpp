#include "device/isolated/drivers.h"

#include <future>
#include <mutex>

#include "device/choice.h"
#include "device/isolated/proxy.h"
#include "device/opencl/kernel_source.h"
#include "platform/opencl_drivers.h"

namespace correlate::isolated {
namespace {

// What the cache knows of a driver's crash or hang, on one device or on none.
class Record {
 public:
  Record(Cache cache, const OpenclDriver& driver, const std::string& device)
      : cache_(std::move(cache)), key_("quarantine\n" + driver.name + '\n' + device) {
    for (const std::filesystem::path& file : driver.files) {
      std::error_code missing;
      key_ += '\n' + std::to_string(std::filesystem::file_size(file, missing)) + ' ' +
              std::to_string(static_cast<std::int64_t>(
                  std::filesystem::last_write_time(file, missing).time_since_epoch().count()));
    }
  }

  [[nodiscard]] std::optional<Error> failure(const std::string& name) const {
    const auto stored = cache_.load(key_);
    if (!stored) return std::nullopt;
    return Error(static_cast<Fault>(static_cast<int>(Fault::crashed_starting) + stored->front()), {}, {name});
  }

  // Lifts the quarantine, until it fails again.
  void follow(Connection& connection) const {
    cache_.forget(key_);
    connection.on_crash_or_hang = [*this](Fault fault) {
      cache_.store(key_, {static_cast<unsigned char>(static_cast<int>(fault) -
                                                     static_cast<int>(Fault::crashed_starting))});
    };
  }

 private:
  Cache cache_;
  std::string key_;
};

class Driver : public std::enable_shared_from_this<Driver> {
 public:
  Driver(Setup setup, OpenclDriver installed)
      : setup_(std::move(setup)), installed_(std::move(installed)), record_(setup_.cache, installed_, {}) {}

  Inventory list(Quarantine quarantine, const Control& control) {
    if (const auto failure = record_.failure(installed_.name); failure && quarantine == Quarantine::respect)
      return {.devices = {}, .quarantined = {*failure}};
    try {
      spare_ = start(listed_, control);
    } catch (const Error& error) {
      if (!blames_device(error.fault())) throw;
      return {.devices = {}, .failures = {Error(error.fault(), error.what(), {installed_.name})}};
    }
    if (listed_.empty()) spare_.reset();
    Inventory inventory{listed_};
    for (std::size_t index = 0; Device & device : inventory.devices) {
      device.quarantined = record_of(index).failure(device.name);
      device.allocator = allocate_shared_pages;
      device.open = std::bind_front(&Driver::open, shared_from_this(), index++);
    }
    return inventory;
  }

 private:
  std::unique_ptr<Connection> start(std::vector<Device>& devices, const Control& control) const {
    auto connection = std::make_unique<Connection>(setup_, installed_.environment);
    record_.follow(*connection);
    for (Message answer = connection->ask(Message(Order::list), Phase::starting, control);
         !answer.exhausted();) {
      Device& device = devices.emplace_back();
      static_cast<Capabilities&>(device) = answer.take<Capabilities>();
      device.name = answer.take<std::string>();
      device.driver = answer.take<std::string>();
    }
    return connection;
  }

  // The process that listed the devices serves the first to be opened.
  std::unique_ptr<Backend> open(std::size_t index, const Device& device, const Cache& cache,
                                const Control& control) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<Connection> connection = std::move(spare_);
    lock.unlock();
    if (std::vector<Device> now; !connection) {
      connection = start(now, control);
      if (index >= now.size() || now[index].name != listed_[index].name) throw Error(Fault::device_unusable);
    }
    record_of(index).follow(*connection);
    return open_proxy(std::move(connection), index, device, cache, control);
  }

  [[nodiscard]] Record record_of(std::size_t index) const {
    return {setup_.cache, installed_, std::to_string(index) + listed_[index].name + listed_[index].driver};
  }

  Setup setup_;
  OpenclDriver installed_;
  Record record_;
  std::vector<Device> listed_;
  std::mutex mutex_;
  std::unique_ptr<Connection> spare_;
};

std::string compiled_key(Precision precision) {
  return "compiled for a GPU " + std::to_string(static_cast<int>(precision)) +
         std::string(correlation_source());
}

}  // namespace

Inventory list_devices(const Setup& setup, Quarantine quarantine, const Control& control) {
  std::vector<std::future<Inventory>> parts;
  for (const OpenclDriver& installed : installed_opencl_drivers())
    parts.push_back(std::async(std::launch::async, &Driver::list, std::make_shared<Driver>(setup, installed),
                               quarantine, Control{control.stop, {}}));
  Inventory all;
  for (std::future<Inventory>& part : parts) {
    const Inventory one = part.get();
    all.devices.insert(all.devices.end(), one.devices.begin(), one.devices.end());
    all.failures.insert(all.failures.end(), one.failures.begin(), one.failures.end());
    all.quarantined.insert(all.quarantined.end(), one.quarantined.begin(), one.quarantined.end());
  }
  std::ranges::stable_sort(all.devices, {}, &Device::kind);
  make_names_distinct(all.devices);
  return all;
}

bool is_compiled_for_gpu(const Cache& cache, Precision precision) {
  return cache.load(compiled_key(precision)).has_value();
}

void note_compiled_for_gpu(const Cache& cache, Precision precision) {
  if (!is_compiled_for_gpu(cache, precision)) cache.store(compiled_key(precision), {0});
}

}  // namespace correlate::isolated
