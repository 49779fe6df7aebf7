#include <malloc.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <thread>

#include "platform/opencl_drivers.h"
#include "platform/processors.h"
#include "platform/windows/launch.h"

namespace correlate {
namespace {

std::shared_ptr<std::byte> mapped(HANDLE mapping, std::size_t bytes) {
  auto* first = static_cast<std::byte*>(MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, bytes));
  if (first == nullptr) {
    CloseHandle(mapping);
    throw std::bad_alloc();
  }
  return {first, SharedPages{windows::portable(mapping), first, bytes}};
}

}  // namespace

std::shared_ptr<std::byte> allocate_pages(std::size_t bytes) {
  auto* memory = static_cast<std::byte*>(_aligned_malloc(bytes + page_bytes, page_bytes));
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, _aligned_free};
}

std::shared_ptr<std::byte> allocate_shared_pages(std::size_t bytes) {
  const ULARGE_INTEGER size{.QuadPart = bytes + page_bytes};
  return mapped(
      CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, size.HighPart, size.LowPart, nullptr),
      bytes + page_bytes);
}

std::shared_ptr<std::byte> map_shared_pages(Handle handle, std::size_t bytes) {
  return mapped(windows::native(handle), bytes);
}

void SharedPages::operator()(std::byte*) const {
  UnmapViewOfFile(first);
  CloseHandle(windows::native(handle));
}

std::optional<std::size_t> available_host_memory() {
  // Wine keeps the answer for a second, and gives zeros to a thread that asks while another is first.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  if (GlobalMemoryStatusEx(&status) == FALSE) return std::nullopt;
  return std::min({status.ullAvailPhys, status.ullAvailPageFile, status.ullAvailVirtual});
}

int usable_processors() {
  DWORD_PTR allowed = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  return allowed != all ? std::max(std::popcount(allowed), 1)
                        : static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

// The store's folder changes whenever a driver is installed.
std::vector<OpenclDriver> installed_opencl_drivers() {
  const std::filesystem::path system = windows::system_folder();
  return {{"OpenCL", {}, {system / "OpenCL.dll", system / "DriverStore" / "FileRepository"}}};
}

void* opencl_function(const char* name) {
  static const HMODULE loader = LoadLibraryExW(L"OpenCL.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  return loader != nullptr ? reinterpret_cast<void*>(GetProcAddress(loader, name)) : nullptr;
}

}  // namespace correlate
