#pragma once

// The calls to CUDA's runtime with which hookline reads a device.

#include <hookline/adapters/detail/staged_reader.hpp>
#include <hookline/support/error.hpp>

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>

namespace hookline::detail {

inline void check_cuda(cudaError_t status, std::string_view action) {
  if (status != cudaSuccess) fail("CUDA cannot {}: {}", action, cudaGetErrorString(status));
}

/// The device that holds this address. It throws for the host's memory.
[[nodiscard]] inline int cuda_device_of(const void* address) {
  cudaPointerAttributes found{};
  check_cuda(cudaPointerGetAttributes(&found, address), "find a pointer's device");
  if (found.type != cudaMemoryTypeDevice && found.type != cudaMemoryTypeManaged) {
    fail(
        "a cuda_span or a cuda_buffer points to memory that is not a device's; for the host's, use std::span or "
        "hl::buffer");
  }
  return found.device;
}

/// Makes a device the calling thread's for a while. Meanwhile this thread's copies do not disturb another's capture of
/// a graph.
class cuda_device_scope {
 public:
  explicit cuda_device_scope(int device) {
    check_cuda(cudaGetDevice(&before_), "name the current device");
    if (before_ != device) check_cuda(cudaSetDevice(device), "select a device");
    // Every new thread is on device 0. Going back there would make a context on a GPU that the program does not use.
    goes_back_ = before_ != device && (before_ != 0 || program_uses_device_0);
    cudaThreadExchangeStreamCaptureMode(&mode_);
  }
  cuda_device_scope(const cuda_device_scope&) = delete;
  ~cuda_device_scope() {
    cudaThreadExchangeStreamCaptureMode(&mode_);
    if (goes_back_) cudaSetDevice(before_);
  }

  /// Call it on a thread of the program's own.
  static void note_programs_device() {
    int current = 0;
    if (cudaGetDevice(&current) == cudaSuccess && current == 0) program_uses_device_0 = true;
  }

 private:
  static inline std::atomic<bool> program_uses_device_0 = false;

  int before_ = 0;
  bool goes_back_ = false;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

[[nodiscard]] inline std::shared_ptr<void> cuda_pinned(std::size_t size) {
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, size), "allocate pinned memory");
  return {memory, [](void* pinned) { cudaFreeHost(pinned); }};
}

/// A staged_reader's channel.
class cuda_channel {
 public:
  explicit cuda_channel(int device) : device_{device} {
    const cuda_device_scope here{device};
    staging_ = cuda_pinned(staging_size);
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    stream_.reset(stream, [](cudaStream_t made) { cudaStreamDestroy(made); });
  }

  [[nodiscard]] const void* fetch(const void* address, std::size_t size) {
    const cuda_device_scope here{device_};
    check_cuda(cudaMemcpyAsync(staging_.get(), address, size, cudaMemcpyDeviceToHost, stream_.get()),
               "copy from a device");
    check_cuda(cudaStreamSynchronize(stream_.get()), "copy from a device");
    return staging_.get();
  }

  static void synchronise(int device) {
    cuda_device_scope::note_programs_device();
    const cuda_device_scope here{device};
    check_cuda(cudaDeviceSynchronize(), "finish a device's work");
  }

 private:
  int device_;
  std::shared_ptr<void> staging_;
  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> stream_;
};

[[nodiscard]] inline device_reader& cuda_reader_of(const void* address) {
  return staged_reader<cuda_channel>::of(cuda_device_of(address));
}

}  // namespace hookline::detail
