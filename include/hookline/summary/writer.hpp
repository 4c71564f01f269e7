#pragma once

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/kinds/histogram.hpp>
#include <hookline/summary/kinds/text.hpp>
#include <hookline/summary/recorder.hpp>
#include <hookline/summary/recording.hpp>
#include <hookline/summary/tag.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <type_traits>

namespace hookline {

/// Gives a writer policy every kind of summary. The policy derives from it, and provides what summary_writer lists.
///
/// Each value may be a callable that returns it. Unless the summary is recorded, that is not called, and a device's
/// tensor is not copied.
template <class Writer>
class summary_kinds {
 public:
  /// The same kinds, for one step.
  [[nodiscard]] summary_recorder<Writer> at(std::int64_t step) noexcept { return {&self(), step}; }

  /// Takes a number or a tensor of one element, and writes it as a float32.
  void scalar(summary_tag tag, const lazy_tensor auto& value, std::int64_t step) {
    if (!records(step)) return;
    const auto number = static_cast<float>(scalar_value(detail::evaluated(value)));
    self().add_scalar(detail::full_tag{tag}.text(), number, step, detail::wall_time_now());
  }

  void histogram(summary_tag tag, const lazy_tensor auto& values, std::int64_t step) {
    if (records(step))
      add(detail::histogram_event(detail::full_tag{tag}.text(), host(detail::evaluated(values)).view()), step);
  }

  /// Takes Markdown: a string, a range of strings, or a table of them.
  void text(summary_tag tag, const lazy_strings auto& markdown, std::int64_t step) {
    if (records(step))
      add(detail::text_event(detail::full_tag{tag}.text(), detail::strings_of(detail::evaluated(markdown))), step);
  }

  void log_session(const session_log& entry, std::int64_t step) {
    if (self().is_on()) add(detail::session_log_event(entry), step);
  }
  void log_checkpoint(std::string_view path, std::int64_t step) {
    if (self().is_on()) log_session({session_status::checkpoint, std::string{path}}, step);
  }

 private:
  [[nodiscard]] Writer& self() noexcept { return static_cast<Writer&>(*this); }
  [[nodiscard]] bool records(std::int64_t step) { return self().is_on() && should_record_summaries(step); }
  [[nodiscard]] static host_tensor host(const tensor auto& value) { return host_tensor::of(value); }
  void add(const encoded_event& event, std::int64_t step) { self().add_event(event, step, detail::wall_time_now()); }
};

/// A writer policy. Any thread may call any of these.
template <class Writer>
concept summary_writer = std::derived_from<Writer, summary_kinds<Writer>> && std::move_constructible<Writer> &&
                         requires(Writer& writer, std::string_view tag, float value, const encoded_event& event,
                                  std::int64_t step, double wall_time) {
                           // If not, no value is computed.
                           { writer.is_on() } -> std::same_as<bool>;
                           writer.add_scalar(tag, value, step, wall_time);
                           writer.add_event(event, step, wall_time);
                           // Abandons what was written for this step and later ones. Takes effect with the next event.
                           writer.start_at(step);
                           writer.flush();
                           // Makes what was written durable. Does nothing to an unused writer.
                           writer.sync();
                           writer.close();
                           // Where files that go with the events belong. May be empty.
                           { writer.directory() } -> std::convertible_to<std::filesystem::path>;
                         };

}  // namespace hookline
