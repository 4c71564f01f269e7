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
    batch_ = source_->next(++position_);
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !batch_; }

 private:
  Pointer source_;
  std::int64_t position_;
  mutable std::optional<Batch> batch_;
};

}  // namespace hookline::detail
