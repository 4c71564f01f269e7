#pragma once

#include <hookline/checkpoint/detail/restore_from.hpp>
#include <hookline/debug/detail/last_good_checkpoint.hpp>
#include <hookline/debug/detail/name_pattern.hpp>
#include <hookline/debug/detail/number_text.hpp>
#include <hookline/debug/detail/tensor_collector.hpp>
#include <hookline/debug/hunt.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace hookline::detail {

struct hunter::search {
  explicit search(const hunt_options& options)
      : bad_step{options.bad_step.at_least(1, "the hunt's bad_step")},
        start{last_good_checkpoint(options.checkpoint_dir, bad_step)} {
    if (!options.ignore.empty()) ignored.emplace(options.ignore);
    result.restored_step = start.step;
  }

  /// Fills in the result, if one of the tensors is not finite.
  void look_through(const step_tensors& seen) {
    const auto found = std::find_if(seen.tensors.begin(), seen.tensors.end(), has_inf_or_nan);
    if (found == seen.tensors.end()) return;
    const auto& view = found->value.view();
    const auto flat = *first_non_finite(view);
    result.origin = {step, found->name, unravel(static_cast<std::int64_t>(flat), view.shape), found->source};
    result.message =
        fmt::format("Replayed from step {}. The first value that is not finite comes in step {}:\n  {} holds {}",
                    start.step, step, introduce(*found), number_and_place(view, flat));
    if (found != seen.tensors.begin()) {
      result.message += fmt::format("\n  {} comes just before it, and is finite", introduce(*std::prev(found)));
    }
    if (found->source.empty() && !found->name.starts_with(feeds_group)) {
      result.message += "\nTo come closer to the cause, pass more of the step's tensors to step.watch.";
    }
  }

  [[nodiscard]] static std::string introduce(const debug_tensor& tensor) {
    return printable(fmt::format("'{}' ({}{}{})", tensor.name, describe(tensor.value.view()),
                                 tensor.source.empty() ? "" : ", watched at ", tensor.source));
  }

  std::int64_t bad_step;
  good_checkpoint start;
  std::optional<name_pattern> ignored;
  std::int64_t step = 0;
  hunt_result result;
};

HOOKLINE_INLINE hunter::hunter(const hunt_options& options) : search_{std::make_unique<search>(options)} {}

HOOKLINE_INLINE hunter::~hunter() = default;

HOOKLINE_INLINE session_options hunter::options_for_session() const {
  return {.initial_step = search_->start.step, .recovery = no_recovery, .logs_start = false};
}

HOOKLINE_INLINE void hunter::begin(session_control& session) const {
  restore_from(search_->start.contents, session.saved_state(), true, 0);
}

HOOKLINE_INLINE void hunter::after_create_session(session_control& session, coordinator& /*coord*/) {
  if (!session.options().checkpoint_dir.empty()) fail("a hunt must not save; leave the checkpoint_saver out");
}

HOOKLINE_INLINE void hunter::on_error(session_control& session, const failure& /*thrown*/) {
  if (search_->step > search_->start.step && !search_->result.origin) examine(session);
}

HOOKLINE_INLINE bool hunter::wants_tensor(std::string_view name) const {
  const auto& excused = search_->start.non_finite;
  const bool was_never_finite =
      name.starts_with(state_group) && std::find(excused.begin(), excused.end(), without_group(name)) != excused.end();
  return !was_never_finite && !(search_->ignored && search_->ignored->matches(name));
}

HOOKLINE_INLINE hunt_result hunter::follow(function_ref<void()> replay) {
  try {
    replay();
  } catch (...) {
    if (!search_->result.origin) throw;
  }
  if (!search_->result.origin) {
    search_->result.message = fmt::format(
        "Replayed from step {} to step {}, and everything was finite. If the run failed there, its step depends on "
        "something outside the state, or on a hook that the replay lacks.",
        search_->start.step, std::max(search_->step, search_->start.step));
  }
  return search_->result;
}

HOOKLINE_INLINE void hunter::start_step(std::int64_t step) {
  collector().clear();
  search_->step = step;
}

HOOKLINE_INLINE bool hunter::examine(const session_control& session) {
  const auto is_wanted = [this](std::string_view name) { return wants_tensor(name); };
  search_->look_through(collector().with_state(session.saved_state(), search_->step, is_wanted));
  return search_->result.origin || search_->step >= search_->bad_step;
}

}  // namespace hookline::detail
