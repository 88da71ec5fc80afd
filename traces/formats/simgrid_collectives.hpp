#pragma once

#include "traces/formats/simgrid_line.hpp"
#include "traces/replay/graph.hpp"

namespace collsim::replay {

constexpr std::string_view no_communicators =
    "\n  SimGrid's traces do not say which ranks a communicator has, so only collectives on all "
    "ranks can be replayed.";

// The collectives of a SimGrid trace. Each rank gives only its own part of a v operation's counts,
// so those are put together here.
class SimGridCollectives {
 public:
  struct Parsed {
    Collective collective;
    double flops = 0;                    // computed after it
    std::optional<Collective> second{};  // where it takes two collectives to play it
  };

  // A trace that `is_recorded` by SMPI leaves out no optional argument.
  SimGridCollectives(int ranks, bool is_recorded)
      : ranks_(ranks), is_recorded_(is_recorded), calls_(static_cast<std::size_t>(ranks)) {}

  // Of a blocking action. Nothing if it is no collective.
  static std::optional<Operation> operation_of(std::string_view action);
  // That of a non-blocking collective, by the tag that its wait or test has.
  static std::optional<Operation> operation_of_tag(std::uint64_t tag);

  Parsed parse(Operation operation, SimGridLine& line, Bytes default_type);
  // Gives the graph's v operations their counts, once its ranks are known to agree.
  void complete(Graph& graph) const;
  [[nodiscard]] bool has_uneven_reduce_scatter() const { return has_uneven_reduce_scatter_; }

 private:
  struct Claim {
    Bytes bytes = 0;
    int rank = -1;  // that made it
  };
  // By its place among the collectives.
  using Key = std::pair<Bytes, Operation>;

  void require_counts_for_all(Operation operation, const SimGridLine& line) const;
  Parsed parse_vector(Operation operation, SimGridLine& line, Bytes default_type) const;
  Collective parse_blocks(Operation operation, SimGridLine& line, Bytes default_type) const;
  Parsed parse_reduce_scatter(SimGridLine& line, Bytes default_type);
  Collective parse_counted(Operation operation, SimGridLine& line, Bytes default_type);
  Collective parse_matrix(SimGridLine& line, Bytes default_type);
  void claim(const Collective& call, std::size_t block, Claim claim);

  int ranks_;
  bool is_recorded_;
  std::vector<std::uint64_t> calls_;  // of each rank so far
  std::map<Key, std::vector<Claim>> claims_;
  bool has_uneven_reduce_scatter_ = false;
};

}  // namespace collsim::replay
