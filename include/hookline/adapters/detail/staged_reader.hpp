#pragma once

#include <hookline/tensor/device_reader.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The pinned memory of one channel.
inline constexpr std::size_t staging_size = 1 << 20;

/// Reads a device through channels, of which each thread that is reading has one. A channel is a stream that waits for
/// no other, and some pinned memory:
///
///     explicit Channel(int device);
///     const void* fetch(const void* address, std::size_t size);  copies at most staging_size bytes, and waits for that
///     static void synchronise(int device);
template <class Channel>
class staged_reader final : public device_reader {
 public:
  explicit staged_reader(int device) noexcept : device_{device} {}

  /// The readers are never destroyed, since a device's runtime may have ended before them.
  [[nodiscard]] static staged_reader& of(int device) {
    static auto* const all = new registry;
    const std::lock_guard lock{all->mutex};
    return all->readers.try_emplace(device, device).first->second;
  }

  void wait_for_work() override { Channel::synchronise(device_); }

  void read(const void* address, std::span<std::byte> target) override {
    auto channel = take_channel();
    for (std::size_t done = 0; done < target.size(); done += staging_size) {
      const auto size = std::min(staging_size, target.size() - done);
      std::memcpy(target.data() + done, channel->fetch(static_cast<const std::byte*>(address) + done, size), size);
    }
    const std::lock_guard lock{mutex_};
    idle_.push_back(std::move(channel));
  }

 private:
  struct registry {
    std::mutex mutex;
    std::map<int, staged_reader> readers;
  };

  [[nodiscard]] std::unique_ptr<Channel> take_channel() {
    const std::lock_guard lock{mutex_};
    if (idle_.empty()) return std::make_unique<Channel>(device_);
    auto channel = std::move(idle_.back());
    idle_.pop_back();
    return channel;
  }

  int device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Channel>> idle_;
};

}  // namespace hookline::detail
