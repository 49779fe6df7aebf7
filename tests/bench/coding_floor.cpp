// Only decodes and encodes, for the benchmark's floors: coding-floor INPUT... -- WIDTH HEIGHT OUTPUT...
// Each file has a thread. An output repeats the first input, and its name carries libvips' options.
#include <future>
#include <string>
#include <vector>
#include <vips/vips8>

int main(int count, char** given) try {
  using vips::VImage;
  if (vips_init(given[0]) != 0) return 1;
  vips_concurrency_set(1);
  const std::vector<std::string> words(given + 1, given + count);
  auto word = words.begin();
  std::vector<std::shared_future<VImage>> inputs;
  for (; *word != "--"; ++word)
    inputs.emplace_back(std::async(std::launch::async, [word] {
      return VImage::new_from_file(word->c_str(), VImage::option()->set("access", VIPS_ACCESS_SEQUENTIAL))
          .copy_memory();
    }));
  for (const auto& input : inputs) input.get();
  const int width = std::stoi(word[1]), height = std::stoi(word[2]);
  std::vector<std::future<void>> outputs;
  for (word += 3; word != words.end(); ++word)
    outputs.push_back(std::async(std::launch::async, [&, word] {
      inputs[0]
          .get()
          .embed(0, 0, width, height, VImage::option()->set("extend", VIPS_EXTEND_REPEAT))
          .write_to_file(word->c_str());
    }));
  for (auto& output : outputs) output.get();
  return 0;
} catch (const std::exception&) {
  return 1;
}
