#pragma once

#include <hookline/summary/detail/bytes.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/host_tensor.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

namespace hookline::detail {

inline void require_real(std::string_view kind, std::string_view tag, const tensor_view& values) {
  if (values.type == dtype::c64) fail("the {} '{}' needs real numbers, and was given {}", kind, tag, describe(values));
}

/// Returns how many it replaced.
template <class Real>
std::size_t replace_non_finite(std::span<Real> values, Real stand_in) {
  std::size_t count = 0;
  const auto first = first_special(dtype_of<Real>, std::as_bytes(values), true);
  for (auto& value : values.subspan(first.value_or(values.size()))) {
    if (is_finite(value)) continue;
    value = stand_in;
    ++count;
  }
  return count;
}

/// Goes through a host tensor's elements in row-major order, with one block of them at a time as doubles.
class number_blocks {
 public:
  /// A loop is vectorised only if it runs over a whole block, so the last one is padded.
  static constexpr std::size_t capacity = 256;

  number_blocks(std::string_view kind, std::string_view tag, const tensor_view& values) : total_{values.size()} {
    require_real(kind, tag, values);
    dense_ = host_tensor::dense(values);
  }

  /// Moves to the next block, if there is one.
  [[nodiscard]] bool next() {
    first_ += size_;
    size_ = std::min(capacity, total_ - first_);
    if (size_ == 0) return false;
    const auto width = size_of(dense_.view().type);
    std::memcpy(bytes_.data(), static_cast<const char*>(dense_.view().data) + (first_ * width), size_ * width);
    visit_real(dense_.view().type, [this]<class T>(T) {
      for (std::size_t i = 0; i < capacity; ++i) values_[i] = static_cast<double>(load<T>(&bytes_[i * sizeof(T)]));
    });
    return true;
  }

  [[nodiscard]] std::span<double> elements() noexcept { return {values_.data(), size_}; }
  [[nodiscard]] std::array<double, capacity>& padded() noexcept { return values_; }

  void clamp(double low, double high) noexcept {
    for (auto& value : values_) {
      const double raised = value > low ? value : low;
      value = raised < high ? raised : high;
    }
  }

  /// Casts the elements, and writes them at their own place in an array for the whole tensor.
  template <class T>
  void copy_as(void* whole) noexcept {
    std::fill(values_.begin() + size_, values_.end(), 0);  // Or the padding might be out of T's range.
    std::array<T, capacity> narrow;
    for (std::size_t i = 0; i < capacity; ++i) narrow[i] = static_cast<T>(values_[i]);
    std::memcpy(static_cast<char*>(whole) + (first_ * sizeof(T)), narrow.data(), size_ * sizeof(T));
  }

 private:
  host_tensor dense_;
  std::size_t total_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  std::array<double, capacity> values_;
  std::array<char, sizeof values_> bytes_{};  // Here the compiler knows that they do not overlap the values.
};

/// Copies a host tensor out in row-major order. Returns how many elements are not finite as floats, and so became 0.
inline std::size_t copy_as_floats(std::string_view kind, std::string_view tag, const tensor_view& values,
                                  std::span<float> target) {
  if (values.type == dtype::f32) {
    copy_dense(values, target.data());
  } else {
    for (number_blocks block{kind, tag, values}; block.next();) block.copy_as<float>(target.data());
  }
  return replace_non_finite(target, 0.F);
}

/// A diverging run goes on, and its summaries say what they could not show.
inline void report_non_finite(std::string_view kind, std::string_view tag, std::size_t count, std::size_t total) {
  if (count == 0) return;
  log_warning("the {} '{}' leaves out {} of {} values, which are not finite", kind, tag, count, total);
}

}  // namespace hookline::detail
