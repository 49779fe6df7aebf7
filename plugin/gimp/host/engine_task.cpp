#include "host/engine_task.h"

#include "host/wording.h"

namespace correlate::gimp {

EngineTask::Station::Station(std::string wanted_device, Method wanted_method)
    : device(std::move(wanted_device)), method(wanted_method) {
  const auto cache =
      std::filesystem::path(reinterpret_cast<const char8_t*>(g_get_user_cache_dir())) / "gimp-correlate";
  started_ = std::async(std::launch::async, [this, cache] {
    engine_ = std::make_unique<Engine>(opencl::choose_devices(known_devices(), device), cache);
    engine_->warm_up(method, {stop_.get_token(), [this](Phase phase, double) { phase_ = phase; }});
  });
}

void EngineTask::Station::run(const EngineJob& job, const Control& control) {
  const std::shared_future<void> started = started_;
  while (started.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    control.check();
    control.tell(phase_, 0);
  }
  started.get();
  const std::scoped_lock one_job(busy_);
  control.tell(Phase::correlating, 0);
  engine_->run(method, control, job);
}

EngineTask::Station& EngineTask::start(const std::string& device, Method method) {
  const auto known = std::ranges::find_if(stations_, [&](const Station& station) {
    return station.device == device && station.method == method;
  });
  if (known == stations_.end()) return stations_.emplace_front(device, method);
  stations_.splice(stations_.begin(), stations_, known);
  return *known;
}

void EngineTask::check() {
  const std::shared_future<void>& started = stations_.front().started_;
  if (started.wait_for(std::chrono::seconds(0)) == std::future_status::ready) started.get();
}

std::string EngineTask::run(const EngineJob& job, Progress& progress, Span span) {
  Station& station = stations_.front();
  const EngineJob tidy_job = [&](Correlator& correlator) {
    job(correlator);
    // Or the next file would find its memory taken.
    if (keep_open) correlator.release_layers();
  };
  progress.follow([&] { station.run(tidy_job, progress.control()); }, span);

  std::string name = valid_text(station.engine_->device_name());
  for (const Error& error : station.engine_->passed_over())
    progress.note(device_trouble(error) + " " + format(_("\"%s\" was used instead."), name.c_str()));
  if (!keep_open) released_ = std::async(std::launch::async, [&station] { station.engine_.reset(); });
  return name;
}

std::string replace_lost_device(Values& values) {
  auto& device = std::get<std::string>(values.at("device"));
  if (device == "auto") return {};
  try {
    device = valid_text(opencl::choose_devices(known_devices(), device).front().name);
    return {};
  } catch (const Error&) {
    return format(_("The device \"%s\" is no longer there, so one is chosen automatically."),
                  std::exchange(device, "auto").c_str());
  }
}

const std::vector<opencl::Device>& known_devices() {
  // Never destroyed: a runtime may be gone before the program's statics are.
  static const auto* const devices = new std::vector(opencl::list_devices());
  return *devices;
}

}  // namespace correlate::gimp
