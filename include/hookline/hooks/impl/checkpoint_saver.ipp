#pragma once

#include <hookline/hooks/checkpoint_saver.hpp>

#include <filesystem>
#include <memory>
#include <utility>

namespace hookline {

HOOKLINE_INLINE checkpoint_saver::checkpoint_saver(std::filesystem::path directory, hookline::cadence when,
                                                   store_options options)
    : cadence{directory.empty() ? never : when}, directory_{std::move(directory)}, options_{std::move(options)} {}

HOOKLINE_INLINE checkpoint_saver::checkpoint_saver(std::filesystem::path directory, within_overhead pace,
                                                   store_options options)
    : checkpoint_saver{std::move(directory), every{within_overhead::shortest_gap}, std::move(options)} {
  pace_ = pace;
}

HOOKLINE_INLINE checkpoint_saver::checkpoint_saver(const checkpoint_saver&) = default;
HOOKLINE_INLINE checkpoint_saver::checkpoint_saver(checkpoint_saver&&) noexcept = default;
HOOKLINE_INLINE checkpoint_saver& checkpoint_saver::operator=(const checkpoint_saver&) = default;
HOOKLINE_INLINE checkpoint_saver& checkpoint_saver::operator=(checkpoint_saver&&) noexcept = default;
HOOKLINE_INLINE checkpoint_saver::~checkpoint_saver() = default;

HOOKLINE_INLINE void checkpoint_saver::begin(session_control& session) const {
  if (!directory_.empty()) session.save_with(std::make_shared<checkpointer>(directory_, options_));
}

HOOKLINE_INLINE void checkpoint_saver::after_create_session(session_control& session, coordinator& /*coord*/) const {
  session.wake_at(milestones().first_after(session.global_step()));
}

HOOKLINE_INLINE void checkpoint_saver::between_runs(session_control& session) const {
  const auto step = session.global_step();
  session.wake_at(milestones().first_after(step));
  if (!pace_ || milestones().first_after(step - 1) == step || is_paid_for(session)) session.request_save();
}

HOOKLINE_INLINE cadence checkpoint_saver::milestones() const {
  if (options_.keep_every_steps <= 0 || directory_.empty()) return never;
  return every_steps{options_.keep_every_steps};
}

HOOKLINE_INLINE bool checkpoint_saver::is_paid_for(session_control& session) const {
  const auto cost = session.last_save_cost();
  if (!cost) return false;
  const auto due = cost->began + pace_->gap_after(*cost);
  if (session.clock().now() >= due) return true;
  session.wake_at(due);
  return false;
}

}  // namespace hookline
