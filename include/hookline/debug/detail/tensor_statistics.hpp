#pragma once

#include <hookline/debug/detail/number_text.hpp>
#include <hookline/support/format.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <string>

namespace hookline::detail {

/// The statistics of a real tensor's finite elements, with a count of the others.
class tensor_statistics {
 public:
  explicit tensor_statistics(const tensor_view& real) : real_{real} {
    const auto size = real.size();
    for (std::size_t first = 0; first < size;) {
      const auto rest = real.bytes().subspan(first * size_of(real.type));
      const auto special = first + first_special(real.type, rest, true).value_or(size - first);
      add_finite(first, special);
      if (special < size && first_special(real.type, element_view(real, special).bytes(), false)) ++nans_;
      first = special + 1;
    }
  }

  /// Up to two lines.
  [[nodiscard]] std::string text() const {
    std::string lines;
    if (finite_ != 0) {
      const auto shift = sum_ / static_cast<double>(finite_);
      const auto variance = (sum_of_squares_ / static_cast<double>(finite_)) - (shift * shift);
      lines =
          fmt::format("min {}, max {}, mean {:.6g}, std {:.6g}, zeros {}\n", number_and_place(real_, min_.place),
                      number_and_place(real_, max_.place), origin_ + shift, std::sqrt(std::max(variance, 0.0)), zeros_);
    }
    if (const auto first = first_non_finite(real_)) {
      lines += fmt::format("{} NaN and {} infinite of {}; the first is {}\n", nans_, real_.size() - finite_ - nans_,
                           real_.size(), number_and_place(real_, *first));
    }
    return lines;
  }

 private:
  struct extreme {
    double value = 0;
    std::size_t place = 0;
  };

  void add_finite(std::size_t first, std::size_t last) {
    visit_real(real_.type, [&](auto number) {
      for (auto i = first; i < last; ++i) {
        std::memcpy(&number, static_cast<const std::byte*>(real_.data) + (i * sizeof number), sizeof number);
        add(i, static_cast<double>(number));
      }
    });
  }

  void add(std::size_t place, double value) {
    if (finite_++ == 0) {
      origin_ = value;
      min_ = max_ = {value, place};
    }
    if (value < min_.value) min_ = {value, place};
    if (value > max_.value) max_ = {value, place};
    zeros_ += value == 0 ? 1 : 0;
    sum_ += value - origin_;
    sum_of_squares_ += (value - origin_) * (value - origin_);
  }

  tensor_view real_;
  std::size_t finite_ = 0;
  std::size_t nans_ = 0;
  std::size_t zeros_ = 0;
  extreme min_;
  extreme max_;
  double origin_ = 0;  ///< Sums are taken about the first element, so that a large mean does not drown the spread.
  double sum_ = 0;
  double sum_of_squares_ = 0;
};

/// A complex tensor counts as a list of real and imaginary parts.
[[nodiscard]] inline std::string statistics_text(const tensor_view& dense) {
  const bool is_complex = dense.type == dtype::c64;
  return tensor_statistics{is_complex ? tensor_view{dtype::f32, {dense.size(), 2}, dense.data} : dense}.text();
}

}  // namespace hookline::detail
