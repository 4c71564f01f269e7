#pragma once

#include <hookline/summary/detail/encoders.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/summary/kinds/custom_scalars.hpp>
#include <hookline/summary/kinds/embedding.hpp>
#include <hookline/summary/kinds/generic.hpp>
#include <hookline/summary/kinds/graph.hpp>
#include <hookline/summary/kinds/hparams.hpp>
#include <hookline/summary/kinds/image.hpp>
#include <hookline/summary/kinds/mesh.hpp>
#include <hookline/summary/lazy.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/summary/recorder.hpp>
#include <hookline/summary/recording.hpp>
#include <hookline/summary/tag.hpp>
#include <hookline/support/os/process.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hookline {

/// Gives a writer policy every kind of summary. The policy derives from it, and provides what summary_writer lists.
///
/// Each value may be a callable that returns it. Unless the summary is recorded, that is not called, and a device's
/// tensor is not copied.
template <class Writer>
class summary_kinds {  // NOLINT(bugprone-crtp-constructor-accessibility): a policy may be an aggregate.
 public:
  /// Returns an object with the same functions, which all use this step.
  [[nodiscard]] summary_recorder<Writer> at(std::int64_t step) noexcept { return {&self(), step}; }

  /// Writes a number, or a tensor of one element, as a float32. TensorBoard's fast loader drops any other type.
  [[HOOKLINE_ALWAYS_INLINE]] void scalar(summary_tag tag, const lazy_tensor auto& value, std::int64_t step) {
    if (is_recorded(step)) add(tag.name, tag.family, float_of(tag.name, detail::evaluated(value)), step);
  }

  /// Counts real numbers of any dtype in TensorFlow's buckets. Those that are not finite are left out, with a warning.
  void histogram(summary_tag tag, const lazy_tensor auto& values, std::int64_t step) {
    if (is_recorded(step)) add(detail::encode_histogram(tag, host_tensor::of(detail::evaluated(values)).view()), step);
  }

  /// Writes one image, or a batch as a grid.
  void image(summary_tag tag, const lazy_tensor auto& pixels, std::int64_t step, const image_options& options = {}) {
    if (!is_recorded(step)) return;
    add(detail::encode_image(tag, host_tensor::of(detail::evaluated(pixels)).view(), options), step);
  }

  /// Writes floats from -1 to 1 or 16-bit integers, given as [frames], [frames, channels] or [channels, frames].
  void audio(summary_tag tag, const lazy_tensor auto& samples, std::int64_t sample_rate, std::int64_t step) {
    if (!is_recorded(step)) return;
    add(detail::encode_audio(tag, host_tensor::of(detail::evaluated(samples)).view(), sample_rate), step);
  }

  /// Writes Markdown: a string, a range of strings, or a table of them.
  void text(summary_tag tag, const lazy_strings auto& markdown, std::int64_t step) {
    if (is_recorded(step)) add(detail::encode_text(tag, detail::strings_of(detail::evaluated(markdown))), step);
  }

  /// Writes precision against recall. A label above 0 is a positive. Scores run from 0 to 1.
  void pr_curve(summary_tag tag, const lazy_tensor auto& labels, const lazy_tensor auto& scores, std::int64_t step,
                std::int64_t thresholds = detail::default_thresholds) {
    if (!is_recorded(step)) return;
    add(detail::encode_pr_curve(tag, host_tensor::of(detail::evaluated(labels)).view(),
                                host_tensor::of(detail::evaluated(scores)).view(), thresholds),
        step);
  }

  /// Writes a tensor of any dtype and shape, or strings, as it is.
  void generic(std::string_view name, const lazy_tensor_or_strings auto& values, any_metadata metadata = {},
               std::string_view family = {}, std::int64_t step = 0) {
    if (!is_recorded(step)) return;
    if constexpr (lazy_tensor<std::remove_cvref_t<decltype(values)>>) {
      add(detail::encode_generic({name, family}, host_tensor::of(detail::evaluated(values)).view(), metadata), step);
    } else {
      add(detail::encode_generic({name, family}, detail::strings_of(detail::evaluated(values)), metadata), step);
    }
  }

