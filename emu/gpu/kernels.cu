#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>

#include "emu/gpu/kernels.hpp"
#include "emu/memory/elements.hpp"

namespace collsim::emu {
namespace {

template <class T, int OpIndex>
__global__ void reduce_kernel(T* result, const T* left, const T* right, std::size_t count) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; index < count;
       index += stride) {
    result[index] = combine<OpIndex>(left[index], right[index]);
  }
}

template <class T, int OpIndex>
struct Launch {
  static void run(cudaStream_t stream, void* result, const void* left, const void* right,
                  std::size_t count) {
    constexpr unsigned threads = 256;
    const auto blocks = static_cast<unsigned>(std::min<std::size_t>(count / threads + 1, 8192));
    reduce_kernel<T, OpIndex><<<blocks, threads, 0, stream>>>(
        static_cast<T*>(result), static_cast<const T*>(left), static_cast<const T*>(right), count);
  }
};

}  // namespace

cudaError_t launch_reduction(cudaStream_t stream, void* result, const void* left, const void* right,
                             std::size_t count, int datatype, int op) {
  dispatch<Launch, __half, __nv_bfloat16>(datatype, op, stream, result, left, right, count);
  return cudaGetLastError();
}

}  // namespace collsim::emu
