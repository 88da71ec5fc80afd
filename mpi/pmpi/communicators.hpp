#pragma once

#include <deque>
#include <optional>

#include "mpi/core/recorder.hpp"
#include "mpi/pmpi/backend.hpp"

namespace collsim::mpi {

struct CollectiveCall;

// One of the program's communicators.
struct Communicator {
  struct Group {
    std::uint64_t id = 0;
    std::vector<int> members;                   // world ranks; of an intercommunicator, both groups
    std::optional<std::uint32_t> rank_group{};  // in the runtime, from the first collective on
  };

  std::uint64_t id = 0;  // the same on all members
  bool is_world = false;
  Group* group = nullptr;
  int rank = 0;                     // the index in the group's members
  std::optional<int> remote_start;  // of an intercommunicator: where its remote group starts
  Recorder::CommRef reference = 0;
  std::map<std::uint64_t, std::uint64_t> children;  // the number created, by group id
  std::uint64_t non_blocking_calls = 0;
  // Calls in one slot share a context, and so run one after another.
  std::map<std::uint64_t, std::deque<std::shared_ptr<CollectiveCall>>> slots;
  std::vector<Connection> connections;

  [[nodiscard]] int size() const { return static_cast<int>(group->members.size()); }
  [[nodiscard]] bool is_inter() const { return remote_start.has_value(); }
};

// Follows the creation of communicators, and gives each an id without sending a message.
class Communicators {
 public:
  // The recorder may be null.
  Communicators(Backend& backend, Recorder* recorder);

  // Null if it has a member outside MPI_COMM_WORLD, or its creation was not seen.
  [[nodiscard]] std::shared_ptr<Communicator> find(MPI_Comm handle) const;
  // A communicator of collsim's own, which all members of the group must ask for.
  std::shared_ptr<Communicator> of_group(MPI_Comm parent, MPI_Group group);

  // `like` has the groups of the new communicator, which itself may not be ready for use yet.
  void add(MPI_Comm handle, MPI_Comm parent, MPI_Comm like, std::string_view name);
  void remove(MPI_Comm handle) { known_.erase(handle); }

  // Of each window, for as long as that lasts.
  std::unordered_map<MPI_Win, std::shared_ptr<Communicator>> of_windows;

 private:
  std::shared_ptr<Communicator> make_child(Communicator& parent, const std::vector<int>& members,
                                           int rank);
  void add_child(MPI_Comm handle, Communicator& parent, MPI_Comm like, std::string_view name);

  Backend& backend_;
  Recorder* recorder_;
  std::map<std::vector<int>, Communicator::Group> groups_;
  std::unordered_map<MPI_Comm, std::shared_ptr<Communicator>> known_;
};

}  // namespace collsim::mpi
