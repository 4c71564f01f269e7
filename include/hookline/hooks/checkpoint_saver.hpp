#pragma once

#include <hookline/hooks/within_overhead.hpp>
#include <hookline/session/checkpointer.hpp>
#include <hookline/session/session.hpp>

#include <filesystem>
#include <optional>

namespace hookline {

/// Saves at a fresh start, on a cadence and at the end, always after every other hook has seen the step. The session
/// resumes from the directory. With an empty path it does nothing.
class checkpoint_saver {
 public:
  hookline::cadence cadence;

  explicit checkpoint_saver(std::filesystem::path directory, hookline::cadence when = every{seconds{600}},
                            store_options options = {});

  /// Saves as often as that share of the time pays for, and never waits for the save before.
  checkpoint_saver(std::filesystem::path directory, within_overhead pace, store_options options = {});

  checkpoint_saver(const checkpoint_saver& other);
  checkpoint_saver(checkpoint_saver&& other) noexcept;
  checkpoint_saver& operator=(const checkpoint_saver& other);
  checkpoint_saver& operator=(checkpoint_saver&& other) noexcept;
  ~checkpoint_saver();

  void begin(session_control& session) const;
  void after_create_session(session_control& session, coordinator& /*coord*/) const;
  void between_runs(session_control& session) const;

 private:
  /// The steps that are to be kept for good, or `never`.
  [[nodiscard]] hookline::cadence milestones() const;

  /// Whether the last save has been paid for. If not, it has the saver called when it is.
  [[nodiscard]] bool is_paid_for(session_control& session) const;

  std::filesystem::path directory_;
  store_options options_;
  std::optional<within_overhead> pace_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/checkpoint_saver.ipp>
#endif
