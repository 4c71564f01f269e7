#pragma once

#include <hookline/summary/detail/encoders/numbers.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/tensor_proto.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/kinds/mesh.hpp>
#include <hookline/tensor/scan.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// The shape [batch, count, 3] of triples that are given as that, as [count, 3], or flat.
[[nodiscard]] inline extents triples_shape(std::string_view tag, const tensor_view& view) {
  check_event_size(view.size() * sizeof(float));
  const auto& shape = view.shape;
  if (view.rank() == 1 && shape[0] % 3 == 0) return {1, shape[0] / 3, 3};
  if (view.rank() == 2 && shape[1] == 3) return {1, shape[0], 3};
  if (view.rank() == 3 && shape[2] == 3) return shape;
  fail("the mesh '{}' needs its numbers in threes, and was given {}", tag, describe(view));
}

class mesh_encoder {
 public:
  mesh_encoder(std::string_view tag, const mesh_options& options) : tag_{tag}, options_{options} {}

  /// One event for each part.
  [[nodiscard]] std::vector<encoded_event> encode(const tensor_view& vertices) const {
    const auto shape = triples_shape(tag_, vertices);
    std::vector<encoded_event> events;
    events.push_back(vertex_event(vertices));
    if (options_.faces) {
      const auto faces = options_.faces.fetch();
      if (triples_shape(tag_, faces.view())[0] != shape[0])
        fail("the mesh '{}' needs faces for each of its batch", tag_);
      events.push_back(integer_event<std::int32_t>(faces.view(), face, "FACE", shape[1] - 1));
    }
    if (options_.colors) {
      const auto colors = options_.colors.fetch();
      if (triples_shape(tag_, colors.view()) != shape) fail("the mesh '{}' needs a colour for each vertex", tag_);
      events.push_back(integer_event<std::uint8_t>(colors.view(), color, "COLOR", 255));
    }
    return events;
  }

 private:
  static constexpr unsigned vertex = 1;
  static constexpr unsigned face = 2;
  static constexpr unsigned color = 3;

  [[nodiscard]] encoded_event vertex_event(const tensor_view& vertices) const {
    std::vector<float> coordinates(vertices.size());
    const auto non_finite = copy_as_floats("mesh", tag_, vertices, coordinates);
    report_non_finite("mesh", tag_, non_finite, coordinates.size());
    return part_event({coordinates.data(), triples_shape(tag_, vertices)}, vertex, "VERTEX");
  }

  template <class Integer>
  [[nodiscard]] encoded_event integer_event(const tensor_view& given, unsigned part, std::string_view name,
                                            std::int64_t highest) const {
    std::vector<Integer> numbers(given.size());
    for (number_blocks block{"mesh", tag_, given}; block.next();) {
      for (const double value : block.elements()) {
        if (!is_finite(value) || value < 0 || value > static_cast<double>(highest)) {
          fail("the mesh '{}' has a {} value of {}, outside 0 to {}", tag_, name, value, highest);
        }
      }
      block.copy_as<Integer>(numbers.data());
    }
    return part_event({numbers.data(), triples_shape(tag_, given)}, part, name);
  }

  [[nodiscard]] encoded_event part_event(const tensor_view& values, unsigned part, std::string_view name) const {
    const unsigned parts = (1U << vertex) | (options_.faces ? 1U << face : 0) | (options_.colors ? 1U << color : 0);
    message content;
    content.text(2, tag_).integer(3, part).text(5, options_.config).integer(7, parts);
    for (const auto size : values.shape) content.integer(6, size);
    return tensor_event(fmt::format("{}_{}", tag_, name), tensor_proto(values),
                        {.plugin_name = "mesh", .content = content.take()});
  }

  std::string_view tag_;
  const mesh_options& options_;
};

}  // namespace hookline::detail
