// Times the engine on arrays that run.py provides, and prints the figures as "name value" lines.
//   correlate-bench NAME=VALUE...     the names are those that Settings is asked for below
#include <chrono>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <span>
#include <thread>

#include "built_engine.h"

namespace {

using namespace correlate;
using Clock = std::chrono::steady_clock;

double since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::lround(share * static_cast<double>(values.size() - 1))));
}

void print(const std::string& name, double value) {
  std::cout << name << ' ' << value << '\n';
}

class Settings {
 public:
  explicit Settings(std::span<char*> words) {
    for (const std::string word : words)
      values_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::string text(const std::string& name) const { return has(name) ? values_.at(name) : ""; }
  [[nodiscard]] int number(const std::string& name) const { return std::stoi(text(name)); }
  template <typename Choice>
  [[nodiscard]] Choice choice(const std::string& name, std::initializer_list<std::string> words) const {
    return static_cast<Choice>(has(name) ? std::ranges::find(words, text(name)) - words.begin() : 0);
  }

  // The file holds floats, or bytes if it is too short for that.
  [[nodiscard]] Layer layer(const std::string& name, Allocator allocator) const {
    const Size size{number(name + "_width"), number(name + "_height")};
    const int components = number(name + "_components");
    const std::size_t bytes = std::filesystem::file_size(text(name));
    const auto memory = allocator(bytes);
    std::ifstream(text(name), std::ios::binary)
        .read(reinterpret_cast<char*>(memory.get()), static_cast<std::streamsize>(bytes));
    return {size,
            components,
            {memory, bytes == size.area() * components ? SampleType::u8 : SampleType::f32},
            {},
            {}};
  }

 private:
  std::map<std::string, std::string> values_;
};

class Bench {
 public:
  Bench(const Settings& settings, Correlator& correlator)
      : settings_(settings),
        correlator_(correlator),
        scene_(settings.layer("scene", correlator.context().device().allocator)),
        pattern_(settings.layer("pattern", correlator.context().device().allocator)),
        map_(map_placements(settings.choice<Extent>("extent", {"same", "valid", "full", "corner"}),
                            scene_.size, pattern_.size),
             correlator.context().device().allocator) {
    if (settings.has("tile_width"))
      correlator.force_transform(Size{settings.number("tile_width"), settings.number("tile_height")});
    // As in GIMP, where that is done while the pixels arrive.
    if (settings.has("surveyed")) scene_.survey = std::make_shared<Survey>(scene_, std::nullopt, Control{});
    if (settings.has("unsliced")) correlator.context().backend().slicing.seconds = 1e6;
  }

  // Host memory to host memory, with nothing kept from the run before but programs and buffers.
  void time_whole_job() {
    const Account account = run({});
    print("tile_width", account.tiling.transform.width);
    print("tile_height", account.tiling.transform.height);
    print("recomputed", static_cast<double>(account.precise_placements));
    print("seconds", median_of([&] { run({}); }));
    if (settings_.has("output"))
      std::ofstream(settings_.text("output"), std::ios::binary)
          .write(reinterpret_cast<const char*>(map_.data()),
                 static_cast<std::streamsize>(map_.placements().area() * sizeof(float)));
  }

  // The layers are prepared and on the device, and the map stays there.
  void time_on_device() {
    struct Discard final : MapSink {
      void close(const MapBuffer&, const Rect&, const std::vector<Strip>&, device::Schedule&) override {}
    } discard;
    const Comparison comparison = compare();
    const auto job = [&] { correlator_.correlate(comparison, method(), map_.placements(), discard, {}); };
    job();
    print("resident_seconds", median_of(job));
  }

  void profile() {
    std::vector<double> slices;
    std::map<std::string, double> parts;
    correlator_.context().backend().slicing.observer = [&](const device::SliceRecord& record) {
      slices.push_back(record.seconds);
      for (const auto& [name, seconds] : record.parts) parts[name] += seconds;
    };
    std::vector<std::pair<double, double>> reports;
    const auto start = Clock::now();
    run({{}, [&](Phase, double done) { reports.emplace_back(since(start), done); }});
    const double elapsed = since(start);
    correlator_.context().backend().slicing.observer = nullptr;

    for (const auto& [name, seconds] : parts) print("part_" + name, seconds);
    print("slice_p99", quantile(slices, 0.99));
    print("slice_longest", quantile(slices, 1));
    double gap = 0, drift = 0, previous = 0;
    for (const auto& [time, done] : reports) {
      gap = std::max(gap, time - std::exchange(previous, time));
      drift = std::max(drift, std::abs(done - time / elapsed));
    }
    print("progress_gap", gap);
    print("progress_drift", drift);
    if (settings_.has("stop")) time_stopping(elapsed);
  }

 private:
  void time_stopping(double job_seconds) {
    double longest = 0;
    for (const double share : {0.1, 0.3, 0.5, 0.7}) {
      std::jthread job([&](const std::stop_token& stop) {
        try {
          run({stop, {}});
        } catch (const Error& error) {
          if (error.fault() != Fault::cancelled) throw;
        }
      });
      std::this_thread::sleep_for(std::chrono::duration<double>(job_seconds * share));
      const auto asked = Clock::now();
      job.request_stop();
      job.join();
      longest = std::max(longest, since(asked));
    }
    print("stop_seconds", longest);
  }

  template <typename Job>
  [[nodiscard]] double median_of(const Job& job) const {
    std::vector<double> times;
    for (int i = 0; i < settings_.number("runs"); ++i) {
      const auto start = Clock::now();
      job();
      times.push_back(since(start));
    }
    return quantile(times, 0.5);
  }

  [[nodiscard]] Method method() const { return settings_.choice<Method>("method", {"auto", "direct"}); }

  [[nodiscard]] Comparison compare(const Control& control = {}) const {
    return {std::make_shared<PreparedLayer>(scene_, control),
            std::make_shared<PreparedLayer>(pattern_, control),
            settings_.choice<Measure>("measure", {"normalized", "raw", "difference", "phase"}),
            settings_.choice<Channels>("channels", {"luminance", "color"}), 0.5};
  }

  Account run(const Control& control) {
    return correlator_.fill(compare(control), method(), map_.placements(), map_, control);
  }

  const Settings& settings_;
  Correlator& correlator_;
  Layer scene_, pattern_;
  ScoreMap map_;
};

}  // namespace

int main(int count, char** words) try {
  const Settings settings({words + 1, words + count});
  const auto start = Clock::now();
  const auto engine = built_engine(settings.text("device"), Method::automatic, settings.text("cache"));
  engine->warm_up({});
  std::cout << "device " << engine->device_name() << '\n';
  print("start_seconds", since(start));
  engine->run({}, [&](Correlator& correlator, const Control&) {
    Bench bench(settings, correlator);
    bench.time_whole_job();
    bench.profile();
    if (settings.has("resident")) bench.time_on_device();
  });
  return 0;
} catch (const Error& error) {
  std::cerr << "correlate-bench: fault " << static_cast<int>(error.fault()) << ' ' << error.what() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << "correlate-bench: " << error.what() << '\n';
  return 1;
}
