#pragma once

#include "traces/formats/simgrid_line.hpp"
#include "traces/replay/graph.hpp"

namespace collsim::replay {

// The collectives of a SimGrid trace. Each rank gives only its own part of a v operation's counts,
// so those are put together here.
class SimGridCollectives {
 public:
  struct Parsed {
    Collective collective;
    double flops = 0;  // computed after it
  };

  explicit SimGridCollectives(int ranks) : ranks_(ranks), calls_(static_cast<std::size_t>(ranks)) {}

  // Nothing if the action is no collective.
  std::optional<Parsed> parse(SimGridLine& line, Bytes usual_type);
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

  Parsed parse_vector(Operation operation, SimGridLine& line, Bytes usual_type) const;
  Collective parse_blocks(Operation operation, SimGridLine& line, Bytes usual_type) const;
  Parsed parse_reduce_scatter(SimGridLine& line, Bytes usual_type);
  Collective parse_counted(Operation operation, SimGridLine& line, Bytes usual_type);
  Collective parse_matrix(SimGridLine& line, Bytes usual_type);
  void claim(const Collective& call, std::size_t block, Claim claim);

  int ranks_;
  std::vector<std::uint64_t> calls_;  // of each rank so far
  std::map<Key, std::vector<Claim>> claims_;
  bool has_uneven_reduce_scatter_ = false;
};

}  // namespace collsim::replay
