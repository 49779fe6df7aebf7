#include "device/isolated/connection.h"

namespace correlate::isolated {
namespace {

using namespace std::chrono_literals;

constexpr auto wait_step = 5ms;
// How long a cancelled driver gets to stop before it is killed: a few slices, or about what a restart costs.
// It can stop only between slices.
constexpr auto time_to_stop = 400ms;
// An inherited process is given up sooner than a new one, since a new one then takes over.
constexpr auto time_to_go_stale = 2s;

Fault in_phase(Fault when_starting, Phase phase) {
  return static_cast<Fault>(static_cast<int>(when_starting) + static_cast<int>(phase));
}

}  // namespace

// Detects a hung driver. It adds up the time spent waiting, since the clock runs on while a computer sleeps.
class Connection::Watchdog {
 public:
  struct Hung {};
  struct Unstoppable {};

  Watchdog(Connection& connection, Phase phase, const Control& control)
      : connection_(connection), phase_(phase), control_(control) {}

  void waited() {
    const auto now = std::chrono::steady_clock::now();
    const auto passed = std::min<std::chrono::nanoseconds>(now - std::exchange(last_, now), 20 * wait_step);
    silent_ += passed;
    stuck_ += passed;
    if (stopping_) *stopping_ += passed;
    if (silent_ > connection_.patience_.silent || stuck_ > connection_.patience_.busy) throw Hung();
    if (stopping_ && *stopping_ > (phase_ == Phase::correlating ? time_to_stop : wait_step))
      throw Unstoppable();
  }

  void heard(News news) {
    silent_ = {};
    if (news != News::busy) stuck_ = {};
  }

  void pass_on_stop() {
    if (stopping_ || !control_.stop.stop_requested()) return;
    stopping_.emplace();
    connection_.tell(Message(Order::stop));
  }

 private:
  Connection& connection_;
  Phase phase_;
  const Control& control_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::chrono::nanoseconds silent_{}, stuck_{};
  std::optional<std::chrono::nanoseconds> stopping_;
};

Connection::Connection(const Setup& setup, const Environment& environment) try : patience_(setup.patience) {
  auto child = std::make_unique<ChildProcess>(setup.host, environment);
  child_ = child.get();
  process_ = std::move(child);
} catch (const std::system_error& error) {
  throw Error(Fault::device_failed, error.what());
}

Connection::Connection(const Setup& setup, std::unique_ptr<Channel> inherited)
    : patience_{std::min<std::chrono::milliseconds>(setup.patience.silent, time_to_go_stale),
                setup.patience.busy},
      process_(std::move(inherited)) {}

Message Connection::ask(Message order, Phase phase, const Control& control, const Slicing* slicing) {
  return exchange(order, std::nullopt, phase, control, slicing);
}

void Connection::hand_over(Message order, Handle handle) {
  exchange(order, handle, Phase::correlating, {}, nullptr);
}

void Connection::tell(Message order) noexcept {
  // A failure is ignored here, since the next call of `ask` reports it.
  try {
    const Control unstopped;
    Watchdog watchdog(*this, Phase::correlating, unstopped);
    if (process_) order.send(*process_, wait_step, [&] { watchdog.waited(); });
  } catch (...) {
    return;
  }
}

Message Connection::exchange(Message& order, std::optional<Handle> handle, Phase phase,
                             const Control& control, const Slicing* slicing) {
  if (ending_) throw Error(*ending_);
  control.check();
  Message answer;
  try {
    Watchdog watchdog(*this, phase, control);
    order.send(*process_, wait_step, [&] { watchdog.waited(); });
    if (handle) process_->send_handle(*handle);
    answer = await(watchdog, control, slicing);
  } catch (const Channel::Closed&) {
    if (!is_inherited() && child_->was_ended_from_outside())
      give_up(Fault::device_failed, "its process was ended");
    give_up(in_phase(Fault::crashed_starting, phase));
  } catch (const Watchdog::Hung&) {
    give_up(in_phase(Fault::hung_starting, phase));
  } catch (const Watchdog::Unstoppable&) {
    give_up(Fault::cancelled);
  } catch (...) {
    // The driver's process is ended, or it would go on using memory that the caller is about to free.
    end(Error(Fault::cancelled));
    throw;
  }
  const auto news = answer.take<News>();
  if (news == News::out_of_memory) throw std::bad_alloc();
  if (news != News::failed) return answer;
  const auto fault = answer.take<Fault>();
  throw Error(fault, answer.take<std::string>());
}

Message Connection::await(Watchdog& watchdog, const Control& control, const Slicing* slicing) {
  for (;;) {
    watchdog.waited();
    watchdog.pass_on_stop();
    Message message = Message::receive(*process_, wait_step, [&] {
      watchdog.waited();
      watchdog.pass_on_stop();
    });
    const auto news = Message(message).take<News>();
    if (news < News::progress) return message;
    watchdog.heard(message.take<News>());
    if (news == News::progress) {
      const auto phase = message.take<Phase>();
      control.tell(phase, message.take<double>());
    } else if (news == News::slice) {
      SliceRecord record{message.take<double>(), {}};
      while (!message.exhausted())
        record.parts.push_back({message.take<std::string>(), message.take<double>()});
      slicing->observer(record);
    }
  }
}

void Connection::end(const Error& reason) noexcept {
  if (!process_) return;
  // One that is too busy to read this ends as soon as the channel closes.
  is_inherited() ? tell(Message(Order::retire)) : child_->kill();
  process_.reset();
  ending_ = reason;
}

void Connection::give_up(Fault fault, const std::string& detail) {
  end(Error(fault, detail));
  if (is_crash_or_hang(fault) && on_crash_or_hang && !is_inherited()) on_crash_or_hang(fault);
  throw Error(fault, detail);
}

}  // namespace correlate::isolated
