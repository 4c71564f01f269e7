#pragma once

#include <hookline/support/duration.hpp>

namespace hookline {

/// What one save has cost.
struct save_cost {
  seconds began{0};    ///< The `steady_time` of its request, which in a session is the time on that one's clock.
  seconds blocked{0};  ///< Training stood still for this long, in the save and at its fences.
  seconds cpu{0};      ///< The thread that saves used this much processor time, which training may have lacked.
  seconds writing{0};  ///< The file took this long to be durable.
};

}  // namespace hookline
