#include "platform/process.h"

#include <malloc.h>

#include <random>
#include <system_error>

#include "platform/windows/launch.h"

namespace correlate {
namespace {

using windows::native;
using windows::pipe_bytes;
using windows::portable;

// Unlike a path's conversion, this takes any text.
std::string narrow(const wchar_t* text) {
  std::string bytes(WideCharToMultiByte(CP_UTF8, 0, text, -1, nullptr, 0, nullptr, nullptr), 0);
  WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes.data(), static_cast<int>(bytes.size()), nullptr, nullptr);
  bytes.pop_back();
  return bytes;
}

// Only overlapped transfers can be given up.
std::size_t transfer(Handle pipe, std::chrono::milliseconds patience, const auto& begin) {
  OVERLAPPED pending{};
  pending.hEvent = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  DWORD count = 0;
  bool open = begin(&pending) != FALSE || GetLastError() == ERROR_IO_PENDING;
  if (open && WaitForSingleObject(pending.hEvent, static_cast<DWORD>(patience.count())) != WAIT_OBJECT_0)
    CancelIoEx(native(pipe), &pending);
  open = open && (GetOverlappedResult(native(pipe), &pending, &count, TRUE) != FALSE ||
                  GetLastError() == ERROR_OPERATION_ABORTED);
  CloseHandle(pending.hEvent);
  if (!open) throw Channel::Closed();
  return count;
}

}  // namespace

Environment own_environment() {
  Environment environment;
  wchar_t* own = GetEnvironmentStringsW();
  for (const wchar_t* setting = own; *setting != 0; setting += std::wcslen(setting) + 1) {
    // A name may begin with the sign.
    const std::string text = narrow(setting);
    if (const std::size_t sign = text.find('=', 1); sign != std::string::npos)
      environment.emplace(text.substr(0, sign), text.substr(sign + 1));
  }
  FreeEnvironmentStringsW(own);
  return environment;
}

std::unique_ptr<Channel> Channel::to_parent() {
  HANDLE pipe = GetStdHandle(STD_INPUT_HANDLE);
  ULONG parent = 0;
  if (GetNamedPipeServerProcessId(pipe, &parent) == FALSE) return nullptr;
  // A crash must end this process, and not wait in a dialog.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  return std::make_unique<Channel>(portable(pipe), portable(OpenProcess(SYNCHRONIZE, FALSE, parent)));
}

Channel::~Channel() {
  CloseHandle(native(peer_));
  CloseHandle(native(stream_));
}

std::size_t Channel::read_some(std::span<std::byte> bytes, std::chrono::milliseconds patience) const {
  return transfer(stream_, patience, [&](OVERLAPPED* pending) {
    return ReadFile(native(stream_), bytes.data(), static_cast<DWORD>(bytes.size()), nullptr, pending);
  });
}

// A write that is given up cannot tell how much has gone, so it is one that the pipe takes whole.
std::size_t Channel::write_some(std::span<const std::byte> bytes, std::chrono::milliseconds) const {
  constexpr std::chrono::seconds stalled{15};
  const std::size_t count = transfer(stream_, stalled, [&](OVERLAPPED* pending) {
    return WriteFile(native(stream_), bytes.data(),
                     static_cast<DWORD>(std::min<std::size_t>(bytes.size(), pipe_bytes)), nullptr, pending);
  });
  if (count == 0) throw Closed();
  return count;
}

bool Channel::has_bytes() const {
  DWORD count = 0;
  return PeekNamedPipe(native(stream_), nullptr, 0, nullptr, &count, nullptr) != FALSE && count > 0;
}

void Channel::send_handle(Handle handle) const {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), native(handle), native(peer_), &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
  static_cast<void>(write_some(std::as_bytes(std::span(&copy, 1)), for_ever));
}

Handle Channel::receive_handle() const {
  Handle handle = 0;
  read_some(std::as_writable_bytes(std::span(&handle, 1)), for_ever);
  return handle;
}

bool Channel::ends_within(std::chrono::milliseconds patience) const {
  return WaitForSingleObject(native(peer_), static_cast<DWORD>(patience.count())) != WAIT_TIMEOUT;
}

ChildProcess::ChildProcess(const std::filesystem::path& program, const Environment& more) : Channel(0, 0) {
  const std::wstring name = LR"(\\.\pipe\gimp-correlate-)" + std::to_wstring(std::random_device{}());
  HANDLE own = CreateNamedPipeW(name.c_str(),
                                PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                PIPE_REJECT_REMOTE_CLIENTS, 1, pipe_bytes, pipe_bytes, 0, nullptr);
  HANDLE other = CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                             FILE_FLAG_OVERLAPPED, nullptr);
  try {
    peer_ = portable(windows::launch(program, L"", other, more));
  } catch (const std::system_error&) {
    CloseHandle(own);
    throw;
  }
  stream_ = portable(own);
}

ChildProcess::~ChildProcess() = default;

void ChildProcess::kill() const {
  TerminateProcess(native(peer_), 0);
}

bool ChildProcess::was_ended_from_outside() const {
  DWORD code = 0;
  return ends_within(std::chrono::seconds(1)) && GetExitCodeProcess(native(peer_), &code) != FALSE &&
         code == STATUS_CONTROL_C_EXIT;
}

void let_go_of_parent() {
  SetCurrentDirectoryW(windows::system_folder().c_str());
  _heapmin();
}

std::chrono::duration<double> processor_time() {
  FILETIME created, ended, kernel, user;
  GetProcessTimes(GetCurrentProcess(), &created, &ended, &kernel, &user);
  const auto seconds = [](FILETIME time) {
    return 1e-7 * (0x1p32 * time.dwHighDateTime + time.dwLowDateTime);
  };
  return std::chrono::duration<double>(seconds(kernel) + seconds(user));
}

}  // namespace correlate
