// The files of kernels/ as C++. The build gives KERNEL_SET, the name of one table of kernels.h, and the
// options that go with it.
#include "device/builtin/kernels.h"

#include "records.h"
#ifdef MERGING
#include "merge_records.h"
#endif
// Its macros would spoil any header that came later.
#include "device/builtin/opencl_c.h"

namespace correlate::builtin {
namespace {

using namespace records;

#ifdef MERGING
#include "merge_kernels.inc"
#else
#include "correlation_kernels.inc"
#endif

template <typename Parameter>
Parameter argument_at(const void* bytes) {
  Parameter value;
  __builtin_memcpy(static_cast<void*>(&value), bytes,
                   sizeof(Parameter));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

template <auto function>
void call(int group, int first, int end, const void* const* arguments) {
  group_number = group;
  [&]<typename... Parameters>(void (*)(int, int, Parameters...)) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      // A kernel skips as many units as its group's number.
      function(first - group, end, argument_at<Parameters>(arguments[i])...);
    }(std::index_sequence_for<Parameters...>());
  }(function);
}

}  // namespace

#define LISTED(name) {#name, call<name>}
// NOLINTNEXTLINE(modernize-avoid-c-arrays)
const CompiledKernel compiled::KERNEL_SET[]{
#ifdef MERGING
#include "merge_table.inc"
#else
#include "correlation_table.inc"
#endif
    {}};

}  // namespace correlate::builtin
