#pragma once

// All that replicas need of a transport: messages from one rank to another that do not block.

#include <hookline/support/config.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// Messages from one rank to another arrive in order within a channel.
enum class channel : std::uint8_t { collective, notices, to_aggregator, from_aggregator };
inline constexpr std::size_t channel_count = 4;

/// The bytes of a message. A transport that cannot take a message back keeps their owner, if they have one.
struct outgoing_bytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner{};
};

/// One end of a message on its way.
struct message_end {
  bool is_outgoing;
  int peer;
  channel tag;
  std::byte* data;
  std::size_t size;  ///< For a receiver, the room that it has, and in the end what arrived.
  std::shared_ptr<const void> owner{};
  std::atomic<bool> is_done = false;
  alignas(8) std::array<std::byte, 8> handle{};  ///< The transport's own.
};

struct message_status {
  int from;
  std::size_t size;
};

class transport {
 public:
  virtual ~transport() = default;

  virtual void start(message_end& message) = 0;
  /// Moves a message along, and sets `is_done` once its bytes are free.
  virtual void advance(message_end& message) = 0;
  /// Gives up on a message. Afterwards nothing touches its bytes, unless they have an owner.
  virtual void cancel(message_end& message) noexcept = 0;
  /// The next message on a channel, from any rank.
  [[nodiscard]] virtual std::optional<message_status> probe(channel tag) = 0;
  /// Lets two threads of a replica use the transport at once, or throws.
  virtual void allow_threads() {}
  /// Says why some rank is past reaching, so that nothing waits for it at exit.
  virtual void give_up(std::string_view /*why*/) {}
};

/// A message that is being sent or received. Its bytes must outlive it.
class request {
 public:
  struct to {
    int rank;
  };
  struct from {
    int rank;
  };

  request(transport& link, to receiver, channel tag, outgoing_bytes sent)
      : link_{link}, message_{true,
                              receiver.rank,
                              tag,
                              const_cast<std::byte*>(sent.bytes.data()),
                              sent.bytes.size(),
                              std::move(sent.owner)} {
    link_.start(message_);
  }
  request(transport& link, from sender, channel tag, std::span<std::byte> room, std::shared_ptr<const void> owner = {})
      : link_{link}, message_{false, sender.rank, tag, room.data(), room.size(), std::move(owner)} {
    link_.start(message_);
  }
  request(const request&) = delete;
  ~request() {
    if (!message_.is_done) link_.cancel(message_);
  }

  [[nodiscard]] bool is_done() {
    if (!message_.is_done) link_.advance(message_);
    return message_.is_done;
  }
  [[nodiscard]] std::size_t size() const noexcept { return message_.size; }

 private:
  transport& link_;
  message_end message_;
};

template <class Plain>
[[nodiscard]] std::span<std::byte> bytes_of(Plain& value) noexcept {
  return std::as_writable_bytes(std::span{&value, 1});
}

}  // namespace hookline::detail
