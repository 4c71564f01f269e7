#pragma once

#include <hookline/support/config.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <utility>

namespace hookline {

namespace detail {

using recording_condition = std::function<bool(std::int64_t)>;

HOOKLINE_PROCESS_WIDE inline constinit thread_local const recording_condition* innermost_condition = nullptr;

/// Asks the innermost condition, which must exist.
[[nodiscard]] bool innermost_condition_holds(std::int64_t step);

}  // namespace detail

/// While it lives, this thread's summaries are recorded only if the condition holds. The innermost scope decides.
class [[nodiscard]] record_summaries_if {
 public:
  /// Takes a bool, or a callable that is asked at each summary, with the step if it takes one.
  template <class Condition>
    requires std::predicate<Condition&, std::int64_t> || std::predicate<Condition&> || std::integral<Condition>
  explicit record_summaries_if(Condition condition)
      : condition_{[given = std::move(condition)]([[maybe_unused]] std::int64_t step) mutable -> bool {
          if constexpr (std::predicate<Condition&, std::int64_t>) {
            return given(step);
          } else if constexpr (std::predicate<Condition&>) {
            return given();
          } else {
            return given;
          }
        }},
        outer_{std::exchange(detail::innermost_condition, &condition_)} {}
  record_summaries_if(const record_summaries_if&) = delete;
  record_summaries_if& operator=(const record_summaries_if&) = delete;
  ~record_summaries_if();

 private:
  detail::recording_condition condition_;
  const detail::recording_condition* outer_;
};

/// While the result lives, this thread records every summary.
record_summaries_if always_record_summaries();

/// While the result lives, this thread records no summary.
record_summaries_if never_record_summaries();

/// While the result lives, this thread records the summaries whose step is a multiple of n. Throws unless n is
/// positive.
record_summaries_if record_summaries_every_n_steps(std::int64_t n);

/// Whether this thread would record a summary of that step. Outside any scope, it would.
[[nodiscard]] inline bool should_record_summaries(std::int64_t step = 0) {
  return detail::innermost_condition == nullptr || detail::innermost_condition_holds(step);
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/recording.ipp>
#endif
