#pragma once

#include <hookline/state/state.hpp>
#include <hookline/support/text.hpp>

#include <filesystem>
#include <span>

namespace hookline {

/// Writes these entries as a checksummed safetensors file, creating its directory. The file appears whole and durable,
/// or not at all.
void save_entries(const std::filesystem::path& path, std::span<const state_entry> entries,
                  const text_map& metadata = {});

namespace detail {

void save_each_tensor_once(const std::filesystem::path& path, std::span<const state_entry> entries, text_map metadata);

}  // namespace detail

/// Saves any state, or any member of one, as save_entries does. It saves NaNs like other values. A tied weight is
/// stored under the first of its names, as Python's tools want it, and a load gives it back under all of them.
template <class State>
void save_state(const std::filesystem::path& path, const State& source, const text_map& metadata = {}) {
  detail::save_each_tensor_once(path, entries_of(source), metadata);
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/save.ipp>
#endif
