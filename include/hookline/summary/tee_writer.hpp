#pragma once

#include <hookline/summary/writer.hpp>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <string_view>
#include <tuple>
#include <utility>

namespace hookline {

/// The writer policy that writes to several. Each summary is computed once. If a writer throws, the others are still
/// called, and then the first error is thrown.
template <summary_writer... Writers>
class tee_writer : public summary_kinds<tee_writer<Writers...>> {
 public:
  // NOLINTNEXTLINE(performance-unnecessary-value-param): most writers can only be moved.
  explicit tee_writer(Writers... writers) : writers_{std::move(writers)...} {}

  [[nodiscard]] bool is_on() const {
    return std::apply([](const auto&... writer) { return (writer.is_on() || ...); }, writers_);
  }
  void add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time) {
    for_each([&](auto& writer) { writer.add_scalar(tag, value, step, wall_time); });
  }
  void add_event(const encoded_event& added, std::int64_t step, double wall_time) {
    for_each([&](auto& writer) { writer.add_event(added, step, wall_time); });
  }
  void start_at(std::int64_t step) {
    for_each([=](auto& writer) { writer.start_at(step); });
  }
  void flush() {
    for_each([](auto& writer) { writer.flush(); });
  }
  void sync() {
    for_each([](auto& writer) { writer.sync(); });
  }
  void close() {
    for_each([](auto& writer) { writer.close(); });
  }
  void reopen() {
    for_each([](auto& writer) {
      if constexpr (requires { writer.reopen(); }) writer.reopen();
    });
  }

  /// Once one writer has gone aside, those after it do too. Returns the first new place.
  std::filesystem::path write_aside(std::string_view name, bool always) {
    std::filesystem::path first;
    for_each([&](auto& writer) {
      if constexpr (requires { writer.write_aside(name, always); }) {
        auto place = writer.write_aside(name, always || !first.empty());
        if (first.empty()) first = std::move(place);
      }
    });
    return first;
  }

  /// That of the first writer to have one.
  [[nodiscard]] std::filesystem::path directory() const {
    std::filesystem::path found;
    std::apply([&found](const auto&... writer) { ((found = found.empty() ? writer.directory() : found), ...); },
               writers_);
    return found;
  }

 private:
  void for_each(auto operation) {
    std::exception_ptr first_error;
    const auto attempt = [&](auto& writer) {
      try {
        operation(writer);
      } catch (...) {
        if (!first_error) first_error = std::current_exception();
      }
    };
    std::apply([&](auto&... writer) { (attempt(writer), ...); }, writers_);
    if (first_error) std::rethrow_exception(first_error);
  }

  std::tuple<Writers...> writers_;
};

}  // namespace hookline
