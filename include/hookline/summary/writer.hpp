#pragma once

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/kinds/audio.hpp>
#include <hookline/summary/kinds/custom_scalars.hpp>
#include <hookline/summary/kinds/embedding.hpp>
#include <hookline/summary/kinds/generic.hpp>
#include <hookline/summary/kinds/graph.hpp>
#include <hookline/summary/kinds/histogram.hpp>
#include <hookline/summary/kinds/hparams.hpp>
#include <hookline/summary/kinds/image.hpp>
#include <hookline/summary/kinds/import.hpp>
#include <hookline/summary/kinds/mesh.hpp>
#include <hookline/summary/kinds/pr_curve.hpp>
#include <hookline/summary/kinds/scalar.hpp>
#include <hookline/summary/kinds/text.hpp>
#include <hookline/summary/recorder.hpp>
#include <hookline/summary/recording.hpp>
#include <hookline/summary/tag.hpp>
#include <hookline/tensor/host_tensor.hpp>
#include <hookline/tensor/scan.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// Gives a writer policy every kind of summary. The policy derives from it, and provides what summary_writer lists.
///
/// Each value may be a callable that returns it. Unless the summary is recorded, that is not called, and a device's
/// tensor is not copied.
template <class Writer>
class summary_kinds {  // NOLINT(bugprone-crtp-constructor-accessibility): a policy may be an aggregate.
 public:
  /// The same kinds, for one step.
  [[nodiscard]] summary_recorder<Writer> at(std::int64_t step) noexcept { return {&self(), step}; }

  /// Takes a number or a tensor of one element, and writes it as a float32.
  [[gnu::always_inline]] void scalar(summary_tag tag, const lazy_tensor auto& value, std::int64_t step) {
    if (records(step)) add(tag.name, tag.family, detail::float_of(tag.name, detail::evaluated(value)), step);
  }

  void histogram(summary_tag tag, const lazy_tensor auto& values, std::int64_t step) {
    record(
        tag, step, [](std::string_view name, const tensor_view& view) { return detail::histogram_event(name, view); },
        values);
  }

  /// Takes one image, or a batch that becomes a grid.
  void image(summary_tag tag, const lazy_tensor auto& pixels, std::int64_t step, const image_options& options = {}) {
    record(
        tag, step,
        [&](std::string_view name, const tensor_view& view) { return detail::image_event(name, view, options); },
        pixels);
  }

  /// Takes floats from -1 to 1 or 16-bit integers, as [frames], [frames, channels] or [channels, frames].
  void audio(summary_tag tag, const lazy_tensor auto& samples, std::int64_t sample_rate, std::int64_t step) {
    record(
        tag, step,
        [=](std::string_view name, const tensor_view& view) { return detail::audio_event(name, view, sample_rate); },
        samples);
  }

  /// Takes Markdown: a string, a range of strings, or a table of them.
  void text(summary_tag tag, const lazy_strings auto& markdown, std::int64_t step) {
    record(tag, step, detail::text_event, markdown);
  }

  /// A label above 0 is a positive. Scores run from 0 to 1.
  void pr_curve(summary_tag tag, const lazy_tensor auto& labels, const lazy_tensor auto& scores, std::int64_t step,
                std::int64_t thresholds = detail::default_thresholds) {
    record(
        tag, step,
        [=](std::string_view name, const auto&... views) { return detail::pr_curve_event(name, views..., thresholds); },
        labels, scores);
  }

  /// Writes a tensor of any dtype and shape, or strings, as it is.
  void generic(std::string_view name, const lazy_tensor_or_strings auto& values, any_metadata metadata = {},
               std::string_view family = {}, std::int64_t step = 0) {
    record(
        {name, family}, step,
        [&](std::string_view tag, const auto& given) { return detail::generic_event(tag, given, metadata.resolved()); },
        values);
  }

  void mesh(summary_tag tag, const lazy_tensor auto& vertices, std::int64_t step, const mesh_options& options = {}) {
    record(
        tag, step,
        [&](std::string_view name, const tensor_view& view) {
          return detail::mesh_encoder<>{name, options}.encode(view);
        },
        vertices);
  }

