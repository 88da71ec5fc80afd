#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/core/machine_summary.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/core/routing.hpp"
#include "collsim/registry.hpp"

namespace collsim {
namespace {

using Path = detail::MachineSummary::Path;

// The fraction of `width` consecutive ranks whose partner lies outside the range.
double share_leaving(double distance, double width, bool wraps) {
  if (distance >= width) return 1;
  return wraps || std::fmod(width, 2 * distance) != 0 ? distance / width : 0;
}

// `shared_beta` is the time per byte that a shared link imposes.
double time_on(const Path& path, double bytes, double shared_beta) {
  const auto& line = bytes <= path.eager_limit ? path.eager : path.rendezvous;
  return line.alpha + bytes * std::max(line.beta, shared_beta);
}

struct TorusDistance {
  int hops = 0;
  double load = 0;  // the ranks whose messages cross the busiest cable
};

TorusDistance torus_distance(const detail::TorusBox& torus, int ranks_apart) {
  int switches = (ranks_apart + torus.ranks_per_switch - 1) / torus.ranks_per_switch;
  TorusDistance distance;
  for (const int side : torus.sides) {
    const int hops = std::min(switches % side, side - switches % side);
    distance.hops += hops;
    distance.load =
        std::max(distance.load, 1.0 * hops * std::min(ranks_apart, torus.ranks_per_switch));
    switches /= side;
  }
  return distance;
}

}  // namespace

CostModel::CostModel(const detail::MachineSummary& machine, const Job& job)
    : machine_(&machine),
      routing_(traits_of(job.operation).routed ? &routing_of(job) : nullptr),
      nodes_(job.nodes),
      ranks_per_node_(job.ranks_per_node),
      ranks_(job.ranks()) {}

int CostModel::rails() const { return machine_->rails; }

int CostModel::own_rails() const {
  const bool are_too_far = machine_->on_gpu && machine_->torus.sides.empty();
  return machine_->ranks_per_node == 1 && !are_too_far ? rails() : 1;
}

std::vector<int> CostModel::torus_grid() const {
  detail::TorusBox box = machine_->torus;
  if (ranks_ == nodes_) box.ranks_per_switch /= machine_->ranks_per_node;
  const std::vector<int> dimensions = box.dimensions();
  const int size = std::reduce(dimensions.begin(), dimensions.end(), 1, std::multiplies());
  return size == ranks_ ? dimensions : std::vector<int>();
}

int CostModel::ranks_in_domain() const {
  return std::min(ranks_, ranks_per_node_ * machine_->nodes_per_domain);
}

double CostModel::overhead() const { return machine_->overhead; }

double CostModel::messages(double senders) const {
  return std::round(senders / ranks_ * nodes_ * ranks_per_node_);
}

Cost CostModel::shift(int distance, double bytes) const {
  return step(std::min(distance, ranks_ - distance), bytes, ranks_, true);
}

Cost CostModel::exchange(int distance, double bytes, int senders) const {
  return step(distance, bytes, senders, false);
}

// The messages share a latency, and follow each other through the processors or over the links.
Cost CostModel::burst(int distance, int peers, double bytes, int senders) const {
  Cost total;
  double slowest = 0;
  for (int peer = 1; peer <= peers; ++peer) {
    const Cost one = exchange(distance * peer, bytes, senders);
    const double latency = exchange(distance * peer, 0, senders).seconds;
    total += {one.seconds - latency + (peer > 1 ? machine_->overhead : 0), one.messages};
    slowest = std::max(slowest, latency);
  }
  return total + Cost{.seconds = slowest};
}

bool CostModel::is_eager(double bytes) const {
  return bytes <= (nodes_ > 1 ? machine_->between_nodes : machine_->within_node).eager_limit;
}

// A host's eager send completes at once, so it never waits for the previous send.
Cost CostModel::giving(int distance, double messages, double at_once, double bytes,
                       int senders) const {
  if (is_eager(bytes) && !machine_->on_gpu) at_once = messages;
  const Cost one = exchange(distance, bytes, senders);
  const double transfer = one.seconds - exchange(distance, 0, senders).seconds;
  const double rounds = std::ceil(messages / at_once);
  const double overhead = machine_->on_gpu ? machine_->overhead : machine_->overhead / 2;
  return {rounds * one.seconds + (messages - rounds) * (transfer + overhead),
          messages * one.messages};
}

// Eager messages are already in flight when their receives are posted.
Cost CostModel::taking(int distance, double messages, double bytes, int senders) const {
  Cost total = giving(distance, messages, is_eager(bytes) ? messages : 1, bytes, senders);
  // On GPUs, only senders pay the overhead.
  if (machine_->on_gpu && is_eager(bytes)) total.seconds -= (messages - 1) * machine_->overhead;
  return total;
}

Cost CostModel::fan(double bytes) const {
  if (ranks_ == 1) return {};
  return giving(ranks_ / 2, ranks_ - 1, ranks_ - 1, bytes, 1);
}

// A GPU's thread blocks work in parallel. A core posts its messages one by one, and attends to none
// between nodes while it copies one within the node.
Cost CostModel::spread(double near, double far, double messages) const {
  if (ranks_ == 1) return {};
  const int domain = machine_->nodes_per_domain;
  const CostModel inner = ranks_per_node_ > 1 ? within_node() : across_nodes();
  double seconds = ranks_in_domain() > 1 ? inner.shift(1, near).seconds : 0;
  if (ranks_ > ranks_in_domain()) {
    const int distance = std::max(domain, nodes_ / 2);
    const double beyond = across_nodes().exchange(distance, far, nodes_).seconds;
    seconds = machine_->on_gpu ? std::max(seconds, beyond) : seconds + beyond;
  }
  return {seconds + (machine_->on_gpu ? 0 : messages * overhead()),
          messages * this->messages(ranks_)};
}

// Senders run ahead, so a ring sees its hops' mean latency, and their lowest bandwidth.
double CostModel::channel_step(double bytes) const {
  const detail::MachineSummary& machine = *machine_;
  const auto& [wire_share, latency_saved, local_bandwidth, remote_bandwidth] =
      machine.protocols.at(static_cast<std::size_t>(protocol_));
  const bool one_node = ranks_ * stride_ <= ranks_per_node_ && !machine.cyclic;
  const double off_node =
      one_node || nodes_ == 1 ? 0 : std::min(1.0, static_cast<double>(nodes_) / ranks_);
  const double channel_bandwidth = off_node > 0 ? remote_bandwidth : local_bandwidth;
  double beta = 1 / (channels_ * channel_bandwidth);
  if (off_node < 1)
    beta = std::max(beta, machine.within_node.rendezvous.beta /
                              std::clamp(machine.mesh_rings / 2, 1, channels_));
  if (off_node > 0)
    beta = std::max(
        beta, machine.between_nodes.rendezvous.beta / std::min(channels_, machine.adapters_in_use));
  const double latency = std::lerp(time_on(machine.within_node, 0, 0),
                                   time_on(machine.between_nodes, 0, 0), off_node) -
                         latency_saved;
  const double all_channels = bytes * wire_share * beta;
  if (!machine.in_order) return slices_ * latency + all_channels;
  // Channels share a connection, so one channel's latency overlaps the others' data.
  const double own_beta = 1 / channel_bandwidth + off_node * machine.between_nodes.rendezvous.beta;
  return std::max(all_channels, latency + bytes / channels_ / slices_ * wire_share * own_beta);
}

Cost CostModel::step(int distance, double bytes, int senders, bool wraps) const {
  const detail::MachineSummary& machine = *machine_;
  const double active = static_cast<double>(senders) / ranks_;
  const double messages = this->messages(senders);
  if (channels_ > 0 && machine.on_gpu) return {channel_step(bytes), messages};
  if (channels_ > 0) {
    const CostModel host = on_channels(0, protocol_);
    return {slices_ * (host.step(distance, bytes / slices_, senders, wraps).seconds +
                       (channels_ - 1) * machine.overhead),
            messages};
  }
  const int apart = distance * stride_;
  const bool one_node =
      nodes_ == 1 || (machine.cyclic ? apart % nodes_ == 0 : ranks_ * stride_ <= ranks_per_node_);
  // Uneven nodes do not start at multiples of the distance, so some partners are always apart.
  const double off_node =
      machine.cyclic ? 1 : share_leaving(apart, ranks_per_node_, wraps || machine.uneven);
  const double local = time_on(machine.within_node, bytes, 0);
  if (one_node || off_node == 0) return {local, messages};

  const double nodes_apart =
      machine.cyclic ? apart % nodes_ : static_cast<double>(apart) / ranks_per_node_;
  const double off_leaf = nodes_ > machine.nodes_per_leaf
                              ? share_leaving(nodes_apart, machine.nodes_per_leaf, wraps)
                              : 0;
  const double per_node = active * ranks_per_node_;
  // A group of leaders has one rank where the machine has all those of a node.
  const int left_out = std::max(1, machine.ranks_per_node / ranks_per_node_);
  const auto [hops, load] = torus_distance(machine.torus, apart * left_out);
  const double shared_beta =
      std::max({per_node * off_node / machine.node_bandwidth,
                per_node * machine.nodes_per_leaf * off_leaf / machine.leaf_bandwidth,
                active * load / left_out / machine.cable_bandwidth});
  const double remote = time_on(machine.between_nodes, bytes, shared_beta) +
                        std::max(hops - 1, 0) * machine.hop_latency;
  // Eager senders run ahead, so a ring moves at its mean hop time, not at the slowest.
  if (wraps && !machine.on_gpu && bytes <= machine.between_nodes.eager_limit) {
    const double mean = std::lerp(local, remote, off_node) + off_leaf * machine.leaf_latency;
    return {std::max(mean, bytes * shared_beta), messages};
  }
  const double slowest = remote + (off_leaf > 0 ? machine.leaf_latency : 0);
  return {off_node < 1 ? std::max(local, slowest) : slowest, messages};
}

Cost CostModel::reduce(double bytes) const { return {.seconds = bytes * machine_->gamma}; }

Cost CostModel::reduce_on_receipt(double bytes) const {
  return machine_->on_gpu ? Cost{} : reduce(bytes);
}

Cost CostModel::copy(double bytes) const { return {.seconds = bytes * machine_->copy}; }

CostModel CostModel::within_node() const {
  CostModel group = *this;
  group.ranks_ = ranks_per_node_;
  group.stride_ = machine_->cyclic ? nodes_ : 1;
  return group;
}

CostModel CostModel::leaders() const {
  CostModel group = *this;
  group.ranks_ = nodes_;
  group.ranks_per_node_ = group.stride_ = 1;
  return group;
}

CostModel CostModel::on_channels(int channels, Protocol protocol, double slices) const {
  CostModel group = *this;
  group.channels_ = channels;
  group.protocol_ = protocol;
  group.slices_ = slices;
  return group;
}

CostModel CostModel::across_nodes() const {
  CostModel group = *this;
  group.ranks_ = nodes_;
  group.stride_ = machine_->cyclic ? 1 : ranks_per_node_;
  return group;
}

}  // namespace collsim
