// A packet-level lossless fabric, as the reference for the fluid model. It shares no code with it.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <queue>
#include <random>
#include <vector>

namespace collsim::test {

// Each link ends in a buffer, and sends only while it holds a credit for that. The buffer has a
// queue for each output. An output takes its inputs in turn, and a host its flows.
class PacketFabric {
 public:
  using Path = std::vector<std::size_t>;

  // Rates are in packets for a unit of time. A flow with several paths uses them in turn.
  PacketFabric(const std::map<std::size_t, double>& rates, std::vector<std::vector<Path>> flows)
      : flows_(std::move(flows)), sent_(flows_.size()), delivered_(flows_.size()) {
    for (const auto& [link, rate] : rates) links_[link].rate = rate;
    for (std::size_t flow = 0; flow < flows_.size(); ++flow) inject(flow);
  }

  // Each flow's rate in the last two thirds of the run.
  std::vector<double> run(double duration) {
    for (const auto& entry : links_) try_to_send(entry.first);
    while (now_ < duration && !arrivals_.empty()) {
      const auto [time, link] = arrivals_.top();
      arrivals_.pop();
      now_ = time;
      arrive(link, now_ > duration / 3 ? 1.5 / duration : 0);
    }
    return delivered_;
  }

 private:
  static constexpr int buffer_packets = 32;

  struct Packet {
    std::size_t flow = 0;
    const Path* path = nullptr;
    std::size_t hop = 0;
  };
  struct Link {
    double rate = 1;
    int credits = buffer_packets;
    bool is_busy = false;
    Packet on_wire;
    std::map<std::size_t, std::deque<Packet>> waiting;  // by input link, or at a host by flow
    std::size_t last_served = 0;
  };

  void inject(std::size_t flow) {
    const Path& path = flows_[flow][sent_[flow]++ % flows_[flow].size()];
    links_[path.front()].waiting[flow].push_back({flow, &path, 0});
  }

  void try_to_send(std::size_t number) {
    Link& link = links_[number];
    if (link.is_busy || link.credits == 0 || link.waiting.empty()) return;
    auto input = link.waiting.upper_bound(link.last_served);
    if (input == link.waiting.end()) input = link.waiting.begin();
    link.last_served = input->first;
    const Packet packet = link.on_wire = input->second.front();
    input->second.pop_front();
    if (input->second.empty()) link.waiting.erase(input);
    link.is_busy = true;
    --link.credits;
    // A little jitter keeps the arbiters from locking in phase.
    arrivals_.emplace(now_ + jitter_(random_) / link.rate, number);
    if (packet.hop == 0) {
      inject(packet.flow);
    } else {
      return_credit((*packet.path)[packet.hop - 1]);
    }
  }

  void return_credit(std::size_t link) {
    ++links_[link].credits;
    try_to_send(link);
  }

  void arrive(std::size_t number, double worth) {
    Packet packet = links_[number].on_wire;
    links_[number].is_busy = false;
    if (++packet.hop == packet.path->size()) {
      delivered_[packet.flow] += worth;
      return_credit(number);
      return;
    }
    const std::size_t next = (*packet.path)[packet.hop];
    links_[next].waiting[number].push_back(packet);
    try_to_send(next);
    try_to_send(number);
  }

  using Arrival = std::pair<double, std::size_t>;

  std::vector<std::vector<Path>> flows_;
  std::vector<std::size_t> sent_;
  std::vector<double> delivered_;
  std::map<std::size_t, Link> links_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
  std::minstd_rand random_{1};  // NOLINT(cert-*, bugprone-random-*): tests are seeded
  std::uniform_real_distribution<double> jitter_{0.95, 1.05};
  double now_ = 0;
};

}  // namespace collsim::test
