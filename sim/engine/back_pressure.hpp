#pragma once

#include <functional>
#include <limits>
#include <queue>
#include <span>
#include <vector>

#include "sim/engine/turn.hpp"

namespace collsim::sim {

// The steady rates of flows on a lossless fabric.
//
// Each link has a quota: the most that its arbiter grants to one input. The quota is the highest
// at which the link is not overloaded, and does not bring any later link more than that link's
// quota. A flow's rate is the quota of the links that it enters by itself.
//
// Quotas depend on one another in both directions, so they are found by relaxation. A round
// corrects the quotas from the last stage of links to the first, and then the rates. It visits only
// what the round before has changed, so a local change stays cheap.
class BackPressure {
 public:
  enum class SourceId : std::uint32_t {};
  struct LinkFacts {
    double capacity = 0;
    std::uint32_t stage = 0;  // higher than that of any link that feeds it
  };

  BackPressure(std::size_t links, std::function<LinkFacts(LinkId)> facts_of)
      : facts_of_(std::move(facts_of)), port_of_link_(links, none) {}

  // Adds `copies` equal flows, each of at most `limit` bytes a second.
  SourceId add(std::span<const Turn> turns, double limit, double copies);
  void remove(SourceId id);
  void set_capacity(LinkId link, double capacity);

  // Relaxes until no quota moves by more than that share, or the rounds are used up. Returns the
  // sources whose rates may have changed, which is valid until the next call.
  const std::vector<SourceId>& settle(double tolerance, int max_rounds);
  [[nodiscard]] bool is_settled() const { return dirty_stages_.empty() && dirty_sources_.empty(); }
  [[nodiscard]] double rate(SourceId id) const;
  // The queues and sources that have been looked at, as a measure of cost.
  [[nodiscard]] std::uint64_t visits() const { return visits_; }

  // The full link at which the source's chain of stalled links ends, if that chain leaves the
  // source's own route. Otherwise `Turn::no_link`.
  [[nodiscard]] LinkId root_off_route(SourceId id) const;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  static constexpr double unbounded = std::numeric_limits<double>::infinity();

  // The output port that sends on a link.
  struct Port {
    LinkId link{};
    std::uint32_t stage = 0;
    double capacity = 0;
    double load = 0;
    double demand = 0;           // the load if every flow ran at its ceiling
    double allowed = unbounded;  // the load that its capacity and the later ports leave it
    double quota = unbounded;
    std::vector<std::uint32_t> inputs{};   // the queues that it serves
    std::vector<std::uint32_t> outputs{};  // the queues that it fills
    std::uint32_t blocked_by = none;       // among `outputs`
    std::uint32_t last_settling = 0;       // the next two hold only within that one
    float gain = 1;
    bool was_rising = false;
    bool is_dirty = false;
  };
  // What one input has for one output port: a virtual output queue, or a flow's own send queue.
  struct Queue {
    std::uint32_t from = none;  // a port, or none for a flow's own queue
    std::uint32_t to = none;
    std::uint32_t key = 0;  // the turn's, or the source of an own queue
    std::uint32_t users = 0;
    std::uint32_t index_in_from = 0;
    std::uint32_t index_in_to = 0;
    double weight = 1;
    double load = 0;
    double demand = 0;
  };
  struct Use {
    std::uint32_t queue;
    std::uint32_t port;
    float share;
    bool is_own;
  };
  struct Source {
    std::vector<Use> uses;
    double ceiling = 0;
    double rate = 0;
    bool is_dirty = false;
    bool has_moved = false;
  };

  std::uint32_t port_for(LinkId link);
  std::uint32_t queue_for(const Turn& turn, std::uint32_t source, double copies);
  void free_queue(std::uint32_t index);
  void set_rate(Source& source, double rate);
  void mark(std::uint32_t port);
  void mark_source(std::uint32_t source);
  void update_quotas();
  void update_quota(Port& port);
  [[nodiscard]] double allowed_load(Port& port) const;
  [[nodiscard]] double corrected_quota(Port& port, double allowed);
  [[nodiscard]] double water_level(double allowed, double top) const;
  void update_rates();
  [[nodiscard]] double overload(const Source& source) const;
  [[nodiscard]] double granted_rate(const Source& source) const;

  std::function<LinkFacts(LinkId)> facts_of_;
  std::vector<std::uint32_t> port_of_link_;
  std::vector<Port> ports_;
  std::vector<Queue> queues_;
  std::vector<Source> sources_;
  std::vector<std::uint32_t> free_queues_;
  std::vector<std::uint32_t> free_sources_;
  std::vector<std::vector<std::uint32_t>> dirty_ports_;  // by stage
  std::priority_queue<std::uint32_t> dirty_stages_;
  std::vector<std::uint32_t> dirty_sources_;
  std::vector<SourceId> moved_;
  std::vector<std::pair<double, double>> served_;  // scratch: each input's rate and weight
  double tolerance_ = 0;
  std::uint32_t settlings_ = 0;
  std::uint64_t visits_ = 0;
};

}  // namespace collsim::sim
