#include "mpi/pmpi/communicators.hpp"

#include <numeric>

#include "models/base/hash.hpp"

namespace collsim::mpi {
namespace {

std::vector<int> world_ranks_of(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group*)) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  get_group(comm, &group);
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  int size = 0;
  PMPI_Group_size(group, &size);
  std::vector<int> ranks(static_cast<std::size_t>(size));
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> members = ranks;
  if (comm != MPI_COMM_WORLD)
    PMPI_Group_translate_ranks(group, size, ranks.data(), world, members.data());
  PMPI_Group_free(&group);
  PMPI_Group_free(&world);
  return members;
}

bool is_intercommunicator(MPI_Comm comm) {
  int is_inter = 0;
#ifndef SMPI_H  // which has none
  PMPI_Comm_test_inter(comm, &is_inter);
#endif
  return comm != MPI_COMM_WORLD && is_inter != 0;
}

}  // namespace

Communicators::Communicators(Backend& backend, Recorder* recorder)
    : backend_(backend), recorder_(recorder) {
  Communicator origin;
  add_child(MPI_COMM_WORLD, origin, MPI_COMM_WORLD, "MPI_COMM_WORLD");
  add_child(MPI_COMM_SELF, origin, MPI_COMM_SELF, "MPI_COMM_SELF");
}

std::shared_ptr<Communicator> Communicators::find(MPI_Comm handle) const {
  const auto found = known_.find(handle);
  return found == known_.end() ? nullptr : found->second;
}

void Communicators::add(MPI_Comm handle, MPI_Comm parent, MPI_Comm like, std::string_view name) {
  if (handle == MPI_COMM_NULL) return;
  remove(handle);
  if (const auto known = find(parent)) add_child(handle, *known, like, name);
}

// The members of a group create their communicators from one parent in the same order.
void Communicators::add_child(MPI_Comm handle, Communicator& parent, MPI_Comm like,
                              std::string_view name) {
  const std::shared_ptr<Communicator> child(new Communicator, [this](Communicator* freed) {
    backend_.forget(freed->connections);
    delete freed;
  });
  std::vector<int> members = world_ranks_of(like, PMPI_Comm_group);
  PMPI_Comm_rank(like, &child->rank);
  if (is_intercommunicator(like)) {
    const std::vector<int> remote = world_ranks_of(like, PMPI_Comm_remote_group);
    const bool is_second = remote.front() < members.front();
    child->remote_start = is_second ? 0 : static_cast<int>(members.size());
    if (is_second) child->rank += static_cast<int>(remote.size());
    members.insert(is_second ? members.begin() : members.end(), remote.begin(), remote.end());
  }
  if (std::ranges::count(members, MPI_UNDEFINED) > 0) return;
  const auto [entry, is_new] = groups_.try_emplace(members);
  Communicator::Group& group = entry->second;
  if (is_new) {
    for (const int member : members) group.id = hash_mix(group.id, static_cast<unsigned>(member));
    group.members = std::move(members);
  }
  child->group = &group;
  child->is_world = handle == MPI_COMM_WORLD;
  child->id = hash_mix(hash_mix(parent.id, group.id), parent.children[group.id]++);
  if (recorder_ != nullptr) {
    child->reference = recorder_->define(
        child->id, name,
        std::span(group.members).first(child->rank == 0 ? group.members.size() : 0));
  }
  known_[handle] = child;
}

}  // namespace collsim::mpi
