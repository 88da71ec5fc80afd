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
    .help =
        "Rate that a GPU sustains over a neural network's layers, in 16 bits. A training step "
        "uses it only if it is set later than gpu.peak.flops.",
    .origin = "Estimate: nearly 60% of an A100's dense peak."};

// The model of a training step's computation.
inline constexpr Param<Bytes> gpu_memory{
    .key = "gpu.memory",
    .default_value = "unlimited",
    .help = "Capacity of one GPU. A training step that needs more is refused.",
    .origin = "Estimate: no limit, so that a GPU of unknown size refuses nothing.",
    .least = 1,
    .may_be_unlimited = true};
inline constexpr Param<FlopRate> gpu_peak_flops{
    .key = "gpu.peak.flops",
    .default_value = "none",
    .help = "Dense peak in 16 bits. With none, a training step runs at gpu.tensor_flops.",
    .may_be_zero = true};
inline constexpr Param<FlopRate> gpu_peak_fp8_flops{.key = "gpu.peak.fp8_flops",
                                                    .default_value = "none",
                                                    .help = "Dense peak in fp8, if the GPU has it.",
                                                    .may_be_zero = true};
inline constexpr Param<Bandwidth> gpu_peak_memory_bandwidth{
    .key = "gpu.peak.memory_bandwidth",
    .default_value = "2.04TB/s",
    .help = "Peak bandwidth of the GPU's memory, for a training step's kernels.",
    .origin = "Datasheet: an A100 of 80 GB."};
inline constexpr Param<Fraction> product_efficiency{
    .key = "gpu.efficiency.products",
    .default_value = "92%",
    .help = "Share of the dense peak that the arithmetic of the widest matrix products sustains.",
    .origin = "Measured: fitted to published training steps on H100s."};
inline constexpr Param<int> half_width{
    .key = "gpu.efficiency.half_width",
    .default_value = "1000",
    .help =
        "With this width w, a product with a matrix of m by n weights takes 1 + w/m + w/n times "
        "as long.",
    .origin = "Measured: fitted to published training steps."};
inline constexpr Param<Fraction> attention_efficiency{
    .key = "gpu.efficiency.attention",
    .default_value = "50%",
    .help = "Rate of fused causal attention, as a share of that of the widest 16-bit products.",
    .origin = "Measured: fitted to published training steps on H100s."};
inline constexpr Param<Fraction> memory_efficiency{
    .key = "gpu.efficiency.memory",
    .default_value = "80%",
    .help = "Share of the peak memory bandwidth that a training step's kernels sustain.",
    .origin = "Estimate: as for a plain copy."};
inline constexpr Param<Fraction> overlap_efficiency{
    .key = "gpu.efficiency.overlap",
    .default_value = "50%",
    .help =
        "Share of tensor-parallel traffic beside a product that is really hidden. The rest "
        "delays the product, whose multiprocessors and memory the traffic shares.",
    .origin = "Measured: fitted to published training steps on H100s.",
    .may_be_zero = true};

inline constexpr auto of_computation = std::to_array<AnyParam>(
    {&host_flops, &gpu_flops, &gpu_tensor_flops, &gpu_memory, &gpu_peak_flops, &gpu_peak_fp8_flops,
     &gpu_peak_memory_bandwidth, &product_efficiency, &half_width, &attention_efficiency,
     &memory_efficiency, &overlap_efficiency});

}  // namespace collsim::param
