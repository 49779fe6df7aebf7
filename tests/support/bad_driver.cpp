// An ICD that passes PoCL off as a device named "bad", and misbehaves as its own file's name says:
// crash-, exit-, hang- or spin-, then loading, listing, compiling or computing. It adds a letter to
// FILE.loads whenever it is loaded, and writes its process's number to FILE.process. Without that file, no
// kernel starts.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

namespace {

std::string name, process_file;
cl_icd_dispatch real;

void misbehave_in(const char* stage) {
  if (name.find(stage) == std::string::npos) return;
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  if (name.starts_with("crash")) {
    static_cast<void>(std::signal(SIGSEGV, SIG_DFL));
    static_cast<void>(std::raise(SIGSEGV));
  }
  if (name.starts_with("exit")) _exit(1);
  for (std::atomic<int> turns = 0;; ++turns)
    if (name.starts_with("hang")) pause();
}

bool on_loading() noexcept {
  Dl_info self;
  dladdr(&real, &self);
  std::ofstream(std::string(self.dli_fname) + ".loads", std::ios::app) << 'x';
  process_file = std::string(self.dli_fname) + ".process";
  std::ofstream(process_file) << getpid();
  name = std::filesystem::path(self.dli_fname).filename();
  misbehave_in("loading");
  return true;
}
[[maybe_unused]] const bool loaded = on_loading();

cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
             void (*notify)(cl_program, void*), void* data) {
  misbehave_in("compiling");
  return real.clBuildProgram(program, count, devices, options, notify, data);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* global, const size_t* local, cl_uint waits, const cl_event* list,
              cl_event* event) {
  if (!std::filesystem::exists(process_file)) return CL_INVALID_COMMAND_QUEUE;
  // More than a warm-up takes, so that the job itself is under way.
  constexpr int good_launches = 25;
  static int launches = 0;
  if (++launches > good_launches && name.find("computing") != std::string::npos) {
    if (name.starts_with("hang")) {
      cl_context context = nullptr;
      real.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context),
                                 nullptr);
      cl_event never = real.clCreateUserEvent(context, nullptr);
      return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 1, &never, event);
    }
    std::thread(misbehave_in, "computing").join();
  }
  return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, list, event);
}

cl_int describe(cl_device_id device, cl_device_info what, size_t size, void* value, size_t* size_out) {
  misbehave_in("listing");
  const cl_int status = real.clGetDeviceInfo(device, what, size, value, size_out);
  if (what == CL_DEVICE_NAME && value != nullptr) std::strncpy(static_cast<char*>(value), "bad", size);
  return status;
}

void* from_pocl(const char* function) {
  static void* const pocl = dlopen("libpocl.so.2", RTLD_NOW);
  return reinterpret_cast<void* (*)(const char*)>(dlsym(pocl, "clGetExtensionFunctionAddress"))(function);
}

cl_int platforms(cl_uint room, cl_platform_id* found, cl_uint* count) {
  const cl_int status =
      reinterpret_cast<decltype(&platforms)>(from_pocl("clIcdGetPlatformIDsKHR"))(room, found, count);
  if (status != CL_SUCCESS || room == 0 || real.clBuildProgram != nullptr) return status;
  // Every object of an ICD starts with a pointer to its table of functions.
  cl_icd_dispatch* table = *reinterpret_cast<cl_icd_dispatch**>(found[0]);
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(table) % getpagesize();
  mprotect(reinterpret_cast<char*>(table) - into_page, into_page + sizeof *table, PROT_READ | PROT_WRITE);
  real = *table;
  table->clBuildProgram = build;
  table->clEnqueueNDRangeKernel = launch;
  table->clGetDeviceInfo = describe;
  return status;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* function) {
  return std::string_view(function) == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(platforms)
                                                                : from_pocl(function);
}