  /// Writes [points, dimensions] for the projector, at once, into the writer's directory. Does nothing without one.
  void embedding(summary_tag tag, const lazy_tensor auto& points, std::int64_t step,
                 const embedding_options& options = {}) {
    if (!records(step)) return;
    const std::filesystem::path directory = self().directory();
    if (directory.empty()) return;
    self().flush();  // TensorBoard looks only in directories that have an event file.
    detail::write_embedding(directory, detail::full_tag{tag}.text(), host_tensor::of(detail::evaluated(points)).view(),
                            step, options);
  }

  // What follows describes the whole run, so no name scope or recording condition applies to it.

  /// Every scalar of the run is offered as a metric.
  void hparams(const std::vector<hparam>& values) {
    if (self().is_on()) add(detail::hparams_event(values), 0);
  }
  /// Also writes these metrics, as scalars.
  void hparams(const std::vector<hparam>& values, const std::vector<hparam_metric>& metrics, std::int64_t step) {
    hparams(values);
    const auto always = always_record_summaries();
    for (const auto& metric : metrics) scalar(metric.tag, metric.value, step);
  }
  /// Limits the dashboard to these columns, for every run in TensorBoard's log directory. The values give the types.
  void hparams_columns(const std::vector<hparam>& examples, const std::vector<std::string>& metric_tags) {
    if (self().is_on()) add(detail::hparams_columns_event(examples, metric_tags), 0);
  }

  void custom_scalars(const std::vector<chart_category>& layout) {
    if (self().is_on()) add(detail::custom_scalars_event(layout), 0);
  }

  void graph(const std::vector<graph_node>& nodes) {
    if (self().is_on()) add(detail::graph_event(nodes), 0);
  }

  /// Copies an event, with its own step and time.
  void import_event(const event& source) {
    if (!self().is_on()) return;
    const double wall_time = is_finite(source.wall_time) ? source.wall_time : detail::wall_time_now();
    for (const auto& part : detail::imported_events(source)) self().add_event(part, source.step, wall_time);
  }
  void import_event(std::string_view serialised) {
    if (self().is_on()) import_event(parse_event(serialised));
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

  /// Evaluates the values, brings them to the host, and adds what `encode` makes of them.
  void record(summary_tag tag, std::int64_t step, auto encode, const auto&... values) {
    if (records(step)) add(encode(detail::full_tag{tag}.text(), viewed(on_host(detail::evaluated(values)))...), step);
  }

  [[nodiscard]] static host_tensor on_host(const tensor auto& value) { return host_tensor::of(value); }
  [[nodiscard]] static string_tensor on_host(const detail::strings auto& value) { return detail::strings_of(value); }
  [[nodiscard]] static const tensor_view& viewed(const host_tensor& value) noexcept { return value.view(); }
  [[nodiscard]] static string_tensor viewed(string_tensor value) noexcept { return value; }

  /// Takes the tag in parts, which stay in registers.
  void add(std::string_view name, std::string_view family, float value, std::int64_t step) {
    const double now = detail::wall_time_now();
    if (detail::is_full_tag(name, family)) [[likely]] {
      self().add_scalar(name, value, step, now);
    } else {
      add_composed({name, family}, value, step, now);
    }
  }
  void add_composed(summary_tag tag, float value, std::int64_t step, double now) {
    self().add_scalar(detail::full_tag{tag}.text(), value, step, now);
  }
  void add(const encoded_event& added, std::int64_t step) { self().add_event(added, step, detail::wall_time_now()); }
  void add(const std::vector<encoded_event>& parts, std::int64_t step) {
    for (const auto& part : parts) add(part, step);
  }
};

/// A writer policy. Any thread may call any of these.
template <class Writer>
concept summary_writer =
    std::move_constructible<Writer> && requires(Writer& writer, std::string_view tag, float value,
                                                const encoded_event& event, std::int64_t step, double wall_time) {
      // From summary_kinds.
      writer.scalar(tag, value, step);
      writer.log_checkpoint(tag, step);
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
