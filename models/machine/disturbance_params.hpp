// The keys of what-ifs: faults, noise and other traffic.
#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

inline constexpr Param<List> failed{
    .key = "faults.failed",
    .default_value = "none",
    .help =
        "Switches and cables that fail, such as spine3, leaf0--spine1 or leaf0[20]; from the "
        "start, or with @50us from then on."};
inline constexpr Param<List> slowed{
    .key = "faults.slowed",
    .default_value = "none",
    .help = "Those that run slower, such as leaf0--spine1=25% or node7=1xEDR@1ms."};
inline constexpr Param<Time> recovery{
    .key = "faults.recovery",
    .default_value = "1ms",
    .help =
        "Time from a failure during a run until traffic takes new routes. What crossed it waits.",
    .origin = "Estimate: switches that heal themselves. A subnet manager takes seconds."};
inline constexpr Param<List> slow_ranks{
    .key = "faults.slow_ranks",
    .default_value = "none",
    .help = "Ranks whose core and GPU work at part speed, such as 3=50% or 8-15=80%."};
inline constexpr Param<List> late_ranks{.key = "faults.late_ranks",
                                        .default_value = "none",
                                        .help = "Ranks that enter the call late, such as 3=20us."};
inline constexpr Param<Time> noise_duration{
    .key = "noise.duration",
    .default_value = "0us",
    .help = "Time for which the operating system takes a rank's core away, once in each period."};
inline constexpr Param<Time> noise_period{
    .key = "noise.period",
    .default_value = "1ms",
    .help = "Time between the starts of those interruptions. --seed sets each rank's phase.",
    .origin = "Estimate: a 1000 Hz timer."};
inline constexpr Param<Time> jitter{
    .key = "noise.jitter",
    .default_value = "0ns",
    .help = "Mean of an exponential delay added to each message between nodes, drawn from --seed."};
inline constexpr Param<Fraction> background_load{
    .key = "background.load",
    .default_value = "0%",
    .help =
        "Share of its cable that each adapter offers to a partner that --seed picks, for the whole "
        "run.",
    .may_be_zero = true};
inline constexpr Param<int> background_nodes{
    .key = "background.nodes",
    .default_value = "0",
    .help = "Other jobs' nodes, among which that traffic runs. With 0 it runs among the job's own.",
    .most = 1 << 22};

inline constexpr auto of_disturbances =
    std::to_array<AnyParam>({&failed, &slowed, &recovery, &slow_ranks, &late_ranks, &noise_duration,
                             &noise_period, &jitter, &background_load, &background_nodes});

}  // namespace collsim::param
