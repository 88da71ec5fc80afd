// The transport's optional capability: operations that hardware does for a whole group.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "algorithms/core/action.hpp"

namespace collsim::detail {

struct Group {
  int first = 0;
  int stride = 1;
  int size = 0;
  int caller = 0;
  std::span<const WorldRank> rank_group{};  // the list that `first` indexes; empty for the job

  [[nodiscard]] bool has_members_of(const Group& other) const {
    return first == other.first && stride == other.stride && size == other.size &&
           rank_group.data() == other.rank_group.data();
  }
  [[nodiscard]] WorldRank operator[](int member) const {
    const int place = first + member * stride;
    return rank_group.empty() ? WorldRank{place} : rank_group[static_cast<std::size_t>(place)];
  }
};

// The arguments on which all members must agree.
struct GroupCall {
  enum Pattern : std::uint8_t { allreduce, reduce_scatter, allgather, bcast };

  Offload engine = Offload::sharp;
  Pattern pattern = allreduce;
  Op op = Op::sum;
  Datatype datatype = Datatype::u8;
  std::uint64_t count = 0;  // of the whole vector
  int root = 0;
  int heads = 0;  // the members that have a block of a reduce_scatter or an allgather

  bool operator==(const GroupCall&) const = default;
};

class CollectiveOffload {
 public:
  virtual ~CollectiveOffload() = default;
  [[nodiscard]] virtual bool offers(Offload engine, Group group) = 0;
  // Posts one member's part. The action's context is unique to this operation.
  virtual void post(Action& action, const GroupCall& call, Group group) = 0;
};

// Holds the members' actions until all members have posted.
class OffloadMatcher {
 public:
  // Returns all actions in member order to the last caller, and nothing to the others. Throws a
  // RunError if members disagree. Only one in `copies` of the members is expected.
  std::vector<Action*> join(Action& action, const GroupCall& call, Group group, int copies = 1);

 private:
  struct PendingCall {
    GroupCall call;
    const Action* first;
    std::vector<Action*> actions;
    int present = 0;
  };
  std::unordered_map<std::uint64_t, PendingCall> open_;
};

std::string_view name_of(Offload engine);

}  // namespace collsim::detail
