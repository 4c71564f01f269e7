#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>

namespace hookline::detail {

/// Reads a source whose `next(position)` returns that batch, or nothing at the end. Positions come in order.
/// `Pointer` may share the source, where no range would keep it alive.
template <class Source, class Batch, class Pointer = Source*>
class batch_iterator {
 public:
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;

  batch_iterator(Pointer source, std::int64_t position)
      : source_{std::move(source)}, position_{position}, batch_{source_->next(position)} {}

  Batch& operator*() const { return *batch_; }
  batch_iterator& operator++() {
    ++position_;
    batch_ = std::exchange(has_read_ahead_, false) ? std::move(ahead_) : source_->next(position_);
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !batch_; }

  /// Whether this batch is the last. It reads the next one, and leaves this one as it is.
  [[nodiscard]] bool is_last() {
    if (!has_read_ahead_) ahead_ = source_->next(position_ + 1);
    has_read_ahead_ = true;
    return !ahead_;
  }

 private:
  Pointer source_;
  std::int64_t position_;
  mutable std::optional<Batch> batch_;
  std::optional<Batch> ahead_;
  bool has_read_ahead_ = false;
};

}  // namespace hookline::detail
