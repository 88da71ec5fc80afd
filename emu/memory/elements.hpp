// The C++ types and operators behind Datatype and Op. nvcc reads this too, as C++17.
#pragma once

#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define COLLSIM_ANYWHERE __host__ __device__
#else
#define COLLSIM_ANYWHERE
#endif

namespace collsim::emu {

// Integers wrap, and 16-bit floats work in single precision.
template <class T, bool = std::is_integral_v<T>>
struct Arithmetic {
  using Type = std::conditional_t<sizeof(T) == 2, float, T>;
};
template <class T>
struct Arithmetic<T, true> {
  using Type = std::make_unsigned_t<T>;
};

// OpIndex is the numeric value of an Op.
template <int OpIndex, class T>
COLLSIM_ANYWHERE T combine(T left, T right) {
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
         std::add_pointer_t<double>{});
}

}  // namespace collsim::emu
