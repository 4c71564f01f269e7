#pragma once

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/session/control.hpp>
#include <hookline/support/count.hpp>

#include <filesystem>
#include <utility>

namespace hookline {

struct saver_options {
  count max_to_keep = 5;      ///< 0 keeps them all.
  seconds keep_every{0};      ///< Also keeps one checkpoint for each such stretch of time. 0 keeps none.
  bool in_background = true;  ///< If not, the run waits for each save, and the state is never copied.
};

/// Saves at a fresh start, on a cadence and at the end, always after every other hook has seen the step. The session
/// resumes from the directory. With an empty path it does nothing.
class checkpoint_saver {
 public:
  hookline::cadence cadence;

  explicit checkpoint_saver(std::filesystem::path directory, hookline::cadence when = every{seconds{600}},
                            saver_options options = {})
      : cadence{directory.empty() ? never : when}, directory_{std::move(directory)}, options_{options} {}

  void begin(session_control& session) const {
    store_options keeping;
    keeping.max_to_keep = options_.max_to_keep.at_least(0, "max_to_keep");
    keeping.keep_every = options_.keep_every;
    keeping.in_background = options_.in_background;
    if (!directory_.empty()) session.save_to(directory_, std::move(keeping));
  }

  static void between_runs(session_control& session) { session.request_save(); }

 private:
  std::filesystem::path directory_;
  saver_options options_;
};

}  // namespace hookline
