#include "emu/memory/reduction.hpp"

#include <bit>

#include "emu/memory/elements.hpp"

#ifdef __x86_64__
#define FOR_THIS_PROCESSOR [[gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define FOR_THIS_PROCESSOR
#endif

namespace collsim::emu {
namespace {

#ifdef __aarch64__
using Half = __fp16;
#else
__extension__ using Half = _Float16;
#endif

// The upper half of a float.
class BFloat {
 public:
  explicit BFloat(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    // To the nearest, and ties to even.
    bits_ = static_cast<std::uint16_t>((bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U);
  }
  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16U); }

 private:
  std::uint16_t bits_;
};

template <class T, int OpIndex>
struct Loop {
  FOR_THIS_PROCESSOR static void run(void* result, const void* left, const void* right,
                                     std::size_t count) {
    // An operand is the result or lies apart from it, so no element depends on another.
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index) {
      static_cast<T*>(result)[index] =
          combine<OpIndex>(static_cast<const T*>(left)[index], static_cast<const T*>(right)[index]);
    }
  }
};

}  // namespace

void reduce_on_host(std::byte* result, const std::byte* left, const std::byte* right,
                    std::size_t count, Datatype datatype, Op op) {
  dispatch<Loop, Half, BFloat>(static_cast<int>(datatype), static_cast<int>(op), result, left,
                               right, count);
}

}  // namespace collsim::emu
