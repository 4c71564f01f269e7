#pragma once

#include <hookline/session/checkpointer.hpp>
#include <hookline/session/session.hpp>

#include <filesystem>

namespace hookline {

/// Saves at a fresh start, on a cadence and at the end, always after every other hook has seen the step. The session
/// resumes from the directory. With an empty path it does nothing.
class checkpoint_saver {
 public:
  hookline::cadence cadence;

  explicit checkpoint_saver(std::filesystem::path directory, hookline::cadence when = every{seconds{600}},
                            store_options options = {});

  checkpoint_saver(const checkpoint_saver& other);
  checkpoint_saver(checkpoint_saver&& other) noexcept;
  checkpoint_saver& operator=(const checkpoint_saver& other);
  checkpoint_saver& operator=(checkpoint_saver&& other) noexcept;
  ~checkpoint_saver();

  void begin(session_control& session) const;

  static void between_runs(session_control& session);

 private:
  std::filesystem::path directory_;
  store_options options_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/checkpoint_saver.ipp>
#endif
