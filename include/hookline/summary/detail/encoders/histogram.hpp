#pragma once

#include <hookline/summary/detail/bytes.hpp>
#include <hookline/summary/detail/encoders/histogram_buckets.hpp>
#include <hookline/summary/detail/encoders/numbers.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/support/detail/cpu.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline::detail {

class histogram_builder {
 public:
  histogram_builder() {
    result_.min = std::numeric_limits<double>::max();
    result_.max = std::numeric_limits<double>::lowest();
  }

  /// Takes a dense view on the host.
  void add(const tensor_view& values) {
    constexpr std::size_t large = 16 * block;
    if (values.size() >= large) second_counts_.resize(slots::count);
    visit_real(values.type, [&]<class T>(T) {
      const auto* data = static_cast<const char*>(values.data);
      for (std::size_t done = 0, size = values.size(); done < size; done += block) {
        add_block<T>(data + (done * sizeof(T)), std::min(block, size - done));
      }
    });
    for (std::size_t slot = 0; slot < second_counts_.size(); ++slot) counts_[slot] += second_counts_[slot];
    second_counts_.clear();
  }

  [[nodiscard]] std::uint64_t non_finite() const noexcept { return counts_[slots::non_finite]; }

  /// As in TensorFlow, a run of empty buckets becomes one.
  [[nodiscard]] histogram_data finish() {
    std::array<double, slots::count> limits;
    std::array<double, slots::count> counts;
    std::size_t size = 0;
    std::size_t follows_empty = 0;
    const auto append = [&](double limit, std::uint64_t count) {
      const std::size_t is_empty = count == 0 ? 1 : 0;
      size -= follows_empty & is_empty;
      follows_empty = is_empty;
      limits[size] = limit;
      counts[size++] = static_cast<double>(static_cast<std::int64_t>(count));
    };
    counts_[slots::positive] += counts_[slots::negative_zero];
    append(-bucket_edges.back(), 0);
    for (auto end = edge_count + 1; end != 0; end -= stretch) {
      const auto first = end - stretch;
      for (auto i = is_empty_stretch(slots::negative, first, -result_.min) ? first + 1 : end; i-- != first;) {
        append(0 - bucket_edges[i], counts_[slots::negative + i]);
      }
    }
    for (auto end = stretch; end <= edge_count + 1; end += stretch) {
      const auto first = end - stretch;
      for (auto i = is_empty_stretch(slots::positive, first, result_.max) ? end - 1 : first; i != end; ++i) {
        append(bucket_edges[i + 1], counts_[slots::positive + i]);
      }
    }
    result_.limits.assign(limits.data(), limits.data() + size);
    result_.counts.assign(counts.data(), counts.data() + size);
    return std::move(result_);
  }

 private:
  static constexpr std::size_t block = 1024;
  static constexpr std::size_t stretch = 25;  // Slots that finish() passes at once if all are empty.
  static_assert((edge_count + 1) % stretch == 0);

  /// Whether the slots are empty that start at this edge, on the side that reaches this far from zero.
  [[nodiscard]] bool is_empty_stretch(std::size_t side, std::size_t edge, double reach) const noexcept {
    if (edge > 0 && bucket_edges[edge] > reach) return true;
    std::uint64_t any = counts_[side + edge];
    for (std::size_t i = 1; i < stretch; ++i) any |= counts_[side + edge + i];
    return any == 0;
  }

  template <class T>
  void add_block(const char* data, std::size_t size) {
    if constexpr (std::is_floating_point_v<T>) {
      add_reals<T>(data, size);
    } else {
      using real = std::conditional_t<sizeof(T) <= 2, float, double>;
      std::array<T, block> narrow;
      std::array<real, block> wide;
      std::memcpy(narrow.data(), data, size * sizeof(T));
      std::fill(narrow.begin() + size, narrow.end(), T{});
      for (std::size_t i = 0; i < block; ++i) wide[i] = static_cast<real>(narrow[i]);
      add_reals<real>(reinterpret_cast<const char*>(wide.data()), size);
    }
  }

