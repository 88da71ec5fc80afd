// Waits and tests. They advance collsim's non-blocking collectives, and record what completes.
#include <boost/container/small_vector.hpp>

#include "mpi/pmpi/intercept.hpp"

namespace collsim::mpi {
namespace {

// For a recording, keeps the handles that a call will clear, and replaces ignored statuses.
class Completions {
 public:
  // Inlined, as a program may poll millions of times a second.
  [[gnu::always_inline]] Completions(Session& session, int count, const MPI_Request* requests,
                                     MPI_Status*& statuses, int status_count)
      : log_(session.log()) {
    if (log_ == nullptr) return;
    handles_.resize(static_cast<std::size_t>(std::max(count, 0)), boost::container::default_init);
    for (std::size_t index = 0; index < handles_.size(); ++index) handles_[index] = requests[index];
    // NOLINTNEXTLINE(misc-redundant-expression): MPI allows the two to differ
    if (statuses == MPI_STATUS_IGNORE || statuses == MPI_STATUSES_IGNORE) {
      own_statuses_.resize(static_cast<std::size_t>(std::max(status_count, 1)),
                           boost::container::default_init);
      statuses = own_statuses_.data();
    }
    statuses_ = statuses;
  }

  void note(int request, int status) const {
    if (log_ != nullptr && request != MPI_UNDEFINED)
      log_->complete(handles_[static_cast<std::size_t>(request)], statuses_[status]);
  }

 private:
  static constexpr std::size_t usual_count = 8;

  MessageLog* log_;
  boost::container::small_vector<MPI_Request, usual_count> handles_;
  boost::container::small_vector<MPI_Status, usual_count> own_statuses_;
  const MPI_Status* statuses_ = nullptr;
};

// In these three, `call()` makes the call, after which the pointers are read. `is_complete` is null
// for a wait, and `index` is null if there is only one request.
int complete_any(Session& session, int count, const MPI_Request* requests, const int* index,
                 const int* is_complete, MPI_Status*& status, const auto& call) {
  const Completions completions(session, count, requests, status, 1);
  const int error = call();
  if (error == MPI_SUCCESS && (is_complete == nullptr || *is_complete != 0))
    completions.note(index != nullptr ? *index : 0, 0);
  return error;
}

int complete_all(Session& session, int count, const MPI_Request* requests, const int* is_complete,
                 MPI_Status*& statuses, const auto& call) {
  const Completions completions(session, count, requests, statuses, count);
  const int error = call();
  if (error != MPI_SUCCESS || (is_complete != nullptr && *is_complete == 0)) return error;
  for (int index = 0; index < count; ++index) completions.note(index, index);
  return error;
}

int complete_some(Session& session, int count, const MPI_Request* requests, const int* completed,
                  const int* indices, MPI_Status*& statuses, const auto& call) {
  const Completions completions(session, count, requests, statuses, count);
  const int error = call();
  for (int place = 0; error == MPI_SUCCESS && place < *completed; ++place)
    completions.note(indices[place], place);
  return error;
}

auto polling(Session& session, const auto& library) {
  return [&] {
    session.engine().poll();
    return library();
  };
}

MPI_Status* status_at(MPI_Status* statuses, int index) {
  return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[index];
}

int wait_all(Session& session, int count, MPI_Request* requests, MPI_Status* statuses) {
  if (!session.engine().has_pending_calls()) return PMPI_Waitall(count, requests, statuses);
  int result = MPI_SUCCESS;
  for (int index = 0; index < count; ++index) {
    const int error = session.engine().wait(&requests[index], status_at(statuses, index));
    if (statuses != MPI_STATUSES_IGNORE) statuses[index].MPI_ERROR = error;
    if (error != MPI_SUCCESS) result = MPI_ERR_IN_STATUS;
  }
  return result;
}

int wait_some(Session& session, int count, MPI_Request* requests, int* completed, int* indices,
              MPI_Status* statuses) {
  if (!session.engine().has_pending_calls() || count == 0)
    return PMPI_Waitsome(count, requests, completed, indices, statuses);
  const int error = session.engine().wait_any({requests, static_cast<std::size_t>(count)}, indices,
                                              status_at(statuses, 0));
  *completed = *indices == MPI_UNDEFINED ? MPI_UNDEFINED : 1;
  return error;
}

int get_status(Session& session, MPI_Request request, const int* is_complete, MPI_Status*& status,
               const auto& call) {
  const Completions completions(session, 1, &request, status, 1);
  const int error = call();
  if (error == MPI_SUCCESS && *is_complete != 0 && session.log() != nullptr)
    session.log()->complete_early(request, *status);
  return error;
}

int free_request(Session& session, const MPI_Request* request, const auto& library) {
  if (session.log() != nullptr) session.log()->free(*request);
  return library();
}

}  // namespace

COLLSIM_INTERCEPT(Wait, 2, point_to_point, complete_any(session, 1, a0, nullptr, nullptr, a1, [&] {
                    return session.engine().wait(a0, a1);
                  }))
COLLSIM_INTERCEPT(Waitany, 4, point_to_point, complete_any(session, a0, a1, a2, nullptr, a3, [&] {
                    return session.engine().wait_any({a1, static_cast<std::size_t>(a0)}, a2, a3);
                  }))
COLLSIM_INTERCEPT(Waitall, 3, point_to_point, complete_all(session, a0, a1, nullptr, a2, [&] {
                    return wait_all(session, a0, a1, a2);
                  }))
COLLSIM_INTERCEPT(Waitsome, 5, point_to_point, complete_some(session, a0, a1, a2, a3, a4, [&] {
                    return wait_some(session, a0, a1, a2, a3, a4);
                  }))
COLLSIM_INTERCEPT(Test, 3, poll,
                  complete_any(session, 1, a0, nullptr, a1, a2, polling(session, library)))
COLLSIM_INTERCEPT(Testany, 5, poll,
                  complete_any(session, a0, a1, a2, a3, a4, polling(session, library)))
COLLSIM_INTERCEPT(Testall, 4, poll,
                  complete_all(session, a0, a1, a2, a3, polling(session, library)))
COLLSIM_INTERCEPT(Testsome, 5, poll,
                  complete_some(session, a0, a1, a2, a3, a4, polling(session, library)))
COLLSIM_INTERCEPT(Request_get_status, 3, poll,
                  get_status(session, a0, a1, a2, polling(session, library)))
COLLSIM_INTERCEPT(Request_free, 1, local, free_request(session, a0, library))

}  // namespace collsim::mpi
