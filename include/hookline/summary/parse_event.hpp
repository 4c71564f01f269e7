#pragma once

#include <hookline/summary/event.hpp>

#include <string_view>

namespace hookline {

/// Decodes a serialised Event. Throws an hl::error if the bytes are not one.
[[nodiscard]] event parse_event(std::string_view bytes);

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/parse_event.ipp>
#endif
