#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace correlate::gimp {

// For pixels that wait to go into the image. The first of them stay in memory, and the rest go to a
// file in GIMP's temporary folder. Nothing of it outlasts the process, however that ends.
class Spool {
 public:
  // For GIMP's thread; any may use it then.
  Spool();

  // Empties it, for pictures of about this size.
  void begin(std::size_t picture_bytes);
  // Returns their offset.
  std::size_t append(const std::byte* from, std::size_t bytes);
  [[nodiscard]] std::size_t size() const { return size_; }
  void read(std::size_t offset, std::byte* to, std::size_t bytes);

 private:
  [[nodiscard]] std::size_t part_in_memory(std::size_t offset, std::size_t bytes) const;
  void check(bool succeeded) const;

  std::size_t room_ = 0, size_ = 0;
  std::shared_ptr<std::byte> memory_;
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace correlate::gimp
