#pragma once

#include <hookline/replicas/detail/collective_header.hpp>
#include <hookline/replicas/detail/contribution.hpp>
#include <hookline/support/text.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <span>
#include <string>

namespace hookline::detail {

HOOKLINE_INLINE contribution::contribution(flat_gradients& flat, std::span<double> values) noexcept
    : gradients{flat}, metrics{values} {}

HOOKLINE_INLINE void contribution::multiply_gradients(double factor) const {
  const auto multiply_all = [factor](const auto& tensors) {
    for (const auto run : tensors.small_runs) multiply(run, factor);
    for (const auto run : tensors.large_runs) multiply(run, factor);
  };
  multiply_all(gradients.floats);
  multiply_all(gradients.doubles);
}

HOOKLINE_INLINE fingerprint contribution::signature() const noexcept {
  return signature_of(operation::gradients).add(gradients.layout()).add(metrics.size());
}

HOOKLINE_INLINE std::string contribution::description() const {
  auto lines = fmt::format("is applying gradients\nhas {} metrics\n", metrics.size());
  for (const auto& entry : entries()) lines += fmt::format("has {} as {}\n", title_of(entry), describe(entry.view));
  return lines;
}

HOOKLINE_INLINE std::exception_ptr contribution::non_finite(std::int64_t step, int rank) const {
  const auto all = entries();
  const auto bad = std::find_if(all.begin(), all.end(), [](const auto& one) { return first_non_finite(one); });
  const auto what = bad == all.end() ? "a gradient is too large to sum" : title_of(*bad) + " is not finite";
  const auto message = fmt::format("{} at step {} on rank {}, and no replica applied it", what, step, rank);
  return std::make_exception_ptr(non_finite_error{message, bad == all.end() ? "" : bad->name, step});
}

HOOKLINE_INLINE std::string contribution::title_of(const state_entry& entry) {
  return entry.name.empty() ? "the gradient" : fmt::format("the gradient '{}'", printable(entry.name));
}

}  // namespace hookline::detail
