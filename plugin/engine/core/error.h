#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace correlate {

enum class Fault {
  cancelled,
  no_runtime,
  unknown_device,
  ambiguous_device,
  empty_scene,
  empty_pattern,
  flat_pattern,
  blank_reference,
  needs_fft,
  host_out_of_memory,
  device_unusable,
  device_failed,
  device_out_of_memory,
  wrong_answer,
  crashed_starting,
  crashed_compiling,
  crashed_computing,
  hung_starting,
  hung_compiling,
  hung_computing,
};

// Whether another device might do better.
constexpr bool blames_device(Fault fault) {
  return fault >= Fault::device_unusable;
}

constexpr bool is_crash_or_hang(Fault fault) {
  return fault >= Fault::crashed_starting;
}

// The engine reports facts; its callers put them into their users' words.
class Error : public std::runtime_error {
 public:
  explicit Error(Fault fault, const std::string& detail = {}, std::vector<std::string> devices = {})
      : std::runtime_error(detail), fault_(fault), devices_(std::move(devices)) {}

  [[nodiscard]] Fault fault() const { return fault_; }
  // The devices that the fault concerns, or those there are to choose from.
  [[nodiscard]] const std::vector<std::string>& devices() const { return devices_; }

  std::vector<Error> causes;  // the failures of drivers that may have led to it

 private:
  Fault fault_;
  std::vector<std::string> devices_;
};

}  // namespace correlate
