#pragma once

#include <hookline/summary/lazy.hpp>
#include <hookline/summary/recording.hpp>
#include <hookline/summary/tag.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace hookline {

class null_writer;

template <class T>
concept tag_like = std::convertible_to<const T&, summary_tag>;

/// A writer and a step, as `step.summary()` returns. Without a writer, each call is one test and branch.
template <class Writer>
struct summary_recorder {
  Writer* writer = nullptr;
  std::int64_t step = 0;

  /// Whether a summary given now would be recorded.
  [[gnu::always_inline]] explicit operator bool() const {
    return has_writer() && writer->is_on() && should_record_summaries(step);
  }

  [[gnu::always_inline]] void scalar(const tag_like auto& tag, const lazy_tensor auto& value) const {
    record([](auto& to, auto at, auto& name, auto& given) { to.scalar(name, given, at); }, tag, value);
  }
  [[gnu::always_inline]] void histogram(const tag_like auto& tag, const lazy_tensor auto& values) const {
    record([](auto& to, auto at, auto& name, auto& given) { to.histogram(name, given, at); }, tag, values);
  }
  [[gnu::always_inline]] void text(const tag_like auto& tag, const lazy_strings auto& markdown) const {
    record([](auto& to, auto at, auto& name, auto& given) { to.text(name, given, at); }, tag, markdown);
  }

 private:
  /// Numbers, views and closures are copied after the test. Passing their address would put them in memory before it.
  template <class T>
  using passed = std::conditional_t<std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T> &&
                                        !std::is_array_v<T> && sizeof(T) <= sizeof(tensor_view),
                                    const T, const T&>;

  [[nodiscard, gnu::always_inline]] bool has_writer() const noexcept {
    return !std::same_as<Writer, null_writer> && writer != nullptr;
  }

  template <class Kind, class... Arguments>
  [[gnu::always_inline]] void record(Kind /*kind*/, const Arguments&... arguments) const {
    if constexpr (!std::same_as<Writer, null_writer>) {
      if (has_writer()) [[unlikely]]
        out_of_line<Kind, Arguments...>(*writer, step, arguments...);
    }
  }

  template <class Kind, class... Arguments>
  [[gnu::noinline]] static void out_of_line(Writer& to, std::int64_t at, passed<Arguments>... arguments) {
    Kind{}(to, at, arguments...);
  }
};

}  // namespace hookline
