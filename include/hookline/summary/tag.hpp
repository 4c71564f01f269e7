#pragma once

#include <fmt/format.h>
#include <hookline/summary/bytes.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/detail/utf8.hpp>

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {
namespace detail {

HOOKLINE_PROCESS_WIDE inline constinit thread_local const std::string* scope_prefix = nullptr;

}  // namespace detail

/// While it lives, the tags that this thread writes start with "name/". Scopes nest.
class [[nodiscard]] name_scope {
 public:
  explicit name_scope(std::string_view name) : outer_{detail::scope_prefix} {
    if (outer_ != nullptr) prefix_ = *outer_;
    prefix_ += name;
    if (!name.empty() && !name.ends_with('/')) prefix_ += '/';
    detail::scope_prefix = &prefix_;
  }
  name_scope(const name_scope&) = delete;
  name_scope& operator=(const name_scope&) = delete;
  ~name_scope() { detail::scope_prefix = outer_; }

 private:
  const std::string* outer_;
  std::string prefix_;
};

/// A summary's name, and the family that comes before it and any scope. It borrows both.
struct summary_tag {
  std::string_view name;
  std::string_view family;

  template <std::convertible_to<std::string_view> Name>
  constexpr summary_tag(const Name& text, std::string_view first = {})  // NOLINT(*-explicit-*): a string is a tag.
      : name{text}, family{first} {}
};

/// The tag "family/scopes/name". TensorBoard groups charts by a tag's first component.
[[nodiscard]] constexpr summary_tag in_family(std::string_view family, std::string_view name) { return {name, family}; }

namespace detail {

/// Whether a name plainly is its own full_tag.
[[nodiscard, gnu::always_inline]] inline bool is_full_tag(std::string_view name, std::string_view family) noexcept {
  std::uint64_t bits = 0;
  for_each_word(name.size(), [&]<class Word>(std::size_t at, Word) { bits |= load<Word>(name.data() + at); });
  return scope_prefix == nullptr && family.empty() && bits != 0 && (bits & 0x8080'8080'8080'8080U) == 0;
}

/// The tag as it is written: with its family and scopes, and valid UTF-8. A plain name is only borrowed.
class full_tag {
 public:
  explicit full_tag(summary_tag tag) : text_{tag.name} {
    if (!is_full_tag(tag.name, tag.family)) compose(tag.family);
  }
  full_tag(const full_tag&) = delete;
  full_tag& operator=(const full_tag&) = delete;

  [[nodiscard]] std::string_view text() const noexcept { return text_; }

 private:
  void compose(std::string_view family) {
    if (text_.empty()) fail("a summary needs a name, and this one's is empty");
    composed_.append(family.data(), family.data() + family.size());
    if (!family.empty()) composed_.push_back('/');
    if (scope_prefix != nullptr) composed_.append(*scope_prefix);
    composed_.append(text_.data(), text_.data() + text_.size());
    if (const std::string_view given{composed_.data(), composed_.size()}; !is_utf8(given)) {
      const auto repaired = repaired_utf8(given);
      static std::atomic<bool> has_warned;
      if (!has_warned.exchange(true)) log_warning("a tag that is not UTF-8 is written as '{}'", repaired);
      composed_.clear();
      composed_.append(repaired);
    }
    text_ = {composed_.data(), composed_.size()};
  }

  std::string_view text_;
  fmt::memory_buffer composed_;
};

}  // namespace detail
}  // namespace hookline
