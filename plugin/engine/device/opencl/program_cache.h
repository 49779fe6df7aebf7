#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace correlate::opencl {

// Compiled programs on disk. Whatever is wrong with the folder or a file in it, the result is a miss.
class ProgramCache {
 public:
  // An empty path keeps nothing.
  explicit ProgramCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::optional<std::vector<unsigned char>> load(const std::string& key) const;
  void store(const std::string& key, const std::vector<unsigned char>& binary) const;
  void forget(const std::string& key) const;

 private:
  [[nodiscard]] std::filesystem::path path_for(const std::string& key) const;

  std::filesystem::path folder_;
};

}  // namespace correlate::opencl
