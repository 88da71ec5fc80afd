// The start and the end of MPI, and of communicators and datatypes.
#include "mpi/pmpi/intercept.hpp"

namespace collsim::mpi {
namespace {

int initialize(const Function& function, const auto& library) {
  try {
    environment::pause_computation();
    environment::prepare();
    choices();
    const int error = library();
    if (error != MPI_SUCCESS) return error;
    Session* session = environment::session() = new Session;
    session->leave(session->enter(function));
    environment::resume_computation();
    return MPI_SUCCESS;
  } catch (const std::exception& error) {
    fail(function.name, error);
  }
}

void record_barrier(Session& session, const Communicator* communicator) {
  if (session.recorder() == nullptr) return;
  if (communicator == nullptr || communicator->is_inter()) {
    session.note_unrecorded();
    return;
  }
  session.recorder()->begin_collective();
  session.recorder()->end_collective({communicator->reference});
}

// `created` is read after the call. A recording holds the creation as a barrier.
int create(Session& session, MPI_Comm parent, const MPI_Comm* created, const auto& library) {
  const auto known = session.communicators().find(parent);
  session.engine().barrier(known, parent);
  const int error = library();
  if (error != MPI_SUCCESS) return error;
  session.communicators().add(*created, parent, *created, session.function().name);
  record_barrier(session, known.get());
  return error;
}

// For a creation in which not all members of `parent` take part, or that does not block.
int create_without_barrier(Session& session, MPI_Comm parent, const MPI_Comm* created,
                           const MPI_Comm* like, const auto& library) {
  const int error = library();
  if (error == MPI_SUCCESS)
    session.communicators().add(*created, parent, *like, session.function().name);
  return error;
}

int create_from_group(Session& session, MPI_Comm parent, MPI_Group group, const MPI_Comm* created,
                      const auto& library) {
  session.engine().barrier(session.communicators().of_group(parent, group), MPI_COMM_NULL);
  return create_without_barrier(session, parent, created, created, library);
}

int free_communicator(Session& session, const MPI_Comm* handle, const auto& library) {
  if (handle != nullptr) session.communicators().remove(*handle);
  return library();
}

}  // namespace

extern "C" int MPI_Init(int* count, char*** arguments) {
  static constexpr Function function{"MPI_Init", Function::local};
  return initialize(function, [&] { return PMPI_Init(count, arguments); });
}

extern "C" int MPI_Init_thread(int* count, char*** arguments, int required, int* provided) {
  static constexpr Function function{"MPI_Init_thread", Function::local};
  return initialize(function, [&] {
    return PMPI_Init_thread(count, arguments, std::min<int>(required, MPI_THREAD_SERIALIZED),
                            provided);
  });
}

extern "C" int MPI_Finalize() {
  static constexpr Function function{"MPI_Finalize", Function::local};
  try {
    if (Session* session = environment::session()) {
      environment::pause_computation();
      session->leave(session->enter(function));
      session->close();
      environment::session() = nullptr;
      delete session;
    }
  } catch (const std::exception& error) {
    fail(function.name, error);
  }
  return PMPI_Finalize();
}

COLLSIM_INTERCEPT(Comm_dup, 2, collective, create(session, a0, a1, library))
COLLSIM_INTERCEPT(Comm_dup_with_info, 3, collective, create(session, a0, a2, library))
COLLSIM_INTERCEPT(Comm_create, 3, collective, create(session, a0, a2, library))
COLLSIM_INTERCEPT(Comm_split, 4, collective, create(session, a0, a3, library))
COLLSIM_INTERCEPT(Comm_split_type, 5, collective, create(session, a0, a4, library))
COLLSIM_INTERCEPT(Cart_create, 6, collective, create(session, a0, a5, library))
COLLSIM_INTERCEPT(Cart_sub, 3, collective, create(session, a0, a2, library))
COLLSIM_INTERCEPT(Graph_create, 6, collective, create(session, a0, a5, library))
COLLSIM_INTERCEPT(Dist_graph_create, 9, collective, create(session, a0, a8, library))
COLLSIM_INTERCEPT(Dist_graph_create_adjacent, 10, collective, create(session, a0, a9, library))
COLLSIM_INTERCEPT(Intercomm_merge, 3, collective, create(session, a0, a2, library))
COLLSIM_INTERCEPT(Comm_create_group, 4, other_transfer,
                  create_from_group(session, a0, a1, a3, library))
// Its two sides have no other parent in common.
COLLSIM_INTERCEPT(Intercomm_create, 6, other_transfer,
                  create_without_barrier(session, MPI_COMM_WORLD, a5, a5, library))
COLLSIM_INTERCEPT(Comm_idup, 3, other_transfer,
                  create_without_barrier(session, a0, a1, &a0, library))
#if MPI_VERSION >= 4
COLLSIM_INTERCEPT(Comm_idup_with_info, 4, other_transfer,
                  create_without_barrier(session, a0, a2, &a0, library))
#endif
#ifdef SMPI_H  // whose own exits with 0
COLLSIM_INTERCEPT(Abort, 2, local, (environment::abort_job(a1), MPI_SUCCESS))
#endif
COLLSIM_INTERCEPT(Type_free, 1, local, session.engine().free_type(a0))
COLLSIM_INTERCEPT(Comm_free, 1, local, free_communicator(session, a0, library))
COLLSIM_INTERCEPT(Comm_disconnect, 1, local, free_communicator(session, a0, library))

}  // namespace collsim::mpi
