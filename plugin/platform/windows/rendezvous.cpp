// Each waiting process has an instance of one named pipe.
#include "platform/rendezvous.h"

#include <array>

#include "platform/windows/api.h"
// It needs the above.
#include <sddl.h>

namespace correlate {
namespace {

using Owned = std::unique_ptr<void, decltype(&CloseHandle)>;

// Its security identifier, or nothing.
std::wstring user_of(HANDLE process) {
  HANDLE token = nullptr;
  if (OpenProcessToken(process, TOKEN_QUERY, &token) == FALSE) return {};
  const Owned closer(token, CloseHandle);
  alignas(TOKEN_USER) std::array<std::byte, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE> user{};
  DWORD size = 0;
  wchar_t* text = nullptr;
  if (GetTokenInformation(token, TokenUser, user.data(), user.size(), &size) == FALSE ||
      ConvertSidToStringSidW(reinterpret_cast<TOKEN_USER*>(user.data())->User.Sid, &text) == FALSE)
    return {};
  const std::unique_ptr<void, decltype(&LocalFree)> freer(text, LocalFree);
  return text;
}

// An elevated process must not serve an ordinary one of the same user.
bool is_elevated() {
  TOKEN_ELEVATION elevation{};
  DWORD size = 0;
  HANDLE token = nullptr;
  OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
  const Owned closer(token, CloseHandle);
  return GetTokenInformation(token, TokenElevation, &elevation, sizeof elevation, &size) == FALSE ||
         elevation.TokenIsElevated != 0;
}

std::wstring pipe_for(const std::string& name) {
  return LR"(\\.\pipe\gimp-correlate-)" + user_of(GetCurrentProcess()) + (is_elevated() ? L"-high-" : L"-") +
         std::to_wstring(GetPriorityClass(GetCurrentProcess())) + L'-' +
         std::wstring(name.begin(), name.end());
}

// None unless the process at the other end is this user's.
std::unique_ptr<Channel> channel_through(Owned pipe, decltype(&GetNamedPipeClientProcessId) peer_of) {
  ULONG number = 0;
  if (peer_of(pipe.get(), &number) == FALSE) return nullptr;
  Owned peer(OpenProcess(SYNCHRONIZE | PROCESS_DUP_HANDLE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, number),
             CloseHandle);
  const std::wstring user = peer ? user_of(peer.get()) : L"";
  if (user.empty() || user != user_of(GetCurrentProcess())) return nullptr;
  return std::make_unique<Channel>(windows::portable(pipe.release()), windows::portable(peer.release()));
}

}  // namespace

bool Rendezvous::is_attended() const {
  return WaitNamedPipeW(pipe_for(name_).c_str(), 1) != FALSE;
}

std::unique_ptr<Channel> Rendezvous::call() const {
  // The other end may learn who calls, but not act as them.
  HANDLE pipe = CreateFileW(pipe_for(name_).c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                            FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, nullptr);
  return pipe != INVALID_HANDLE_VALUE ? channel_through({pipe, CloseHandle}, GetNamedPipeServerProcessId)
                                      : nullptr;
}

std::unique_ptr<Channel> Rendezvous::await(std::chrono::milliseconds patience,
                                           const std::function<void()>& prepare) const {
  SECURITY_ATTRIBUTES security{sizeof security, nullptr, FALSE};
  const std::wstring rules =
      L"D:P(A;;GA;;;" + user_of(GetCurrentProcess()) + (is_elevated() ? L")S:(ML;;NWNR;;;HI)" : L")");
  if (ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1,
                                                           &security.lpSecurityDescriptor, nullptr) == FALSE)
    return nullptr;
  Owned pipe(CreateNamedPipeW(pipe_for(name_).c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED,
                              PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, windows::pipe_bytes,
                              windows::pipe_bytes, 0, &security),
             CloseHandle);
  LocalFree(security.lpSecurityDescriptor);
  if (pipe.get() == INVALID_HANDLE_VALUE) return nullptr;
  prepare();
  const Owned event(CreateEventW(nullptr, TRUE, FALSE, nullptr), CloseHandle);
  OVERLAPPED pending{};
  pending.hEvent = event.get();
  if (ConnectNamedPipe(pipe.get(), &pending) == FALSE && GetLastError() == ERROR_IO_PENDING) {
    if (WaitForSingleObject(event.get(), static_cast<DWORD>(patience.count())) != WAIT_OBJECT_0)
      CancelIoEx(pipe.get(), &pending);
    if (DWORD count = 0; GetOverlappedResult(pipe.get(), &pending, &count, TRUE) == FALSE) return nullptr;
  }
  return channel_through(std::move(pipe), GetNamedPipeClientProcessId);
}

}  // namespace correlate
