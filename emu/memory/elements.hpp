// The C++ types and operators behind Datatype and Op. nvcc reads this too, as C++17.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#ifdef __CUDACC__
#define COLLSIM_ANYWHERE __host__ __device__
#else
#define COLLSIM_ANYWHERE
#endif

namespace collsim::emu {

// An 8-bit float. As in NCCL, a result that is too large becomes the largest finite value.
template <unsigned MantissaBits, int Largest>
class Float8 {
 public:
  COLLSIM_ANYWHERE explicit Float8(float value) {
    const float magnitude = value < 0 ? -value : value;
    const auto bits =
        bits_as<std::uint32_t>((magnitude < Largest ? magnitude : Largest) / rebias());
    // To the nearest, and ties to even.
    const std::uint32_t rounded =
        (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1U)) >> dropped;
    bits_ = static_cast<std::uint8_t>((rounded & 0x7fU) | (value < 0 ? 0x80U : 0));
  }
  COLLSIM_ANYWHERE explicit operator float() const {
    const float magnitude = bits_as<float>((bits_ & 0x7fU) << dropped) * rebias();
    return bits_ >= 0x80U ? -magnitude : magnitude;
  }

 private:
  static constexpr unsigned dropped = 23 - MantissaBits;
  static constexpr unsigned bias = (1U << (6 - MantissaBits)) - 1;

  // The power of two by which the exponents of a float and of this type differ.
  COLLSIM_ANYWHERE static float rebias() { return bits_as<float>((254U - bias) << 23U); }
  template <class To, class From>
  COLLSIM_ANYWHERE static To bits_as(From from) {
    To to{};
    memcpy(&to, &from, sizeof to);
    return to;
  }

  std::uint8_t bits_ = 0;
};
using Float8E4M3 = Float8<3, 448>;
using Float8E5M2 = Float8<2, 57344>;

// Integers wrap, and narrow floats work in single precision.
template <class T, bool = std::is_integral_v<T>>
struct Arithmetic {
  using Type = std::conditional_t<sizeof(T) <= 2, float, T>;
};
template <class T>
struct Arithmetic<T, true> {
  using Type = std::make_unsigned_t<T>;
};

// OpIndex is the numeric value of an Op.
template <int OpIndex, class T>
COLLSIM_ANYWHERE T combine(T left, T right) {
  // NOLINTNEXTLINE(readability-redundant-typename): CUDA compiles this as C++17
  using Number = typename Arithmetic<T>::Type;
  using Ordered = std::conditional_t<std::is_integral_v<T>, T, Number>;
  if constexpr (OpIndex == 0) {
    return static_cast<T>(static_cast<Number>(left) + static_cast<Number>(right));
  } else if constexpr (OpIndex == 1) {
    return static_cast<T>(static_cast<Number>(left) * static_cast<Number>(right));
  } else if constexpr (OpIndex == 2) {
    return static_cast<Ordered>(right) < static_cast<Ordered>(left) ? right : left;
  } else {
    return static_cast<Ordered>(left) < static_cast<Ordered>(right) ? right : left;
  }
}

// Calls Loop<T, op>::run(args...), for a Datatype and an Op given as integers.
template <template <class, int> class Loop, class Half, class BFloat, class... Args>
void dispatch(int datatype, int op, Args... args) {
  const auto on = [&](auto* typed) {
    using T = std::remove_pointer_t<decltype(typed)>;
    if (op == 0) Loop<T, 0>::run(args...);
    if (op == 1) Loop<T, 1>::run(args...);
    if (op == 2) Loop<T, 2>::run(args...);
    if (op == 3) Loop<T, 3>::run(args...);
  };
  const auto on_nth = [&](auto*... types) {
    int index = 0;
    ((index++ == datatype ? on(types) : void()), ...);
  };
  on_nth(std::add_pointer_t<std::int8_t>{}, std::add_pointer_t<std::uint8_t>{},
         std::add_pointer_t<std::int32_t>{}, std::add_pointer_t<std::uint32_t>{},
         std::add_pointer_t<std::int64_t>{}, std::add_pointer_t<std::uint64_t>{},
         std::add_pointer_t<Half>{}, std::add_pointer_t<BFloat>{}, std::add_pointer_t<float>{},
         std::add_pointer_t<double>{}, std::add_pointer_t<Float8E4M3>{},
         std::add_pointer_t<Float8E5M2>{});
}

}  // namespace collsim::emu
