#pragma once

#include "sim/engine/flows.hpp"

namespace collsim::sim {

// Sorts links into classes, given every copy of every route of a symmetric job. Two links are in
// one class if two copies of a route cross them at the same hop.
class LinkPartition {
 public:
  // With a finder, it sorts the routes' turns too.
  LinkPartition(std::size_t links, TurnFinder* turn_finder)
      : links_(links), turn_finder_(turn_finder) {}

  // True if the routes differ only in which links they cross.
  static bool are_congruent(const Route& a, const Route& b);

  // The copies of a route follow it, and must be congruent to it.
  void add_route(const Route& route);
  void add_copy(const Route& copy);

  // By link. Empty if two links of a class carry different loads, so that the machine is less
  // symmetric than the job.
  [[nodiscard]] std::vector<LinkClass> classes(int copies);
  // Unset if the copies of some route turn differently.
  [[nodiscard]] std::optional<TurnClasses> turn_classes();

 private:
  struct Link {
    std::uint32_t parent = 0;     // in a union-find forest, as an index + 1; 0 for a root
    std::uint32_t size = 1;       // of a root's class
    std::uint64_t signature = 0;  // the sum of a hash of each route and hop that crosses it
  };

  std::uint32_t root_of(std::uint32_t link);

  void add_turns(const Route& copy);
  void classify_turns();

  std::vector<Link> links_;
  TurnFinder* turn_finder_;
  std::vector<Turn> turns_;                                 // scratch
  std::vector<std::vector<std::uint64_t>> copies_of_turn_;  // for each turn of the latest route
  std::unordered_map<std::uint64_t, std::uint32_t> keys_;   // by the lowest name in a class
  TurnClasses turn_classes_;
  bool turns_differ_ = false;
  std::vector<std::uint32_t> hops_;  // of the latest route
  std::uint64_t routes_ = 0;
};

}  // namespace collsim::sim
