#include "platform/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <thread>
#include <vector>

#include "platform/posix/system.h"

extern char** environ;

namespace correlate {
namespace {

bool becomes(short state, Handle socket, std::chrono::milliseconds patience) {
  pollfd wanted{static_cast<int>(socket), state, 0};
  return poll(&wanted, 1, static_cast<int>(patience.count())) > 0;
}

std::size_t moved(ssize_t count) {
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return 0;
  if (count <= 0) throw Channel::Closed();
  return count;
}

// A descriptor travels beside one byte.
struct Parcel {
  Parcel() {
    message.msg_iov = &content;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = CMSG_SPACE(sizeof(int));
  }
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;

  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) std::array<char, 64> control{};
  msghdr message{};
};

}  // namespace

Environment own_environment() {
  Environment environment;
  for (char** own = environ; *own != nullptr; ++own)
    if (const char* sign = std::strchr(*own, '='))
      environment.emplace(std::string(*own, sign - *own), sign + 1);
  return environment;
}

std::unique_ptr<Channel> Channel::to_parent() {
  struct stat input{};
  if (fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) return nullptr;
  // The parent's pipes must close when it ends, and a driver's own children must not hold the channel open.
  constexpr int most_inherited = 1024;
  for (int file = STDERR_FILENO + 1; file < most_inherited; ++file) close(file);
  const int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDOUT_FILENO, STDIN_FILENO);
  return std::make_unique<Channel>(socket, getppid());
}

Channel::~Channel() {
  close(static_cast<int>(stream_));
}

std::size_t Channel::read_some(std::span<std::byte> bytes, std::chrono::milliseconds patience) const {
  if (!becomes(POLLIN, stream_, patience)) return 0;
  return moved(recv(static_cast<int>(stream_), bytes.data(), bytes.size(), MSG_DONTWAIT));
}

std::size_t Channel::write_some(std::span<const std::byte> bytes, std::chrono::milliseconds patience) const {
  const std::size_t count =
      moved(send(static_cast<int>(stream_), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
  if (count == 0) becomes(POLLOUT, stream_, patience);
  return count;
}

bool Channel::has_bytes() const {
  return becomes(POLLIN, stream_, {});
}

void Channel::send_handle(Handle handle) const {
  Parcel parcel;
  cmsghdr* header = CMSG_FIRSTHDR(&parcel.message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof(int));
  const auto file = static_cast<int>(handle);
  std::memcpy(CMSG_DATA(header), &file, sizeof file);
  while (moved(sendmsg(static_cast<int>(stream_), &parcel.message, MSG_NOSIGNAL)) == 0)
    becomes(POLLOUT, stream_, for_ever);
}

Handle Channel::receive_handle() const {
  Parcel parcel;
  while (moved(recvmsg(static_cast<int>(stream_), &parcel.message, 0)) == 0)
    becomes(POLLIN, stream_, for_ever);
  int file = -1;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&parcel.message))
    std::memcpy(&file, CMSG_DATA(header), sizeof file);
  return file;
}

bool Channel::ends_within(std::chrono::milliseconds patience) const {
  return becomes(POLLHUP, stream_, patience);
}

ChildProcess::ChildProcess(const std::filesystem::path& program, const Environment& more) : Channel(-1, -1) {
  Environment all = more;
  all.merge(own_environment());
  std::vector<std::string> settings;
  for (const auto& [name, value] : all) settings.emplace_back(name).append("=").append(value);
  std::vector<char*> environment;
  environment.reserve(settings.size());
  for (std::string& setting : settings) environment.push_back(setting.data());
  environment.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category());
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
  const std::array<char*, 2> arguments{const_cast<char*>(program.c_str()), nullptr};
  pid_t child = 0;
  const int error =
      posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), program.string());
  }
  stream_ = ends[0];
  peer_ = child;
}

ChildProcess::~ChildProcess() {
  std::thread(waitpid, static_cast<pid_t>(peer_), nullptr, 0).detach();
}

void ChildProcess::kill() const {
  ::kill(static_cast<pid_t>(peer_), SIGKILL);
}

bool ChildProcess::was_ended_from_outside() const {
  using namespace std::chrono_literals;
  siginfo_t ending{};
  for (auto waited = 0ms; ending.si_pid == 0 && waited < 1s; waited += 1ms) {
    if (waitid(P_PID, static_cast<id_t>(peer_), &ending, WEXITED | WNOHANG | WNOWAIT) != 0) return false;
    if (ending.si_pid == 0) std::this_thread::sleep_for(1ms);
  }
  const int signal = ending.si_code == CLD_KILLED ? ending.si_status : 0;
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGKILL;
}

void let_go_of_parent() {
  setsid();
  dup2(STDOUT_FILENO, STDERR_FILENO);
  std::error_code ignored;
  std::filesystem::current_path("/", ignored);
  posix::trim_heap();
}

std::chrono::duration<double> processor_time() {
  return std::chrono::duration<double>(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

}  // namespace correlate
