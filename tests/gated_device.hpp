#pragma once

// A tensor on a device whose reads a test can hold up. As the first entry of a fenced member, it keeps that member's
// copy from finishing, so that a test decides what happens in the middle of one.

#include <hookline/tensor/traits.hpp>

#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

class gated_device final : public hookline::device_reader {
 public:
  void wait_for_work() override {}

  void read(const void* address, std::span<std::byte> target) override {
    std::unique_lock lock{mutex_};
    if (is_shut_ && std::this_thread::get_id() != owner_) {
      is_holding_ = true;
      changed_.notify_all();
      changed_.wait(lock, [this] { return !is_shut_; });
      is_holding_ = false;
    }
    std::memcpy(target.data(), address, target.size());
  }

  /// Holds up every read but those of the thread that made the device.
  void shut() { set_shut(true); }
  void open() { set_shut(false); }

  void wait_until_holding() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return is_holding_; });
  }

  /// Opens it from another thread, once the caller has had time to go wrong by not waiting for that.
  void open_soon() {
    opener_ = std::thread{[this] {
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
      open();
    }};
  }

  gated_device() = default;
  gated_device(const gated_device&) = delete;
  ~gated_device() override {
    if (opener_.joinable()) opener_.join();
  }

 private:
  void set_shut(bool is_shut) {
    const std::lock_guard lock{mutex_};
    is_shut_ = is_shut;
    changed_.notify_all();
  }

  std::thread::id owner_ = std::this_thread::get_id();
  std::thread opener_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_shut_ = false;
  bool is_holding_ = false;
};

struct gated_tensor {
  gated_device* device;
  std::vector<float> values = std::vector<float>(1024);
};

template <>
struct hookline::tensor_traits<gated_tensor> {
  static tensor_view view(const gated_tensor& tensor) { return {dtype::f32, {tensor.values.size()}, nullptr}; }
  static const void* device_address(const gated_tensor& tensor) { return tensor.values.data(); }
  static device_reader* reader(const gated_tensor& tensor) { return tensor.device; }
  static void to_host(const gated_tensor& tensor, std::span<std::byte> bytes) {
    std::memcpy(bytes.data(), tensor.values.data(), bytes.size());
  }
  static void from_host(gated_tensor& tensor, std::span<const std::byte> bytes) {
    std::memcpy(tensor.values.data(), bytes.data(), bytes.size());
  }
};
