#pragma once

#include <hookline/summary/detail/bytes.hpp>
#include <hookline/support/config.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hookline {

namespace detail {

HOOKLINE_PROCESS_WIDE inline constinit thread_local const std::string* scope_prefix = nullptr;

}  // namespace detail

/// While it lives, the tags that this thread writes start with "name/". Scopes nest.
class [[nodiscard]] name_scope {
 public:
  explicit name_scope(std::string_view name);
  name_scope(const name_scope&) = delete;
  name_scope& operator=(const name_scope&) = delete;
  ~name_scope();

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

/// A quick test that a name can be written as it is: it is ASCII and not empty, with no family and no scope.
[[nodiscard, HOOKLINE_ALWAYS_INLINE]] inline bool is_full_tag(std::string_view name, std::string_view family) noexcept {
  std::uint64_t bits = 0;
  for_each_word(name.size(), [&]<class Word>(std::size_t at, Word) { bits |= load<Word>(name.data() + at); });
  return scope_prefix == nullptr && family.empty() && bits != 0 && (bits & 0x8080'8080'8080'8080U) == 0;
}

}  // namespace detail

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/tag.ipp>
#endif
