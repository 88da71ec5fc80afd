#pragma once

#include <unordered_map>

#include "sim/engine/flow_solver.hpp"

namespace collsim::sim {

// Decides how much of each flow leaves its minimal paths, from the load that the flows offer.
//
// A flow stays minimal while those paths have room. Beyond that, it moves traffic to the detours
// for as long as they are less full. The flows that start in one instant decide together. Those
// that have detoured decide again whenever the number of flows has grown by a quarter.
class Detours {
 public:
  explicit Detours(const Machine& machine) : machine_(machine), loads_(machine.fabric().links()) {}

  // The flow's links must be its minimal route.
  void add(Flow& flow, Bytes bytes) { waiting_.push_back({&flow, bytes}); }
  // Adds the load of a flow that keeps its route.
  void add_fixed(Flow& flow);
  [[nodiscard]] bool has_waiting() const { return !waiting_.empty(); }
  // The flows that should be removed, and added again, before the next decision.
  std::vector<Flow*> take_outdated();
  // Sets the links of the flows that were added, and returns those flows.
  std::vector<FlowSolver::RemainingFlow> decide(const Router& router);
  // Does nothing for a flow that was never added.
  void remove(Flow& flow);

 private:
  // In bytes a second.
  struct Offer {
    double alone = 0;   // through idle adapters
    double shared = 0;  // beside the other flows of its adapters
  };
  // The new flows that have the same detours.
  struct Commodity {
    std::shared_ptr<const Route> detour;
    std::vector<Flow*> flows{};
    Route minimal{};    // between switches, with shares for a single flow
    double rate = 0;    // that its flows offer
    double direct = 1;  // the part that stays minimal
  };

  [[nodiscard]] double rate_alone(const Flow& flow) const;
  void load_adapters(const Flow& flow, double rate);
  void load_switches(const Flow& flow, double rate);
  void make_offer(Flow& flow);
  [[nodiscard]] double copies_of(const Flow& flow, const Route& minimal) const;
  [[nodiscard]] bool is_overloaded(const Flow& flow) const;
  [[nodiscard]] std::vector<Commodity> overloaded_commodities(const Router& router) const;
  [[nodiscard]] double price_of(const Route& route) const;
  void move_to_detour(Commodity& commodity, double part);
  void balance(std::vector<Commodity>& commodities);
  void split(Flow& flow, const Commodity& commodity) const;

  const Machine& machine_;
  // By link of the fabric: the sum of the `shared` rates between switches, or else the `alone`
  // ones.
  std::vector<double> loads_;
  std::vector<FlowSolver::RemainingFlow> waiting_;
  std::unordered_map<Flow*, Offer> offers_;
  bool is_outdated_ = false;
  std::size_t fewest_flows_ = 0;  // since all last decided together
};

}  // namespace collsim::sim
