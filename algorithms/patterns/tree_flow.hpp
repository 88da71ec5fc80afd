// Segments that follow each other down or up a tree.
#pragma once

#include <optional>

#include "algorithms/patterns/tree.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// Lets one branch of a rank tell another that one more segment is ready. Unset, nothing waits.
class Baton {
 public:
  Baton() = default;
  Baton(const Comm& comm, std::uint64_t tag) : comm_(comm.tagged(tag)) {}

  [[nodiscard]] Request pass() const { return comm_ ? comm_->signal(comm_->rank()) : Request(); }
  [[nodiscard]] Request take() const {
    return comm_ ? comm_->wait_signal(comm_->rank()) : Request();
  }

 private:
  std::optional<Comm> comm_;
};

struct Pace {
  std::size_t sends = 1;  // that may be under way
  Baton after{};          // taken before each segment
  Baton then{};           // passed once it has arrived; on the way up, once it is done with
};

Task bcast_down(Comm comm, Links links, Pieces segments, Pace pace = {});
// Only the root uses `result`, which is cut like the input.
Task reduce_up(Comm comm, Links links, Pieces input, Buffer result, Op op, Pace pace = {});

struct TreeWork {
  std::uint64_t segment = 0;
  std::size_t at_once = 1;  // children that a member serves together
  bool reduces = false;
};
// The first segment along the deepest path, and the others through the busiest member.
Cost tree_cost(const CostModel& model, TreeShape shape, double bytes, const TreeWork& work);

}  // namespace collsim
