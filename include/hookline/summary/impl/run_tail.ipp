#pragma once

#include <hookline/summary/detail/record_finder.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/run_tail.hpp>
#include <hookline/support/os/directory.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace hookline {

class run_tail::source {
 public:
  explicit source(const std::filesystem::path& directory)
      : directory_{detail::pinned(directory)}, names_{detail::names_in(directory_)} {
    std::erase_if(names_, [](const std::string& name) { return name.find("tfevents") == std::string::npos; });
    std::sort(names_.begin(), names_.end());
    std::error_code unknown;
    if (!names_.empty()) last_size_ = detail::size_at(directory_ / detail::as_path(names_.back()), unknown);
    open(names_.size());
  }

  void seek(std::int64_t step) {
    for (auto place = names_.size(); place-- > 0;) {
      open(place);
      if (const auto first = finder_ ? finder_->first_step() : std::nullopt; first && *first <= step) break;
    }
    if (finder_) offset_ = finder_->find(step);
  }

  [[nodiscard]] const event* next() {
    const auto record = next_record();
    if (!record) return nullptr;
    try {
      event_ = parse_event(record->payload);
    } catch (const error&) {
      event_ = {};
    }
    event_.step = record->step;
    return &event_;
  }

  bool skip_abandoned(std::int64_t step) {
    auto target = std::pair{place_, offset_};
    bool has_found = false;
    while (const auto record = next_record()) {
      if (!record->is_start || record->step > step) continue;
      target = {place_, offset_};
      has_found = true;
    }
    open(target.first);
    offset_ = target.second;
    return has_found;
  }

 private:
  void open(std::size_t place) {
    place_ = place;
    offset_ = 0;
    finder_.reset();
    if (place == names_.size() || !detail::is_file(directory_ / detail::as_path(names_[place]))) return;
    finder_.emplace(directory_ / detail::as_path(names_[place]),
                    place + 1 == names_.size() ? last_size_ : std::numeric_limits<std::uint64_t>::max());
  }

  [[nodiscard]] std::optional<detail::record_outline> next_record() {
    for (; place_ < names_.size(); open(place_ + 1)) {
      if (const auto record = finder_ ? finder_->at(offset_) : std::nullopt) {
        offset_ = record->end;
        return record;
      }
    }
    return std::nullopt;
  }

  std::filesystem::path directory_;
  std::vector<std::string> names_;
  std::uint64_t last_size_ = 0;  // Only the last file can still be growing.
  std::size_t place_ = 0;
  std::uint64_t offset_ = 0;
  std::optional<detail::record_finder> finder_;
  event event_;
};

HOOKLINE_INLINE run_tail::run_tail(const std::filesystem::path& directory)
    : source_{std::make_unique<source>(directory)} {}
HOOKLINE_INLINE run_tail::run_tail(run_tail&& other) noexcept = default;
HOOKLINE_INLINE run_tail& run_tail::operator=(run_tail&& other) noexcept = default;
HOOKLINE_INLINE run_tail::~run_tail() = default;

HOOKLINE_INLINE void run_tail::seek(std::int64_t step) { source_->seek(step); }
HOOKLINE_INLINE const event* run_tail::next() { return source_->next(); }
HOOKLINE_INLINE bool run_tail::skip_abandoned(std::int64_t step) { return source_->skip_abandoned(step); }

}  // namespace hookline
