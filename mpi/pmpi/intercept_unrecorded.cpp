// Calls that move data or wait for other ranks, and that a replay cannot hold. A recording
// names them, and the collective ones get the barrier that advances non-blocking collectives.
#include "mpi/pmpi/intercept.hpp"

namespace collsim::mpi {
namespace {

int after_barrier(Session& session, MPI_Comm comm, const auto& library) {
  session.engine().barrier(session.communicators().find(comm), comm);
  return library();
}

int create_window(Session& session, MPI_Comm comm, const MPI_Win* window, const auto& library) {
  const int error = after_barrier(session, comm, library);
  if (error == MPI_SUCCESS)
    session.communicators().of_windows[*window] = session.communicators().find(comm);
  return error;
}

int synchronize_window(Session& session, MPI_Win window, bool frees, const auto& library) {
  session.engine().barrier(session.communicators().of_windows[window], MPI_COMM_NULL);
  if (frees) session.communicators().of_windows.erase(window);
  return library();
}

}  // namespace

COLLSIM_INTERCEPT_COUNTED(Put, 8, one_sided, library())
COLLSIM_INTERCEPT_COUNTED(Get, 8, one_sided, library())
COLLSIM_INTERCEPT_COUNTED(Accumulate, 9, one_sided, library())
COLLSIM_INTERCEPT_COUNTED(Get_accumulate, 12, one_sided, library())
COLLSIM_INTERCEPT_COUNTED(Rput, 9, one_sided, library())
COLLSIM_INTERCEPT_COUNTED(Rget, 9, one_sided, library())
COLLSIM_INTERCEPT_COUNTED(Raccumulate, 10, one_sided, library())
COLLSIM_INTERCEPT_COUNTED(Rget_accumulate, 13, one_sided, library())
COLLSIM_INTERCEPT_COUNTED(Win_create, 6, one_sided, create_window(session, a4, a5, library))
COLLSIM_INTERCEPT_COUNTED(Win_allocate, 6, one_sided, create_window(session, a3, a5, library))
COLLSIM_INTERCEPT_COUNTED(Win_allocate_shared, 6, one_sided,
                          create_window(session, a3, a5, library))
COLLSIM_INTERCEPT(Fetch_and_op, 7, one_sided, library())
COLLSIM_INTERCEPT(Compare_and_swap, 7, one_sided, library())
COLLSIM_INTERCEPT(Win_create_dynamic, 3, one_sided, create_window(session, a1, a2, library))
COLLSIM_INTERCEPT(Win_free, 1, one_sided, synchronize_window(session, *a0, true, library))
COLLSIM_INTERCEPT(Win_fence, 2, one_sided, synchronize_window(session, a1, false, library))
COLLSIM_INTERCEPT(Win_start, 3, one_sided, library())
COLLSIM_INTERCEPT(Win_complete, 1, one_sided, library())
COLLSIM_INTERCEPT(Win_post, 3, one_sided, library())
COLLSIM_INTERCEPT(Win_wait, 1, one_sided, library())
COLLSIM_INTERCEPT(Win_lock, 4, one_sided, library())
COLLSIM_INTERCEPT(Win_unlock, 2, one_sided, library())
COLLSIM_INTERCEPT(Win_lock_all, 2, one_sided, library())
COLLSIM_INTERCEPT(Win_unlock_all, 1, one_sided, library())
COLLSIM_INTERCEPT(Win_flush, 2, one_sided, library())
COLLSIM_INTERCEPT(Win_flush_all, 1, one_sided, library())

// Reads and writes count as computation, as those of any other file do.
COLLSIM_INTERCEPT(File_open, 5, file, after_barrier(session, a0, library))

COLLSIM_INTERCEPT(Comm_spawn, 8, other_transfer, library())
COLLSIM_INTERCEPT(Comm_spawn_multiple, 9, other_transfer, library())
COLLSIM_INTERCEPT(Comm_accept, 5, other_transfer, library())
COLLSIM_INTERCEPT(Comm_connect, 5, other_transfer, library())
#if MPI_VERSION >= 4
COLLSIM_INTERCEPT_COUNTED(Isendrecv, 12, other_transfer, library())
COLLSIM_INTERCEPT_COUNTED(Isendrecv_replace, 9, other_transfer, library())
COLLSIM_INTERCEPT(Psend_init, 9, other_transfer, library())
COLLSIM_INTERCEPT(Precv_init, 9, other_transfer, library())
#endif

}  // namespace collsim::mpi
