#pragma once

// Makes raw CUDA memory a tensor. It needs only CUDA's runtime, so the file that includes it need not be nvcc's.

#include <hookline/adapters/cuda/runtime.hpp>
#include <hookline/state/buffer.hpp>
#include <hookline/tensor/scan.hpp>
#include <hookline/tensor/traits.hpp>

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace hookline {

/// Elements in a device's memory, which the program owns. A const one gives only const access to them, so it can be
/// `fenced` or `frozen`.
template <element T>
class cuda_span {
 public:
  /// It refers to its elements, so a list of parts may keep a temporary one.
  static constexpr bool is_reference = true;

  cuda_span() = default;

  /// hookline reads the elements after all the work on their device. Naming the stream that writes them lets a
  /// nan_guard check an output without that wait.
  cuda_span(T* first, std::size_t size, std::optional<cudaStream_t> stream = {}) noexcept
      : first_{first}, size_{size}, stream_{stream} {}

  [[nodiscard]] T* data() noexcept { return first_; }
  [[nodiscard]] const T* data() const noexcept { return first_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const std::optional<cudaStream_t>& stream() const noexcept { return stream_; }

 private:
  T* first_ = nullptr;
  std::size_t size_ = 0;
  std::optional<cudaStream_t> stream_;
};

/// A `buffer` in a device's memory.
template <element T>
using cuda_buffer = buffer<T, cuda_span<T>>;

/// `cudaMalloc` and `cudaFree`, in the form that a `cuda_buffer` takes. The first throws if it fails.
[[nodiscard]] inline void* cuda_malloc(std::size_t bytes) {
  void* memory = nullptr;
  detail::check_cuda(cudaMalloc(&memory, bytes), "allocate memory");
  return memory;
}
inline void cuda_free(void* memory) noexcept { cudaFree(memory); }

template <element T>
struct tensor_traits<cuda_span<T>> {
  static tensor_view view(const cuda_span<T>& values) { return {dtype_of<T>, {values.size()}, nullptr}; }
  static const void* device_address(const cuda_span<T>& values) { return values.size() != 0 ? values.data() : nullptr; }
  static device_reader* reader(const cuda_span<T>& values) { return &detail::cuda_reader_of(values.data()); }

  static void to_host(const cuda_span<T>& values, std::span<std::byte> bytes) {
    if (bytes.empty()) return;
    auto& device = *reader(values);
    device.wait_for_work();
    device.read(values.data(), bytes);
  }

  /// No stream's earlier work can overwrite the result, and no stream's later work can miss it.
  static void from_host(cuda_span<T>& values, std::span<const std::byte> bytes) {
    if (bytes.empty()) return;
    auto& device = *reader(values);
    device.wait_for_work();
    const detail::cuda_device_scope there{detail::cuda_device_of(values.data())};
    detail::check_cuda(cudaMemcpy(values.data(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice),
                       "copy to a device");
    device.wait_for_work();
  }

  /// Has each value's own stream copy it to pinned memory, which is kept from one read to the next.
  class deferred_check {
   public:
    void add(const cuda_span<T>& values) {
      if (count_ == copies_.size()) copies_.emplace_back();
      auto& copy = copies_[count_++];
      const auto bytes = values.size() * sizeof(T);
      if (std::exchange(copy.size, values.size()) != values.size()) copy.memory = detail::cuda_pinned(bytes);
      copy.stream = values.stream();
      if (!copy.stream) return to_host(values, {static_cast<std::byte*>(copy.memory.get()), bytes});
      detail::check_cuda(cudaMemcpyAsync(copy.memory.get(), values.data(), bytes, cudaMemcpyDeviceToHost, *copy.stream),
                         "copy from a device");
    }

    [[nodiscard]] std::optional<std::size_t> first_non_finite() {
      const auto count = std::exchange(count_, 0);
      for (std::size_t place = 0; place < count; ++place) {
        const auto& [memory, size, stream] = copies_[place];
        if (stream) detail::check_cuda(cudaStreamSynchronize(*stream), "copy from a device");
        if (hookline::first_non_finite(std::span{static_cast<const T*>(memory.get()), size})) return place;
      }
      return std::nullopt;
    }

   private:
    struct pinned_copy {
      std::shared_ptr<void> memory;
      std::size_t size = 0;
      std::optional<cudaStream_t> stream;
    };

    std::vector<pinned_copy> copies_;
    std::size_t count_ = 0;
  };
};

}  // namespace hookline
