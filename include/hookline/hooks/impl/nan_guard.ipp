#pragma once

#include <hookline/hooks/nan_guard.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

HOOKLINE_INLINE basic_nan_guard::basic_nan_guard() noexcept = default;

HOOKLINE_INLINE basic_nan_guard::basic_nan_guard(on_non_finite action) : action_{action} {}

HOOKLINE_INLINE basic_nan_guard::basic_nan_guard(std::function<void(const non_finite_error&)> change_course)
    : action_{on_non_finite::roll_back}, change_course_{std::move(change_course)} {}

HOOKLINE_INLINE basic_nan_guard::basic_nan_guard(const basic_nan_guard&) = default;
HOOKLINE_INLINE basic_nan_guard::basic_nan_guard(basic_nan_guard&&) noexcept = default;
HOOKLINE_INLINE basic_nan_guard& basic_nan_guard::operator=(const basic_nan_guard&) = default;
HOOKLINE_INLINE basic_nan_guard& basic_nan_guard::operator=(basic_nan_guard&&) noexcept = default;
HOOKLINE_INLINE basic_nan_guard::~basic_nan_guard() = default;

HOOKLINE_INLINE void basic_nan_guard::after_create_session(session_control& /*session*/, coordinator& /*coord*/) {
  unread_ = {};
  if (const auto cause = std::exchange(rolled_back_from_, {}); cause && change_course_) change_course_(*cause);
}

HOOKLINE_INLINE void basic_nan_guard::before_save(session_control& session) { read_deferred(session); }

HOOKLINE_INLINE void basic_nan_guard::end(session_control& session) {
  try {
    read_deferred(session);
  } catch (const rollback& too_late) {
    std::rethrow_exception(too_late.cause());
  }
}

HOOKLINE_INLINE non_finite_error basic_nan_guard::error_for(std::string_view key, std::int64_t step) {
  return {fmt::format("the output '{}' is not finite at step {}", key, step), std::string{key}, step};
}

HOOKLINE_BEGIN_NOINLINE_MEMBERS

[[HOOKLINE_NOINLINE]] HOOKLINE_INLINE void basic_nan_guard::stop_for(session_control& session, std::string_view key,
                                                                     std::int64_t step) noexcept {
  session.fail(error_for(key, step).what(), stop_reason::non_finite);
}

[[HOOKLINE_NOINLINE]] HOOKLINE_INLINE void basic_nan_guard::throw_for(std::string_view key, std::int64_t step) {
  if (action_ == on_non_finite::raise) throw error_for(key, step);
  rolled_back_from_ = error_for(key, step);
  throw rollback{std::make_exception_ptr(*rolled_back_from_)};
}

HOOKLINE_END_NOINLINE_MEMBERS

HOOKLINE_INLINE void basic_nan_guard::read_deferred(session_control& session) {
  if (const auto found = unread_.read()) respond(session, found->key, found->step);
}

HOOKLINE_INLINE void basic_nan_guard::begin(session_control& session) const {
  if (action_ == on_non_finite::roll_back) session.allow_rollbacks();
}

HOOKLINE_INLINE void basic_nan_guard::note_error(session_control& session, const failure& what,
                                                 std::span<const std::string_view> outputs) {
  if (action_ != on_non_finite::roll_back || !what.is<rollback>()) return;
  try {
    std::rethrow_exception(what.cause());
  } catch (const non_finite_error& found) {
    const auto entries = entries_of(session.saved_state());
    const auto is_named = [&](const state_entry& entry) { return entry.name == found.name(); };
    const bool is_guarded = std::find(outputs.begin(), outputs.end(), found.name()) != outputs.end();
    const bool is_earliest = !rolled_back_from_ || found.step() < rolled_back_from_->step();
    if (is_earliest && (is_guarded || std::any_of(entries.begin(), entries.end(), is_named))) {
      rolled_back_from_ = found;
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is another hook's roll-back.
  }
}

}  // namespace hookline
