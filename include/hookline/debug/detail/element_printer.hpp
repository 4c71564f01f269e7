#pragma once

#include <hookline/debug/detail/number_text.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace hookline::detail {

/// Lays elements out in nested brackets. Of a tensor with more than `most`, it shows the ends of each axis.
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
