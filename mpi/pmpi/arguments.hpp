// From the arguments of each MPI collective to a job and its two buffers.
#pragma once

#include <string_view>

#include "collsim/registry.hpp"
#include "mpi/pmpi/staging.hpp"

namespace collsim::mpi {

struct Arguments {
  // Holds only what all ranks agree on, whatever their datatypes, as it decides the algorithm.
  Job job{};
  Staging input{};  // empty if the job is in place
  Staging output{};
  bool input_has_blocks = false;  // of a v operation
  bool output_has_blocks = false;
  bool output_is_source = false;  // on the root of a broadcast
  std::uint64_t element_bytes = 1;
  MPI_Datatype type = MPI_BYTE;
  MPI_Op op = MPI_BOR;
  // Why the MPI library must serve the call, or empty. All ranks find the same reason.
  std::string_view refusal{};
};

// The caller's place in the communicator.
struct Caller {
  int rank = 0;
  int size = 1;
};

// An array of counts or displacements. Those of MPI 4's large-count functions have 64 bits.
class CountArray {
 public:
  template <class Integer>
  CountArray(const Integer* values)
      : values_(values), read_([](const void* array, int index) -> std::int64_t {
          return static_cast<const Integer*>(array)[index];
        }) {}
  std::int64_t operator[](int index) const { return read_(values_, index); }

 private:
  const void* values_;
  std::int64_t (*read_)(const void*, int);
};

// Each takes the arguments of its MPI function, without the communicator. They throw a RunError on
// arguments that MPI forbids.
using Count = std::int64_t;
Arguments describe_barrier(Caller caller);
Arguments describe_bcast(Caller caller, void* data, Count count, MPI_Datatype type, int root);

Arguments describe_allreduce(Caller caller, const void* send, void* receive, Count count,
                             MPI_Datatype type, MPI_Op op);
Arguments describe_scan(Caller caller, const void* send, void* receive, Count count,
                        MPI_Datatype type, MPI_Op op);
Arguments describe_exscan(Caller caller, const void* send, void* receive, Count count,
                          MPI_Datatype type, MPI_Op op);
Arguments describe_reduce(Caller caller, const void* send, void* receive, Count count,
                          MPI_Datatype type, MPI_Op op, int root);
Arguments describe_reduce_scatter_block(Caller caller, const void* send, void* receive, Count count,
                                        MPI_Datatype type, MPI_Op op);
Arguments describe_reduce_scatter(Caller caller, const void* send, void* receive, CountArray counts,
                                  MPI_Datatype type, MPI_Op op);

Arguments describe_allgather(Caller caller, const void* send, Count send_count,
                             MPI_Datatype send_type, void* receive, Count receive_count,
                             MPI_Datatype receive_type);
Arguments describe_allgatherv(Caller caller, const void* send, Count send_count,
                              MPI_Datatype send_type, void* receive, CountArray counts,
                              CountArray displacements, MPI_Datatype receive_type);
Arguments describe_gather(Caller caller, const void* send, Count send_count, MPI_Datatype send_type,
                          void* receive, Count receive_count, MPI_Datatype receive_type, int root);
Arguments describe_gatherv(Caller caller, const void* send, Count send_count,
                           MPI_Datatype send_type, void* receive, CountArray counts,
                           CountArray displacements, MPI_Datatype receive_type, int root);
Arguments describe_scatter(Caller caller, const void* send, Count send_count,
                           MPI_Datatype send_type, void* receive, Count receive_count,
                           MPI_Datatype receive_type, int root);
Arguments describe_scatterv(Caller caller, const void* send, CountArray counts,
                            CountArray displacements, MPI_Datatype send_type, void* receive,
                            Count receive_count, MPI_Datatype receive_type, int root);
Arguments describe_alltoall(Caller caller, const void* send, Count send_count,
                            MPI_Datatype send_type, void* receive, Count receive_count,
                            MPI_Datatype receive_type);
Arguments describe_alltoallv(Caller caller, const void* send, CountArray send_counts,
                             CountArray send_displacements, MPI_Datatype send_type, void* receive,
                             CountArray receive_counts, CountArray receive_displacements,
                             MPI_Datatype receive_type);
Arguments describe_alltoallw(Caller caller, const void* send, CountArray send_counts,
                             CountArray send_displacements, const MPI_Datatype* send_types,
                             void* receive, CountArray receive_counts,
                             CountArray receive_displacements, const MPI_Datatype* receive_types);

}  // namespace collsim::mpi
