#pragma once

#include <hookline/replicas/ballot.hpp>
#include <hookline/replicas/detail/flat_gradients.hpp>
#include <hookline/support/text.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

namespace hookline::detail {

/// What one call of apply_gradients brings, with the types erased.
template <class IfUsed = void>
class contribution {
 public:
  contribution(flat_gradients& flat, std::span<double> values) noexcept : gradients{flat}, metrics{values} {}

  flat_gradients& gradients;
  std::span<double> metrics;

  /// Fills `gradients`. They are valid until `apply`.
  virtual void flatten() = 0;
  /// Calls the user's function with what `gradients` hold now.
  virtual void apply(std::int64_t step) = 0;

  [[nodiscard]] fingerprint purpose() const noexcept {
    return purpose_of(occasion::gradients).add(gradients.layout()).add(metrics.size());
  }

  [[nodiscard]] std::string description() const {
    auto lines = fmt::format("is applying gradients\nhas {} metrics\n", metrics.size());
    for (const auto& entry : entries()) lines += fmt::format("has {} as {}\n", title_of(entry), describe(entry.view));
    return lines;
  }

  [[nodiscard]] std::exception_ptr non_finite(std::int64_t step, int rank) const {
    const auto all = entries();
    const auto bad = std::find_if(all.begin(), all.end(), [](const auto& one) { return first_non_finite(one); });
    const auto what = bad == all.end() ? "a gradient is too large to sum" : title_of(*bad) + " is not finite";
    const auto message = fmt::format("{} at step {} on rank {}, and no replica applied it", what, step, rank);
    return std::make_exception_ptr(non_finite_error{message, bad == all.end() ? "" : bad->name, step});
  }

 protected:
  ~contribution() = default;

 private:
  [[nodiscard]] virtual std::vector<state_entry> entries() const = 0;

  [[nodiscard]] static std::string title_of(const state_entry& entry) {
    return entry.name.empty() ? "the gradient" : fmt::format("the gradient '{}'", printable(entry.name));
  }
};

/// A contribution's numbers end to end: the metrics, the doubles and the floats.
template <class IfUsed = void>
struct packed_numbers {
  std::span<double> doubles;
  std::span<float> floats;

  packed_numbers(std::byte* bytes, std::size_t double_count, std::size_t float_count) noexcept
      : doubles{numbers_at<double>(bytes, double_count)},
        floats{numbers_at<float>(bytes + doubles.size_bytes(), float_count)} {}
  packed_numbers(std::byte* bytes, const contribution<>& like) noexcept
      : packed_numbers{bytes, like.metrics.size() + like.gradients.doubles.size, like.gradients.floats.size} {}

  [[nodiscard]] static std::size_t bytes_for(const contribution<>& given) noexcept {
    return ((given.metrics.size() + given.gradients.doubles.size) * sizeof(double)) +
           (given.gradients.floats.size * sizeof(float));
  }

  void copy_from(const contribution<>& given) const noexcept {
    given.gradients.doubles.copy_to(std::copy(given.metrics.begin(), given.metrics.end(), doubles.data()));
    given.gradients.floats.copy_to(floats.data());
  }

  void copy_to(const contribution<>& given) const noexcept {
    std::copy_n(doubles.begin(), given.metrics.size(), given.metrics.begin());
    given.gradients.doubles.copy_from(doubles.data() + given.metrics.size());
    given.gradients.floats.copy_from(floats.data());
  }

  void add(const packed_numbers& terms, double scale = 1) const {
    add_and_scale(doubles, terms.doubles.data(), scale);
    add_and_scale(floats, terms.floats.data(), scale);
  }
};

}  // namespace hookline::detail
