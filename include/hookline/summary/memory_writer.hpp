#pragma once

#include <hookline/summary/event.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/tag_table.hpp>
#include <hookline/summary/writer.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// The writer policy for tests. Copies share one store, so keep one and give a session another.
class memory_writer : public summary_kinds<memory_writer> {
 public:
  memory_writer() : store_{std::make_shared<store>()} {}
  memory_writer(const memory_writer&) = default;
  /// Leaves the original usable.
  memory_writer(memory_writer&& other) noexcept { store_ = other.store_; }
  memory_writer& operator=(const memory_writer&) = default;

  /// Every event, in the order written.
  template <class IfUsed = void>
  [[nodiscard]] std::vector<event> events() const {
    const std::lock_guard lock{store_->mutex};
    std::vector<event> parsed;
    parsed.reserve(store_->events.size());
    for (const auto& bytes : store_->events) parsed.push_back(parse_event(bytes));
    return parsed;
  }

  /// Every scalar in the order written, those of abandoned steps included.
  template <class IfUsed = void>
  [[nodiscard]] std::vector<scalar_point> scalars() const {
    std::vector<scalar_point> points;
    for (const auto& each : events()) {
      for (const auto& value : each.values) {
        if (const auto number = scalar_of(value)) points.push_back({value.tag, each.step, *number, each.wall_time});
      }
    }
    return points;
  }

  [[nodiscard]] static constexpr bool is_on() noexcept { return true; }
  void add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time) {
    add_event(detail::scalar_event(tag, value), step, wall_time);
  }
  void add_event(const encoded_event& added, std::int64_t step, double wall_time) {
    const std::lock_guard lock{store_->mutex};
    if (!added.tag.empty()) store_->tags.claim(added.tag, added.plugin);
    if (const auto start = store_->start.take_before(step, added.is_session_log)) {
      store_->events.push_back(detail::event_head(*start, wall_time) +
                               detail::session_log_event({session_status::start}).body);
    }
    store_->events.push_back(detail::event_head(step, wall_time) + added.body);
  }
  void start_at(std::int64_t step) {
    const std::lock_guard lock{store_->mutex};
    store_->start.arm(step);
  }
  static void flush() noexcept {}
  static void sync() noexcept {}
  static void close() noexcept {}
  [[nodiscard]] static std::filesystem::path directory() noexcept { return {}; }

 private:
  struct store {
    std::mutex mutex;
    std::vector<std::string> events;
    detail::tag_table tags;
    detail::pending_start start;
  };

  std::shared_ptr<store> store_;
};

}  // namespace hookline
