#include <boost/preprocessor/arithmetic/dec.hpp>
#include <boost/preprocessor/arithmetic/inc.hpp>
#include <boost/preprocessor/repetition/enum_trailing_params.hpp>

#include "algorithms/core/operations.hpp"
#include "models/base/errors.hpp"
#include "mpi/pmpi/intercept.hpp"

namespace collsim::mpi {
namespace {

using LibraryCall = std::function<int()>;

int leave_to_library(Session& session, MPI_Comm comm, bool blocks, std::string_view reason,
                     const LibraryCall& library) {
  const auto communicator = session.communicators().find(comm);
  if (blocks) session.engine().barrier(communicator, comm);
  const int error = library();
  int rank = communicator ? communicator->rank : -1;
  if (!communicator && error == MPI_SUCCESS) PMPI_Comm_rank(comm, &rank);
  if (rank == 0) session.summary().count_library(session.function().name, reason);
  return error;
}

int serve(Session& session, MPI_Comm comm, const std::shared_ptr<Communicator>& communicator,
          Arguments arguments, MPI_Request* request, const LibraryCall& library) {
  if (settings().is_native) arguments.refusal = "--algorithm native";
  if (!arguments.refusal.empty())
    return leave_to_library(session, comm, request == nullptr, arguments.refusal, library);
  const Operation operation = arguments.job.operation;
  const auto choice = session.engine().run(communicator, std::move(arguments), request);
  if (communicator->rank != 0) return MPI_SUCCESS;
  session.summary().count_ours(session.function().name, operation, choice->name);
  if (!choice->warning.empty()) session.summary().warn(choice->warning);
  return MPI_SUCCESS;
}

// `request` is null for a blocking call.
int run_collective(Session& session, MPI_Comm comm, MPI_Request* request,
                   const std::function<Arguments(Caller)>& describe, const LibraryCall& library) {
  const auto communicator = session.communicators().find(comm);
  if (!communicator || communicator->is_inter()) {
    session.note_unrecorded();
    return leave_to_library(session, comm, request == nullptr,
                            communicator ? "an intercommunicator" : "an unknown communicator",
                            library);
  }
  Arguments arguments = describe({communicator->rank, communicator->size()});
  const Job& job = arguments.job;
  if (job.root < 0 || job.root >= communicator->size())
    throw RunError("the root is {} in a communicator of {}.", job.root, communicator->size());
  Recorder* recorder = session.recorder();
  if (recorder == nullptr)
    return serve(session, comm, communicator, std::move(arguments), request, library);

  const Recorder::Collective record{communicator->reference, job.operation, job.root,
                                    (job.in_place ? arguments.output : arguments.input).bytes(),
                                    arguments.output.bytes()};
  std::uint64_t number = 0;
  if (request == nullptr) {
    recorder->begin_collective();
  } else {
    number = recorder->start_collective();
  }
  if (job.operation == Operation::alltoallv) recorder->note_blocks(arguments.input.offsets());
  const int error = serve(session, comm, communicator, std::move(arguments), request, library);
  if (request == nullptr) {
    recorder->end_collective(record);
  } else {
    session.log()->start(*request, number, record);
  }
  return error;
}

// The references spare std::function an allocation.
int collective(Session& session, MPI_Comm comm, MPI_Request* request, const auto& describe,
               const auto& library) {
  return run_collective(session, comm, request, std::cref(describe), std::cref(library));
}

}  // namespace

// `place` is the communicator's, among the parameters.
#define COLLSIM_COLLECTIVE_WITH(intercept, blocking, non_blocking, place, describe)                \
  intercept(                                                                                       \
      blocking, BOOST_PP_INC(place), collective,                                                   \
      collective(                                                                                  \
          session, a##place, nullptr,                                                              \
          [&](Caller caller) { return describe(caller BOOST_PP_ENUM_TRAILING_PARAMS(place, a)); }, \
          library))                                                                                \
      intercept(non_blocking, BOOST_PP_INC(BOOST_PP_INC(place)), collective,                       \
                collective(                                                                        \
                    session, a##place, BOOST_PP_CAT(a, BOOST_PP_INC(place)),                       \
                    [&](Caller caller) {                                                           \
                      return describe(caller BOOST_PP_ENUM_TRAILING_PARAMS(place, a));             \
                    },                                                                             \
                    library))
#define COLLSIM_COLLECTIVE(...) COLLSIM_COLLECTIVE_WITH(COLLSIM_INTERCEPT_COUNTED, __VA_ARGS__)

COLLSIM_COLLECTIVE_WITH(COLLSIM_INTERCEPT, Barrier, Ibarrier, 0, describe_barrier)
COLLSIM_COLLECTIVE(Bcast, Ibcast, 4, describe_bcast)
COLLSIM_COLLECTIVE(Allreduce, Iallreduce, 5, describe_allreduce)
COLLSIM_COLLECTIVE(Scan, Iscan, 5, describe_scan)
COLLSIM_COLLECTIVE(Exscan, Iexscan, 5, describe_exscan)
COLLSIM_COLLECTIVE(Reduce, Ireduce, 6, describe_reduce)
COLLSIM_COLLECTIVE(Reduce_scatter, Ireduce_scatter, 5, describe_reduce_scatter)
COLLSIM_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 5, describe_reduce_scatter_block)
COLLSIM_COLLECTIVE(Allgather, Iallgather, 6, describe_allgather)
COLLSIM_COLLECTIVE(Allgatherv, Iallgatherv, 7, describe_allgatherv)
COLLSIM_COLLECTIVE(Gather, Igather, 7, describe_gather)
COLLSIM_COLLECTIVE(Gatherv, Igatherv, 8, describe_gatherv)
COLLSIM_COLLECTIVE(Scatter, Iscatter, 7, describe_scatter)
COLLSIM_COLLECTIVE(Scatterv, Iscatterv, 8, describe_scatterv)
COLLSIM_COLLECTIVE(Alltoall, Ialltoall, 6, describe_alltoall)
COLLSIM_COLLECTIVE(Alltoallv, Ialltoallv, 8, describe_alltoallv)
COLLSIM_COLLECTIVE(Alltoallw, Ialltoallw, 8, describe_alltoallw)

