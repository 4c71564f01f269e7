#pragma once

#include <hookline/support/config.hpp>

#include <map>
#include <string>
#include <string_view>

namespace hookline {

/// Settings and metadata: text by name.
using text_map = std::map<std::string, std::string>;

/// Escapes control characters, so that a user's text cannot steer a terminal. Those in `kept` stay.
[[nodiscard]] std::string printable(std::string_view text, std::string_view kept = {});

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/impl/text.ipp>
#endif
