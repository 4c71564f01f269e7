#pragma once

#include <hookline/support/config.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

namespace hookline {

/// Picks tensors: all of them, those whose name a regular expression matches from its start, or those for which
/// `pick(name)` or `pick(step, name)` is true. A function may be asked about one tensor several times.
class tensor_selection {
 public:
  tensor_selection() = default;

  /// Throws if it is given text that is not a pattern.
  template <class Pick>
    requires std::convertible_to<const Pick&, std::string_view> || std::predicate<Pick&, std::string_view> ||
             std::predicate<Pick&, std::int64_t, std::string_view>
  tensor_selection(Pick pick) {  // NOLINT(*-explicit-*): a pattern or a function is a selection.
    if constexpr (std::convertible_to<const Pick&, std::string_view>) {
      set_pattern(pick);
    } else if constexpr (std::predicate<Pick&, std::string_view>) {
      pick_ = [by_name = std::move(pick)](std::int64_t, std::string_view name) mutable { return by_name(name); };
    } else {
      pick_ = std::move(pick);
    }
  }

  /// Returns whether the tensor of this name is picked at this step.
  [[nodiscard]] bool includes(std::int64_t step, std::string_view name) const;

 private:
  void set_pattern(std::string_view text);

  std::function<bool(std::int64_t, std::string_view)> pick_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/debug/impl/tensor_selection.ipp>
#endif
