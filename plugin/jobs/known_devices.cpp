#include "jobs/known_devices.h"

#include <mutex>

#include "jobs/installation.h"
#include "jobs/wording.h"

namespace correlate::jobs {

GpuState gpu_state() {
  static const GpuState state =
      isolated::is_gpu_waiting(opencl_setup()) ? GpuState::left_open : GpuState::unknown;
  return state;
}

isolated::Inventory known_devices(isolated::Quarantine quarantine, const Control& control) {
  static std::mutex mutex;
  static std::optional<isolated::Inventory> known;
  const std::scoped_lock lock(mutex);
  // Listing takes over a waiting process, so this must have been asked first.
  gpu_state();
  if (!known || quarantine == isolated::Quarantine::retry)
    known = isolated::list_devices(opencl_setup(), quarantine, control);
  return *known;
}

std::string missing_drivers_note() {
  const isolated::Inventory inventory = known_devices();
  std::string note;
  for (const auto& errors : {inventory.failures, inventory.quarantined})
    for (const Error& error : errors) note += device_trouble(error) + ' ';
  return note.empty()
             ? note
             : note + _("Its devices are left out until it is updated, or until one of them is asked for.");
}

std::string replace_lost_device(Values& values) {
  auto& name = std::get<std::string>(values.at("device"));
  const device::Request request = device::request_in(name);
  if (request == device::Request::automatic) return {};
  try {
    name =
        valid_text(device::choose_devices(request == device::Request::built_in ? std::vector<device::Device>()
                                                                               : known_devices().devices,
                                          name)
                       .front()
                       .name);
    return {};
  } catch (const Error&) {
    return format(_("The device \"%s\" is no longer there, so one is chosen automatically."),
                  std::exchange(name, "auto").c_str());
  }
}

}  // namespace correlate::jobs
