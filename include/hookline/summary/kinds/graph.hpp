#pragma once

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/tensor_proto.hpp>

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

struct graph_node {
  std::string name;  ///< A slash makes a group that can be folded.
  std::string op;
  std::vector<std::string> inputs = {};  ///< "node", "node:1" for its second output, or "^node" for a control edge.
  std::optional<extents> shape = {};     ///< Of its output. A size of -1 is unknown.
  std::vector<std::pair<std::string, std::string>> attributes = {};
  std::string device = {};
};

namespace detail {

template <class IfUsed = void>
[[nodiscard]] message encode(const graph_node& node) {
  message encoded;
  encoded.text(1, node.name).text(2, node.op).text(4, node.device);
  for (const auto& input : node.inputs) encoded.text(3, input);
  const auto add_attribute = [&encoded](std::string_view key, const message& value) {
    encoded.nested(5, message{}.text(1, key).nested(2, value));
  };
  if (node.shape) add_attribute("_output_shapes", message{}.nested(1, message{}.nested(7, shape_proto(*node.shape))));
  for (const auto& [key, value] : node.attributes) add_attribute(key, message{}.text(2, value));
  return encoded;
}

template <class IfUsed = void>
[[nodiscard]] encoded_event graph_event(const std::vector<graph_node>& nodes) {
  std::set<std::string> names;
  for (const auto& node : nodes) {
    if (node.name.empty()) fail("a node of the graph has no name");
    if (!names.insert(node.name).second) fail("two nodes of the graph are named '{}'", node.name);
  }
  message graph;
  for (const auto& node : nodes) {
    for (const auto& input : node.inputs) {
      const auto source = input.substr(input.starts_with('^') ? 1 : 0);
      if (!names.contains(source) && !names.contains(source.substr(0, source.rfind(':')))) {
        fail("the node '{}' has the input '{}', which is not in the graph", node.name, input);
      }
    }
    graph.nested(1, encode(node));
  }
  return {message{}.nested(4, graph.nested(4, message{}.integer(1, 22))).take()};  // 22: a producer's version.
}

}  // namespace detail
}  // namespace hookline
