#pragma once

#include <hookline/summary/tag.hpp>
#include <hookline/support/detail/utf8.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/log.hpp>

#include <fmt/format.h>

#include <atomic>
#include <string_view>

namespace hookline::detail {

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

}  // namespace hookline::detail
