#pragma once

#include <hookline/hooks/checkpoint_saver.hpp>

#include <filesystem>
#include <memory>
#include <utility>

namespace hookline {

HOOKLINE_INLINE checkpoint_saver::checkpoint_saver(std::filesystem::path directory, hookline::cadence when,
                                                   store_options options)
    : cadence{directory.empty() ? never : when}, directory_{std::move(directory)}, options_{std::move(options)} {}

HOOKLINE_INLINE checkpoint_saver::checkpoint_saver(const checkpoint_saver&) = default;
HOOKLINE_INLINE checkpoint_saver::checkpoint_saver(checkpoint_saver&&) noexcept = default;
HOOKLINE_INLINE checkpoint_saver& checkpoint_saver::operator=(const checkpoint_saver&) = default;
HOOKLINE_INLINE checkpoint_saver& checkpoint_saver::operator=(checkpoint_saver&&) noexcept = default;
HOOKLINE_INLINE checkpoint_saver::~checkpoint_saver() = default;

HOOKLINE_INLINE void checkpoint_saver::begin(session_control& session) const {
  if (!directory_.empty()) session.save_with(std::make_shared<checkpointer>(directory_, options_));
}

HOOKLINE_INLINE void checkpoint_saver::between_runs(session_control& session) { session.request_save(); }

}  // namespace hookline
