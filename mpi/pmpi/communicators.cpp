#include "mpi/pmpi/communicators.hpp"

#include <numeric>

#include "models/base/hash.hpp"

namespace collsim::mpi {
namespace {

std::vector<int> world_ranks_of(MPI_Group group) {
  MPI_Group world = MPI_GROUP_NULL;
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  int size = 0;
  PMPI_Group_size(group, &size);
  std::vector<int> ranks(static_cast<std::size_t>(size));
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> members = ranks;
  if (group != world) PMPI_Group_translate_ranks(group, size, ranks.data(), world, members.data());
  PMPI_Group_free(&world);
  return members;
}

std::vector<int> world_ranks_of(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group*)) {
  MPI_Group group = MPI_GROUP_NULL;
  get_group(comm, &group);
  std::vector<int> members = world_ranks_of(group);
  PMPI_Group_free(&group);
  return members;
}

bool is_intercommunicator([[maybe_unused]] MPI_Comm comm) {
#ifdef SMPI_H  // which has none
  return false;
#else
  int is_inter = 0;
  PMPI_Comm_test_inter(comm, &is_inter);
  return is_inter != 0;
#endif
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

std::shared_ptr<Communicator> Communicators::of_group(MPI_Comm parent, MPI_Group group) {
  const auto known = find(parent);
  int rank = MPI_UNDEFINED;
  if (known) PMPI_Group_rank(group, &rank);
  return rank == MPI_UNDEFINED ? nullptr : make_child(*known, world_ranks_of(group), rank);
}

// The members of a group create their communicators from one parent in the same order.
std::shared_ptr<Communicator> Communicators::make_child(Communicator& parent,
                                                        const std::vector<int>& members, int rank) {
  const auto [entry, is_new] = groups_.try_emplace(members);
  Communicator::Group& group = entry->second;
  if (is_new) {
    for (const int member : members) group.id = hash_mix(group.id, static_cast<unsigned>(member));
    group.members = members;
  }
  std::shared_ptr<Communicator> child(new Communicator, [this](Communicator* freed) {
    backend_.forget(freed->connections);
    delete freed;
  });
  child->id = hash_mix(hash_mix(parent.id, group.id), parent.children[group.id]++);
  child->group = &group;
  child->rank = rank;
  return child;
}

void Communicators::add_child(MPI_Comm handle, Communicator& parent, MPI_Comm like,
                              std::string_view name) {
  std::vector<int> members = world_ranks_of(like, PMPI_Comm_group);
  int rank = 0;
  PMPI_Comm_rank(like, &rank);
  std::optional<int> remote_start;
  if (is_intercommunicator(like)) {
    const std::vector<int> remote = world_ranks_of(like, PMPI_Comm_remote_group);
    const bool is_second = remote.front() < members.front();
    remote_start = is_second ? 0 : static_cast<int>(members.size());
    if (is_second) rank += static_cast<int>(remote.size());
    members.insert(is_second ? members.begin() : members.end(), remote.begin(), remote.end());
  }
  if (std::ranges::count(members, MPI_UNDEFINED) > 0) return;
  const std::shared_ptr<Communicator> child = make_child(parent, members, rank);
  child->remote_start = remote_start;
  child->is_world = handle == MPI_COMM_WORLD;
  if (recorder_ != nullptr) {
    child->reference = recorder_->define(child->id, name,
                                         std::span(members).first(rank == 0 ? members.size() : 0));
  }
  known_[handle] = child;
}

}  // namespace collsim::mpi
