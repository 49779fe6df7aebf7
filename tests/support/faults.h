#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "device/opencl/api.h"

// A program linked with faults.cpp has its OpenCL calls pass through it on their way to the real runtime.
namespace testing {

struct Faults {
  std::vector<std::string> calls;  // made so far
  std::string failing_kind;        // the first call of this name fails
  int failing = -1;                // the number of the call that fails
  bool lost = false;               // every later call fails too, until a new context is made
  cl_int code = CL_INVALID_OPERATION;
  int failures = 0;

  std::size_t largest_buffer = SIZE_MAX;  // larger ones cannot be allocated
  int miscomputing_contexts = 0;          // in this many new contexts, one of the kernels does nothing
  bool flat_work_items = false;           // the device allows only (1024, 1, 1) work-items
  bool empty_platform = false;            // the first platform is listed twice, once with no device
  int live_objects = 0;                   // contexts and buffers

  void reset() { *this = {}; }
};

Faults& faults();

}  // namespace testing
