#include "emu/port_probe.hpp"

#include <set>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim::emu {
namespace {

constexpr std::uint64_t probe_context = 0x1'9b0b'e5a1;

// For each rank, the next local rank of the next node, which may be nearest to another rail.
std::vector<int> probe_targets(const Layout& layout) {
  std::vector<int> sizes(static_cast<std::size_t>(layout.nodes));
  for (int rank = 0; rank < layout.ranks(); ++rank)
    ++sizes[static_cast<std::size_t>(layout.node_of(WorldRank{rank}))];
  std::vector<int> targets;
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    const int node = (layout.node_of(WorldRank{rank}) + 1) % layout.nodes;
    targets.push_back(layout.rank_at(
        node, (layout.slot_of(WorldRank{rank}) + 1) % sizes[static_cast<std::size_t>(node)]));
  }
  return targets;
}

std::chrono::milliseconds probe_limit(std::chrono::milliseconds timeout) {
  using namespace std::chrono_literals;
  return std::clamp(timeout / 6, std::min(timeout / 2, 5000ms), 30'000ms);
}

struct Probe {
  Port* port;
  std::set<int> unheard{};
  bool is_broken = false;  // the provider has reported an error

  template <class Step>
  void attempt(const Step& step) {
    try {
      if (!is_broken) step();
    } catch (const RunError&) {
      is_broken = true;
    }
  }
  void start(int rank, const std::vector<int>& targets) {
    for (int sender = 0; sender < std::ssize(targets); ++sender) {
      if (targets[static_cast<std::size_t>(sender)] != rank) continue;
      unheard.insert(sender);
      port->protocol.receive({probe_context, WorldRank{sender}, WorldRank{rank}}, {},
                             [this, sender] { unheard.erase(sender); });
    }
    const WorldRank target{targets[static_cast<std::size_t>(rank)]};
    attempt([&] { port->protocol.send({probe_context, WorldRank{rank}, target}, {}, [] {}); });
  }
};

std::string name_of_port(const Port& port, const Placement& placement) {
  return fmt::format("{}{} of rank {} on node {}", printable(port.adapter.domain),
                     port.adapter.ip_address.empty() ? "" : " (" + port.adapter.ip_address + ")",
                     placement.rank,
                     printable(placement.node_names[static_cast<std::size_t>(placement.rank)]));
}

// The sender and receiver of a probe that failed, as bytes, or "".
std::string failure_of(const Probe& probe, int rank, const std::vector<int>& targets) {
  if (probe.is_broken) return to_bytes(std::array{rank, targets[static_cast<std::size_t>(rank)]});
  return probe.unheard.empty() ? "" : to_bytes(std::array{*probe.unheard.begin(), rank});
}

}  // namespace

Strings probe_ports(const std::vector<Port*>& ports, const Placement& placement, Exchange& exchange,
                    ProgressEngine& progress) {
  const std::vector<int> targets = probe_targets(placement.layout);
  std::deque<Probe> probes;
  for (Port* port : ports) probes.emplace_back(Probe{port}).start(placement.rank, targets);
  progress.pollers.emplace_back([&] {
    bool is_active = false;
    for (Probe& probe : probes)
      probe.attempt([&] { is_active = probe.port->protocol.poll() || is_active; });
    return is_active;
  });
  const auto has_ended = [](const Probe& probe) {
    return probe.is_broken || probe.unheard.empty();
  };
  const auto deadline = std::chrono::steady_clock::now() + probe_limit(progress.timeout());
  (void)progress.until([&] {
    return std::ranges::all_of(probes, has_ended) || std::chrono::steady_clock::now() > deadline;
  });

  Strings own;
  for (const Probe& probe : probes) own.push_back(failure_of(probe, placement.rank, targets));
  Strings failed_pairs(ports.size());
  for (const std::string& packed : exchange.allgather(pack(own))) {
    const Strings theirs = unpack(packed);
    for (std::size_t index = 0; index < ports.size(); ++index) {
      if (failed_pairs[index].empty()) failed_pairs[index] = theirs[index];
    }
  }
  progress.pollers.pop_back();

  Strings failures(ports.size());
  for (std::size_t index = 0; index < ports.size(); ++index) {
    if (failed_pairs[index].empty()) continue;
    const auto [from, to] = from_bytes<std::array<int, 2>>(failed_pairs[index]);
    const bool is_involved = placement.rank == from || placement.rank == to;
    const Strings names =
        exchange.allgather(is_involved ? name_of_port(*ports[index], placement) : "");
    failures[index] = fmt::format("{} does not reach {}", names[static_cast<std::size_t>(from)],
                                  names[static_cast<std::size_t>(to)]);
  }
  return failures;
}

}  // namespace collsim::emu
