#pragma once

#include <hookline/checkpoint/save_cost.hpp>
#include <hookline/support/duration.hpp>

namespace hookline {

/// A saver's cadence: as often as this share of the run's time pays for, by what the last save cost.
class within_overhead {
 public:
  /// No two saves are closer than this, to spare the disk.
  static constexpr seconds shortest_gap{10};

  /// It throws unless the share is more than 0 and less than 1.
  explicit within_overhead(double share);

  /// How long after the start of a save that cost this much the next one is due. The disk then rests nine tenths of the
  /// time.
  [[nodiscard]] seconds gap_after(const save_cost& cost) const noexcept;

 private:
  double share_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/within_overhead.ipp>
#endif
