#pragma once

#include <hookline/state/detail/cursor.hpp>
#include <hookline/support/error.hpp>

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace hookline::detail {

HOOKLINE_INLINE state_cursor::scope::scope(state_cursor& cursor)
    : cursor_{cursor}, length_{cursor.path_.size()}, marks_{cursor.marks_}, depth_{cursor.depth_} {}

HOOKLINE_INLINE state_cursor::scope::scope(state_cursor& cursor, mark added) : scope{cursor} {
  cursor.marks_ |= static_cast<unsigned>(added);
}

HOOKLINE_INLINE state_cursor::scope::scope(state_cursor& cursor, std::string_view name) : scope{cursor} {
  if (++cursor.depth_ > max_depth) fail("a state may nest {} deep, and this one goes deeper", max_depth);
  if (cursor.needs_dot()) cursor.path_ += '.';
  cursor.path_ += name;
}

HOOKLINE_INLINE state_cursor::scope::~scope() {
  cursor_.path_.resize(length_);
  cursor_.marks_ = marks_;
  cursor_.depth_ = depth_;
}

HOOKLINE_INLINE state_cursor::scope state_cursor::enter(std::string_view name) { return {*this, name}; }

HOOKLINE_INLINE state_cursor::scope state_cursor::enter(std::size_t place) {
  return {*this, fmt::format_int{place}.c_str()};
}

HOOKLINE_INLINE std::string state_cursor::stem() const { return needs_dot() ? path_ + '.' : path_; }

HOOKLINE_INLINE bool state_cursor::needs_dot() const noexcept { return !path_.empty() && path_.back() != '/'; }

}  // namespace hookline::detail
