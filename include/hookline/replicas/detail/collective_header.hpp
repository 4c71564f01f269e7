#pragma once

#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/detail/fingerprint.hpp>
#include <hookline/session/run_result.hpp>

#include <algorithm>
#include <cstdint>

namespace hookline::detail {

/// What a collective is for.
enum class operation : std::uint8_t { start, gradients, mean, sum, barrier, save, recovery, report, close };

/// Replicas that enter a collective with different signatures are not doing the same thing.
[[nodiscard]] inline fingerprint signature_of(operation what) noexcept {
  return fingerprint{}.add(static_cast<int>(what));
}

/// Why a replica cannot do what the others are doing. The last in this list counts.
enum class fault : std::uint8_t { none, stop, recoverable, failed_stop, error };

/// What opens every collective. Since all open alike, a replica that has a fault can join whichever the others enter
/// next. Merged over the replicas, it is their decision.
class collective_header {
 public:
  enum flag : std::uint8_t { wants_barrier = 1, wants_save = 2, can_save = 4, bad_gradient = 8, declines = 16 };

  explicit collective_header(fingerprint signature = {}) noexcept
      : highest_signature_{signature.value()}, lowest_signature_{signature.value()} {}

  void set(flag which, bool value = true) noexcept { flags_ |= value ? which : 0; }
  void report(fault what, int rank) noexcept {
    fault_ = (static_cast<std::uint32_t>(what) << rank_bits) | (rank_mask - static_cast<std::uint32_t>(rank));
  }

  void merge(const collective_header& other) noexcept {
    highest_signature_ = std::max(highest_signature_, other.highest_signature_);
    lowest_signature_ = std::min(lowest_signature_, other.lowest_signature_);
    fault_ = std::max(fault_, other.fault_);
    reason = std::max(reason, other.reason);
    signal = std::max(signal, other.signal);
    flags_ |= other.flags_;
  }

  [[nodiscard]] bool has(flag which) const noexcept { return (flags_ & which) != 0; }
  [[nodiscard]] bool has_one_signature() const noexcept { return highest_signature_ == lowest_signature_; }
  [[nodiscard]] fault worst_fault() const noexcept { return static_cast<fault>(fault_ >> rank_bits); }
  /// The lowest rank that has the worst fault.
  [[nodiscard]] int faulty_rank() const noexcept { return static_cast<int>(rank_mask - (fault_ & rank_mask)); }

  stop_reason reason = stop_reason::none;
  std::uint8_t signal = 0;

 private:
  static constexpr std::uint32_t rank_bits = 28;
  static constexpr std::uint32_t rank_mask = (1U << rank_bits) - 1;

  std::uint16_t flags_ = 0;
  std::uint32_t highest_signature_;
  std::uint32_t lowest_signature_;
  std::uint32_t fault_ = 0;
};

static_assert(sizeof(collective_header) == 16, "numbers follow the header, and must be aligned");

}  // namespace hookline::detail
