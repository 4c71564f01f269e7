#pragma once

#include <hookline/summary/writer.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

namespace hookline {
class event_file_writer;
}

namespace hookline::detail {

/// A writer policy with its type erased.
class any_writer {
 public:
  virtual ~any_writer() = default;

  [[nodiscard]] virtual bool is_on() = 0;
  [[nodiscard]] virtual std::filesystem::path directory() = 0;
  [[nodiscard]] virtual bool writes_event_files() const noexcept = 0;
  virtual void add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time) = 0;
  virtual void add_event(const encoded_event& event, std::int64_t step, double wall_time) = 0;
  virtual void start_at(std::int64_t step) = 0;
  virtual std::filesystem::path write_aside(std::string_view name, bool always) = 0;
  virtual void flush() = 0;
  virtual void sync() = 0;
  virtual void close() = 0;
};

template <summary_writer Writer>
class erased_writer final : public any_writer {
 public:
  explicit erased_writer(Writer&& writer) : writer_{std::move(writer)} {}

  [[nodiscard]] bool is_on() override { return writer_.is_on(); }
  [[nodiscard]] std::filesystem::path directory() override { return writer_.directory(); }
  [[nodiscard]] bool writes_event_files() const noexcept override { return std::same_as<Writer, event_file_writer>; }
  void add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time) override {
    writer_.add_scalar(tag, value, step, wall_time);
  }
  void add_event(const encoded_event& event, std::int64_t step, double wall_time) override {
    writer_.add_event(event, step, wall_time);
  }
  void start_at(std::int64_t step) override { writer_.start_at(step); }
  std::filesystem::path write_aside([[maybe_unused]] std::string_view name, [[maybe_unused]] bool always) override {
    if constexpr (requires { writer_.write_aside(name, always); }) {
      return writer_.write_aside(name, always);
    } else {
      return {};
    }
  }
  void flush() override { writer_.flush(); }
  void sync() override { writer_.sync(); }
  void close() override { writer_.close(); }

 private:
  Writer writer_;
};

template <summary_writer Writer>
[[nodiscard]] std::unique_ptr<any_writer> erase_writer(Writer writer) {
  return std::unique_ptr<any_writer>{new erased_writer<Writer>{std::move(writer)}};
}

}  // namespace hookline::detail
