#pragma once

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/kinds/histogram_buckets.hpp>
#include <hookline/summary/record.hpp>
#include <hookline/support/cpu.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/host_tensor.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

namespace hookline::detail {

class histogram_builder {
 public:
  /// Takes a dense view on the host.
  void add(const tensor_view& values) {
    visit_real(values.type, [&]<class T>(T) {
      const auto* data = static_cast<const char*>(values.data);
      for (std::size_t done = 0, size = values.size(); done < size; done += block) {
        add_block<T>(data + (done * sizeof(T)), std::min(block, size - done));
      }
    });
  }

  [[nodiscard]] std::uint64_t non_finite() const noexcept { return counts_[slots::non_finite]; }

  /// A HistogramProto. As in TensorFlow, a run of empty buckets is written as one.
  [[nodiscard]] message encode() const {
    std::array<double, slots::count> limits;
    std::array<double, slots::count> counts;
    std::size_t size = 0;
    bool follows_empty = false;
    const auto append = [&](double limit, std::uint64_t count) {
      size -= follows_empty && count == 0 ? 1 : 0;
      follows_empty = count == 0;
      limits[size] = limit;
      counts[size++] = static_cast<double>(static_cast<std::int64_t>(count));
    };
    append(-bucket_edges.back(), 0);
    for (auto i = edge_count + 1; i-- > 0;) append(0 - bucket_edges[i], counts_[slots::negative + i]);
    append(bucket_edges[1], counts_[slots::positive] + counts_[slots::negative_zero]);
    for (std::size_t i = 1; i <= edge_count; ++i) append(bucket_edges[i + 1], counts_[slots::positive + i]);

    message encoded;
    encoded.float64(1, min_).float64(2, max_).float64(3, static_cast<double>(finite_));
    encoded.float64(4, sum_).float64(5, sum_squares_);
    encoded.bytes(6, std::as_bytes(std::span{limits}.first(size)))
        .bytes(7, std::as_bytes(std::span{counts}.first(size)));
    return encoded;
  }

 private:
  static constexpr std::size_t block = 1024;

  template <class T>
  void add_block(const char* data, std::size_t size) {
    if constexpr (std::is_floating_point_v<T>) {
      count<T>(data, size);
    } else {
      using real = std::conditional_t<sizeof(T) <= 2, float, double>;
      std::array<real, block> widened;
      for (std::size_t i = 0; i < size; ++i) widened[i] = static_cast<real>(load<T>(data + (i * sizeof(T))));
      count<real>(reinterpret_cast<const char*>(widened.data()), size);
    }
  }

  template <class Real>
  [[gnu::noinline]] void count(const char* data, std::size_t size) {
    const auto& table = slot_table<Real>::instance();
    for (std::size_t i = 0; i < size; ++i) {
      const auto slot = table.slot_of(load<typename slot_table<Real>::bits>(data + (i * sizeof(Real))));
      ++counts_[slot];
      if (slot == slots::non_finite) continue;
      const double value = load<Real>(data + (i * sizeof(Real)));
      min_ = std::min(min_, value);
      max_ = std::max(max_, value);
      sum_ += value;
      sum_squares_ += value * value;
      ++finite_;
    }
  }

  std::array<std::uint64_t, slots::count> counts_{};
  std::uint64_t finite_ = 0;
  double min_ = std::numeric_limits<double>::max();
  double max_ = std::numeric_limits<double>::lowest();
  double sum_ = 0;
  double sum_squares_ = 0;
};

/// The same elements with the axes in the order of memory, so that a transposed tensor needs no copy.
[[nodiscard]] inline tensor_view in_memory_order(tensor_view view) noexcept {
  for (std::size_t sorted = 1; sorted < view.rank(); ++sorted) {
    for (auto axis = sorted; axis > 0 && view.strides[axis - 1] < view.strides[axis]; --axis) {
      std::swap(view.strides[axis - 1], view.strides[axis]);
      std::swap(view.shape[axis - 1], view.shape[axis]);
    }
  }
  return view;
}

[[nodiscard, gnu::noinline]] inline encoded_event histogram_event(std::string_view tag, const tensor_view& values) {
  if (values.type == dtype::c64) fail("the histogram '{}' needs real numbers, and was given {}", tag, describe(values));
  histogram_builder builder;
  builder.add(host_tensor::dense(in_memory_order(values)).view());
  if (builder.non_finite() > 0) {
    log(log_level::warning, "the histogram '{}' leaves out {} of {} values, which are not finite", tag,
        builder.non_finite(), values.size());
  }
  return summary_event(tag, "histograms", message{}.nested(5, builder.encode()));
}

}  // namespace hookline::detail
