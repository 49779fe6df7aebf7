// Only decodes and encodes, for the benchmark's floors: coding-floor INPUT... -- WIDTH HEIGHT OUTPUT...
// Each file has a thread. An output repeats the first input, and its name carries libvips' options.
#include <fstream>
#include <future>
#include <string>
#include <vector>

#include "command/write_tiff.h"

namespace {

using namespace correlate;
using vips::VImage;

// A TIFF is written as the command writes it, since libvips is several times slower.
void save(const VImage& image, const std::string& name) {
  if (!name.ends_with(".tif")) return image.write_to_file(name.c_str());
  const VImage whole = image.copy_memory();
  const Samples samples{{std::shared_ptr<std::byte>(), static_cast<const std::byte*>(whole.data())},
                        image.format() == VIPS_FORMAT_FLOAT ? SampleType::f32 : SampleType::u16};
  std::ofstream(name, std::ios::binary)
      << command::as_tiff({{image.width(), image.height()}, image.bands(), samples, {}, {}}, {}).view();
}

}  // namespace

int main(int count, char** given) try {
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
      const VImage& first = inputs[0].get();
      const bool fits = first.width() == width && first.height() == height;
      save(fits ? first
                : first.embed(0, 0, width, height, VImage::option()->set("extend", VIPS_EXTEND_REPEAT)),
           *word);
    }));
  for (auto& output : outputs) output.get();
  return 0;
} catch (const std::exception&) {
  return 1;
}