  template <class Real>
  void add_reals(const char* data, std::size_t size) {
    const auto& table = slot_table<Real>::instance();
    const auto slot_at = [&table, data](std::size_t i) {
      return table.slot_of(load<typename slot_table<Real>::bits>(data + (i * sizeof(Real))));
    };
    auto* const first = counts_.data();
    auto* const second = second_counts_.empty() ? first : second_counts_.data();
    const auto non_finite_before = first[slots::non_finite] + second[slots::non_finite];
    std::size_t i = 0;
    for (; i + 4 <= size; i += 4) {
      const std::array found{slot_at(i), slot_at(i + 1), slot_at(i + 2), slot_at(i + 3)};
      ++first[found[0]];
      ++second[found[1]];
      ++first[found[2]];
      ++second[found[3]];
    }
    for (; i < size; ++i) ++first[slot_at(i)];
    if (first[slots::non_finite] + second[slots::non_finite] == non_finite_before) return add_moments<Real>(data, size);

    std::array<char, block * sizeof(Real)> finite;
    std::size_t kept = 0;
    for (i = 0; i < size; ++i) {
      if (slot_at(i) != slots::non_finite)
        std::memcpy(&finite[kept++ * sizeof(Real)], data + (i * sizeof(Real)), sizeof(Real));
    }
    add_moments<Real>(finite.data(), kept);
  }

  /// Takes finite values only.
  template <class Real>
  void add_moments(const char* data, std::size_t size) {
    const auto at = [data](std::size_t i) { return static_cast<double>(load<Real>(data + (i * sizeof(Real)))); };
    const auto merge = [this](double low, double high, double sum, double sum_squares) {
      result_.min = std::min(result_.min, low);
      result_.max = std::max(result_.max, high);
      result_.sum += sum;
      result_.sum_squares += sum_squares;
    };
#ifdef HOOKLINE_VECTOR
    const std::size_t whole = size - (size % 8);
    with_best_vectors([=, this] {
      using lanes HOOKLINE_VECTOR(32) = double;
      lanes low = lanes{} + result_.min;
      lanes high = lanes{} + result_.max;
      lanes sum{};
      lanes sum_squares{};
      for (std::size_t i = 0; i < whole; i += 8) {
        const lanes a{at(i), at(i + 1), at(i + 2), at(i + 3)};
        const lanes b{at(i + 4), at(i + 5), at(i + 6), at(i + 7)};
        const lanes lesser = a < b ? a : b;
        const lanes greater = a > b ? a : b;
        low = low < lesser ? low : lesser;
        high = high > greater ? high : greater;
        sum += a + b;
        sum_squares += (a * a) + (b * b);
      }
      for (int lane = 0; lane < 4; ++lane) merge(low[lane], high[lane], sum[lane], sum_squares[lane]);
    });
#else
    const std::size_t whole = 0;
#endif
    for (auto i = whole; i < size; ++i) merge(at(i), at(i), at(i), at(i) * at(i));
    result_.count += static_cast<double>(size);
  }

  std::array<std::uint64_t, slots::count> counts_{};
  /// In a large tensor every other value is counted here, so that a run of equal ones waits less for memory.
  std::vector<std::uint64_t> second_counts_;
  histogram_data result_;
};

[[nodiscard]] inline encoded_event histogram_event(std::string_view tag, const histogram_data& histogram) {
  if (histogram.limits.size() != histogram.counts.size()) fail("the histogram '{}' needs a limit for each count", tag);
  message proto;
  // TensorFlow gives a histogram of nothing the widest bounds, and TensorBoard's fast loader would draw them.
  if (std::all_of(histogram.counts.begin(), histogram.counts.end(), [](double count) { return count == 0; })) {
    return summary_event(tag, "histograms", proto.wrap(5));
  }
  proto.float64(1, histogram.min).float64(2, histogram.max).float64(3, histogram.count);
  proto.float64(4, histogram.sum).float64(5, histogram.sum_squares);
  proto.bytes(6, std::as_bytes(std::span{histogram.limits})).bytes(7, std::as_bytes(std::span{histogram.counts}));
  return summary_event(tag, "histograms", proto.wrap(5));
}

[[nodiscard]] inline encoded_event histogram_event(std::string_view tag, const tensor_view& values) {
  require_real("histogram", tag, values);
  histogram_builder builder;
  builder.add(host_tensor::dense(in_memory_order(values)).view());
  report_non_finite("histogram", tag, builder.non_finite(), values.size());
  return histogram_event(tag, builder.finish());
}

}  // namespace hookline::detail
