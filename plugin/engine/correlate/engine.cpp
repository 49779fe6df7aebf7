#include "correlate/engine.h"

#include <utility>

namespace correlate {

Engine::Engine(const std::vector<device::Device>& candidates, device::Cache cache)
    : candidates_(candidates.begin(), candidates.end()), cache_(std::move(cache)) {}

void Engine::warm_up(Method method, const Control& control) {
  run(method, control, [](Correlator&, const Control&) {});
}

void Engine::run(Method method, const Control& control, const Task& task) {
  for (;;) {
    control.check();
    try {
      return attempt(method, control, task);
    } catch (const std::bad_alloc&) {
      if (correlator_ && correlator_->shrink()) continue;
      // The next task must not inherit the shrunken memory.
      correlator_.reset();
      throw;
    } catch (const Error& error) {
      if (!blames_device(error.fault())) throw;
      recover(error);
    }
  }
}

void Engine::attempt(Method method, const Control& control, const Task& task) {
  if (!correlator_ || !correlator_->context().backend().is_open()) {
    if (device().obstacle != device::Obstacle::none) throw Error(Fault::device_unusable);
    control.tell(Phase::starting, 0);
    tested_ = false;
    correlator_ = std::make_unique<Correlator>(device(), cache_, control);
    self_test_ = device().kind != device::Kind::built_in ? std::make_unique<SelfTest>(*correlator_) : nullptr;
    if (SelfTest* test = self_test_.get()) {
      correlator_->before_map = [test](const auto&... map) { test->rehearse(map...); };
      correlator_->context().before_work = std::bind_front(&SelfTest::rehearse_work, test);
    }
  }
  if (self_test_ && !tested_) self_test_->rehearse(method, control);
  tested_ = true;
  task(*correlator_, control);
}

void Engine::recover(const Error& error) {
  if (error.fault() == Fault::device_out_of_memory && correlator_ && correlator_->shrink()) return;
  // A cached program can be stale in ways that its key does not show.
  const bool recompile =
      correlator_ && !tested_ && !cache_distrusted_ && correlator_->context().backend().distrust_cache();
  const bool was_inherited = correlator_ && correlator_->context().backend().retire();
  correlator_.reset();
  if (was_inherited) return;
  cache_distrusted_ = recompile;
  if (recompile) return;

  const Error named(error.fault(), error.what(), {device().name});
  if (candidates_.size() == 1) throw Error(named);
  passed_over_.push_back(named);
  candidates_.pop_front();
}

}  // namespace correlate
