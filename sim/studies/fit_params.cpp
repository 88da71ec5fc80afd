#include "sim/studies/fit_params.hpp"

#include <cmath>

#include "models/fabric/params.hpp"
#include "models/machine/offload_params.hpp"
#include "models/system/technology.hpp"

namespace collsim::studies {
namespace {

struct Bounds {
  AnyParam param;
  std::string_view from;
  std::string_view to;
  Scope scope;
};

// Some parameters only ever appear as a sum, such as the latencies of a NIC and its bus. No log can
// tell them apart, so only one of each such set is listed.
std::vector<Bounds> physical_bounds(const Technology& network) {
  using namespace param;
  using enum Scope::Sender;
  using enum Scope::Path;
  return {{&link_bandwidth, "10Mb/s", "3200Gb/s", {any, between_nodes}},
          {&link_latency, "5ns", "10us", {any, between_nodes}},
          {&switch_latency, "50ns", "5us", {any, between_nodes}},
          {&nic_latency, network.min_latency, "30us", {any, between_nodes}},

          {&fetch_latency, "50ns", "3us", {any, between_nodes}},
          {&message_rate, "0.5M/s", "400M/s", {cores, between_nodes}},
          {&param::read_bandwidth, "3GB/s", "100GB/s", {cores, between_nodes}},
          {&packet_overhead, "20ns", "2us", {cores, between_nodes}},
          {&reconnect, "50ns", "10us", {cores, between_nodes}},
          {&pcie_efficiency, "10%", "100%", {any}},
          {&memory_bandwidth, "10GB/s", "600GB/s", {cores}},
          {&socket_link_bandwidth, "5GB/s", "200GB/s", {cores}},
          {&socket_link_latency, "30ns", "1us", {cores}},
          {&send_overhead, "50ns", "2us", {cores, between_nodes}},
          {&recv_overhead, "50ns", "2us", {cores, between_nodes}},
          {&rendezvous_overhead, "50ns", "5us", {cores}},
          {&copy_bandwidth, "2GB/s", "40GB/s", {cores}},
          {&reduce_bandwidth, "0.5GB/s", "50GB/s", {cores}},
          {&uncached_bandwidth, "1.5GB/s", "40GB/s", {cores}},
          {&cache_size, "128KiB", "128MiB", {cores}},
          {&shared_memory_latency, "20ns", "2us", {cores, within_nodes}},
          {&shared_memory_overhead, "20ns", "1us", {cores, within_nodes}},
          {&shared_memory_bandwidth, "1GB/s", "40GB/s", {cores, within_nodes}},
          {&barrier_skew, "300ns", "10us", {cores}},
          {&copy_overhead, "2ns", "300ns", {cores}},
          {&fresh_bandwidth, "0.5GB/s", "30GB/s", {cores}},
          {&memcpy_latency, "2us", "40us", {gpus}},
          {&pageable_bandwidth, "1GB/s", "30GB/s", {mpi_on_gpu}},
          {&gdrcopy_read_latency, "300ns", "10us", {mpi_on_gpu, within_nodes}},
          {&gdrcopy_read_bandwidth, "0.1GB/s", "3GB/s", {mpi_on_gpu, within_nodes}},
          {&gdrcopy_write_bandwidth, "0.5GB/s", "25GB/s", {mpi_on_gpu}},
          {&gpudirect_latency, "100ns", "5us", {mpi_on_gpu, between_nodes}},
          {&gpudirect_bandwidth, "3GB/s", "100GB/s", {gpus, between_nodes}},
          {&launch_latency, "2us", "50us", {kernel}},
          {&queued_launch_latency, "1us", "50us", {kernel}},
          {&sync_latency, "300ns", "15us", {kernel}},
          {&ll_sync_latency, "10ns", "3us", {kernel}},
          {&ll128_sync_latency, "50ns", "8us", {kernel}},
          {&proxy_latency, "300ns", "20us", {kernel, between_nodes}},
          {&plugin_overhead, "200ns", "10us", {kernel, between_nodes}},
          {&plugin_rendezvous, "300ns", "30us", {kernel, between_nodes}},
          {&flush_latency, "300ns", "20us", {kernel, between_nodes}},
          {&channel_bandwidth, "10GB/s", "80GB/s", {kernel}},
          {&ll_bandwidth, "1GB/s", "40GB/s", {kernel}},
          {&ll_remote_bandwidth, "0.3GB/s", "20GB/s", {kernel, between_nodes}},
          {&channel_setup, "1us", "30us", {kernel}},
          {&connection_bandwidth, "5GB/s", "100GB/s", {kernel, between_nodes}},
          {&gpu_memory_bandwidth, "300GB/s", "8TB/s", {kernel}},
          {&nvlink_efficiency, "20%", "95%", {gpus, within_nodes}},
          {&nvlink_latency, "100ns", "10us", {gpus, within_nodes}},
          {&nvls_efficiency, "50%", "100%", {kernel, within_nodes}},
          {&sharp_efficiency, "30%", "100%", {any, between_nodes}}};
}

template <class T>
constexpr bool is_quantity =
    std::is_same_v<T, Time> || std::is_same_v<T, Bandwidth> || std::is_same_v<T, Frequency> ||
    std::is_same_v<T, Fraction> || std::is_same_v<T, Bytes>;

double cost_of(Time time) { return to_seconds(time); }
double cost_of(Bandwidth rate) { return 1 / rate.bytes_per_second; }
double cost_of(Frequency rate) { return 1 / rate.per_second; }
double cost_of(Fraction share) { return 1 / share.value; }
double cost_of(Bytes size) {
  return size >= largest_size ? 0 : 1 / static_cast<double>(std::max<Bytes>(size, 1));
}

double cost_of(const AnyParam& param, std::string_view text) {
  return std::visit(
      [&]<class T>(const Param<T>* each) {
        if constexpr (is_quantity<T>) return cost_of(parse(*each, text));
        return 0.0;
      },
      param);
}

std::string_view text_in(const System& system, const AnyParam& param) {
  const System::Entry* entry = system.find(key_of(param));
  return entry != nullptr ? entry->text
                          : std::visit([](const auto* each) { return each->default_value; }, param);
}

bool is_fixed(const System& system, const AnyParam& param) {
  const System::Entry* entry = system.find(key_of(param));
  return entry != nullptr && entry->source == System::command_line;
}

bool covers_any(Scope scope, std::span<const Sample> samples) {
  return std::ranges::any_of(samples, [&](Sample sample) { return scope.covers(*sample.row); });
}

}  // namespace

bool Scope::covers(const logs::Measurement& row) const {
  Sender sender = row.library.empty() || row.library == "nccl" ? kernel : mpi_on_gpu;
  if (row.job.memory == Memory::host) sender = host;
  return (senders & sender) != 0 && (path != between_nodes || row.job.nodes > 1) &&
         (path != within_nodes || row.job.ranks_per_node > 1);
}

Scope Scope::joined_with(Scope other) const {
  return {senders == other.senders ? senders : any, path == other.path ? path : anywhere};
}

std::string ContinuousParam::text(double cost, int digits) const {
  const auto in = [&](double value, std::string_view unit) {
    return fmt::format("{}{}", std::stod(fmt::format("{:.{}g}", value, digits)), unit);
  };
  if (std::holds_alternative<const Param<Time>*>(param))
    return cost < 1e-6 ? in(std::round(cost * 1e12) / 1e3, "ns") : in(cost * 1e6, "us");
  if (cost < physical_min / 1000) return "unlimited";
  if (std::holds_alternative<const Param<Frequency>*>(param)) return in(1e-6 / cost, "M/s");
  if (std::holds_alternative<const Param<Fraction>*>(param)) return in(100 / cost, "%");
  if (std::holds_alternative<const Param<Bytes>*>(param))
    return in(std::ceil(1 / cost / 1024), "KiB");
  return is_from_datasheet ? in(8e-9 / cost, "Gb/s") : in(1e-9 / cost, "GB/s");
}

std::vector<ContinuousParam> continuous_params_for(const Cluster& cluster,
                                                   std::span<const Sample> samples) {
  std::vector<ContinuousParam> continuous_params;
  for (const Bounds& bounds :
       physical_bounds(technology_named(cluster.system().get(param::technology)))) {
    if (!covers_any(bounds.scope, samples) || is_fixed(cluster.system(), bounds.param)) continue;
    const double base = cost_of(bounds.param, text_in(cluster.system(), bounds.param));
    const auto [physical_min, physical_max] =
        std::minmax({cost_of(bounds.param, bounds.from), cost_of(bounds.param, bounds.to)});
    continuous_params.push_back({bounds.param, bounds.scope, base, std::min(physical_min, base),
                                 std::max(physical_max, base), physical_min,
                                 key_of(bounds.param) == param::link_bandwidth.key});
  }
  return continuous_params;
}

std::vector<DiscreteParam> discrete_params_for(const Cluster& cluster,
                                               std::span<const Sample> samples) {
  const System& system = cluster.system();
  std::vector<DiscreteParam> discrete_params;
  const auto offer = [&](const AnyParam& param, Scope scope, std::string_view options) {
    if (!covers_any(scope, samples) || is_fixed(system, param)) return;
    DiscreteParam& added = discrete_params.emplace_back(
        DiscreteParam{key_of(param), scope, {std::string(text_in(system, param))}});
    for (const std::string_view option : words_of(options)) {
      if (option != added.options.front()) added.options.emplace_back(option);
    }
  };
  using enum Scope::Sender;
  // Messages between two ranks say nothing of which algorithms a library has.
  const auto shows_algorithms = [](Sample sample) {
    return sample.row->is_collective_of_unnamed_mpi();
  };
  if (system.get(param::mpi_name) == "auto" && std::ranges::any_of(samples, shows_algorithms)) {
    offer(&param::mpi_name, {cores}, "mpich mvapich");
    if (system.find(param::openmpi_version.key) == nullptr)
      offer(&param::openmpi_version, {cores}, "4.1 4.0");
    offer(&param::openmpi_by_node, {cores, Scope::within_nodes}, "true false");
    offer(&param::two_level_block, {cores, Scope::within_nodes}, "256B 1KiB 2KiB 16KiB unlimited");
    offer(&param::mpich_by_node, {cores, Scope::within_nodes}, "true false");
    for (DiscreteParam& each : discrete_params) each.chooses_algorithms = true;
  }
  offer(&param::eager_limit, {cores, Scope::between_nodes}, "4KiB 8KiB 16KiB 64KiB");
  offer(&param::shared_memory_eager_limit, {cores, Scope::within_nodes}, "2KiB 8KiB 32KiB");
  offer(&param::blocking_rendezvous, {cores}, "0B 256KiB");
  offer(&param::gdrcopy_limit, {mpi_on_gpu, Scope::between_nodes}, "8KiB 256KiB");
  offer(&param::exchange_in_turn, {cores, Scope::between_nodes}, "true false");
  if (cluster.rails() > 1) offer(&param::stripes, {host, Scope::between_nodes}, "1 2");
  return discrete_params;
}

}  // namespace collsim::studies
