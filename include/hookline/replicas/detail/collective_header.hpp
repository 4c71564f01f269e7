#pragma once

#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/detail/fingerprint.hpp>
#include <hookline/replicas/detail/part_weight.hpp>
#include <hookline/session/run_result.hpp>

#include <algorithm>
#include <cstdint>

namespace hookline::detail {

/// What a collective is for.
enum class operation : std::uint8_t {
  start,
  roll_call,
  gradients,
  sum,
  metrics,
  barrier,
  comparison,
  save,
  saved,
  recovery,
  report,
  close
};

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
  enum flag : std::uint16_t {
    wants_barrier = 1U << 0U,
    wants_roll_call = 1U << 1U,  ///< Its input may end before the next step.
    wants_save = 1U << 2U,
    can_save = 1U << 3U,
    bad_gradient = 1U << 4U,
    declines = 1U << 5U,
    states_differ = 1U << 6U,

    // Between two steps, a replica takes part in what others do there, and then goes back to its own collective.
    is_between_steps = 1U << 7U,
    is_busy = 1U << 8U,  ///< It is not between steps.
    sums = 1U << 9U,
    gathers = 1U << 10U,
    has_metrics = 1U << 11U,
    offers_metrics = 1U << 12U,  ///< It has metrics, and will keep them for later if any replica is busy.
  };

  explicit collective_header(fingerprint signature = {}) noexcept
      : highest_signature_{signature.value()}, lowest_signature_{signature.value()} {}

  void set(flag which, bool value = true) noexcept {
    if (value) flags_ |= which;
  }
  void report(fault what, int rank) noexcept {
    fault_ = (static_cast<std::uint32_t>(what) << rank_bits) | (rank_mask - static_cast<std::uint32_t>(rank));
  }

  part_weight::factors merge(const collective_header& other) noexcept {
    set(states_differ, state_checksum != 0 && other.state_checksum != 0 && state_checksum != other.state_checksum);
    state_checksum = std::max(state_checksum, other.state_checksum);
    sum_length = std::max(sum_length, other.sum_length);
    highest_signature_ = std::max(highest_signature_, other.highest_signature_);
    lowest_signature_ = std::min(lowest_signature_, other.lowest_signature_);
    fault_ = std::max(fault_, other.fault_);
    reason = std::max(reason, other.reason);
    signal = std::max(signal, other.signal);
    flags_ |= other.flags_;
    return weight.merge(other.weight);
  }

  [[nodiscard]] bool has(flag which) const noexcept { return (flags_ & which) != 0; }
  [[nodiscard]] bool has_one_signature() const noexcept { return highest_signature_ == lowest_signature_; }
  /// Whether the replicas can go on, even if their signatures differ.
  [[nodiscard]] bool is_compatible() const noexcept {
    const bool has_joint_work = has(sums) || has(gathers) || has(has_metrics);
    return has_one_signature() || has(offers_metrics) || (has_joint_work && !has(is_busy));
  }
  [[nodiscard]] fault worst_fault() const noexcept { return static_cast<fault>(fault_ >> rank_bits); }
  /// The lowest rank that has the worst fault.
  [[nodiscard]] int faulty_rank() const noexcept { return static_cast<int>(rank_mask - (fault_ & rank_mask)); }

  part_weight weight;
  std::uint32_t state_checksum = 0;  ///< Of the shared state, or 0 from a replica that has none to compare.
  std::uint32_t sum_length = 0;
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

static_assert(sizeof(collective_header) == 48, "numbers follow the header, and must be aligned");

}  // namespace hookline::detail
