#pragma once

#include <hookline/session/keys.hpp>
#include <hookline/session/session.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <concepts>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

namespace hookline {

/// All of resume_check that does not depend on the keys.
class basic_resume_check {
 public:
  /// It is due only on the first step after a restore, and where there is something to compare.
  static constexpr hookline::cadence cadence{never};

  basic_resume_check(const basic_resume_check& other);
  basic_resume_check(basic_resume_check&& other) noexcept;
  basic_resume_check& operator=(const basic_resume_check& other);
  basic_resume_check& operator=(basic_resume_check&& other) noexcept;
  ~basic_resume_check();

  void begin(auto& session) {
    if constexpr (std::derived_from<std::remove_reference_t<decltype(session.writer())>, session_writer>) {
      begin_with(session, &session.writer());
    } else {
      begin_with(session, nullptr);
    }
  }

  void after_create_session(session_control& session, coordinator& /*coord*/);

  /// Whether the coming step has an earlier value of this output.
  [[nodiscard]] bool fetches_now(std::string_view output) const noexcept;

  void between_runs(session_control& session);

  void end(session_control& session);

 protected:
  basic_resume_check(std::span<const std::string_view> names, hookline::cadence summaries) noexcept;

  /// Notes an output of the step that has just been taken.
  void observe(std::string_view name, double value);

 private:
  class comparison;

  void begin_with(session_control& session, session_writer* writer);

  std::span<const std::string_view> names_;
  hookline::cadence summaries_;
  std::shared_ptr<comparison> comparison_;
};

/// Checks a resumed run against the launch that was killed. On the steps that it takes again, it compares "loss" and
/// these outputs with what that launch's summary_saver wrote. It says how many values matched, or warns of the first
/// that did not, or says that it had nothing to check. It never fails a run, and it is silent unless the session
/// `repeats_earlier_steps`.
template <key_name... Names>
class resume_check : public basic_resume_check {
 public:
  /// Those of the named outputs that a summary_saver writes.
  struct fetches {
    using required = keys<>;

    template <key_name Name, class T>
    static constexpr bool wants = keys<"loss", Names.text...>::template wants<Name> && scalar_outputs::wants<Name, T>;
  };

  /// Given the summary_saver's cadence, it leaves out other steps, where something else may have used the same tags.
  explicit resume_check(hookline::cadence summaries = every_steps{1}) noexcept
      : basic_resume_check{keys<"loss", Names.text...>::names, summaries} {}

  void after_run(auto& /*step*/, const auto& values) {
    values.for_each([this]<class T>(auto key, const T& value) {
      if (!fetches_now(key.name)) return;
      if constexpr (!std::is_arithmetic_v<T>) {
        if (const auto view = view_of(value); view.size() != 1 || view.type == dtype::c64) return;
      }
      observe(key.name, scalar_value(value));
    });
  }
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/resume_check.ipp>
#endif
