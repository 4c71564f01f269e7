#pragma once

#include <hookline/session/keys.hpp>
#include <hookline/session/probes.hpp>
#include <hookline/session/session.hpp>
#include <hookline/tensor/traits.hpp>

#include <type_traits>

namespace hookline {

/// On a cadence, and on a run's first step and its announced last one, writes each scalar output under its key and lets
/// `step.summary()` record.
class summary_saver : public summary_trigger {
 public:
  using fetches = scalar_outputs;

  hookline::cadence cadence;

  explicit summary_saver(hookline::cadence when = every_steps{100}) : cadence{when} {}

  /// With nowhere to write, no summary is worked out.
  void begin(auto& session) {
    if (!session.writer().is_on()) cadence = never;
  }

  void after_create_session(session_control& session, coordinator& /*coord*/) const {
    session.wake_at_first_step(cadence);
  }

  static void after_run(auto& step, const auto& values) {
    values.for_each([&](auto key, const auto& value) {
      if (is_one_real(value)) step.summary().scalar(key.name, value);
    });
  }

 private:
  template <tensor T>
  [[nodiscard]] static bool is_one_real([[maybe_unused]] const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return true;
    } else {
      const auto view = view_of(value);
      return view.size() == 1 && view.type != dtype::c64;
    }
  }
};

}  // namespace hookline