  /// Writes points in three dimensions, given flat, as [count, 3] or as [batch, count, 3].
  void mesh(summary_tag tag, const lazy_tensor auto& vertices, std::int64_t step, const mesh_options& options = {}) {
    if (!is_recorded(step)) return;
    detail::encode_mesh(tag, host_tensor::of(detail::evaluated(vertices)).view(), options,
                        [this, step](const encoded_event& part) { this->add(part, step); });
  }

  /// Writes [points, dimensions] for the projector, at once, into the writer's directory. Does nothing without one.
  void embedding(summary_tag tag, const lazy_tensor auto& points, std::int64_t step,
                 const embedding_options& options = {}) {
    if (!is_recorded(step)) return;
    const std::filesystem::path directory = self().directory();
    if (directory.empty()) return;
    self().flush();  // TensorBoard looks only in directories that have an event file.
    detail::write_embedding(directory, tag, host_tensor::of(detail::evaluated(points)).view(), step, options);
  }

  // What follows describes the whole run, so no name scope or recording condition applies to it.

  /// Writes the run's hyperparameters. Every scalar of the run is offered as a metric.
  void hparams(const std::vector<hparam>& values) {
    if (self().is_on()) add(detail::encode_hparams(values), 0);
  }
  /// Writes the run's hyperparameters, and these metrics as scalars.
  void hparams(const std::vector<hparam>& values, const std::vector<hparam_metric>& metrics, std::int64_t step) {
    hparams(values);
    const auto always = always_record_summaries();
    for (const auto& metric : metrics) scalar(metric.tag, metric.value, step);
  }
  /// Limits the dashboard to these columns, for every run in TensorBoard's log directory. The values give the types.
  void hparams_columns(const std::vector<hparam>& examples, const std::vector<std::string>& metric_tags) {
    if (self().is_on()) add(detail::encode_hparams_columns(examples, metric_tags), 0);
  }

  /// Lays out the charts of the Custom Scalars dashboard.
  void custom_scalars(const std::vector<chart_category>& layout) {
    if (self().is_on()) add(detail::encode_custom_scalars(layout), 0);
  }

  /// Writes the model's graph.
  void graph(const std::vector<graph_node>& nodes) {
    if (self().is_on()) add(detail::encode_graph(nodes), 0);
  }

  /// Copies an event, with its own step and time.
  void import_event(const event& source) {
    if (!self().is_on()) return;
    detail::encode_import(
        source, [&](const encoded_event& part, double wall_time) { self().add_event(part, source.step, wall_time); });
  }
  /// Copies a serialised Event. Throws an hl::error if the bytes are not one.
  void import_event(std::string_view serialised) {
    if (self().is_on()) import_event(parse_event(serialised));
  }

  /// Writes one of TensorFlow's session logs.
  void log_session(const session_log& entry, std::int64_t step) {
    if (self().is_on()) add(detail::encode_session_log(entry), step);
  }
  /// Writes a session log that says where this step's checkpoint was saved.
  void log_checkpoint(std::string_view path, std::int64_t step) {
    if (self().is_on()) add(detail::encode_checkpoint_log(path), step);
  }
  /// Writes a line of text for programs that read the run. No dashboard shows it.
  void log_message(std::string_view text, std::int64_t step) {
    if (self().is_on()) add(detail::encode_log_message(text), step);
  }

 private:
  [[nodiscard]] Writer& self() noexcept { return static_cast<Writer&>(*this); }
  [[nodiscard]] bool is_recorded(std::int64_t step) { return self().is_on() && should_record_summaries(step); }

  template <tensor T>
  [[nodiscard]] static float float_of([[maybe_unused]] std::string_view tag, const T& value) {
    if constexpr (!std::is_arithmetic_v<T>) detail::require_one_number(tag, view_of(value));
    return static_cast<float>(scalar_value(value));
  }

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
    detail::with_full_tag(tag, [=, this](std::string_view text) { self().add_scalar(text, value, step, now); });
  }
  void add(const encoded_event& added, std::int64_t step) { self().add_event(added, step, detail::wall_time_now()); }
};

/// A writer policy. Any thread may call any of these.
template <class Writer>
concept summary_writer =
    std::move_constructible<Writer> && requires(Writer& writer, std::string_view tag, float value,
                                                const encoded_event& event, std::int64_t step, double wall_time) {
      // From summary_kinds.
      writer.scalar(tag, value, step);
      writer.log_checkpoint(tag, step);
      // While this is false, no value is computed.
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
