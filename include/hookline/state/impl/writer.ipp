#pragma once

#include <hookline/state/writer.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

HOOKLINE_INLINE state_writer::state_writer(std::vector<state_entry>& entries, text_map* settings)
    : entries_{entries}, settings_{settings} {}

HOOKLINE_INLINE state_writer::~state_writer() {
  entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(count_), entries_.end());
}

HOOKLINE_INLINE void state_writer::add_to_order(const std::string& key) { ((*orders_)[path()] += key) += '\n'; }

HOOKLINE_INLINE void state_writer::add_setting(const std::string& name, const std::string& value) {
  if (settings_ != nullptr) (*settings_)[name] = value;
}

HOOKLINE_INLINE state_entry& state_writer::add(const tensor_view& view, const detail::tensor_access& access) {
  auto& entry = count_ < entries_.size() ? entries_[count_] : entries_.emplace_back();
  ++count_;
  entry.name = path();
  entry.view = view;
  entry.device_address = nullptr;
  entry.may_hold_nan = is_marked(detail::mark::may_hold_nan);
  entry.placement = is_marked(detail::mark::own_copy) ? placement::own_copy : placement::shared;
  if (is_marked(detail::mark::per_replica)) entry.placement = placement::per_replica;
  entry.is_hyperparameter = is_marked(detail::mark::hyperparameter);
  entry.is_fixed = is_marked(detail::mark::fixed);
  entry.is_random = is_marked(detail::mark::random);
  entry.changes_at_any_time = is_marked(detail::mark::changes_at_any_time) || is_marked(detail::mark::own_copy) ||
                              entry.is_hyperparameter || entry.is_random;
  entry.frozen_version = 0;
  entry.access = access;
  entry.reader = nullptr;
  entry.fence = nullptr;
  entry.owner.reset();
  return entry;
}

HOOKLINE_INLINE void state_writer::add_text(std::string text) {
  const auto kept = std::make_shared<const std::string>(std::move(text));
  add({dtype::u8, {kept->size()}, kept->data()}, {.read_only = true}).owner = kept;
}

HOOKLINE_INLINE void state_writer::write_kept(detail::state_source source, const void* kept,
                                              void (*destroy)(const void*)) {
  const std::shared_ptr<const void> owner{kept, destroy};
  for (auto& entry : write_and_list(source)) {
    if (!entry.owner) entry.owner = owner;
  }
}

HOOKLINE_INLINE std::span<state_entry> state_writer::write_and_list(detail::state_source source) {
  const auto first = count_;
  source.save(source.object, *this);
  return {entries_.data() + first, count_ - first};
}

HOOKLINE_INLINE void state_writer::add_placeholder(std::string_view name) {
  const auto inside = enter(name);
  add({dtype::u8, {0}, nullptr});
}

HOOKLINE_INLINE std::span<const state_entry> state_writer::entries() const noexcept {
  return {entries_.data(), count_};
}

}  // namespace hookline
