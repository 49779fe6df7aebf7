#include "command/write_tiff.h"

#include <gio/gio.h>
#include <tiffio.h>
#include <zlib.h>

#include "core/parallel.h"

namespace correlate::command {
namespace {

constexpr std::size_t strip_bytes = mebibyte;

// TIFF's horizontal predictor: each integer less its left neighbour.
void subtract_neighbours(const Layer& layer, std::span<std::byte> rows) {
  with_sample_type(layer.pixels.type, [&]<typename Sample>(Sample) {
    if constexpr (std::is_integral_v<Sample>) {
      const std::span samples(reinterpret_cast<Sample*>(rows.data()), rows.size() / sizeof(Sample));
      const std::ptrdiff_t step = layer.components, width = layer.size.width * step;
      for (Sample* row = samples.data(); row < samples.data() + samples.size(); row += width)
        for (std::ptrdiff_t x = width - 1; x >= step; --x) row[x] -= row[x - step];
    }
  });
}

std::vector<std::byte> deflated(std::span<std::byte> bytes, int strategy) {
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS, MAX_MEM_LEVEL, strategy) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, deflateEnd);
  std::vector<std::byte> result(deflateBound(&stream, bytes.size()));
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  stream.avail_out = result.size();
  deflate(&stream, Z_FINISH);
  result.resize(stream.total_out);
  return result;
}

// In a photograph, noise leaves few repeats but runs, and looking for others takes most of the time. In a
// screenshot or a tile, they are what makes the file small. A sample tells which this is.
std::vector<std::byte> compressed(std::span<std::byte> strip) {
  constexpr std::size_t sample_bytes = 48 << 10;
  const std::size_t count = std::min(sample_bytes, strip.size());
  const std::span sample = strip.subspan((strip.size() - count) / 2, count);
  const std::size_t by_runs = deflated(sample, Z_RLE).size();
  const bool noisy = 4 * by_runs > count && 9 * by_runs < 10 * deflated(sample, Z_DEFAULT_STRATEGY).size();
  return deflated(strip, noisy ? Z_RLE : Z_DEFAULT_STRATEGY);
}

using TiffFile = std::unique_ptr<TIFF, void (*)(TIFF*)>;

TiffFile open_in_memory(GOutputStream* stream, bool big) {
  const auto read = [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; };
  const auto write = [](thandle_t own, void* bytes, tmsize_t count) -> tmsize_t {
    return g_output_stream_write(G_OUTPUT_STREAM(own), bytes, count, nullptr, nullptr);
  };
  const auto seek = [](thandle_t own, toff_t offset, int from) -> toff_t {
    g_seekable_seek(G_SEEKABLE(own), static_cast<goffset>(offset),
                    from == SEEK_SET   ? G_SEEK_SET
                    : from == SEEK_CUR ? G_SEEK_CUR
                                       : G_SEEK_END,
                    nullptr, nullptr);
    return g_seekable_tell(G_SEEKABLE(own));
  };
  const auto size = [](thandle_t own) -> toff_t {
    return g_memory_output_stream_get_data_size(G_MEMORY_OUTPUT_STREAM(own));
  };
  return {TIFFClientOpen(
              "", big ? "w8" : "w", stream, read, write, seek, [](thandle_t) { return 0; }, size, nullptr,
              nullptr),
          TIFFClose};
}

void describe(TIFF* file, const Layer& layer, int strip_rows, const TiffOptions& options) {
  const bool integers = is_integer(layer.pixels.type);
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  constexpr double mm_per_inch = 25.4;
  TIFFSetField(file, TIFFTAG_IMAGEWIDTH, layer.size.width);
  TIFFSetField(file, TIFFTAG_IMAGELENGTH, layer.size.height);
  TIFFSetField(file, TIFFTAG_ROWSPERSTRIP, strip_rows);
  TIFFSetField(file, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  TIFFSetField(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(file, TIFFTAG_SAMPLESPERPIXEL, layer.components);
  TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * sample_size(layer.pixels.type)));
  TIFFSetField(file, TIFFTAG_SAMPLEFORMAT, integers ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP);
  TIFFSetField(file, TIFFTAG_PHOTOMETRIC, layer.colours() == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  if (layer.has_alpha()) TIFFSetField(file, TIFFTAG_EXTRASAMPLES, 1, &alpha);
  TIFFSetField(file, TIFFTAG_COMPRESSION, options.compressed ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE);
  if (options.compressed && integers) TIFFSetField(file, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  TIFFSetField(file, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  TIFFSetField(file, TIFFTAG_XRESOLUTION, options.pixels_per_mm[0] * mm_per_inch);
  TIFFSetField(file, TIFFTAG_YRESOLUTION, options.pixels_per_mm[1] * mm_per_inch);
  if (!options.profile.empty())
    TIFFSetField(file, TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(options.profile.size()),
                 options.profile.data());
  if (!options.xmp.empty())
    TIFFSetField(file, TIFFTAG_XMLPACKET, static_cast<std::uint32_t>(options.xmp.size()), options.xmp.data());
}

}  // namespace

Bytes as_tiff(const Layer& layer, const TiffOptions& options) {
  const std::shared_ptr<GOutputStream> stream(g_memory_output_stream_new(nullptr, 0, std::realloc, std::free),
                                              g_object_unref);
  const std::size_t row_bytes = sample_size(layer.pixels.type) * layer.components * layer.size.width;
  const int rows = static_cast<int>(std::max<std::size_t>(strip_bytes / row_bytes, 1));
  const std::vector<Rect> strips = cut(layer.rect(), {layer.size.width, rows});
  const TiffFile file = open_in_memory(stream.get(), options.big);
  if (!file) throw std::bad_alloc();
  describe(file.get(), layer, rows, options);
  // A few at a time, so that other work gets its turn at the threads.
  std::vector<std::vector<std::byte>> coded(std::size_t{2} * threads_for_host);
  for (std::size_t first = 0; first < strips.size(); first += coded.size()) {
    coded.resize(std::min(coded.size(), strips.size() - first));
    parallel_for(static_cast<int>(coded.size()), [&](int index) {
      const Rect& strip = strips[first + index];
      const std::byte* from = layer.pixels.data.get() + strip.y * row_bytes;
      coded[index].assign(from, from + strip.height * row_bytes);
      if (!options.compressed) return;
      subtract_neighbours(layer, coded[index]);
      coded[index] = compressed(coded[index]);
    });
    for (std::size_t number = first; std::vector<std::byte> & bytes : coded)
      if (TIFFWriteRawStrip(file.get(), number++, bytes.data(), std::ssize(bytes)) < 0)
        throw std::bad_alloc();
  }
  if (TIFFWriteDirectory(file.get()) == 0) throw std::bad_alloc();
  GMemoryOutputStream* memory = G_MEMORY_OUTPUT_STREAM(stream.get());
  return {{stream, static_cast<char*>(g_memory_output_stream_get_data(memory))},
          g_memory_output_stream_get_data_size(memory)};
}

}  // namespace correlate::command
