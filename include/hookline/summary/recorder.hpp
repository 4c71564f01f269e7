#pragma once

#include <hookline/summary/detail/encoders.hpp>
#include <hookline/summary/kinds/custom_scalars.hpp>
#include <hookline/summary/kinds/embedding.hpp>
#include <hookline/summary/kinds/generic.hpp>
#include <hookline/summary/kinds/graph.hpp>
#include <hookline/summary/kinds/hparams.hpp>
#include <hookline/summary/kinds/image.hpp>
#include <hookline/summary/kinds/mesh.hpp>
#include <hookline/summary/lazy.hpp>
#include <hookline/summary/recording.hpp>
#include <hookline/summary/tag.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hookline {

class null_writer;

/// A string, or what in_family returns.
template <class T>
concept tag_like = std::convertible_to<const T&, summary_tag>;

/// A writer and a step, as `step.summary()` returns. It has the functions of summary_kinds, without their step
/// argument. Without a writer, each call is one test and branch.
template <class Writer>
struct summary_recorder {
  Writer* writer = nullptr;
  std::int64_t step = 0;

  /// Whether a summary given now would be recorded.
  [[HOOKLINE_ALWAYS_INLINE]] explicit operator bool() const {
    return has_writer() && writer->is_on() && should_record_summaries(step);
  }

  [[HOOKLINE_ALWAYS_INLINE]] void scalar(const tag_like auto& tag, const lazy_tensor auto& value) const {
    call_writer([](auto& to, auto at, auto&... given) { to.scalar(given..., at); }, tag, value);
  }
  [[HOOKLINE_ALWAYS_INLINE]] void histogram(const tag_like auto& tag, const lazy_tensor auto& values) const {
    call_writer([](auto& to, auto at, auto&... given) { to.histogram(given..., at); }, tag, values);
  }
  [[HOOKLINE_ALWAYS_INLINE]] void text(const tag_like auto& tag, const lazy_strings auto& markdown) const {
    call_writer([](auto& to, auto at, auto&... given) { to.text(given..., at); }, tag, markdown);
  }
  [[HOOKLINE_ALWAYS_INLINE]] void image(const tag_like auto& tag, const lazy_tensor auto& pixels,
                                        image_options options = {}) const {
    call_writer([](auto& to, auto at, auto& name, auto& given, auto& how) { to.image(name, given, at, how); }, tag,
                pixels, options);
  }
  [[HOOKLINE_ALWAYS_INLINE]] void audio(const tag_like auto& tag, const lazy_tensor auto& samples,
                                        std::int64_t sample_rate) const {
    call_writer([](auto& to, auto at, auto&... given) { to.audio(given..., at); }, tag, samples, sample_rate);
  }
  [[HOOKLINE_ALWAYS_INLINE]] void pr_curve(const tag_like auto& tag, const lazy_tensor auto& labels,
                                           const lazy_tensor auto& scores,
                                           std::int64_t thresholds = detail::default_thresholds) const {
    call_writer([](auto& to, auto at, auto count, auto&... given) { to.pr_curve(given..., at, count); }, thresholds,
                tag, labels, scores);
  }
  [[HOOKLINE_ALWAYS_INLINE]] void generic(const detail::string_like auto& name,
                                          const lazy_tensor_or_strings auto& values) const {
    call_writer([](auto& to, auto at, auto&... given) { to.generic(given..., {}, {}, at); }, name, values);
  }
  /// A step that is given replaces the recorder's own.
  [[HOOKLINE_ALWAYS_INLINE]] void generic(const detail::string_like auto& name,
                                          const lazy_tensor_or_strings auto& values, any_metadata metadata,
                                          std::string_view family = {},
                                          std::optional<std::int64_t> given_step = {}) const {
    call_writer([](auto& to, auto at, auto& other, auto&... given) { to.generic(given..., other.value_or(at)); },
                given_step, name, values, metadata, family);
  }
  [[HOOKLINE_ALWAYS_INLINE]] void mesh(const tag_like auto& tag, const lazy_tensor auto& vertices) const {
    call_writer([](auto& to, auto at, auto&... given) { to.mesh(given..., at); }, tag, vertices);
  }
  [[HOOKLINE_ALWAYS_INLINE]] void embedding(const tag_like auto& tag, const lazy_tensor auto& points) const {
    call_writer([](auto& to, auto at, auto&... given) { to.embedding(given..., at); }, tag, points);
  }

  // The caller builds the lists and options of these even on a step that is not recorded, unless it tests the recorder.

  void mesh(summary_tag tag, const lazy_tensor auto& vertices, const mesh_options& options) const {
    if (has_writer()) writer->mesh(tag, vertices, step, options);
  }
  void embedding(summary_tag tag, const lazy_tensor auto& points, const embedding_options& options) const {
    if (has_writer()) writer->embedding(tag, points, step, options);
  }
  void hparams(const std::vector<hparam>& values, const std::vector<hparam_metric>& metrics = {}) const {
    if (has_writer()) writer->hparams(values, metrics, step);
  }
  void custom_scalars(const std::vector<chart_category>& layout) const {
    if (has_writer()) writer->custom_scalars(layout);
  }
  void graph(const std::vector<graph_node>& nodes) const {
    if (has_writer()) writer->graph(nodes);
  }
  void log_session(const session_log& entry) const {
    if (has_writer()) writer->log_session(entry, step);
  }
  void import_event(const auto& source) const {
    if (has_writer()) writer->import_event(source);
  }

 private:
  /// Numbers, views and closures are copied after the test. Passing their address would put them in memory before it.
  template <class T>
  using passed = std::conditional_t<std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T> &&
                                        !std::is_array_v<T> && sizeof(T) <= sizeof(tensor_view),
                                    const T, const T&>;

  [[nodiscard, HOOKLINE_ALWAYS_INLINE]] bool has_writer() const noexcept {
    return !std::same_as<Writer, null_writer> && writer != nullptr;
  }

  template <class Kind, class... Arguments>
  [[HOOKLINE_ALWAYS_INLINE]] void call_writer(Kind /*kind*/, const Arguments&... arguments) const {
    if constexpr (!std::same_as<Writer, null_writer>) {
      if (HOOKLINE_RARELY(writer != nullptr)) out_of_line<Kind, Arguments...>(*writer, step, arguments...);
    }
  }

  template <class Kind, class... Arguments>
  [[HOOKLINE_NOINLINE]] static void out_of_line(Writer& to, std::int64_t at, passed<Arguments>... arguments) {
    Kind{}(to, at, arguments...);
  }
};

}  // namespace hookline
