#pragma once

#include <hookline/session/keyed_values.hpp>
#include <hookline/session/session.hpp>

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

namespace hookline {

/// Calls a function once, when the run ends without an error, and keeps the result. Pass it by std::ref to read that.
template <std::invocable Compute>
class final_values {
 public:
  explicit final_values(Compute compute) : compute_{std::move(compute)} {}

  void end(session_control& /*session*/) { values_.emplace(to_owned(compute_())); }

  /// Nothing until `end` has run.
  [[nodiscard]] const auto& values() const noexcept { return values_; }

 private:
  Compute compute_;
  std::optional<owned<std::invoke_result_t<Compute&>>> values_;
};

}  // namespace hookline
