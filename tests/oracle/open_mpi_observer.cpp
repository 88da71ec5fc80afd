#include <mpi.h>

#include "tests/oracle/observer.hpp"

namespace oracle {
namespace {

void set_variable(const std::string& name, int value) {
  int index = 0;
  if (MPI_T_cvar_get_index(name.c_str(), &index) != MPI_SUCCESS) return;
  MPI_T_cvar_handle handle{};
  int count = 0;
  MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count);
  if (MPI_T_cvar_write(handle, &value) != MPI_SUCCESS) MPI_Abort(MPI_COMM_WORLD, 3);
  MPI_T_cvar_handle_free(&handle);
}

}  // namespace

void begin_observing() {
  int provided = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
}

void end_observing() { MPI_T_finalize(); }

// coll/tuned reads its variables when it is given a communicator. Those of the v operations can be
// set only at launch.
void force_algorithm(const std::string& operation, int algorithm, int segment) {
  if (operation.ends_with('v')) return;
  set_variable("coll_tuned_" + operation + "_algorithm", algorithm);
  set_variable("coll_tuned_" + operation + "_algorithm_segmentsize", segment);
}

}  // namespace oracle

// The monitoring pml reports every send to this function. Its own version only sums them up until
// the job ends, so this one takes its place, to tell one call from the next.
extern "C" void mca_common_monitoring_record_pml(int peer, std::size_t bytes, int /*tag*/) {
  ++oracle::recorded[peer].first;
  oracle::recorded[peer].second += bytes;
}
