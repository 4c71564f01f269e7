#pragma once

#include <hookline/checkpoint/detail/change_check.hpp>
#include <hookline/state/detail/fence.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

namespace hookline::detail {

inline void warn_of_unfenced_write(std::string_view name, std::string_view consequence) {
  log_warning(
      "'{}' is fenced, and was changed without a call of edit() in that step; {}saves now copy the state at once",
      printable(name), consequence);
}

/// The checksums of a fenced member at a boundary. They must still hold when it is next edited.
class member_check {
 public:
  /// `name` is that of the member's first entry in the whole state.
  member_check(fence& guard, std::string_view name) : guard_{&guard} {
    const auto entries = list();
    if (!entries.empty()) path_ = name.substr(0, name.size() - std::min(name.size(), entries.front().name.size()));
    layout_ = hash_of_layout(entries);
    checksums_ = entry_checksums{entries};
  }

  /// Compares the member with them, if that has not been done. It lists the member anew, since a write that went round
  /// the fence may have moved its memory.
  void compare() noexcept {
    const std::lock_guard lock{mutex_};
    if (guard_ == nullptr) return;
    try {
      const auto entries = list();
      const auto place = hash_of_layout(entries) == layout_ ? checksums_.find_change(entries) : 0;
      has_passed_ = !place;
      if (place) warn_of_unfenced_write(entries.empty() ? path_ : path_ + entries[*place].name, "");
    } catch (...) {
      log_warning("a fenced member could not be checked: {}", message_of(std::current_exception()));
    }
    guard_ = nullptr;
  }

  /// Leaves the member alone from here on.
  void cancel() noexcept {
    const std::lock_guard lock{mutex_};
    if (std::exchange(guard_, nullptr) != nullptr) has_passed_ = true;
  }

  [[nodiscard]] bool is_pending() noexcept {
    const std::lock_guard lock{mutex_};
    return guard_ != nullptr;
  }

  /// It must not be pending.
  [[nodiscard]] bool has_passed() const noexcept { return has_passed_; }

  [[nodiscard]] static bool covers(const state_entry& entry) noexcept {
    return entry.fence != nullptr && entry.frozen_version == 0 && can_read_parts(entry);
  }

 private:
  [[nodiscard]] std::vector<state_entry> list() const {
    auto entries = list_source(guard_->member());
    std::erase_if(entries, [this](const state_entry& entry) { return entry.fence != guard_ || !covers(entry); });
    return entries;
  }

  std::mutex mutex_;
  fence* guard_;
  std::string path_;
  std::uint64_t layout_ = 0;
  entry_checksums checksums_;
  bool has_passed_ = false;
};

/// Decides whether a launch's fences can be relied on. Its first save copies at once, and has the fenced members
/// checked whole from that boundary to their next edit. A step that writes round a fence is thus found whatever the
/// timing, and before any checkpoint depends on that fence.
class fence_check {
 public:
  fence_check() = default;
  fence_check(const fence_check&) = delete;
  ~fence_check() { abandon(); }

  /// Whether the save of this step may copy behind the step.
  [[nodiscard]] bool allows_late_copy(std::span<const state_entry> entries, std::int64_t step) {
    if (verdict_ != verdict::open) return verdict_ == verdict::trusted;
    if (!checks_.empty() && step != step_) {
      for (const auto& check : checks_) check->compare();
      verdict_ = have_all_passed() ? verdict::trusted : verdict::distrusted;
      checks_.clear();
      return verdict_ == verdict::trusted;
    }
    abandon();
    step_ = step;
    std::unordered_set<const fence*> seen;
    for (const auto& entry : entries) {
      if (verdict_ != verdict::open || !member_check::covers(entry) || !seen.insert(entry.fence).second) continue;
      entry.fence->close([check = checks_.emplace_back(std::make_shared<member_check>(*entry.fence, entry.name))] {
        check->compare();
      });
    }
    return false;
  }

  /// An edit that came before the steps began has proved nothing, since they may all use the reference that it gave.
  /// The next save then begins the check again.
  void begin_steps() noexcept {
    if (!std::ranges::all_of(checks_, [](const auto& check) { return check->is_pending(); })) abandon();
  }

  void distrust() noexcept { verdict_ = verdict::distrusted; }

  /// Drops the check that is under way, unless it has failed already.
  void abandon() noexcept {
    for (const auto& check : checks_) check->cancel();
    if (!have_all_passed()) distrust();
    checks_.clear();
  }

 private:
  enum class verdict : std::uint8_t { open, trusted, distrusted };

  [[nodiscard]] bool have_all_passed() const noexcept {
    return std::ranges::all_of(checks_, [](const auto& check) { return check->has_passed(); });
  }

  verdict verdict_ = verdict::open;
  std::int64_t step_ = 0;
  std::vector<std::shared_ptr<member_check>> checks_;
};

}  // namespace hookline::detail
