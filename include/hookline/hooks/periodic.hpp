#pragma once

#include <hookline/session/cadence.hpp>

#include <concepts>
#include <utility>

namespace hookline {

/// Makes a hook of `work()` or `work(session)`, which runs between steps on a cadence.
template <std::move_constructible Work>
class periodic {
 public:
  hookline::cadence cadence;

  periodic(hookline::cadence when, Work work) : cadence{when}, work_{std::move(work)} {}

  void between_runs([[maybe_unused]] auto& session) {
    if constexpr (std::invocable<Work&>) {
      work_();
    } else {
      work_(session);
    }
  }

 private:
  Work work_;
};

}  // namespace hookline
