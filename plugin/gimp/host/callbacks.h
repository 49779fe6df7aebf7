#pragma once

#include "host/call.h"
#include "jobs/wording.h"

namespace correlate::gimp {

// For a function that C code calls, and that no exception may leave. One that is thrown becomes a warning,
// and the result is then zero.
template <typename Action>
auto without_exceptions(const Action& action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (...) {
    g_warning("%s", current_refusal().what());
  }
  return decltype(action())();
}

// The same as a function, whose parameters follow from the pointer that it is assigned to.
template <auto function, typename Result, typename... Parameters>
Result guarded(Parameters... arguments) {
  return without_exceptions([&] { return function(arguments...); });
}

}  // namespace correlate::gimp
