#pragma once

#include <hookline/support/config.hpp>

#include <cstdint>

namespace hookline {

/// How a reader treats damage.
struct read_options {
  /// Whether to pass over damaged records and count them, instead of stopping at the first.
  bool skip_damage = false;
};

/// Why a reader has nothing more to give.
enum class read_status : std::uint8_t {
  complete,
  incomplete_tail,  ///< The last record is cut short, or only zeros follow. Its writer may still finish it.
  corrupt
};

}  // namespace hookline
