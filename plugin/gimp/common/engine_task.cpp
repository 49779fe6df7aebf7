#include "common/engine_task.h"

#include <libgimp/gimp.h>

#include "common/wording.h"

namespace correlate::gimp {

EngineTask::EngineTask(const std::string& device, Method method, Progress& progress)
    : method_(method), progress_(progress) {
  const auto cache =
      std::filesystem::path(reinterpret_cast<const char8_t*>(g_get_user_cache_dir())) / "gimp-correlate";
  background_ = std::async(std::launch::async, [this, device, cache] {
    engine_ = std::make_unique<Engine>(opencl::choose_devices(opencl::list_devices(), device), cache);
    engine_->warm_up(method_, progress_.control());
  });
}

EngineTask::~EngineTask() {
  progress_.stop();
}

void EngineTask::check() {
  if (background_.valid() && background_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    background_.get();
}

std::string EngineTask::run(const std::function<void(Correlator&)>& job, Span span) {
  if (background_.valid()) progress_.follow(std::move(background_), span);
  progress_.control().tell(Phase::correlating, 0);
  progress_.show(_("Correlating"), span.from);
  progress_.follow(std::async(std::launch::async, [&] { engine_->run(method_, progress_.control(), job); }),
                   span);

  std::string name = valid_text(engine_->device_name());
  for (const Error& error : engine_->passed_over())
    gimp_message(valid_text(device_trouble(error) + " " + format(_("\"%s\" was used instead."), name.c_str()))
                     .c_str());
  background_ = std::async(std::launch::async, [this] { engine_.reset(); });
  return name;
}

}  // namespace correlate::gimp
