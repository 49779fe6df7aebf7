#include "device/isolated/proxy.h"

#include <set>

#include "core/parallel.h"

namespace correlate::isolated {
namespace {

// Memory that is not shared passes through a relay that is, a part at a time.
constexpr std::size_t usual_relay = 8 * mebibyte;

HostMemory memory_of(const Step& step) {
  if (const auto* upload = std::get_if<Upload>(&step)) return upload->from;
  const auto* download = std::get_if<Download>(&step);
  return download != nullptr ? download->to : nullptr;
}

bool is_shared(const HostMemory& memory) {
  return std::get_deleter<SharedPages>(memory) != nullptr;
}

std::size_t relayed_bytes(const Step& step) {
  const HostMemory memory = memory_of(step);
  if (!memory || is_shared(memory)) return 0;
  const Transfer& transfer = std::holds_alternative<Upload>(step)
                                 ? static_cast<const Transfer&>(std::get<Upload>(step))
                                 : std::get<Download>(step);
  return (transfer.row_bytes * transfer.rows / 64 + 1) * 64;
}

// The relay's shared pages are slow to allocate, so a large transfer reuses them, a run of rows at a time.
template <typename Moving>
void add_in_parts(const Moving& whole, auto Moving::* memory, Schedule& parts) {
  const auto most = static_cast<int>(std::max<std::size_t>(usual_relay / whole.row_bytes, 1));
  for (int first = 0; first < whole.rows; first += most) {
    Moving part = whole;
    part.first_row += first;
    part.rows = std::min(most, whole.rows - first);
    part.*memory = {whole.*memory, (whole.*memory).get() + first * whole.pitch};
    parts.emplace_back(std::move(part));
  }
}

Schedule fit_for_relay(const Schedule& schedule) {
  Schedule parts;
  for (const Step& step : schedule) {
    if (relayed_bytes(step) <= usual_relay) {
      parts.push_back(step);
    } else if (const auto* upload = std::get_if<Upload>(&step)) {
      add_in_parts(*upload, &Upload::from, parts);
    } else {
      add_in_parts(std::get<Download>(step), &Download::to, parts);
    }
  }
  return parts;
}

class Proxy final : public Backend {
 public:
  Proxy(std::shared_ptr<Connection> connection, const Device& device, Cache cache, Message notes)
      : Backend(device),
        connection_(std::move(connection)),
        cache_(std::move(cache)),
        is_gpu_(device.is_gpu()) {
    while (!notes.exhausted()) {
      const auto name = notes.take<std::string>();
      Backend::note(name, notes.take<double>());
    }
  }

  Buffer allocate(std::size_t bytes) override {
    detach_freed_pages();
    const Key key = ++last_key_;
    connection_->ask(Message(Order::allocate, key, bytes), Phase::correlating);
    return buffer_for(key, nullptr);
  }

  Buffer wrap(const HostMemory& memory, std::size_t bytes, Access access) override {
    if (!is_shared(memory)) return nullptr;
    const Key key = ++last_key_;
    Message answer =
        connection_->ask(Message(Order::wrap, key, bytes, address_of(memory), access), Phase::correlating);
    return answer.take<bool>() ? buffer_for(key, memory) : nullptr;
  }

  Kernel kernel(const std::string& name, Precision precision, const Control& control) override {
    const auto kernel =
        connection_->ask(Message(Order::kernel, name, precision), Phase::compiling, control).take<Kernel>();
    if (is_gpu_ && built_.insert(precision).second) note_compiled_for_gpu(cache_, precision);
    return kernel;
  }

  void run(const Schedule& whole, const Control& control, Span span) override {
    const Schedule schedule = fit_for_relay(whole);
    const auto share = [&](std::size_t steps) {
      return static_cast<double>(steps) / static_cast<double>(schedule.size());
    };
    for (std::size_t first = 0, end = 0; first < schedule.size(); first = end) {
      std::size_t relayed = relayed_bytes(schedule[end++]);
      for (; end < schedule.size(); ++end) {
        const std::size_t more = relayed_bytes(schedule[end]);
        if (more > 0 && relayed + more > std::max(usual_relay, relay_bytes_)) break;
        relayed += more;
      }
      if (relayed > relay_bytes_)
        relay_ = allocate_shared_pages(relay_bytes_ = std::max(relayed + relayed / 4, mebibyte));
      run_part(std::span(schedule).subspan(first, end - first), control, span.part(share(first), share(end)));
    }
  }

