#pragma once

#include <hookline/hooks/detail/evaluation_run.hpp>

#include <string>
#include <string_view>

namespace hookline::detail {

HOOKLINE_INLINE std::string eval_run_name(std::string_view name) {
  if (name.find_first_of(std::string_view{"/\0", 2}) != std::string_view::npos) {
    fail("an evaluation's name is part of a directory's, and cannot be '{}'", name);
  }
  return name.empty() ? "eval" : fmt::format("eval_{}", name);
}

}  // namespace hookline::detail
