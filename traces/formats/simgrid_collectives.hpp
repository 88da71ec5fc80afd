#pragma once

#include "traces/formats/simgrid_line.hpp"
#include "traces/replay/graph.hpp"

namespace collsim::replay {

constexpr std::string_view no_communicators =
    "\n  SimGrid's traces do not say which ranks a communicator has, so only collectives on all "
    "ranks can be replayed.";

// Parses the collectives of a SimGrid trace, and merges the counts that the ranks give for each v
// operation.
class SimGridCollectives {
 public:
  struct Parsed {
    Collective collective;
    double flops = 0;                    // computed after the collective
    std::optional<Collective> second{};  // if the call is replayed as two collectives
  };

  // A trace that `is_recorded` by SMPI leaves out no optional argument.
  SimGridCollectives(int ranks, bool is_recorded)
      : ranks_(ranks), is_recorded_(is_recorded), calls_(static_cast<std::size_t>(ranks)) {}

  // The operation of a blocking action. Unset if the action is not a collective.
  static std::optional<Operation> operation_of(std::string_view action);
  // The operation of a non-blocking collective, from the tag in its wait or test.
  static std::optional<Operation> operation_of_tag(std::uint64_t tag);

  Parsed parse(Operation operation, SimGridLine& line, Bytes default_type);
  // Gives the graph's v operations their counts, once its ranks are known to agree.
  void complete(Graph& graph) const;
  [[nodiscard]] bool has_uneven_reduce_scatter() const { return has_uneven_reduce_scatter_; }

 private:
  struct BlockSize {
    Bytes bytes = 0;
    int rank = -1;  // the rank that gave the size
  };
  // The call's sequence number and its operation.
  using Key = std::pair<Bytes, Operation>;

  void require_counts_for_all(Operation operation, const SimGridLine& line) const;
  Parsed parse_vector(Operation operation, SimGridLine& line, Bytes default_type) const;
  Collective parse_blocks(Operation operation, SimGridLine& line, Bytes default_type) const;
  Parsed parse_reduce_scatter(SimGridLine& line, Bytes default_type);
  Collective parse_counted(Operation operation, SimGridLine& line, Bytes default_type);
  Collective parse_matrix(SimGridLine& line, Bytes default_type);
  void set_block(const Collective& call, std::size_t block, BlockSize size);

  int ranks_;
  bool is_recorded_;
  std::vector<std::uint64_t> calls_;  // of each rank so far
  std::map<Key, std::vector<BlockSize>> block_sizes_;
  bool has_uneven_reduce_scatter_ = false;
};

}  // namespace collsim::replay
