#pragma once

#include <hookline/session/checkpointer.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <utility>

namespace hookline {

HOOKLINE_INLINE checkpointer::checkpointer() noexcept = default;

HOOKLINE_INLINE checkpointer::checkpointer(std::filesystem::path directory, store_options options)
    : directory_{std::move(directory)}, options_{std::move(options)} {}

HOOKLINE_INLINE checkpointer::~checkpointer() = default;

HOOKLINE_INLINE void checkpointer::open(std::function<void()> on_failure) {
  if (is_open()) detail::fail("the checkpointer of '{}' is in use by another session", directory_.native());
  saved_step_.reset();
  auto options = options_;
  options.on_failure = [own = options_.on_failure, given = std::move(on_failure)] {
    if (own) own();
    if (given) given();
  };
  store_.emplace(directory_, std::move(options));
}

HOOKLINE_INLINE bool checkpointer::is_open() const noexcept { return store_.has_value(); }

HOOKLINE_INLINE std::optional<restored> checkpointer::restore(state_ref target,
                                                              const std::filesystem::path& other_directory,
                                                              restore_options options) {
  const auto restore_from = [&](const std::filesystem::path& directory, bool holds_lock) {
    options.set_damaged_aside = holds_lock;
    auto found = restore_latest(directory, target, options);
    if (found) detail::log_info("resuming at step {} from '{}'", found->step, found->path.native());
    return found;
  };
  if (auto own = is_open() ? restore_from(directory_, true) : std::nullopt) {
    saved_step_ = own->step;
    saved_scores_ = own->metadata.scores;
    return own;
  }
  saved_step_.reset();
  if (other_directory.empty() || (is_open() && other_directory == directory_)) return std::nullopt;
  return restore_from(other_directory, false);
}

HOOKLINE_INLINE void checkpointer::begin_save(state_ref source, save_request request) {
  if (!is_open()) detail::fail("a checkpointer must be open to save");
  if (saved_step_ != request.step) saved_scores_.clear();
  for (const auto& earlier : saved_scores_) {
    const auto replaces_it = [&](const score& given) { return given.name == earlier.name; };
    if (std::none_of(request.scores.begin(), request.scores.end(), replaces_it)) request.scores.push_back(earlier);
  }
  const auto step = request.step;
  auto scores = request.scores;
  store_->save(source, std::move(request));
  saved_step_ = step;
  saved_scores_ = std::move(scores);
}

HOOKLINE_INLINE void checkpointer::wait() {
  if (is_open()) store_->wait();
}

HOOKLINE_INLINE void checkpointer::finish() { wait(); }

HOOKLINE_INLINE void checkpointer::rethrow_failure() {
  if (is_open()) store_->rethrow_failure();
}

HOOKLINE_INLINE void checkpointer::close() {
  try {
    wait();
  } catch (...) {
    store_.reset();
    throw;
  }
  store_.reset();
}

}  // namespace hookline