#define COLLSIM_NEIGHBOR_COLLECTIVE(name, place)                                       \
  COLLSIM_INTERCEPT_COUNTED(                                                           \
      Neighbor_##name, BOOST_PP_INC(place), other_transfer,                            \
      leave_to_library(session, a##place, true, "a neighborhood collective", library)) \
  COLLSIM_INTERCEPT_COUNTED(                                                           \
      Ineighbor_##name, BOOST_PP_INC(BOOST_PP_INC(place)), other_transfer,             \
      leave_to_library(session, a##place, false, "a neighborhood collective", library))

COLLSIM_NEIGHBOR_COLLECTIVE(allgather, 6)
COLLSIM_NEIGHBOR_COLLECTIVE(allgatherv, 7)
COLLSIM_NEIGHBOR_COLLECTIVE(alltoall, 6)
COLLSIM_NEIGHBOR_COLLECTIVE(alltoallv, 8)
COLLSIM_NEIGHBOR_COLLECTIVE(alltoallw, 8)

#if MPI_VERSION >= 4
#define COLLSIM_PERSISTENT_WITH(intercept, name, place)                                   \
  intercept(name##_init, BOOST_PP_INC(BOOST_PP_INC(BOOST_PP_INC(place))), other_transfer, \
            leave_to_library(session, a##place, false, "a persistent collective", library))
#define COLLSIM_PERSISTENT(...) COLLSIM_PERSISTENT_WITH(COLLSIM_INTERCEPT_COUNTED, __VA_ARGS__)

COLLSIM_PERSISTENT_WITH(COLLSIM_INTERCEPT, Barrier, 0)
COLLSIM_PERSISTENT(Bcast, 4)
COLLSIM_PERSISTENT(Allreduce, 5)
COLLSIM_PERSISTENT(Scan, 5)
COLLSIM_PERSISTENT(Exscan, 5)
COLLSIM_PERSISTENT(Reduce, 6)
COLLSIM_PERSISTENT(Reduce_scatter, 5)
COLLSIM_PERSISTENT(Reduce_scatter_block, 5)
COLLSIM_PERSISTENT(Allgather, 6)
COLLSIM_PERSISTENT(Allgatherv, 7)
COLLSIM_PERSISTENT(Gather, 7)
COLLSIM_PERSISTENT(Gatherv, 8)
COLLSIM_PERSISTENT(Scatter, 7)
COLLSIM_PERSISTENT(Scatterv, 8)
COLLSIM_PERSISTENT(Alltoall, 6)
COLLSIM_PERSISTENT(Alltoallv, 8)
COLLSIM_PERSISTENT(Alltoallw, 8)
COLLSIM_PERSISTENT(Neighbor_allgather, 6)
COLLSIM_PERSISTENT(Neighbor_allgatherv, 7)
COLLSIM_PERSISTENT(Neighbor_alltoall, 6)
COLLSIM_PERSISTENT(Neighbor_alltoallv, 8)
COLLSIM_PERSISTENT(Neighbor_alltoallw, 8)
#endif

}  // namespace collsim::mpi
