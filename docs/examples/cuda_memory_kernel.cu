// The kernel of cuda_memory.cpp.

#include <cstddef>
#include <cstdint>

/// Moves each weight towards a noisy target of its own. The noise is a function of the step, so there is none to save.
__global__ void descend_each(float* weights, std::size_t count, float* loss, float rate, std::int64_t step) {
  const std::size_t i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i >= count) return;
  const float error = weights[i] - cosf(i) - (0.1F * sinf(i + step));
  weights[i] -= rate * error;
  atomicAdd(loss, error * error / count);
}

cudaError_t descend(float* weights, std::size_t count, float* loss, float rate, std::int64_t step) {
  constexpr std::size_t block = 256;
  descend_each<<<(count + block - 1) / block, block>>>(weights, count, loss, rate, step);
  return cudaGetLastError();
}
