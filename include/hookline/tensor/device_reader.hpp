#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <span>

namespace hookline {

/// Reads one device's memory from any thread, beside the work that the program gives that device. With one, a save
/// can copy a tensor behind the step, or through a small buffer. A tensor's traits name it as their `reader`.
class device_reader {
 public:
  virtual ~device_reader() = default;

  /// Waits until the device has done all the work that it was given before this call, on any stream.
  virtual void wait_for_work() = 0;

  /// Fills `target` from this address on the device. It waits for no other work, and several threads may be in it.
  virtual void read(const void* address, std::span<std::byte> target) = 0;
};

}  // namespace hookline
