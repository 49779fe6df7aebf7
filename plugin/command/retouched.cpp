#include "command/retouched.h"

#include "command/file_names.h"
#include "core/parallel.h"
#include "image/filters.h"
#include "image/packing.h"

namespace correlate::command {
namespace {

Raster mask_of(const Retouching& retouching, const Rect& area) {
  return weights_of(retouching.shown.alone(area));
}

// Pixels that the retouching does not show on keep their very bits.
Layer flattened(const Layer& ground, const Retouching& retouching) {
  const PreparedLayer prepared(ground);
  const std::size_t pixel_bytes = ground.components * sample_size(ground.pixels.type);
  const std::shared_ptr<std::byte> memory = allocate_pages(ground.size.area() * pixel_bytes);
  copy_bytes(memory.get(), ground.pixels.data.get(), ground.size.area() * pixel_bytes);
  const std::vector<Rect> blocks = cut(retouching.shown.bounds(), {128, 128});
  parallel_for(static_cast<int>(blocks.size()), [&](int index) {
    const Rect& block = blocks[index];
    if (!retouching.shown.meets(block)) return;
    const Raster picture = read_raster(prepared, block, ground.colours()), piece = retouching.pixels(block),
                 mask = mask_of(retouching, block);
    retouch::lay_over(picture,
                      retouching.is_masked ? with_weights(piece, premultiplied(mask, piece)) : piece);
    std::vector<std::byte> samples(block.area() * pixel_bytes);
    pack(picture, ground.components, ground.pixels.type, samples.data());
    for_each_pixel(block, [&](Point at) {
      if (*mask.at(0, at.x, at.y) > 0)
        std::copy_n(&samples[block.index_of(at.x, at.y) * pixel_bytes], pixel_bytes,
                    memory.get() + ground.rect().index_of(at.x, at.y) * pixel_bytes);
    });
  });
  return {ground.size, ground.components, {memory, ground.pixels.type}, {}, {}};
}

XcfImage in_layers(const Picture& picture, const std::string& name, const Retouching& retouching) {
  XcfImage image{picture.layer.size, picture, {{name, [picture] { return picture; }}}};
  const Rect& area = retouching.bounds;
  if (area.empty()) return image;
  XcfLayer& layer = image.layers.emplace_back(
      XcfLayer{retouching.name,
               [&] { return Picture{packed(retouching.pixels, area, picture.layer, true), picture.space}; },
               {area.x, area.y}});
  if (retouching.is_masked)
    layer.mask = [&] {
      return packed(std::bind_front(mask_of, std::cref(retouching)), area,
                    {{}, 1, {{}, SampleType::u16}, {}, {}}, false);
    };
  return image;
}

void add_output(Run& run, const Scene& scene, std::function<Product(const std::string& name)> make,
                std::function<Fields()> fields) {
  if (!run.request.save.empty() && scene.page.count > 1)
    refuse(_("--save is for one picture. Give --output-dir for several files or pages."));
  run.results.add(scene.page, [&run, page = scene.page, document = scene.document, make = std::move(make),
                               fields = std::move(fields)] {
    const std::string name =
        valid_text(std::filesystem::path(run.request.files[page.file]).filename().string());
    const Product product = make(name);
    const Draft draft = run.request.save.empty()
                            ? run.outputs.put_in_folder(product, page.file, *document, page.index)
                            : run.outputs.save(product, name);
    return [draft, fields] {
      const std::string path = draft();
      Fields all = fields();
      all.emplace_back("output", text_variant(path));
      return all;
    };
  });
}

}  // namespace

Layer as_for(const Picture& picture, const Scene& scene) {
  const Layer& layer = scene.picture.layer;
  return converted(picture, scene.picture.space, layer.pixels.type, layer.colours()).layer;
}

bool writes_layers(const Request& request) {
  return format_of(request.save.empty() ? request.extension : request.save) == FileFormat::xcf;
}

Layer packed(const std::function<Raster(const Rect&)>& pixels, const Rect& area, const Layer& like,
             bool alpha) {
  const int components = like.colours() + (alpha ? 1 : 0);
  const std::size_t row_bytes = sample_size(like.pixels.type) * components * area.width;
  const std::shared_ptr<std::byte> memory = allocate_pages(row_bytes * area.height);
  const std::vector<Rect> strips = cut(area, {area.width, 32});
  parallel_for(static_cast<int>(strips.size()), [&](int index) {
    pack(pixels(strips[index]), components, like.pixels.type,
         memory.get() + (strips[index].y - area.y) * row_bytes);
  });
  return {area.size(), components, {memory, like.pixels.type}, {}, {}};
}

void add_picture(Run& run, const Scene& scene, std::function<Picture()> picture,
                 std::function<Fields()> fields) {
  add_output(
      run, scene, [make = std::move(picture)](const std::string&) { return make(); }, std::move(fields));
}

void add_retouched(Run& run, const Scene& scene, Retouching retouching, std::function<Fields()> fields) {
  add_output(
      run, scene,
      [picture = scene.picture, own = std::move(retouching),
       layered = writes_layers(run.request)](const std::string& name) -> Product {
        if (layered) return in_layers(picture, name, own);
        Picture result = picture;
        if (!own.shown.bounds().empty()) result.layer = flattened(picture.layer, own);
        return result;
      },
      std::move(fields));
}

}  // namespace correlate::command
