#pragma once

#include <hookline/summary/kinds/image.hpp>
#include <hookline/summary/optional_tensor.hpp>

#include <string>
#include <vector>

namespace hookline {

/// A named list with one label for each point of an embedding.
struct label_column {
  std::string name;
  std::vector<std::string> values;
};

/// What the projector shows with an embedding's points.
struct embedding_options {
  /// One label for each point, or none at all.
  std::vector<std::string> labels = {};
  /// Further labels, to colour and search the points by.
  std::vector<label_column> columns = {};
  /// A batch with one image for each point.
  optional_tensor sprites = {};
  image_options sprite_format = {};
};

}  // namespace hookline
