#include "jobs/engine_task.h"

#include "jobs/installation.h"
#include "jobs/known_devices.h"
#include "jobs/wording.h"

namespace correlate::jobs {

EngineTask::Station::Station(std::string wanted_device, Method wanted_method)
    : device(std::move(wanted_device)),
      method(wanted_method),
      engine_(device, method, known_devices, opencl_setup().cache, gpu_state()) {
  started_ = std::async(std::launch::async, [this] {
    engine_.warm_up({stop_.get_token(), [this](Phase phase, double) { phase_ = phase; }});
  });
}

void EngineTask::Station::run(const Task& task, const Control& control) {
  const std::shared_future<void> started = started_;
  while (started.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    control.check();
    control.tell(phase_, 0);
  }
  started.get();
  const std::scoped_lock one_task(busy_);
  control.tell(Phase::correlating, 0);
  engine_.run(control, task);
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

void EngineTask::run(const Task& task, Progress& progress, Span span) {
  Station& station = stations_.front();
  const Task tidy_task = [&](Correlator& correlator, const Control& control) {
    task(correlator, control);
    // Or the next file, or GIMP as it takes the result, would find its memory taken.
    correlator.release_layers();
    if (keep_open) {
      correlator.context().backend().forget_host_memory();
    } else {
      correlator.release_buffers();
    }
  };
  progress.follow([&] { station.run(tidy_task, progress.control()); }, span);

  const std::scoped_lock no_preview(station.busy_);
  device_used_ = valid_text(station.engine_.device_name());
  for (const Error& error : station.engine_.take_troubles())
    progress.note(device_trouble(error) + " " + format(_("\"%s\" was used instead."), device_used_.c_str()));
}

}  // namespace correlate::jobs
