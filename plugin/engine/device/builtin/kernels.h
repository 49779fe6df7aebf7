#pragma once

namespace correlate::builtin {

// Does the units from `first` up to `end`. `arguments` point to the kernel's others. Calls that run at the
// same time have different numbers as their `group`.
using KernelCall = void (*)(int group, int first, int end, const void* const* arguments);

struct CompiledKernel {
  const char* name;
  KernelCall call;
};

// The kernels, compiled for one instruction set, program and precision. The last has no name.
namespace compiled {
// NOLINTBEGIN(modernize-avoid-c-arrays)
extern const CompiledKernel baseline_fast[], baseline_precise[], baseline_merge[], avx2_fast[],
    avx2_precise[], avx2_merge[], avx512_fast[], avx512_precise[], avx512_merge[];
// NOLINTEND(modernize-avoid-c-arrays)
}  // namespace compiled

}  // namespace correlate::builtin
