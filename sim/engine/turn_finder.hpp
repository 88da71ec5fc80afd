#pragma once

#include <unordered_map>

#include "models/machine/machine.hpp"
#include "sim/engine/turn.hpp"

namespace collsim::sim {

// Finds which links of a route feed which.
//
// Links have stages, and back-pressure passes only from a later stage to an earlier one. A route
// that turns up again after going down could close a credit loop, so real fabrics move it to
// another virtual lane there. It then enters the next link by a queue of its own. No fat tree needs
// that.
class TurnFinder {
 public:
  explicit TurnFinder(const Machine& machine);

  [[nodiscard]] std::uint32_t stage_of(LinkId link) const;
  // False if some cable joins two switches of one level, so that their numbers decide what is up.
  [[nodiscard]] bool has_levels() const { return has_levels_; }
  // Replaces `turns`.
  void find(const Route& route, std::vector<Turn>& turns);

 private:
  struct Arrival {
    std::uint32_t device;
    std::uint32_t hop;

    auto operator<=>(const Arrival&) const = default;
  };

  [[nodiscard]] bool is_cable(LinkId link) const { return number(link) < tails_.size(); }
  [[nodiscard]] std::uint32_t tail_of(LinkId link) const { return tails_[number(link)]; }
  [[nodiscard]] std::uint32_t head_of(LinkId link) const { return tails_[number(link) ^ 1U]; }
  void add_turns_into(const Hop& output, const Route& route, std::vector<Turn>& turns) const;

  const Machine& machine_;
  const Router& router_;
  std::vector<std::uint32_t> tails_;    // by link of a cable: the device that it leaves
  std::vector<std::uint32_t> heights_;  // by device; 0 for an adapter
  std::uint32_t top_ = 0;
  bool has_levels_ = true;
  std::vector<Arrival> arrivals_;  // scratch
};

// Null unless the job's traffic can cross a lossless fabric.
std::unique_ptr<TurnFinder> make_turn_finder(const Machine& machine);

// In a folded run, the turns that the symmetry maps onto one another.
struct TurnClass {
  std::uint32_t key = 0;
  float weight = 1;  // the copies of a simulated flow that take each turn of the class
};
constexpr std::uint64_t turn_name(const Turn& turn) {
  return std::uint64_t{number(turn.input)} << 32U | number(turn.output);
}
using TurnClasses = std::unordered_map<std::uint64_t, TurnClass>;  // by name

}  // namespace collsim::sim
