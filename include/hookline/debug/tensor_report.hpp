#pragma once

// Dense host tensors as the debuggers print them. NaN and infinity are told by their bits, to survive -ffast-math.

#include <hookline/state/snapshot.hpp>
#include <hookline/support/format.hpp>
#include <hookline/tensor/detail/element_text.hpp>
#include <hookline/tensor/host_tensor.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

namespace hookline::detail {

[[nodiscard]] inline tensor_view element_view(const tensor_view& dense, std::size_t flat) {
  return {dense.type, {}, dense.bytes().data() + (flat * size_of(dense.type))};
}

/// Such as "0.25", "nan" or "-inf", with the fewest digits that tell the number from its neighbours.
template <class IfUsed = void>
[[nodiscard]] std::string number_text(const tensor_view& dense, std::size_t flat) {
  const auto one = element_view(dense, flat);
  if (one.type == dtype::c64) {
    const tensor_view parts{dtype::f32, {2}, one.data};
    return fmt::format("({}, {})", number_text(parts, 0), number_text(parts, 1));
  }
  if (!first_special(one.type, one.bytes(), true)) return element_text(one, 0);
  if (first_special(one.type, one.bytes(), false)) return "nan";
  return one.bytes().back() >= std::byte{0x80} ? "-inf" : "inf";
}

/// Such as "-inf at [3, 7]".
template <class IfUsed = void>
[[nodiscard]] std::string number_and_place(const tensor_view& dense, std::size_t flat) {
  if (dense.rank() == 0) return number_text(dense, flat);
  return number_text(dense, flat) + " at " + to_string(unravel(static_cast<std::int64_t>(flat), dense.shape));
}

/// Of a real tensor's finite elements, with a count of the others.
template <class IfUsed = void>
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
template <class IfUsed = void>
[[nodiscard]] std::string statistics_text(const tensor_view& dense) {
  const bool is_complex = dense.type == dtype::c64;
  return tensor_statistics<>{is_complex ? tensor_view{dtype::f32, {dense.size(), 2}, dense.data} : dense}.text();
}

/// Lays elements out in nested brackets. Of a tensor with more than `most`, it shows the ends of each axis.
template <class IfUsed = void>
class element_printer {
 public:
  [[nodiscard]] static std::string print(const tensor_view& dense, std::size_t most) {
    if (dense.size() == 0) return "[]\n";
    element_printer printer{dense, most};
    printer.add(0, 0);
    return printer.text_ + '\n';
  }

 private:
  static constexpr std::int64_t edge = 3;
  static constexpr std::size_t line_width = 100;

  element_printer(const tensor_view& dense, std::size_t most)
      : dense_{dense}, strides_{row_major_strides(dense.shape)}, left_{most}, is_abridged_{dense.size() > most} {}

  void add(std::size_t axis, std::int64_t flat) {
    if (axis == dense_.rank()) {
      text_ += number_text(dense_, static_cast<std::size_t>(flat));
      --left_;
      return;
    }
    const auto size = dense_.shape[axis];
    text_ += '[';
    for (std::int64_t i = 0; i < size; ++i) {
      if (i != 0) separate(axis);
      if (left_ == 0 || (is_abridged_ && i == edge && size > 2 * edge)) {
        text_ += "...";
        i = left_ == 0 ? size : size - edge - 1;
      } else {
        add(axis + 1, flat + (i * strides_[axis]));
      }
    }
    text_ += ']';
  }

  void separate(std::size_t axis) {
    if (axis + 1 == dense_.rank() && text_.size() - line_start_ < line_width) {
      text_ += ", ";
      return;
    }
    text_ += ",\n";
    line_start_ = text_.size();
    text_.append(axis + 1, ' ');
  }

  const tensor_view& dense_;
  extents strides_;
  std::size_t left_;
  bool is_abridged_;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace hookline::detail
