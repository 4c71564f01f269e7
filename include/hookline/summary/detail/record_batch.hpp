#pragma once

#include <hookline/summary/detail/record.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// Records on their way to a sink. Their checksums are left to the thread that writes them.
class record_batch {
 public:
  /// A batch of this size is full, though one more record of any size may be added before it gets there.
  static constexpr std::size_t max_bytes = std::size_t{2} << 20U;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::int64_t events() const noexcept { return events_; }

  /// Lets `put` write a record of at most this size, and return its end.
  void add(std::size_t at_most, auto put) {
    if (capacity_ - size_ < at_most + lookahead) [[unlikely]]
      grow(at_most + lookahead);
    const char* end = put(storage_.get() + size_);
    // The other thread had this memory last, and unlocking would wait for it.
    HOOKLINE_PREFETCH_TO_WRITE(end + lookahead);
    size_ = static_cast<std::size_t>(end - storage_.get());
    ++events_;
  }

  void add(std::string_view head, std::string_view body) {
    const std::uint64_t length = head.size() + body.size();
    add(length + record_overhead, [&](char* record) {
      store(record, length);
      std::copy(body.begin(), body.end(), std::copy(head.begin(), head.end(), record + record_header_size));
      return record + length + record_overhead;
    });
  }

  [[nodiscard]] std::string_view records() const noexcept { return {storage_.get(), size_}; }
  [[nodiscard]] std::span<char> bytes() noexcept { return {storage_.get(), size_}; }

  [[nodiscard]] std::span<const std::byte> seal() noexcept {
    seal_records(bytes());
    return std::as_bytes(bytes());
  }

  /// Keeps the memory, unless a huge event has swollen it.
  void clear() noexcept {
    if (capacity_ > 4 * max_bytes) *this = {};
    size_ = 0;
    events_ = 0;
  }

 private:
  static constexpr std::size_t lookahead = 512;

  /// Pages that are never touched cost nothing, so the first allocation is the only one that scalars need.
  [[HOOKLINE_NOINLINE]] void grow(std::size_t more) {
    const auto capacity = std::max(size_, max_bytes) + more + lookahead;
    std::unique_ptr<char[]> larger{new char[capacity]};
    std::copy_n(storage_.get(), size_, larger.get());
    storage_ = std::move(larger);
    capacity_ = capacity;
  }

  std::unique_ptr<char[]> storage_;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  std::int64_t events_ = 0;
};

}  // namespace hookline::detail
