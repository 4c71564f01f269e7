#pragma once

#include <hookline/state/state.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

HOOKLINE_INLINE void state_traits<state_ref>::save(const state_ref& ref, state_writer& writer) {
  if (ref.source_.save != nullptr) ref.source_.save(ref.source_.object, writer);
}

HOOKLINE_INLINE void state_traits<state_ref>::restore(const state_ref& ref, state_reader& reader) {
  if (ref.restore_ != nullptr) ref.restore_(ref.source_.object, reader);
}

HOOKLINE_INLINE void state_traits<state_parts>::save(const state_parts& parts, state_writer& writer) {
  for (const auto& part : parts) {
    const auto inside = writer.enter(part.prefix);
    part.optional ? writer.write_element(part.state) : writer.write(part.state);
  }
}

HOOKLINE_INLINE void state_traits<state_parts>::restore(const state_parts& parts, state_reader& reader) {
  for (const auto& part : parts) {
    if (!part.optional) {
      reader.read(part.prefix, part.state);
    } else if (reader.contains(part.prefix)) {
      const state_reader::scope any_size{reader, detail::mark::resizable};
      reader.read(part.prefix, part.state);
    } else {
      reader.findings().absent_parts.push_back(part.prefix);
    }
  }
}

HOOKLINE_INLINE void state_traits<std::vector<state_entry>>::save(const std::vector<state_entry>& entries,
                                                                  state_writer& writer) {
  for (const auto& entry : entries) {
    const auto inside = writer.enter(entry.name);
    auto& added = writer.add(entry.view, entry.access);
    added.device_address = entry.device_address;
    added.may_hold_nan |= entry.may_hold_nan;
    if (entry.placement != placement::shared) added.placement = entry.placement;
    added.reader = entry.reader;
    added.owner = entry.owner;
  }
}

HOOKLINE_INLINE void state_traits<std::vector<state_entry>>::restore(const std::vector<state_entry>& entries,
                                                                     state_reader& reader) {
  for (const auto& entry : entries) {
    const auto inside = reader.enter(entry.name);
    if (reader.is_committing()) entry.prepare_to_change();
    detail::restore_tensor(entry.view, entry.access, {}, reader);
  }
}

HOOKLINE_INLINE void state_traits<host_tensor>::save(const host_tensor& value, state_writer& writer) {
  writer.add(value.view());
}

HOOKLINE_INLINE void state_traits<host_tensor>::restore(host_tensor& value, state_reader& reader) {
  const auto* saved = reader.take(value.view());
  if (saved != nullptr && reader.is_committing()) value = host_tensor::copy_of(*saved);
}

namespace detail {

HOOKLINE_INLINE void list_source(state_source source, std::vector<state_entry>& entries, text_map* settings) {
  state_writer writer{entries, settings};
  source.save(source.object, writer);
}

HOOKLINE_INLINE std::vector<state_entry> list_source(state_source source) {
  std::vector<state_entry> entries;
  list_source(source, entries);
  return entries;
}

HOOKLINE_INLINE std::string as_lines(const std::vector<std::string>& items) {
  constexpr std::size_t most = 20;
  std::string lines;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) lines += fmt::format("\n  {}", printable(items[i]));
  return items.size() > most ? fmt::format("{}\n  and {} more", lines, items.size() - most) : lines;
}

HOOKLINE_INLINE restore_outcome restore_entries(std::span<const state_entry> saved, state_ref target,
                                                restore_rules rules, std::string_view source) {
  state_reader reader{saved, rules};
  reader.read(target);
  auto found = std::exchange(reader.findings(), {});
  restore_outcome outcome{
      .absent_parts = std::move(found.absent_parts), .unused_reserved = {}, .converted = std::move(found.converted)};
  for (const auto& [name, entry, is_taken, is_refused] : reader.index()) {
    if (is_taken || is_placeholder(name, entry->view)) continue;
    if (name.starts_with(reserved_prefix)) {
      outcome.unused_reserved.push_back(entry->name);
    } else {
      found.problems.push_back(fmt::format("{}: expected nothing, found {}", name, describe(entry->view)));
    }
  }
  if (!found.problems.empty()) fail<mismatch_error>("{} does not fit the state:{}", source, as_lines(found.problems));
  reader.begin_commit();
  reader.read(target);
  return outcome;
}

}  // namespace detail
}  // namespace hookline
