#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

inline constexpr Param<FileName> fabric_import{
    .key = "fabric.import",
    .fallback = "none",
    .help =
        "Output of ibnetdiscover, with or without -p. It takes the place of the generated shape "
        "and gives each cable's rate."};
inline constexpr Param<Choice> topology{
    .key = "fabric.topology",
    .fallback = "star",
    .help = "One switch, or two levels in which uplink u of every leaf goes to spine u.",
    .choices = "star, fat_tree"};
inline constexpr Param<int> hosts_per_leaf{.key = "fabric.hosts_per_leaf",
                                           .fallback = "32",
                                           .help = "Nodes under each leaf switch of a fat tree.",
                                           .least = 1,
                                           .most = 1 << 16};
inline constexpr Param<int> uplinks_per_leaf{.key = "fabric.uplinks_per_leaf",
                                             .fallback = "32",
                                             .help = "Cables from each leaf switch to the spines.",
                                             .least = 1,
                                             .most = 1 << 16};
inline constexpr Param<bool> rail_optimized{
    .key = "fabric.rail_optimized",
    .fallback = "false",
    .help = "Adapter i of each node goes to its group's leaf i, rather than all to one leaf."};
inline constexpr Param<Choice> routing{
    .key = "fabric.routing",
    .fallback = "auto",
    .help = "D-mod-k routes a generated fat tree, and OpenSM's minhop an imported fabric.",
    .choices = "auto, dmodk, minhop"};
inline constexpr Param<Bandwidth> link_bandwidth{
    .key = "fabric.link.bandwidth",
    .fallback = "100Gb/s",
    .help = "Data rate of a cable in each direction, after line coding.",
    .origin = "Datasheet: 4x EDR InfiniBand."};
inline constexpr Param<Time> link_latency{.key = "fabric.link.latency",
                                          .fallback = "25ns",
                                          .help = "Time along one cable.",
                                          .origin = "Estimate: 5 m at 5 ns/m."};
inline constexpr Param<Time> switch_latency{.key = "fabric.switch_latency",
                                            .fallback = "90ns",
                                            .help = "Time through one switch, which cuts through.",
                                            .origin = "Estimate: Switch-IB."};

inline constexpr auto of_fabric = std::to_array<AnyParam>(
    {&fabric_import, &topology, &hosts_per_leaf, &uplinks_per_leaf, &rail_optimized, &routing,
     &link_bandwidth, &link_latency, &switch_latency});

}  // namespace collsim::param
