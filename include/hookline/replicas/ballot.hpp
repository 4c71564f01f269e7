#pragma once

#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/detail/fingerprint.hpp>
#include <hookline/session/run_result.hpp>

#include <algorithm>
#include <cstdint>

namespace hookline::detail {

enum class occasion : std::uint8_t { start, gradients, mean, meeting, save, recovery, trouble, close };

[[nodiscard]] inline fingerprint purpose_of(occasion what) noexcept {
  return fingerprint{}.add(static_cast<int>(what));
}

/// Why a replica cannot do what the others are doing. The last in this list counts.
enum class trouble : std::uint8_t { none, stop, recoverable, failed_stop, error };

/// What opens every collective. Since all open alike, a replica in trouble can join whichever the others enter next.
/// Merged over the replicas, it is their decision.
class ballot {
 public:
  enum flag : std::uint8_t { wants_meeting = 1, wants_save = 2, can_save = 4, bad_gradient = 8, objects = 16 };

  explicit ballot(fingerprint purpose = {}) noexcept
      : highest_purpose_{purpose.value()}, lowest_purpose_{purpose.value()} {}

  void set(flag which, bool value = true) noexcept { flags_ |= value ? which : 0; }
  void report(trouble what, int rank) noexcept {
    trouble_ = (static_cast<std::uint32_t>(what) << rank_bits) | (rank_mask - static_cast<std::uint32_t>(rank));
  }

  void merge(const ballot& other) noexcept {
    highest_purpose_ = std::max(highest_purpose_, other.highest_purpose_);
    lowest_purpose_ = std::min(lowest_purpose_, other.lowest_purpose_);
    trouble_ = std::max(trouble_, other.trouble_);
    reason = std::max(reason, other.reason);
    signal = std::max(signal, other.signal);
    flags_ |= other.flags_;
  }

  [[nodiscard]] bool has(flag which) const noexcept { return (flags_ & which) != 0; }
  [[nodiscard]] bool has_one_purpose() const noexcept { return highest_purpose_ == lowest_purpose_; }
  [[nodiscard]] trouble worst_trouble() const noexcept { return static_cast<trouble>(trouble_ >> rank_bits); }
  /// The lowest rank that has the worst trouble.
  [[nodiscard]] int troubled_rank() const noexcept { return static_cast<int>(rank_mask - (trouble_ & rank_mask)); }

  stop_reason reason = stop_reason::none;
  std::uint8_t signal = 0;

 private:
  static constexpr std::uint32_t rank_bits = 28;
  static constexpr std::uint32_t rank_mask = (1U << rank_bits) - 1;

  std::uint16_t flags_ = 0;
  std::uint32_t highest_purpose_;
  std::uint32_t lowest_purpose_;
  std::uint32_t trouble_ = 0;
};

static_assert(sizeof(ballot) == 16, "numbers follow a ballot, and must be aligned");

}  // namespace hookline::detail
