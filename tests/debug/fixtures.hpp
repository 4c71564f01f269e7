#pragma once

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/debug/debug.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/session/monitored_session.hpp>

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "catch.hpp"
#include "scratch.hpp"

namespace hl = hookline;
using namespace hl::literals;

using names = std::vector<std::string>;

struct toy {
  BOOST_HANA_DEFINE_STRUCT(toy, (std::vector<float>, weights), (std::int64_t, steps));
};

inline toy make_toy() { return {{1, 2, 3}, 0}; }

inline names files_in(const std::filesystem::path& directory) {
  names found;
  for (const auto& item : std::filesystem::directory_iterator{directory})
    found.push_back(item.path().filename().string());
  std::sort(found.begin(), found.end());
  return found;
}

inline void check_mention(const std::string& text, std::string_view part, bool is_expected) {
  INFO(text << (is_expected ? "\nshould have: " : "\nshould not have: ") << part);
  CHECK((text.find(part) != std::string::npos) == is_expected);
}

inline void check_says(const std::string& text, std::string_view part) { check_mention(text, part, true); }
inline void check_omits(const std::string& text, std::string_view part) { check_mention(text, part, false); }

/// The message of the hookline error that `work` throws.
inline std::string error_of(const auto& work) {
  try {
    work();
  } catch (const hl::error& failure) {
    return failure.what();
  }
  return "nothing was thrown";
}
