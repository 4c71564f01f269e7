#pragma once

#include <hookline/session/checkpointer.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <system_error>
#include <utility>

namespace hookline {

struct checkpointer::pin {
  std::filesystem::path given;
  std::filesystem::path absolute;
};

HOOKLINE_INLINE checkpointer::checkpointer() noexcept = default;

HOOKLINE_INLINE checkpointer::checkpointer(std::filesystem::path directory, store_options options)
    : directory_{std::move(directory)}, options_{std::move(options)} {}

HOOKLINE_INLINE checkpointer::~checkpointer() = default;

HOOKLINE_INLINE std::filesystem::path checkpointer::held_directory() {
  if (!is_open()) detail::fail("a checkpointer must be open to hold a directory");
  const auto& held = store_->held_directory();
  std::error_code ignored;
  return std::filesystem::absolute(directory_, ignored) == held ? directory_ : held;
}

HOOKLINE_INLINE std::filesystem::path checkpointer::resolve(const std::filesystem::path& directory) {
  if (directory.empty() || directory.is_absolute()) return directory;
  for (const auto& [given, absolute] : pins_) {
    std::error_code ignored;
    if (given == directory) return std::filesystem::absolute(given, ignored) == absolute ? given : absolute;
  }
  detail::retry(options_.retry_final_for, [&] { pins_.push_back({directory, detail::pinned(directory)}); });
  return directory;
}

HOOKLINE_INLINE void checkpointer::open(std::function<void()> on_failure) {
  if (is_open()) detail::fail("the checkpointer of '{}' is in use by another session", detail::path_text(directory_));
  saved_step_.reset();
  auto options = options_;
  options.on_failure = [own = options_.on_failure, given = std::move(on_failure)] {
    if (own) own();
    if (given) given();
  };
  store_.reset(new checkpoint_store{resolve(directory_), std::move(options), true});
}

HOOKLINE_INLINE bool checkpointer::is_open() const noexcept { return store_ != nullptr; }

HOOKLINE_INLINE std::optional<restored> checkpointer::restore(state_ref target,
                                                              const std::filesystem::path& other_directory,
                                                              restore_options options) {
  const auto restore_from = [&](const std::filesystem::path& directory, bool holds_lock) {
    options.set_damaged_aside = holds_lock;
    std::optional<restored> found;
    detail::retry(options_.retry_final_for, [&] { found = restore_latest(directory, target, options); });
    if (found) detail::log_info("resuming at step {} from '{}'", found->step, detail::path_text(found->path));
    return found;
  };
  const auto other = resolve(other_directory);
  if (is_open()) store_->mend_frozen(detail::state_source::of(target));
  if (auto own = is_open() ? restore_from(held_directory(), true) : std::nullopt) {
    saved_step_ = own->step;
    saved_scores_ = own->metadata.scores;
    return own;
  }
  saved_step_.reset();
  if (other.empty()) return std::nullopt;
  // Its own directory's name may have passed to another job, whose checkpoints are not this run's.
  if (is_open() && (other_directory == directory_ || detail::is_same_place(other, resolve(directory_)))) {
    return std::nullopt;
  }
  return restore_from(other, false);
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

HOOKLINE_INLINE bool checkpointer::finish_copy() { return !is_open() || store_->finish_copy(); }

HOOKLINE_INLINE bool checkpointer::check_frozen(state_ref source) { return !is_open() || store_->check_frozen(source); }

HOOKLINE_INLINE std::optional<save_cost> checkpointer::last_cost() const {
  return is_open() ? store_->last_cost() : save_cost{};
}

HOOKLINE_INLINE void checkpointer::begin_steps() noexcept {
  if (is_open()) store_->begin_steps();
}

HOOKLINE_INLINE void checkpointer::wait() {
  if (is_open()) store_->wait();
}

HOOKLINE_INLINE void checkpointer::finish() {
  if (is_open()) store_->finish();
}

HOOKLINE_INLINE void checkpointer::rethrow_failure() {
  if (is_open()) store_->rethrow_failure();
}

HOOKLINE_INLINE void checkpointer::close() {
  if (const auto store = std::move(store_)) store->close();
}

}  // namespace hookline
