// How fast a rank computes, for workloads that count their work in operations.
#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

inline constexpr Param<FlopRate> host_flops{
    .key = "host.flops",
    .default_value = "40Gflop/s",
    .help = "Rate that one rank on a CPU sustains in replayed workloads.",
    .origin = "Estimate: one recent core, in products of 64-bit matrices."};
inline constexpr Param<FlopRate> gpu_flops{
    .key = "gpu.flops",
    .default_value = "17Tflop/s",
    .help = "The same on a GPU.",
    .origin = "Estimate: nearly 90% of an A100's 64-bit peak."};
inline constexpr Param<FlopRate> gpu_tensor_flops{
    .key = "gpu.tensor_flops",
    .default_value = "180Tflop/s",
    .help = "Rate that a GPU sustains over a neural network's layers, in 16 bits.",
    .origin = "Estimate: nearly 60% of an A100's dense peak."};

inline constexpr auto of_computation =
    std::to_array<AnyParam>({&host_flops, &gpu_flops, &gpu_tensor_flops});

}  // namespace collsim::param
