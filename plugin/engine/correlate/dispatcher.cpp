#include "correlate/dispatcher.h"

#include <utility>

namespace correlate {
namespace {

using device::Request;

// In seconds, as measured with NVIDIA's driver: to start it, and to compile a program.
constexpr double start_seconds = 0.4, compile_seconds = 4;
// In seconds. Before then, a task's progress says little.
constexpr double least_elapsed = 0.03;
// A GPU is started on a forecast of at most this many times the work done, or one stall would make any task
// look long.
constexpr double most_extrapolation = 10;
// The longest that the first task waits for a GPU that is open already. It takes a few milliseconds, or once
// in the device's life, as long as it takes to time it.
constexpr std::chrono::milliseconds time_to_rejoin{250};

std::string speedup_note(Method method) {
  return method == Method::direct ? "speedup of direct sums" : "speedup";
}

}  // namespace

Dispatcher::Dispatcher(std::string request, Method method, DeviceLister list, device::Cache cache,
                       GpuState gpu, device::Device processor)
    : text_(std::move(request)),
      request_(device::request_in(text_)),
      method_(method),
      list_(std::move(list)),
      cache_(std::move(cache)),
      processor_(std::move(processor)) {
  const Precision precision = method == Method::direct ? Precision::precise : Precision::fast;
  if (request_ != Request::automatic) return;
  const bool compiled = isolated::is_compiled_for_gpu(cache_, precision);
  gpu_start_seconds_ = start_seconds + (compiled ? 0 : compile_seconds);
  rejoins_gpu_ = compiled && gpu == GpuState::left_open;
  if (rejoins_gpu_) start_standby();
}

Allocator Dispatcher::allocator() const {
  const bool on_processor =
      request_ == Request::built_in || (request_ == Request::automatic && !rejoins_gpu_);
  return on_processor ? allocate_pages : allocate_shared_pages;
}

void Dispatcher::warm_up(const Control& control) {
  run(control, [](Correlator&, const Control&) {});
}

void Dispatcher::run(const Control& control, const Task& task) {
  if (!engine_) {
    engine_ = std::make_unique<Engine>(candidates(control), cache_);
    collect_standby(time_to_rejoin);
  }
  collect_standby();
  if (!faster_ && (gpu_start_seconds_ || starting_.valid())) {
    try {
      return run_until_overtaken(control, task);
    } catch (const Overtaken&) {
      control.check();
    }
  }
  if (faster_) {
    engine_ = std::move(faster_);
    passed_over_told_ = engine_->passed_over().size();
  }
  engine_->run(method_, control, task);
}

std::vector<device::Device> Dispatcher::candidates(const Control& control) {
  if (request_ == Request::automatic || request_ == Request::built_in) return {processor_};
  control.tell(Phase::starting, 0);
  for (auto quarantine = isolated::Quarantine::respect;; quarantine = isolated::Quarantine::retry) {
    const isolated::Inventory inventory = list_(quarantine, control);
    troubles_.insert(troubles_.end(), inventory.failures.begin(), inventory.failures.end());
    try {
      return device::choose_devices(inventory.devices, text_);
    } catch (Error& error) {
      // To ask for a device that is missing is to ask for the drivers that might have it.
      if (error.fault() != Fault::ambiguous_device && !inventory.quarantined.empty()) continue;
      error.causes = std::exchange(troubles_, {});
      throw;
    }
  }
}

void Dispatcher::run_until_overtaken(const Control& control, const Task& task) {
  engine_->run(method_, control, [&](Correlator& correlator, const Control&) {
    const device::Context& context = correlator.context();
    const auto start = std::chrono::steady_clock::now();
    earlier_busy_ = context.busy_seconds();
    task(correlator, {control.stop, [&](Phase phase, double done) {
                        control.tell(phase, done);
                        const std::chrono::duration<double> elapsed =
                            std::chrono::steady_clock::now() - start;
                        if (is_worth_moving({elapsed.count(), context.busy_seconds() - earlier_busy_, done}))
                          throw Overtaken();
                      }});
  });
}

bool Dispatcher::is_worth_moving(const Forecast& forecast) {
  const auto& [elapsed, busy, done] = forecast;
  const bool telling = elapsed > least_elapsed && done > 0;
  // Earlier tasks count, since more like them are likely to follow.
  const double ahead = telling ? std::min((1 - done) / done, most_extrapolation) : 1;
  if (gpu_start_seconds_ && earlier_busy_ + busy * ahead > gpu_start_seconds_) start_standby();
  collect_standby();
  return faster_ && telling && (elapsed - busy + busy / speedup_) / done < elapsed * (1 - done) / done;
}

void Dispatcher::start_standby() {
  gpu_start_seconds_.reset();
  starting_ = std::async(std::launch::async, &Dispatcher::start_gpu, this, Control{abandon_.get_token(), {}});
}

Dispatcher::Standby Dispatcher::start_gpu(const Control& control) const {
  const isolated::Inventory inventory = list_(isolated::Quarantine::respect, control);
  Standby standby{std::make_unique<Engine>(device::choose_devices(inventory.devices, text_), cache_),
                  {},
                  0,
                  inventory.failures};
  standby.engine->run(method_, control, [&](Correlator& correlator, const Control&) {
    if (const auto& notes = correlator.context().backend().notes(); notes.contains(speedup_note(method_))) {
      standby.speedup = notes.at(speedup_note(method_));
    } else if (correlator.context().device().is_gpu()) {
      standby.probe_seconds = seconds_for_probe(correlator, method_, control);
    }
  });
  std::ranges::copy(standby.engine->passed_over(), std::back_inserter(standby.troubles));
  if (!standby.engine->device().is_gpu()) standby.engine.reset();
  return standby;
}

void Dispatcher::collect_standby(std::chrono::milliseconds patience) {
  if (!starting_.valid() || starting_.wait_for(patience) != std::future_status::ready) return;
  try {
    Standby standby = starting_.get();
    std::ranges::copy(standby.troubles, std::back_inserter(troubles_));
    if (!standby.engine) return;
    if (!standby.speedup) {
      // The built-in device is timed here, since the task has paused and leaves it the cores.
      Correlator processor(processor_, cache_);
      standby.speedup = seconds_for_probe(processor, method_, {}) / standby.probe_seconds;
      standby.engine->run(method_, {}, [&](Correlator& correlator, const Control&) {
        correlator.context().backend().note(speedup_note(method_), standby.speedup.value());
      });
    }
    speedup_ = *standby.speedup;
    if (speedup_ > 1) faster_ = std::move(standby.engine);
  } catch (const std::bad_alloc&) {
    return;
  }
}

std::vector<Error> Dispatcher::take_troubles() {
  collect_standby();
  const std::vector<Error>& passed_over = engine_->passed_over();
  troubles_.insert(
      troubles_.end(),
      passed_over.begin() + static_cast<std::ptrdiff_t>(std::exchange(passed_over_told_, passed_over.size())),
      passed_over.end());
  return std::exchange(troubles_, {});
}

}  // namespace correlate
