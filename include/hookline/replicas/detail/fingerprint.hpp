#pragma once

#include <hookline/support/config.hpp>

#include <bit>
#include <concepts>
#include <cstdint>

namespace hookline::detail {

/// A running hash, by which replicas check that they are doing the same thing.
class fingerprint {
 public:
  fingerprint& add(std::integral auto value) noexcept {
    bits_ = (std::rotl(bits_, 23) ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15U;
    return *this;
  }
  [[nodiscard]] std::uint32_t value() const noexcept { return static_cast<std::uint32_t>(bits_ >> 32U); }

 private:
  std::uint64_t bits_ = 1;
};

}  // namespace hookline::detail
