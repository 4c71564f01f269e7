#pragma once

#include <hookline/summary/recording.hpp>
#include <hookline/support/error.hpp>

#include <cstdint>

namespace hookline {

HOOKLINE_INLINE bool detail::innermost_condition_holds(std::int64_t step) { return (*innermost_condition)(step); }

HOOKLINE_INLINE record_summaries_if::~record_summaries_if() { detail::innermost_condition = outer_; }

HOOKLINE_INLINE record_summaries_if always_record_summaries() { return record_summaries_if{true}; }

HOOKLINE_INLINE record_summaries_if never_record_summaries() { return record_summaries_if{false}; }

HOOKLINE_INLINE record_summaries_if record_summaries_every_n_steps(std::int64_t n) {
  if (n <= 0) detail::fail("record_summaries_every_n_steps needs a positive period, and was given {}", n);
  return record_summaries_if{[n](std::int64_t step) { return step % n == 0; }};
}

}  // namespace hookline
