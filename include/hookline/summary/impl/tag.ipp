#pragma once

#include <hookline/summary/tag.hpp>

#include <string_view>

namespace hookline {

HOOKLINE_INLINE name_scope::name_scope(std::string_view name) : outer_{detail::scope_prefix} {
  if (outer_ != nullptr) prefix_ = *outer_;
  prefix_ += name;
  if (!name.empty() && !name.ends_with('/')) prefix_ += '/';
  detail::scope_prefix = &prefix_;
}

HOOKLINE_INLINE name_scope::~name_scope() { detail::scope_prefix = outer_; }

}  // namespace hookline
