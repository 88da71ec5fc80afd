// How far a system's predictions can be trusted. Only --range and compare's verdict read these
// keys.
#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

inline constexpr Param<List> other_fits{
    .key = "range.fits",
    .default_value = "none",
    .help =
        "Other values that match the measurements about as well. Each item is one fit, such as "
        "nic.latency=500ns fabric.switch_latency=300ns."};
inline constexpr Param<int> measured_nodes{
    .key = "range.nodes",
    .default_value = "32",
    .help = "The nodes of the largest job that was measured. The range widens for larger jobs.",
    .least = 1,
    .most = 1 << 24};
inline constexpr Param<List> host_small_scatter{
    .key = "range.host.small",
    .default_value = "0.95, 2.80",
    .help = "The 10th and 90th percentiles of measured / predicted, for host buffers up to 64 KiB.",
    .origin = "Measured: the record of unfitted systems on real clusters."};
inline constexpr Param<List> host_middle_scatter{
    .key = "range.host.middle",
    .default_value = "0.73, 2.69",
    .help =
        "The 10th and 90th percentiles of measured / predicted, for host buffers between 64 KiB "
        "and 64 MiB.",
    .origin = "Measured: the record of unfitted systems on real clusters."};
inline constexpr Param<List> host_large_scatter{
    .key = "range.host.large",
    .default_value = "0.80, 2.75",
    .help = "The 10th and 90th percentiles of measured / predicted, for host buffers from 64 MiB.",
    .origin = "Measured: the record of unfitted systems on real clusters."};
inline constexpr Param<List> gpu_small_scatter{
    .key = "range.gpu.small",
    .default_value = "0.79, 1.47",
    .help = "The 10th and 90th percentiles of measured / predicted, for GPU buffers up to 64 KiB.",
    .origin = "Measured: the record of unfitted systems on real clusters."};
inline constexpr Param<List> gpu_middle_scatter{
    .key = "range.gpu.middle",
    .default_value = "0.89, 1.57",
    .help =
        "The 10th and 90th percentiles of measured / predicted, for GPU buffers between 64 KiB and "
        "64 MiB.",
    .origin = "Measured: the record of unfitted systems on real clusters."};
inline constexpr Param<List> gpu_large_scatter{
    .key = "range.gpu.large",
    .default_value = "0.95, 1.16",
    .help = "The 10th and 90th percentiles of measured / predicted, for GPU buffers from 64 MiB.",
    .origin = "Measured: the record of unfitted systems on real clusters."};

inline constexpr auto of_ranges = std::to_array<AnyParam>(
    {&other_fits, &measured_nodes, &host_small_scatter, &host_middle_scatter, &host_large_scatter,
     &gpu_small_scatter, &gpu_middle_scatter, &gpu_large_scatter});

}  // namespace collsim::param
