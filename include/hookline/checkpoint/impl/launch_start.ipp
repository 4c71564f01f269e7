#pragma once

#include <hookline/checkpoint/detail/start_lines.hpp>
#include <hookline/checkpoint/launch_start.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

namespace detail {

[[nodiscard]] inline std::size_t hash_of_name(const state_entry& entry) { return std::hash<std::string>{}(entry.name); }

[[nodiscard]] inline const void* address_of(const state_entry& entry) {
  return entry.view.data != nullptr ? entry.view.data : entry.device_address;
}

}  // namespace detail

HOOKLINE_INLINE launch_start::launch_start() noexcept = default;
HOOKLINE_INLINE launch_start::launch_start(launch_start&&) noexcept = default;
HOOKLINE_INLINE launch_start& launch_start::operator=(launch_start&&) noexcept = default;
HOOKLINE_INLINE launch_start::~launch_start() = default;

HOOKLINE_INLINE launch_start::launch_start(state_ref model) {
  std::string layout;
  std::vector<state_entry> entries;
  list_entries(model, entries, &settings_);
  for (const auto& entry : entries) {
    layout = name_of(entry.view.type);
    for (const auto length : entry.view.shape) (layout += ' ') += std::to_string(length);
    detail::append_line(text_, detail::start_line::entry, entry.name, layout);
    if (entry.is_fixed) fixed_names_.push_back(detail::hash_of_name(entry));
    if (!entry.is_hyperparameter) continue;
    std::string bytes(entry.view.size_bytes(), '\0');
    entry.copy_to(std::as_writable_bytes(std::span{bytes}));
    detail::append_line(text_, detail::start_line::hyperparameter, entry.name, bytes);
  }
  std::sort(fixed_names_.begin(), fixed_names_.end());
}

HOOKLINE_INLINE void launch_start::add_arguments(std::string_view path, std::string_view arguments) {
  detail::append_line(text_, detail::start_line::arguments, path, arguments);
}

HOOKLINE_INLINE void launch_start::add_filled(state_ref model, state_ref member) {
  // The member's path is what stands before its own name for an entry, in the model's name for the same memory.
  const auto inner = entries_of(member);
  const auto known = std::find_if(inner.begin(), inner.end(), [](const state_entry& entry) {
    return entry.view.size() != 0 && !entry.access.read_only && detail::address_of(entry) != nullptr;
  });
  if (known == inner.end()) return;
  for (const auto& entry : entries_of(model)) {
    if (detail::address_of(entry) != detail::address_of(*known) || !entry.name.ends_with(known->name)) continue;
    auto path = std::string_view{entry.name}.substr(0, entry.name.size() - known->name.size());
    if (path.ends_with('.')) path.remove_suffix(1);
    if (!path.empty()) detail::append_line(text_, detail::start_line::filled, path, {});
    return;
  }
}

HOOKLINE_INLINE void state_traits<launch_start>::save(const launch_start& start, state_writer& writer) {
  auto& known = start.fixed_names_;
  std::vector<std::string> late;
  for (const auto& entry : writer.entries()) {
    if (!entry.is_fixed || entry.name.starts_with(detail::reserved_prefix)) continue;
    const auto hash = detail::hash_of_name(entry);
    const auto place = std::lower_bound(known.begin(), known.end(), hash);
    if (place != known.end() && *place == hash) continue;
    known.insert(place, hash);
    late.push_back(entry.name);
  }
  if (!late.empty()) {
    detail::log_warning(
        "these were added after the session began, and a restore cannot make them; to resume from this checkpoint, add "
        "them before the session is constructed:{}",
        detail::as_lines(late));
  }
  writer.write(start.text_);
}

HOOKLINE_INLINE void state_traits<launch_start>::restore(const launch_start& /*start*/, state_reader& reader) {
  reader.skip();
}

}  // namespace hookline
