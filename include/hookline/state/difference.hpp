#pragma once

#include <hookline/state/state.hpp>

#include <optional>
#include <span>
#include <string>

namespace hookline {
namespace detail {

[[nodiscard]] std::optional<std::string> first_difference(std::span<const state_entry> a,
                                                          std::span<const state_entry> b);

}  // namespace detail

/// Describes the first entry in which two states differ by as much as a bit. There is no result if they are the same.
template <class First, class Second>
[[nodiscard]] std::optional<std::string> first_difference(const First& first, const Second& second) {
  return detail::first_difference(entries_of(first), entries_of(second));
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/impl/difference.ipp>
#endif
