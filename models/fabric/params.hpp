#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

constexpr int max_ports = 1 << 16;

inline constexpr Param<Choice> technology{
    .key = "fabric.technology",
    .default_value = "infiniband",
    .help =
        "The kind of network. It chooses the adapters' model, and brings its own defaults for "
        "headers, latencies, routing and offloads.",
    .choices = "infiniband, roce, efa, slingshot"};
inline constexpr Param<Choice> congestion{
    .key = "fabric.congestion",
    .default_value = "fair",
    .help =
        "fair shares each link max-min, as congestion control does. lossless has none: ports serve "
        "their inputs in turn, and a full port stalls the links that lead to it.",
    .choices = "fair, lossless"};
inline constexpr Param<FileName> fabric_import{
    .key = "fabric.import",
    .default_value = "none",
    .help =
        "Output of ibnetdiscover, Slurm's topology.conf, SimGrid cluster XML, or a graph in YAML. "
        "It takes the place of the generated shape."};
inline constexpr Param<Choice> topology{
    .key = "fabric.topology",
    .default_value = "star",
    .help = "The shape to generate. It grows to the job.",
    .choices = "star, fat_tree, dragonfly, dragonfly_plus, torus, hypercube"};
inline constexpr Param<int> radix{
    .key = "fabric.radix",
    .default_value = "0",
    .help =
        "Ports of a switch. The counts of a fat tree or dragonfly that no other key gives follow "
        "from it. With 0, a switch has as many ports as the shape needs.",
    .most = max_ports};
inline constexpr Param<Ratio> taper{
    .key = "fabric.taper",
    .default_value = "1",
    .help = "A leaf's down-links for each up-link, such as 2 or 3:2."};
inline constexpr Param<int> hosts_per_leaf{
    .key = "fabric.hosts_per_leaf",
    .default_value = "32",
    .help =
        "Nodes under each leaf of a fat tree or dragonfly+, or each switch of a dragonfly. A radix "
        "replaces the default.",
    .least = 1,
    .most = max_ports};
inline constexpr Param<int> uplinks_per_leaf{
    .key = "fabric.uplinks_per_leaf",
    .default_value = "32",
    .help = "Cables from each leaf switch to the spines. A radix or a taper replaces the default.",
    .least = 1,
    .most = max_ports};
inline constexpr Param<bool> rail_optimized{.key = "fabric.rail_optimized",
                                            .default_value = "false",
                                            .help =
                                                "In a fat tree, adapter i of each node goes to its "
                                                "group's leaf i, rather than all to one leaf."};
inline constexpr Param<int> spines{
    .key = "fabric.spines",
    .default_value = "0",
    .help =
        "Spines of a fat tree, or of each of its pods; 0 for as few as the radix allows, or with "
        "no radix one for each uplink of a leaf.",
    .most = max_ports};
inline constexpr Param<int> levels{
    .key = "fabric.levels",
    .default_value = "0",
    .help = "Of switches in a fat tree; 0 for as few as the radix allows, or with no radix 2.",
    .most = 4};
inline constexpr Param<int> leaves_per_pod{
    .key = "fabric.leaves_per_pod",
    .default_value = "0",
    .help =
        "Leaves that share spines, in a deeper fat tree or a dragonfly+; 0 for half the radix, or "
        "with no radix as many as a leaf has uplinks.",
    .most = max_ports};
inline constexpr Param<int> uplinks_per_spine{
    .key = "fabric.uplinks_per_spine",
    .default_value = "0",
    .help =
        "Cables from each spine to the cores, or in a dragonfly+ to other groups; 0 for as many as "
        "come up to it.",
    .most = max_ports};
inline constexpr Param<int> cores{
    .key = "fabric.cores",
    .default_value = "0",
    .help =
        "Core switches of a three-level fat tree; 0 for as few as the radix allows, or with no "
        "radix one for each cable that leaves a pod.",
    .most = 1 << 24};
inline constexpr Param<int> switches_per_group{.key = "fabric.switches_per_group",
                                               .default_value = "0",
                                               .help =
                                                   "Switches of a dragonfly's group, all joined to "
                                                   "each other; 0 for a balanced group.",
                                               .most = 1024};
inline constexpr Param<int> global_links{
    .key = "fabric.global_links",
    .default_value = "0",
    .help = "Cables from each switch of a dragonfly to other groups; 0 for a balanced group.",
    .most = 1024};
inline constexpr Param<int> groups{
    .key = "fabric.groups",
    .default_value = "0",
    .help = "The fewest groups of a dragonfly or dragonfly+. A job that needs more gets more.",
    .most = 1024};
inline constexpr Param<List> dimensions{
    .key = "fabric.dimensions",
    .default_value = "none",
    .help =
        "Switches along each side of a torus, such as 8x8x4; none for the most even box of three "
        "sides that holds the job."};
inline constexpr Param<int> hosts_per_switch{
    .key = "fabric.hosts_per_switch",
    .default_value = "1",
    .help = "Nodes at each switch of a torus or hypercube.",
    .least = 1,
    .most = max_ports};
inline constexpr Param<Choice> routing{
    .key = "fabric.routing",
    .default_value = "auto",
    .help =
        "How a message finds its way. auto is dmodk on trees, minimal on dragonflies, "
        "dimension_order on tori, and minhop on a dump or a graph.",
    .choices = "auto, dmodk, minhop, updown, dimension_order, ecmp, adaptive, minimal, valiant"};
inline constexpr Param<List> roots{.key = "fabric.roots",
                                   .default_value = "none",
                                   .help =
                                       "The top switches for updown on an imported fabric; none "
                                       "for those whose farthest leaf is nearest."};
inline constexpr Param<Fraction> adaptive_efficiency{
    .key = "fabric.adaptive_efficiency",
    .default_value = "95%",
    .help = "Share of a cable between switches that traffic spread over several paths can use.",
    .origin = "Estimate."};
inline constexpr Param<Bandwidth> link_bandwidth{
    .key = "fabric.link.bandwidth",
    .default_value = "100Gb/s",
    .help =
        "Data rate of a cable in each direction, after line coding; or its name, such as NDR, "
        "HDR100 or 1xEDR.",
    .origin = "Datasheet: 4x EDR InfiniBand."};
inline constexpr Param<Time> link_latency{.key = "fabric.link.latency",
                                          .default_value = "25ns",
                                          .help = "Time along one cable.",
                                          .origin = "Estimate: 5 m at 5 ns/m."};
inline constexpr Param<Time> switch_latency{.key = "fabric.switch_latency",
                                            .default_value = "90ns",
                                            .help = "Time through one switch, which cuts through.",
                                            .origin = "Estimate: Switch-IB."};

// The keys that fabric.import overrides.
inline constexpr auto of_shape = std::to_array<AnyParam>(
    {&topology, &radix, &taper, &hosts_per_leaf, &uplinks_per_leaf, &rail_optimized, &spines,
     &levels, &leaves_per_pod, &uplinks_per_spine, &cores, &switches_per_group, &global_links,
     &groups, &dimensions, &hosts_per_switch});
inline constexpr auto of_fabric = std::to_array<AnyParam>(
    {&technology, &congestion, &fabric_import, &routing, &roots, &adaptive_efficiency,
     &link_bandwidth, &link_latency, &switch_latency});

}  // namespace collsim::param
