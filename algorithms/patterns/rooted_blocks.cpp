#include "algorithms/patterns/rooted_blocks.hpp"

#include "algorithms/patterns/spread.hpp"

namespace collsim {

SubtreeBlocks::SubtreeBlocks(const Comm& comm, const FromRoot& places, const Buffer& whole,
                             const Buffer& own)
    : position_(places.position()),
      members_(position_ == 0 ? comm.size()
                              : std::min(position_ & -position_, comm.size() - position_)),
      scratch_(comm.scratch(
          own, own.count() * static_cast<std::uint64_t>(
                                 members_ > 1 && position_ + comm.rank() > 0 ? members_ : 0))),
      blocks_(scratch_.split(members_)) {
  if (members_ == 1) blocks_ = own.split(1);
  if (position_ + comm.rank() == 0) blocks_ = whole.split(members_);
}

Task rotate(Comm comm, Buffer source, Buffer target, int first) {
  const int size = comm.size();
  co_await comm.copy(source.split(size).range(first, size),
                     into(target.split(size).range(0, size - first)));
  co_await comm.copy(source.split(size).range(0, first),
                     into(target.split(size).range(size - first, size)));
}

Cost at_once_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return model.fan(bytes / model.ranks());
}

Cost in_turn_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return (model.ranks() - 1) * model.exchange(model.ranks() / 2, bytes / model.ranks(), 1);
}

Cost binomial_blocks_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return binomial_scatter_cost(model, bytes);
}

}  // namespace collsim
