#pragma once

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/tensor_proto.hpp>
#include <hookline/tensor/scan.hpp>

#include <charconv>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {

/// A hyperparameter's name and value: a number, a bool or a string.
class hparam {
 public:
  template <class T>
    requires std::is_arithmetic_v<T> || detail::string_like<T>
  hparam(std::string name, const T& value) : name_{std::move(name)} {
    if constexpr (std::same_as<T, bool>) {
      set(type::boolean).integer(4, value);
    } else if constexpr (detail::string_like<T>) {
      set(type::string).text(3, value);
    } else if constexpr (std::same_as<T, float>) {
      set_number(as_written(value));
    } else {
      set_number(static_cast<double>(value));
    }
  }

  /// An entry of SessionStartInfo's map.
  [[nodiscard]] detail::message entry() const { return detail::message{}.text(1, name_).nested(2, value_); }
  /// An HParamInfo.
  [[nodiscard]] detail::message column() const { return detail::message{}.text(1, name_).integer(4, type_); }

 private:
  enum class type : std::uint8_t { string = 1, boolean, number };

  /// So that 0.1F shows as 0.1.
  [[nodiscard]] static double as_written(float value) {
    const auto text = fmt::format("{}", value);
    double wide = value;
    std::from_chars(text.data(), text.data() + text.size(), wide);
    return wide;
  }

  detail::message& set(type chosen) {
    type_ = chosen;
    return value_;
  }

  /// The dashboard is sent JSON, which has no way to write the others as numbers.
  void set_number(double value) {
    if (is_finite(value)) {
      set(type::number).float64(2, value);
    } else {
      set(type::string).text(3, fmt::format("{}", value));
    }
  }

  std::string name_;
  type type_ = type::number;
  detail::message value_;
};

struct hparam_metric {
  std::string tag;
  double value = 0;
};

namespace detail {

[[nodiscard]] inline encoded_event hparams_event(std::string_view tag, std::uint32_t field, const message& payload) {
  return tensor_event(tag, tensor_proto(tensor_view{dtype::f32, {0}, ""}),
                      {.plugin_name = "hparams", .content = message{}.nested(field, payload).take()});
}

template <class IfUsed = void>
[[nodiscard]] encoded_event hparams_event(const std::vector<hparam>& values) {
  message session;
  for (const auto& value : values) session.nested(1, value.entry());
  return hparams_event("_hparams_/session_start_info", 3, session.float64(5, wall_time_now()));
}

template <class IfUsed = void>
[[nodiscard]] encoded_event hparams_columns_event(const std::vector<hparam>& examples,
                                                                 const std::vector<std::string>& metrics) {
  message experiment;
  for (const auto& example : examples) experiment.nested(4, example.column());
  for (const auto& tag : metrics) experiment.nested(5, message{}.nested(1, message{}.text(2, tag)));
  return hparams_event("_hparams_/experiment", 2, experiment);
}

}  // namespace detail
}  // namespace hookline
