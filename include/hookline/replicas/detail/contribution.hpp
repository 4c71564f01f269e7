#pragma once

#include <hookline/replicas/detail/fingerprint.hpp>
#include <hookline/replicas/detail/flat_gradients.hpp>
#include <hookline/replicas/detail/part_weight.hpp>

#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

namespace hookline::detail {

/// What one call of apply_gradients brings, with the types erased.
class contribution {
 public:
  contribution(flat_gradients& flat, std::span<double> values) noexcept;

  flat_gradients& gradients;
  std::span<double> metrics;
  part_weight weight;
  bool has_feeds = false;  ///< Whether the user's function may use values that hooks gave for this step alone.

  /// Fills `gradients`. They are valid until `apply`.
  virtual void flatten() = 0;
  /// Calls the user's function with what `gradients` hold now.
  virtual void apply(std::int64_t step) = 0;

  /// Multiplies the gradients. A factor of 0 clears even those that are not finite.
  void multiply_gradients(double factor) const;

  [[nodiscard]] fingerprint signature() const noexcept;

  [[nodiscard]] std::string description() const;

  [[nodiscard]] std::exception_ptr non_finite(std::int64_t step, int rank) const;

 protected:
  ~contribution() = default;

 private:
  [[nodiscard]] virtual std::vector<state_entry> entries() const = 0;

  [[nodiscard]] static std::string title_of(const state_entry& entry);
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/replicas/detail/impl/contribution.ipp>
#endif
