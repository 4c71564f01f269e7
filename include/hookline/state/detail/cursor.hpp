#pragma once

#include <hookline/state/marks.hpp>
#include <hookline/support/error.hpp>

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
    explicit scope(state_cursor& cursor)
        : cursor_{cursor}, length_{cursor.path_.size()}, marks_{cursor.marks_}, depth_{cursor.depth_} {}
    scope(state_cursor& cursor, mark added) : scope{cursor} { cursor.marks_ |= static_cast<unsigned>(added); }
    scope(state_cursor& cursor, std::string_view name) : scope{cursor} {
      if (++cursor.depth_ > max_depth) fail("a state may nest {} deep, and this one goes deeper", max_depth);
      if (cursor.needs_dot()) cursor.path_ += '.';
      cursor.path_ += name;
    }
    scope(const scope&) = delete;
    ~scope() {
      cursor_.path_.resize(length_);
      cursor_.marks_ = marks_;
      cursor_.depth_ = depth_;
    }

   private:
    state_cursor& cursor_;
    std::size_t length_;
    unsigned marks_;
    int depth_;
  };

  /// The path of the member in hand, such as "encoder.weights".
  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  /// Steps into a member for as long as the result lives.
  scope enter(std::string_view name) { return {*this, name}; }

  [[nodiscard]] bool is_marked(mark wanted) const noexcept { return (marks_ & static_cast<unsigned>(wanted)) != 0; }

 protected:
  /// What the names of the entries below this member start with.
  [[nodiscard]] std::string stem() const { return needs_dot() ? path_ + '.' : path_; }

 private:
  [[nodiscard]] bool needs_dot() const noexcept { return !path_.empty() && path_.back() != '/'; }

  std::string path_;
  unsigned marks_ = 0;
  int depth_ = 0;
};

}  // namespace hookline::detail
