#pragma once

#include <hookline/adapters/detail/staged_reader.hpp>

#include <c10/core/StreamGuard.h>
#include <torch/cuda.h>
#include <torch/types.h>

#include <cstddef>
#include <cstdint>

namespace hookline::detail {

/// A staged_reader's channel to a CUDA device. It uses only what a LibTorch without CUDA declares too.
class torch_channel {
 public:
  explicit torch_channel(int index)
      : device_{at::kCUDA, static_cast<c10::DeviceIndex>(index)},
        stream_{c10::impl::VirtualGuardImpl{at::kCUDA}.getStreamFromGlobalPool(device_, true)} {
    const c10::StreamGuard there{stream_};
    staging_ = at::empty({static_cast<std::int64_t>(staging_size)}, at::dtype(at::kByte).pinned_memory(true));
  }

  [[nodiscard]] const void* fetch(const void* address, std::size_t size) {
    const c10::StreamGuard there{stream_};
    const auto bytes_at = [size](const void* first, at::Device device) {
      return at::from_blob(const_cast<void*>(first), {static_cast<std::int64_t>(size)},
                           at::dtype(at::kByte).device(device));
    };
    bytes_at(staging_.data_ptr(), at::kCPU).copy_(bytes_at(address, device_), true);
    stream_.synchronize();
    return staging_.data_ptr();
  }

  static void synchronise(int index) { torch::cuda::synchronize(index); }

 private:
  at::Device device_;
  c10::Stream stream_;
  at::Tensor staging_;
};

}  // namespace hookline::detail
