#pragma once

#include <hookline/summary/detail/encoders/scalar.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/pending_start.hpp>
#include <hookline/summary/detail/tag_table.hpp>
#include <hookline/summary/memory_writer.hpp>
#include <hookline/summary/parse_event.hpp>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

struct memory_writer::store {
  std::mutex mutex;
  std::vector<std::string> events;
  detail::tag_table tags;
  detail::pending_start start;
};

HOOKLINE_INLINE memory_writer::memory_writer() : store_{std::make_shared<store>()} {}
HOOKLINE_INLINE memory_writer::memory_writer(const memory_writer& other) noexcept = default;
HOOKLINE_INLINE memory_writer::memory_writer(memory_writer&& other) noexcept { store_ = other.store_; }
HOOKLINE_INLINE memory_writer& memory_writer::operator=(const memory_writer& other) noexcept = default;
HOOKLINE_INLINE memory_writer::~memory_writer() = default;

HOOKLINE_INLINE std::vector<event> memory_writer::events() const {
  const std::lock_guard lock{store_->mutex};
  std::vector<event> parsed;
  parsed.reserve(store_->events.size());
  for (const auto& bytes : store_->events) parsed.push_back(parse_event(bytes));
  return parsed;
}

HOOKLINE_INLINE std::vector<scalar_point> memory_writer::scalars() const {
  std::vector<scalar_point> points;
  for (const auto& each : events()) {
    for (const auto& value : each.values) {
      if (const auto number = scalar_of(value)) points.push_back({value.tag, each.step, *number, each.wall_time});
    }
  }
  return points;
}

HOOKLINE_INLINE void memory_writer::add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time) {
  add_event(detail::scalar_event(tag, value), step, wall_time);
}

HOOKLINE_INLINE void memory_writer::add_event(const encoded_event& added, std::int64_t step, double wall_time) {
  const std::lock_guard lock{store_->mutex};
  if (!added.tag.empty()) store_->tags.claim(added.tag, added.plugin);
  if (const auto start = store_->start.take_before(step, added.is_session_log)) {
    store_->events.push_back(detail::event_head(*start, wall_time) +
                             detail::session_log_event({session_status::start}).body);
  }
  store_->events.push_back(detail::event_head(step, wall_time) + added.body);
}

HOOKLINE_INLINE void memory_writer::start_at(std::int64_t step) {
  const std::lock_guard lock{store_->mutex};
  store_->start.arm(step);
}

}  // namespace hookline
