#pragma once

#include <hookline/summary/event.hpp>
#include <hookline/summary/writer.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace hookline {

/// The writer policy for tests. Copies share one store, so keep one and give a session another.
class memory_writer : public summary_kinds<memory_writer> {
 public:
  memory_writer();
  memory_writer(const memory_writer& other) noexcept;
  /// Leaves the original usable.
  memory_writer(memory_writer&& other) noexcept;
  memory_writer& operator=(const memory_writer& other) noexcept;
  ~memory_writer();

  /// Every event, in the order written.
  [[nodiscard]] std::vector<event> events() const;

  /// Every scalar in the order written, those of abandoned steps included.
  [[nodiscard]] std::vector<scalar_point> scalars() const;

  [[nodiscard]] static constexpr bool is_on() noexcept { return true; }
  void add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time);
  void add_event(const encoded_event& added, std::int64_t step, double wall_time);
  void start_at(std::int64_t step);
  static void flush() noexcept {}
  static void sync() noexcept {}
  static void close() noexcept {}
  [[nodiscard]] static std::filesystem::path directory() noexcept { return {}; }

 private:
  struct store;

  std::shared_ptr<store> store_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/memory_writer.ipp>
#endif
