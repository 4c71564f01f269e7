#pragma once

#include <hookline/state/marks.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace hookline::detail {

/// Where a walk over a state stands: the member's path, and the marks of the members around it.
class state_cursor {
 public:
  /// A file decides how deep a recursive type is walked, and the stack must hold that.
  static constexpr int max_depth = 4000;

  /// Moves the cursor back when it ends.
  class [[nodiscard]] scope {
   public:
    /// Applies a mark to all that is walked meanwhile.
    scope(state_cursor& cursor, mark added);
    /// Steps into a member, and throws if that goes deeper than max_depth.
    scope(state_cursor& cursor, std::string_view name);
    scope(const scope&) = delete;
    ~scope();

   private:
    explicit scope(state_cursor& cursor);

    state_cursor& cursor_;
    std::size_t length_;
    unsigned marks_;
    int depth_;
  };

  /// The path of the member in hand, such as "encoder.weights".
  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  /// Whether the member in hand is the whole of what is walked.
  [[nodiscard]] bool is_at_top() const noexcept { return depth_ == 0; }

  /// Steps into a member for as long as the result lives.
  scope enter(std::string_view name);
  /// Steps into the element at this place of a sequence or a tuple.
  scope enter(std::size_t place);

  [[nodiscard]] bool is_marked(mark wanted) const noexcept { return (marks_ & static_cast<unsigned>(wanted)) != 0; }

 protected:
  /// What the names of the entries below this member start with.
  [[nodiscard]] std::string stem() const;

 private:
  [[nodiscard]] bool needs_dot() const noexcept;

  std::string path_;
  unsigned marks_ = 0;
  int depth_ = 0;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/detail/impl/cursor.ipp>
#endif
