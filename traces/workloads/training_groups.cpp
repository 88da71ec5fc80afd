#include "traces/workloads/training_groups.hpp"

namespace collsim::replay {

TrainingGroups::TrainingGroups(const TrainingSpec& spec)
    : groups{whole_group("all", spec.ranks())}, of_rank(static_cast<std::size_t>(spec.ranks())) {
  const auto add_groups = [&](TrainingCall::GroupKind kind, const std::string& name, int stride,
                              int size) {
    for (int first = 0; size > 1 && first < spec.ranks(); ++first) {
      if (first / stride % size != 0) continue;
      Group& group = groups.emplace_back(Group{name, {}});
      for (int rank = first; rank < first + size * stride; rank += stride) {
        group.members.push_back(rank);
        of_rank[static_cast<std::size_t>(rank)].at(kind) =
            static_cast<std::uint32_t>(groups.size() - 1);
      }
    }
  };
  add_groups(TrainingCall::tensor, "tensor", 1, spec.tensor);
  add_groups(TrainingCall::context, "context", spec.tensor, spec.context);
  add_groups(TrainingCall::data, "data", spec.tensor, spec.replicas());
  if (spec.experts == 1) return;
  add_groups(TrainingCall::expert, "expert", spec.tensor, spec.expert);
  add_groups(TrainingCall::expert_data, "expert data", spec.tensor * spec.expert,
             spec.replicas() / spec.expert);
}

}  // namespace collsim::replay
