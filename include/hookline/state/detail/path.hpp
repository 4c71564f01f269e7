#pragma once

// The names of a state's entries.

#include <hookline/support/text.hpp>
#include <hookline/tensor/view.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace hookline::detail {

/// The library's own entries start with this.
inline constexpr std::string_view reserved_prefix = "hookline/";

// A container's element exists if an entry lies at or below its path. One that has no entries of its own leaves a
// placeholder there: an empty tensor under one of these names.
inline constexpr std::string_view empty_element = "#empty";
inline constexpr std::string_view empty_value = "#some";

[[nodiscard]] bool is_placeholder(std::string_view name, const tensor_view& view);

/// Whether the name is this path, or lies below it.
[[nodiscard]] bool is_within(std::string_view name, std::string_view path);

/// Makes a map's key one step of a path, and the reverse.
[[nodiscard]] std::string escape_key(std::string_view key);
[[nodiscard]] std::string unescape_key(std::string_view step);

/// The bits of the integer key that a step spells, or 0 if it spells none.
[[nodiscard]] std::int64_t integer_key(std::string_view step);

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/detail/impl/path.ipp>
#endif
