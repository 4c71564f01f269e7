#pragma once

#include <hookline/state/reader.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

HOOKLINE_INLINE state_reader::state_reader(std::span<const state_entry> saved, detail::restore_rules rules)
    : index_{detail::index_by_name(saved)}, as_saved_(saved.size()), first_{saved.data()}, rules_{rules} {
  for (std::size_t i = 0; i < index_.size(); ++i) as_saved_[place_of(index_[i])] = i;
}

HOOKLINE_INLINE state_reader::~state_reader() = default;

HOOKLINE_INLINE const tensor_view* state_reader::find(std::string_view name) {
  const auto inside = enter(name);
  const auto* saved = here();
  return saved != nullptr ? &saved->entry->view : nullptr;
}

HOOKLINE_INLINE bool state_reader::contains(std::string_view name) {
  const auto inside = enter(name);
  return here() != nullptr || !below().empty();
}

HOOKLINE_INLINE bool state_reader::has_value() {
  return here() != nullptr || below().size() > (find(detail::empty_element) != nullptr ? 1U : 0U);
}

HOOKLINE_INLINE std::vector<std::string> state_reader::names() {
  const auto listed = list(false);
  return {listed.begin(), listed.end()};
}

HOOKLINE_INLINE std::vector<std::string> state_reader::children() {
  const auto listed = list(true);
  return {listed.begin(), listed.end()};
}

HOOKLINE_INLINE std::vector<std::string_view> state_reader::list(bool first_steps) {
  std::vector<std::string_view> listed;
  const auto stem_size = stem().size();
  for (const auto* saved : below()) {
    const auto name = saved->name.substr(stem_size);
    const auto step = first_steps ? name.substr(0, name.find('.')) : name;
    if (!detail::is_placeholder(step, saved->entry->view)) listed.push_back(step);
  }
  // Steps may be out of order where names are not: "a-b" sorts between "a" and "a.x".
  if (!std::is_sorted(listed.begin(), listed.end())) std::sort(listed.begin(), listed.end());
  listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
  return listed;
}

HOOKLINE_INLINE const tensor_view* state_reader::take(const tensor_view& expected) {
  auto* saved = here();
  if (saved == nullptr) {
    findings_.missing.push_back(path());
    if (!is_partial()) refuse(fmt::format("expected {}, found nothing", describe(expected)));
    return nullptr;
  }
  saved->is_taken = true;
  next_ = place_of(*saved) + 1;
  return &saved->entry->view;
}

HOOKLINE_INLINE std::vector<state_entry> state_reader::take_all() {
  std::vector<std::size_t> places;
  for (auto* saved : below()) {
    saved->is_taken = true;
    places.push_back(place_of(*saved));
  }
  std::sort(places.begin(), places.end());
  std::vector<state_entry> taken;
  const auto stem_size = stem().size();
  for (const auto place : places) {
    const auto name = std::string_view{first_[place].name}.substr(stem_size);
    if (name != detail::empty_element && name != detail::empty_value) taken.emplace_back(first_[place]).name = name;
  }
  return taken;
}

HOOKLINE_INLINE void state_reader::skip() {
  if (auto* saved = here()) saved->is_taken = true;
  for (auto* saved : below()) saved->is_taken = true;
}

HOOKLINE_INLINE void state_reader::refuse(std::string_view reason) {
  if (auto* saved = here()) saved->is_refused = true;
  findings_.problems.push_back(fmt::format("{}: {}", path().empty() ? "the state" : path(), reason));
}

HOOKLINE_INLINE void state_reader::refuse(const tensor_view& expected, const tensor_view& found) {
  refuse(fmt::format("expected {}, found {}", describe(expected), describe(found)));
}

HOOKLINE_INLINE void state_reader::begin_commit() noexcept {
  is_committing_ = true;
  next_ = 0;
}

HOOKLINE_INLINE std::span<const detail::saved_entry> state_reader::index() const noexcept {
  return {index_.data(), index_.size()};
}

HOOKLINE_INLINE std::size_t state_reader::place_of(const detail::saved_entry& saved) const noexcept {
  return static_cast<std::size_t>(saved.entry - first_);
}

HOOKLINE_INLINE detail::saved_entry* state_reader::here() {
  if (next_ < as_saved_.size() && first_[next_].name == path()) return &index_[as_saved_[next_]];
  const auto found = detail::first_not_before(index_, path());
  return found != index_.end() && found->name == path() ? &*found : nullptr;
}

HOOKLINE_INLINE std::vector<detail::saved_entry*> state_reader::below() {
  std::vector<detail::saved_entry*> found;
  const auto start = stem();
  for (auto at = detail::first_not_before(index_, start); at != index_.end() && at->name.starts_with(start); ++at) {
    if (!start.empty() || !at->name.starts_with(detail::reserved_prefix)) found.push_back(&*at);
  }
  return found;
}

HOOKLINE_INLINE bool state_reader::resizes() const noexcept {
  if (rules_.resize || is_marked(detail::mark::resizable)) return true;
  if (rules_.start == nullptr) return false;
  const auto& [renamed, reshaped] = *rules_.start;
  for (auto name = std::lower_bound(renamed.begin(), renamed.end(), path());
       name != renamed.end() && name->starts_with(path()); ++name) {
    if (detail::is_within(*name, path())) return false;
  }
  return !std::binary_search(reshaped.begin(), reshaped.end(), path());
}

HOOKLINE_INLINE bool state_reader::keeps_names() const noexcept { return rules_.start != nullptr && !resizes(); }

}  // namespace hookline
