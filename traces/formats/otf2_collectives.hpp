#pragma once

#include "traces/formats/otf2_archive.hpp"
#include "traces/replay/program.hpp"

namespace collsim::replay {

// Joins the ranks' records of each collective call. No rank's record has all counts of a v
// operation.
class Otf2Collectives {
 public:
  // One rank's record.
  struct Part {
    Step step = 0;
    Operation operation = Operation::barrier;
    OTF2_CommRef communicator = 0;
    std::uint32_t root = 0;
    Bytes sent = 0;
    Bytes received = 0;
    std::vector<std::uint64_t> blocks{};  // that an alltoallv sends
  };

  explicit Otf2Collectives(const Otf2Archive& archive) : archive_(archive) {}

  // Takes a rank's records in the order in which it started the calls.
  void add(int rank, std::vector<Part> parts, Program& program);
  // Sets the step of each record, in the program of its rank.
  void complete(Graph& graph, std::vector<Program>& programs);
  [[nodiscard]] bool has_uneven_reduce_scatter() const { return has_uneven_reduce_scatter_; }

 private:
  using Parts = std::vector<std::vector<Part>>;  // by place in the communicator, then by call

  std::shared_ptr<const detail::Counts> counts_of(const Parts& parts, std::size_t call);

  const Otf2Archive& archive_;
  std::map<OTF2_CommRef, Parts> parts_;
  std::map<std::pair<std::size_t, std::vector<std::uint64_t>>,
           std::shared_ptr<const detail::Counts>>
      counts_;
  bool has_uneven_reduce_scatter_ = false;
};

}  // namespace collsim::replay
