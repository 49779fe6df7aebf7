#include "correlate/engine.h"

#include <utility>

#include "correlate/self_test.h"

namespace correlate {

Engine::Engine(const std::vector<opencl::Device>& candidates, std::filesystem::path cache_folder)
    : candidates_(candidates.begin(), candidates.end()), cache_folder_(std::move(cache_folder)) {}

void Engine::warm_up(Method method, const Control& control) {
  run(method, control, [](Correlator&) {});
}

void Engine::run(Method method, const Control& control, const std::function<void(Correlator&)>& job) {
  for (;;) {
    control.check();
    try {
      return attempt(method, control, job);
    } catch (const cl::Error& error) {
      recover(opencl::as_engine_error(error));
    } catch (const std::bad_alloc&) {
      if (correlator_ && correlator_->shrink()) continue;
      // The next job must not inherit the shrunken memory.
      correlator_.reset();
      throw;
    } catch (const Error& error) {
      if (!blames_device(error.fault())) throw;
      recover(error);
    }
  }
}

void Engine::attempt(Method method, const Control& control, const std::function<void(Correlator&)>& job) {
  if (!correlator_) {
    if (candidates_.front().obstacle != opencl::Obstacle::none) throw Error(Fault::device_unusable);
    control.tell(Phase::starting, 0);
    tested_ = false;
    correlator_ = std::make_unique<Correlator>(candidates_.front(), opencl::ProgramCache(cache_folder_));
  }
  if (!tested_) test_device(*correlator_, method, control);
  tested_ = true;
  job(*correlator_);
}

void Engine::recover(const Error& error) {
  if (error.fault() == Fault::device_out_of_memory && correlator_ && correlator_->shrink()) return;
  // A cached program can be stale in ways that its key does not show.
  const bool recompile =
      correlator_ && !tested_ && !cache_distrusted_ && correlator_->session().distrust_cache();
  correlator_.reset();
  cache_distrusted_ = recompile;
  if (recompile) return;

  const Error named(error.fault(), error.what(), {device_name()});
  if (candidates_.size() == 1) throw Error(named);
  passed_over_.push_back(named);
  candidates_.pop_front();
}

}  // namespace correlate
