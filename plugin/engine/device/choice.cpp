#include "device/choice.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <tuple>

#include "device/builtin/builtin.h"

namespace correlate::device {
namespace {

std::string folded(std::string_view text) {
  std::string result = tidy(std::string(text));
  for (char& letter : result)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return result;
}

template <typename Test>
std::vector<Device> those(const std::vector<Device>& devices, const Test& test) {
  std::vector<Device> found;
  std::ranges::copy_if(devices, std::back_inserter(found), test);
  return found;
}

std::vector<std::string> names_of(const std::vector<Device>& devices) {
  std::vector<std::string> names;
  std::ranges::transform(devices, std::back_inserter(names), &Device::name);
  return names;
}

std::vector<Device> best_first(std::vector<Device> devices) {
  std::ranges::stable_sort(devices, {}, [](const Device& device) {
    return std::tuple(device.obstacle != Obstacle::none, device.kind, !device.lanes,
                      -device.compute_units * std::int64_t{device.megahertz});
  });
  return devices;
}

}  // namespace

std::string tidy(const std::string& text) {
  std::istringstream words(text.substr(0, text.find('\0')));
  std::string joined;
  for (std::string word; words >> word;) joined += (joined.empty() ? "" : " ") + word;
  return joined;
}

void make_names_distinct(std::vector<Device>& devices) {
  std::map<std::string, int> seen;
  for (Device& device : devices)
    if (const int count = ++seen[folded(device.name)]; count > 1) device.name += " #" + std::to_string(count);
}

Request request_in(std::string_view text) {
  const std::map<std::string, Request> words{{"", Request::automatic},
                                             {"auto", Request::automatic},
                                             {builtin::name, Request::built_in},
                                             {"gpu", Request::gpu},
                                             {"cpu", Request::cpu}};
  const auto word = words.find(folded(text));
  return word != words.end() ? word->second : Request::named;
}

std::vector<Device> choose_devices(const std::vector<Device>& devices, std::string_view text) {
  const Request request = request_in(text);
  const std::string wanted = folded(text);
  std::vector<Device> chosen;
  if (request == Request::named) {
    chosen = those(devices, [&](const Device& device) { return folded(device.name) == wanted; });
    if (chosen.empty())
      chosen = those(devices, [&](const Device& device) {
        return folded(device.name).find(wanted) != std::string::npos;
      });
    if (chosen.size() > 1) throw Error(Fault::ambiguous_device, std::string(text), names_of(devices));
  } else if (request != Request::built_in) {
    const std::vector<Device> of_kind = best_first(those(devices, [&](const Device& device) {
      return request == Request::cpu ? device.kind == Kind::cpu : device.is_gpu();
    }));
    chosen = those(of_kind, [](const Device& device) { return !device.quarantined; });
    // If every GPU is quarantined and a GPU was asked for, they are all tried again.
    if (chosen.empty() && request == Request::gpu) chosen = of_kind;
  }
  if (request != Request::named && request != Request::gpu) chosen.push_back(builtin::devices().front());
  if (chosen.empty())
    throw Error(devices.empty() ? Fault::no_runtime : Fault::unknown_device, std::string(text),
                names_of(devices));
  return chosen;
}

}  // namespace correlate::device
