#pragma once

#include <hookline/state/detail/lerp_visitor.hpp>
#include <hookline/state/detail/widen.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <cstddef>

namespace hookline::detail {

/// Updates an entry that is on a device, has gaps, is wider than its value or is not floating-point.
inline void lerp_through_copies(const state_entry& average, const state_entry& value, double weight) {
  auto present = host_tensor::dense(value);
  if (is_widening(value.view.type, average.view.type)) present = widened(present, average.view.type);
  if (present.view().type != average.view.type || value.view.shape != average.view.shape) refuse_changed_shape();
  if (!is_floating(value.view.type)) return average.assign_from(present.view().bytes());
  const auto mean = host_tensor::copy_of(average);
  if (!lerp_in_place(mean.view(), {average.view.type, value.view.shape, present.view().data}, weight)) {
    fail("a moving average in {} would round its updates away; make the average float32", name_of(average.view.type));
  }
  average.assign_from(mean.view().bytes());
}

HOOKLINE_INLINE void lerp_visitor::by_entries(state_source average, state_source value) const {
  list_source(average, averages);
  list_source(value, values);
  if (averages.size() != values.size()) refuse_changed_shape();
  for (std::size_t i = 0; i < values.size(); ++i) {
    // Text that stands for a member, such as a random engine's, cannot be written back.
    if (averages[i].access.read_only || values[i].view.size() == 0) continue;
    averages[i].prepare_to_change();
    if (!lerp_in_place(averages[i].view, values[i].view, weight)) lerp_through_copies(averages[i], values[i], weight);
  }
}

}  // namespace hookline::detail
