#include "device/isolated/drivers.h"

#include <future>
#include <mutex>

#include "core/parallel.h"
#include "device/choice.h"
#include "device/isolated/lobby.h"
#include "device/isolated/proxy.h"
#include "device/opencl/kernel_source.h"
#include "platform/opencl_drivers.h"

namespace correlate::isolated {
namespace {

// Changes when any of the files does.
std::string stamp_of(const std::vector<std::filesystem::path>& files) {
  std::string stamp;
  for (const std::filesystem::path& file : files) {
    std::error_code missing;
    stamp += '\n' + std::to_string(std::filesystem::file_size(file, missing)) + ' ' +
             std::to_string(static_cast<std::int64_t>(
                 std::filesystem::last_write_time(file, missing).time_since_epoch().count()));
  }
  return stamp;
}

// How the names of the variables begin that loaders and drivers read. GIMP's others differ from a shell's.
constexpr std::array driver_variables{
    "AMD", "CL_",  "CUDA", "DRI_", "DYLD_", "GALLIUM", "GPU_", "HIP_",   "HSA_", "IGC_",    "INTEL", "LD_",
    "LP_", "MESA", "NEO",  "NV",   "OCL",   "OPENCL",  "POCL", "RADEON", "ROC",  "RUSTICL", "ZE_",   "__NV"};

// A process can stand in for a new one only if it is the same build, with the same driver and settings.
Lobby lobby_for(const Setup& setup, const OpenclDriver& driver) {
  std::string identity = stamp_of({setup.host}) + '\n' + driver.name + stamp_of(driver.files) + '\n' +
                         std::to_string(most_workers());
  for (const auto& [name, value] : own_environment())
    if (std::ranges::any_of(driver_variables,
                            [&own = name](const char* start) { return own.starts_with(start); }))
      identity.append("\n").append(name).append("=").append(value);
  return {setup.lobby, std::to_string(std::hash<std::string>{}(identity)), setup.linger};
}

// What the cache knows of a driver's crash or hang, on one device or on none.
class Record {
 public:
  Record(Cache cache, const OpenclDriver& driver, const std::string& device)
      : cache_(std::move(cache)),
        key_("quarantine\n" + driver.name + '\n' + device + stamp_of(driver.files)) {}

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

template <typename Use>
using Result = std::invoke_result_t<Use, std::shared_ptr<Connection>>;

class Driver : public std::enable_shared_from_this<Driver> {
 public:
  Driver(Setup setup, OpenclDriver installed)
      : setup_(std::move(setup)),
        installed_(std::move(installed)),
        lobby_(lobby_for(setup_, installed_)),
        record_(setup_.cache, installed_, {}) {}

  Inventory list(Quarantine quarantine, const Control& control) {
    if (const auto failure = record_.failure(installed_.name); failure && quarantine == Quarantine::respect)
      return {.devices = {}, .quarantined = {*failure}};
    try {
      spare_ = with_process([&](std::shared_ptr<Connection> connection) {
        listed_ = devices_of(*connection, control);
        return connection;
      });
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
  // Returns what `use` does with a process that an earlier call has left, or else with a new one.
  template <typename Use>
  Result<Use> with_process(const Use& use) const {
    while (std::unique_ptr<Channel> waiting = lobby_.call()) {
      const auto connection = std::make_shared<Connection>(setup_, std::move(waiting));
      if (auto result = unless_stale(connection, use)) return result;
    }
    return use(std::make_shared<Connection>(setup_, installed_.environment));
  }

  template <typename Use>
  static Result<Use> unless_stale(const std::shared_ptr<Connection>& connection, const Use& use) try {
    return use(connection);
  } catch (const Error& error) {
    if (!blames_device(error.fault())) throw;
    connection->end(error);
    if (!connection->is_inherited()) throw;
    return nullptr;
  }

  std::vector<Device> devices_of(Connection& connection, const Control& control) const {
    std::vector<Device> devices;
    record_.follow(connection);
    const Message order(Order::list, lobby_.folder.u8string(), lobby_.name, lobby_.patience);
    for (Message answer = connection.ask(order, Phase::starting, control); !answer.exhausted();) {
      Device& device = devices.emplace_back();
      static_cast<Capabilities&>(device) = answer.take<Capabilities>();
      device.name = answer.take<std::string>();
      device.driver = answer.take<std::string>();
    }
    return devices;
  }

  // The process that listed the devices serves the first to be opened.
  std::unique_ptr<Backend> open(std::size_t index, const Device& device, const Cache& cache,
                                const Control& control) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Connection> spare = std::move(spare_);
    lock.unlock();
    const auto open_through = [&](const std::shared_ptr<Connection>& connection) {
      if (connection != spare) {
        const std::vector<Device> now = devices_of(*connection, control);
        if (index >= now.size() || now[index].name != listed_[index].name)
          throw Error(Fault::device_unusable);
      }
      record_of(index).follow(*connection);
      return open_proxy(connection, index, device, cache, control);
    };
    std::unique_ptr<Backend> backend = spare ? unless_stale(spare, open_through) : nullptr;
    return backend ? std::move(backend) : with_process(open_through);
  }

  [[nodiscard]] Record record_of(std::size_t index) const {
    return {setup_.cache, installed_, std::to_string(index) + listed_[index].name + listed_[index].driver};
  }

  Setup setup_;
  OpenclDriver installed_;
  Lobby lobby_;
  Record record_;
  std::vector<Device> listed_;
  std::mutex mutex_;
  std::shared_ptr<Connection> spare_;
};

std::string compiled_key(Precision precision) {
  return "compiled for a GPU " + std::to_string(static_cast<int>(precision)) +
         std::string(correlation_source().text);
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

bool is_gpu_waiting(const Setup& setup) {
  return !setup.lobby.empty() &&
         std::ranges::any_of(installed_opencl_drivers(), [&](const OpenclDriver& driver) {
           return lobby_for(setup, driver).place(true).is_attended();
         });
}

bool is_compiled_for_gpu(const Cache& cache, Precision precision) {
  return cache.load(compiled_key(precision)).has_value();
}

void note_compiled_for_gpu(const Cache& cache, Precision precision) {
  if (!is_compiled_for_gpu(cache, precision)) cache.store(compiled_key(precision), {0});
}

}  // namespace correlate::isolated
