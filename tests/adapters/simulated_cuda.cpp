// CUDA's runtime on a simulated device that is as lazy as CUDA allows: a stream does its work only when something waits
// for that very stream, or for the whole device. The host crashes if it touches the device's memory.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <mutex>

struct CUstream_st {
  std::deque<std::function<void()>> work;

  void finish() {
    for (; !work.empty(); work.pop_front()) work.front()();
  }
};

namespace {

constexpr std::uintptr_t device_bit = std::uintptr_t{1} << 52U;

std::mutex device_mutex;
std::list<CUstream_st> streams(1);

CUstream_st& stream_of(cudaStream_t stream) { return stream != nullptr ? *stream : streams.front(); }

void* with_bit(const void* address, std::uintptr_t bit) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>((reinterpret_cast<std::uintptr_t>(address) & ~device_bit) | bit);
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  const std::lock_guard lock{device_mutex};
  stream_of(stream).work.push_back(std::move(work));
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "simulated error"; }
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* /*mode*/) { return cudaSuccess; }

cudaError_t cudaMallocHost(void** memory, std::size_t size) { return *memory = std::malloc(size), cudaSuccess; }
cudaError_t cudaFreeHost(void* memory) { return std::free(memory), cudaSuccess; }
cudaError_t cudaMalloc(void** memory, std::size_t size) {
  return *memory = with_bit(std::calloc(size, 1), device_bit), cudaSuccess;
}
cudaError_t cudaFree(void* memory) {
  cudaDeviceSynchronize();
  return cudaFreeHost(with_bit(memory, 0));
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* address) {
  *found = {};
  found->type = with_bit(address, device_bit) == address ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  const std::lock_guard lock{device_mutex};
  *stream = &streams.emplace_back();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::lock_guard lock{device_mutex};
  stream_of(stream).finish();
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  const std::lock_guard lock{device_mutex};
  for (auto& stream : streams) stream.finish();
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* argument) {
  return enqueue(stream, [=] { function(argument); });
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t size, cudaStream_t stream) {
  return enqueue(stream, [=] { std::memset(with_bit(target, 0), value, size); });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t size, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return enqueue(stream, [=] { std::memcpy(with_bit(target, 0), with_bit(source, 0), size); });
}

cudaError_t cudaMemcpy(void* target, const void* source, std::size_t size, cudaMemcpyKind kind) {
  cudaMemcpyAsync(target, source, size, kind, nullptr);
  return cudaStreamSynchronize(nullptr);
}

}  // extern "C"