  void forget_host_memory() override {
    for (const auto& [memory, key] : std::exchange(attached_, {}))
      connection_->tell(Message(Order::detach, key));
  }

  // This is called after a failure, so it must not throw another that would hide the first.
  bool distrust_cache() override try {
    return connection_->ask(Message(Order::distrust_cache), Phase::starting).take<bool>();
  } catch (const Error&) {
    return false;
  }

  bool retire() override {
    connection_->end(Error(Fault::device_failed));
    return connection_->is_inherited();
  }

  void note(const std::string& name, double value) override {
    Backend::note(name, value);
    connection_->tell(Message(Order::note, name, value));
  }

  [[nodiscard]] bool is_open() const override { return connection_->is_open(); }

 private:
  void run_part(std::span<const Step> steps, const Control& control, Span span) {
    std::vector<std::pair<const Download*, const std::byte*>> deliveries;
    std::size_t used = 0;
    const auto place = [&](const Step& step, std::size_t& pitch) {
      if (relayed_bytes(step) == 0) return address_of(memory_of(step));
      const std::shared_ptr<std::byte> relay(relay_,
                                             relay_.get() + std::exchange(used, used + relayed_bytes(step)));
      if (const auto* upload = std::get_if<Upload>(&step)) {
        copy_rows(relay.get(), pitch = upload->row_bytes, upload->from.get(), upload->pitch,
                  upload->row_bytes, upload->rows, threads_for_bus);
      } else {
        pitch = deliveries.emplace_back(&std::get<Download>(step), relay.get()).first->row_bytes;
      }
      return address_of(relay);
    };
    Message order(Order::run, slicing.seconds, slicing.observer != nullptr);
    for (const Step& step : steps) put_step(order, step, place);
    connection_->ask(std::move(order), Phase::correlating,
                     {control.stop, [&](Phase phase, double done) { control.tell(phase, span.at(done)); }},
                     &slicing);
    for (const auto& [download, from] : deliveries)
      copy_rows(download->to.get(), download->pitch, from, download->row_bytes, download->row_bytes,
                download->rows, threads_for_bus);
  }

  // The host keeps pages mapped for as long as they exist, since touching them anew is slow.
  Address address_of(const HostMemory& memory) {
    const SharedPages& pages = *std::get_deleter<SharedPages>(memory);
    if (!attached_.contains(memory)) {
      detach_freed_pages();
      connection_->hand_over(Message(Order::attach, ++last_key_, pages.bytes), pages.handle);
      attached_[memory] = last_key_;
    }
    return {attached_[memory], static_cast<std::size_t>(memory.get() - pages.first)};
  }

  void detach_freed_pages() {
    std::erase_if(attached_, [&](const auto& entry) {
      const bool freed = entry.first.expired();
      if (freed) connection_->tell(Message(Order::detach, entry.second));
      return freed;
    });
  }

  Buffer buffer_for(Key key, const HostMemory& kept) {
    return {new Key(key), [connection = std::weak_ptr(connection_), kept = kept](const Key* own) mutable {
              if (const auto open = connection.lock()) open->tell(Message(Order::release, *own));
              kept.reset();
              delete own;
            }};
  }

  std::shared_ptr<Connection> connection_;
  Cache cache_;
  bool is_gpu_;
  std::set<Precision> built_;
  Key last_key_ = 0;
  std::map<std::weak_ptr<const std::byte>, Key, std::owner_less<>> attached_;
  std::shared_ptr<std::byte> relay_;
  std::size_t relay_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Backend> open_proxy(std::shared_ptr<Connection> connection, std::size_t index,
                                    const Device& device, const Cache& cache, const Control& control) {
  // The process leaves the working folder when it outlives a call.
  const std::filesystem::path folder =
      cache.folder().empty() ? "" : std::filesystem::absolute(cache.folder());
  Message notes = connection->ask(
      Message(Order::open, index, static_cast<const Capabilities&>(device), folder.u8string()),
      Phase::starting, control);
  return std::make_unique<Proxy>(std::move(connection), device, cache, std::move(notes));
}

}  // namespace correlate::isolated
