#pragma once

#include <hookline/tensor/view.hpp>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hookline {

/// One operation of a graph. Its name must be unique, and its inputs must be in the graph.
struct graph_node {
  std::string name;  ///< A slash makes a group that can be folded.
  std::string op;
  std::vector<std::string> inputs = {};  ///< "node", "node:1" for its second output, or "^node" for a control edge.
  std::optional<extents> shape = {};     ///< Of its output. A size of -1 is unknown.
  std::vector<std::pair<std::string, std::string>> attributes = {};
  std::string device = {};
};

}  // namespace hookline
