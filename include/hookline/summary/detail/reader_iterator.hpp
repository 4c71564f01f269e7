#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <iterator>

namespace hookline::detail {

/// Lets a range-for drive a reader. It throws at damage, since the loop has no way to see a status.
template <class Reader, class Value>
class reader_iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = Value;
  using difference_type = std::ptrdiff_t;
  using pointer = const Value*;
  using reference = const Value&;

  reader_iterator() = default;
  explicit reader_iterator(Reader& reader) : reader_{&reader} { ++*this; }

  reference operator*() const noexcept { return *value_; }
  pointer operator->() const noexcept { return value_; }
  [[HOOKLINE_ALWAYS_INLINE]] reader_iterator& operator++() {
    value_ = reader_->next();
    if (value_ == nullptr) reader_->check();
    return *this;
  }
  void operator++(int) { ++*this; }
  friend bool operator==(const reader_iterator& a, const reader_iterator& b) noexcept { return a.value_ == b.value_; }

 private:
  Reader* reader_ = nullptr;
  const Value* value_ = nullptr;
};

}  // namespace hookline::detail
