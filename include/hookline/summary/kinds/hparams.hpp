#pragma once

#include <hookline/summary/string_tensor.hpp>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline {

/// A hyperparameter's name and value: a number, a bool or a string.
class hparam {
 public:
  /// The types of value, numbered as in TensorBoard's DataType.
  enum class value_type : std::uint8_t { string = 1, boolean, number };

  /// A number that is not finite becomes a string, since the dashboard is sent JSON.
  template <class T>
    requires std::is_arithmetic_v<T> || detail::string_like<T>
  hparam(std::string name, const T& value) : name_{std::move(name)} {
    if constexpr (std::same_as<T, bool>) {
      type_ = value_type::boolean;
      number_ = value ? 1 : 0;
    } else if constexpr (detail::string_like<T>) {
      set_string(value);
    } else if constexpr (std::same_as<T, float>) {
      set_float(value);
    } else {
      set_number(static_cast<double>(value));
    }
  }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] value_type type() const noexcept { return type_; }
  /// The value of a number, or 0 or 1 for a bool.
  [[nodiscard]] double number() const noexcept { return number_; }
  /// The value of a string.
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

 private:
  void set_string(std::string_view value);
  void set_float(float value);
  void set_number(double value);

  std::string name_;
  value_type type_ = value_type::number;
  double number_ = 0;
  std::string text_;
};

/// A result that is shown beside a run's hyperparameters.
struct hparam_metric {
  std::string tag;
  double value = 0;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/kinds/impl/hparams.ipp>
#endif
