#pragma once

#include <hookline/summary/optional_tensor.hpp>

#include <string>

namespace hookline {

/// What a mesh has besides its vertices.
struct mesh_options {
  /// Three indices of vertices for each triangle. Without them the mesh is a cloud of points.
  optional_tensor faces = {};
  /// Red, green and blue for each vertex, from 0 to 255.
  optional_tensor colors = {};
  /// JSON for the three.js scene.
  std::string config = "{}";
};

}  // namespace hookline
