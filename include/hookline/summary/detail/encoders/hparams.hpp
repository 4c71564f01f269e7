#pragma once

#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/tensor_proto.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/kinds/hparams.hpp>
#include <hookline/support/os/process.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// An entry of SessionStartInfo's map.
[[nodiscard]] inline message hparam_entry(const hparam& given) {
  message value;
  switch (given.type()) {
    case hparam::value_type::number: value.float64(2, given.number()); break;
    case hparam::value_type::string: value.text(3, given.text()); break;
    case hparam::value_type::boolean: value.integer(4, given.number()); break;
  }
  return message{}.text(1, given.name()).nested(2, value);
}

/// An HParamInfo.
[[nodiscard]] inline message hparam_column(const hparam& example) {
  return message{}.text(1, example.name()).integer(4, example.type());
}

[[nodiscard]] inline encoded_event hparams_content_event(std::string_view tag, std::string content) {
  return tensor_event(tag, tensor_proto(tensor_view{dtype::f32, {0}, ""}),
                      {.plugin_name = std::string{hparams_plugin}, .content = std::move(content)});
}

[[nodiscard]] inline encoded_event hparams_event(std::string_view tag, std::uint32_t field, const message& payload) {
  return hparams_content_event(tag, message{}.nested(field, payload).take());
}

[[nodiscard]] inline encoded_event hparams_event(const std::vector<hparam>& values) {
  message session;
  for (const auto& value : values) session.nested(1, hparam_entry(value));
  return hparams_event("_hparams_/session_start_info", 3, session.float64(5, wall_time_now()));
}

[[nodiscard]] inline encoded_event hparams_columns_event(const std::vector<hparam>& examples,
                                                         const std::vector<std::string>& metrics) {
  message experiment;
  for (const auto& example : examples) experiment.nested(4, hparam_column(example));
  for (const auto& tag : metrics) experiment.nested(5, message{}.nested(1, message{}.text(2, tag)));
  return hparams_event("_hparams_/experiment", 2, experiment);
}

}  // namespace hookline::detail
