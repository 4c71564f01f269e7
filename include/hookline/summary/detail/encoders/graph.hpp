#pragma once

#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/tensor_proto.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/kinds/graph.hpp>

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

[[nodiscard]] inline message encode(const graph_node& node) {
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

[[nodiscard]] inline encoded_event graph_event(const std::vector<graph_node>& nodes) {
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

}  // namespace hookline::detail
