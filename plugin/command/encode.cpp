#include "command/encode.h"

#include "command/metadata.h"
#include "command/write_tiff.h"

namespace correlate::command {
namespace {

// A classic TIFF counts its bytes in 32 bits, and noise may grow a little when it is deflated.
bool needs_bigtiff(const Layer& layer) {
  constexpr std::size_t most_bytes = 4'000'000'000;
  return layer.size.area() * layer.components * sample_size(layer.pixels.type) > most_bytes;
}

Bytes by_libvips(const Encoder& encoder, const Picture& picture, std::span<const std::uint8_t> profile) {
  VImage image = view_of(picture.layer);
  if (encoder.format == FileFormat::jpeg && picture.layer.has_alpha())
    image = image.flatten(VImage::option()->set("background", std::vector<double>{255}));
  image = image.copy(
      VImage::option()->set("xres", picture.pixels_per_mm[0])->set("yres", picture.pixels_per_mm[1]));
  image.set(VIPS_META_RESOLUTION_UNIT, "in");
  if (!profile.empty())
    vips_image_set_blob_copy(image.get_image(), VIPS_META_ICC_NAME, profile.data(), profile.size());
  // Stronger compression takes many times as long as the whole job, and saves a tenth.
  VipsBlob* blob =
      encoder.format == FileFormat::jpeg
          ? image.jpegsave_buffer(VImage::option()->set("Q", encoder.quality))
          : image.pngsave_buffer(
                VImage::option()->set("compression", 1)->set("filter", VIPS_FOREIGN_PNG_FILTER_UP));
  const std::shared_ptr<VipsArea> area(VIPS_AREA(blob), vips_area_unref);
  return {{area, static_cast<char*>(area->data)}, area->length};
}

Bytes written(const Encoder& encoder, const Picture& picture, const Metadata* metadata) {
  const Layer& layer = picture.layer;
  std::vector<std::uint8_t> profile;
  // Without a profile, floats are read as light and integers as sRGB.
  if (!picture.space.profile.empty() || picture.space.linear == is_integer(layer.pixels.type))
    profile = picture.space.icc(layer.colours());
  const std::string xmp = xmp_packet(metadata, encoder.seal);
  // Exiv2 cannot write a BigTIFF.
  const bool is_tiff = encoder.format == FileFormat::tiff, big = is_tiff && needs_bigtiff(layer);
  const Bytes file = is_tiff ? as_tiff(layer, {encoder.compressed, big, picture.pixels_per_mm, profile, xmp})
                             : by_libvips(encoder, picture, profile);
  if (big && metadata != nullptr)
    encoder.note(_("A TIFF of over 4 GB is written without EXIF and IPTC data."));
  return big || (metadata == nullptr && (is_tiff || xmp.empty())) ? file : with_metadata(file, metadata, xmp);
}

}  // namespace

Bytes Encoder::operator()(Picture picture) const try {
  const SampleType type = picture.layer.pixels.type, deepest = format == FileFormat::jpeg  ? SampleType::u8
                                                               : format == FileFormat::png ? SampleType::u16
                                                                                           : type;
  if (deepest == SampleType::u8 && type > deepest)
    note(_("A JPEG file has 8 bits a channel. A .tif file keeps them all."));
  if (type > SampleType::u16 && type > deepest)
    note(_("This file format cuts off values below 0 and above 1. A .tif file keeps them."));
  // Few bits of linear light would show steps in the shadows.
  if (type > deepest)
    picture = converted(picture, picture.space.encoding().gamma == 1 ? ColourSpace{} : picture.space, deepest,
                        picture.layer.colours());
  try {
    return written(*this, picture, picture.metadata.get());
  } catch (const vips::VError&) {
    throw;
  } catch (const std::exception&) {
    note(_("The metadata of a file is damaged, or too large for this format, and is left out."));
    return written(*this, picture, nullptr);
  }
} catch (const vips::VError&) {
  fail(jobs::format(_("The picture cannot be stored in this format (%s). Choose .tif."),
                    libvips_trouble().c_str()));
}

}  // namespace correlate::command
