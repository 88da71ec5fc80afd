#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "algorithms/core/action.hpp"

namespace collsim::mpi {

// collsim's own messages in flight. They use a private duplicate of MPI_COMM_WORLD, so they never
// match the program's.
class Transfers {
 public:
  using Done = std::function<void(const MPI_Status&)>;

  // All ranks construct it together, and call `close` together.
  Transfers();
  void close();

  [[nodiscard]] MPI_Comm world() const { return world_; }
  [[nodiscard]] int max_tag() const { return max_tag_; }

  // Give the action if `done` only completes it. The transfer is then left to the MPI library until
  // a fiber awaits the action, as a wait on many requests is slow.
  void send(const void* data, std::uint64_t bytes, int peer, int tag, Done done,
            const detail::Action* action = nullptr);
  // A message of another size throws a RunError.
  void receive(void* data, std::uint64_t bytes, int peer, int tag, Done done,
               const detail::Action* action = nullptr);

  // Waits until one transfer or one of `others` completes. Returns the index in `others`, with the
  // status and the library's error code; or MPI_UNDEFINED, after calling the transfer's `Done`.
  struct Completion {
    int index = MPI_UNDEFINED;
    MPI_Status status{};
    int error = MPI_SUCCESS;
  };
  Completion wait(std::span<MPI_Request> others = {});
  // False if no transfer has completed.
  bool test();

 private:
  struct Transfer {
    Done done;
    std::int64_t bytes_expected;  // negative for a send
    const detail::Action* action;
    std::optional<int> receiver{};  // of a send
    bool is_buffered = false;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  // Fills `requests_` and `places_` with the transfers that need attention, and returns how many.
  int select_awaited();
  void finish(int index, const MPI_Status& status, int error);

  MPI_Comm world_ = MPI_COMM_NULL;
  int max_tag_ = 0;
  std::vector<Transfer> transfers_;
  std::vector<MPI_Request> requests_;  // of one wait or test
  std::vector<std::size_t> places_;    // of each of those, in `transfers_` and then in `others`
};

// The size of a received message.
std::uint64_t bytes_in(MPI_Status status);

}  // namespace collsim::mpi
