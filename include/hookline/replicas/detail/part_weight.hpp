#pragma once

#include <hookline/support/error.hpp>

#include <algorithm>
#include <optional>

namespace hookline::detail {

/// How much a sum of gradients counts. The sum is kept in units of its largest part, so it cannot overflow sooner than
/// a plain one, and parts of equal size are added as they are.
struct part_weight {
  /// What each of two sums must be multiplied by before they are added.
  struct factors {
    double own;
    double other;
  };

  double unit = 0;   ///< The size of the largest part.
  double total = 0;  ///< The sizes of all the parts.
  bool has_known_size = false;
  bool has_unknown_size = false;

  /// The weight of one part. Parts of unknown size count alike.
  [[nodiscard]] static part_weight of(std::optional<double> size) noexcept {
    return {size.value_or(1), size.value_or(1), size.value_or(0) > 0, !size};
  }

  /// What a sum of this weight is multiplied by to put it in the units of a sum that includes it.
  [[nodiscard]] double factor_in(const part_weight& whole) const noexcept {
    return unit == whole.unit ? 1 : unit / whole.unit;
  }

  factors merge(const part_weight& other) noexcept {
    const auto before = *this;
    *this = {std::max(unit, other.unit), total + other.total, has_known_size || other.has_known_size,
             has_unknown_size || other.has_unknown_size};
    return {before.factor_in(*this), other.factor_in(*this)};
  }

  /// What turns the sum into the mean.
  [[nodiscard]] double scale() const noexcept { return total > 0 ? unit / total : 0; }

  void require_comparable() const {
    if (!has_known_size || !has_unknown_size) return;
    fail("only some gradients of this update have a known size; call step.set_part_size on every replica");
  }
};

}  // namespace hookline::detail
