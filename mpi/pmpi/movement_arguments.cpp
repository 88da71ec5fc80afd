// The collectives that only move data. Their jobs count bytes, on which all ranks agree.
#include "algorithms/core/operations.hpp"
#include "models/base/errors.hpp"
#include "mpi/pmpi/arguments.hpp"

namespace collsim::mpi {
namespace {

// No rank of a gatherv, scatterv or alltoallv knows all counts, so their algorithm is chosen for
// blocks of this size.
constexpr std::uint64_t nominal_block = 4096;

// A buffer with one block for each rank.
struct BlockedBuffer {
  const void* data;
  TypeInfo type;
  Count equal_count = 0;
  std::optional<std::pair<CountArray, CountArray>> counts_and_displacements{};

  void add_block(int rank, Staging& staging) const {
    if (counts_and_displacements) {
      const auto& [counts, displacements] = *counts_and_displacements;
      staging.add(data, displacements[rank] * type.extent, counts[rank], type);
    } else {
      staging.add(data, rank * equal_count * type.extent, equal_count, type);
    }
  }
  [[nodiscard]] Staging block(int rank) const {
    Staging staging;
    add_block(rank, staging);
    return staging;
  }
  [[nodiscard]] Staging whole(int ranks) const {
    Staging staging;
    if (!counts_and_displacements) staging.add(data, 0, ranks * equal_count, type);
    for (int rank = 0; counts_and_displacements && rank < ranks; ++rank) add_block(rank, staging);
    return staging;
  }
};

BlockedBuffer equal_blocks(const void* data, Count count, MPI_Datatype type) {
  return {data, TypeInfo(type), count};
}

BlockedBuffer varying_blocks(const void* data, CountArray counts, CountArray displacements,
                             MPI_Datatype type) {
  return {data, TypeInfo(type), 0, {{counts, displacements}}};
}

Staging single_block(const void* data, Count count, MPI_Datatype type) {
  return equal_blocks(data, count, type).block(0);
}

void require_equal(std::uint64_t sent, std::uint64_t received) {
  if (sent != received)
    throw RunError("the rank sends itself {} B, but expects {} B from itself.", sent, received);
}

Arguments moving(Operation operation, std::uint64_t bytes, int root = 0) {
  return {{.operation = operation, .count = bytes, .datatype = Datatype::u8, .root = root}};
}

// `all` is unset on a rank that does not receive.
Arguments gathering(Operation operation, Caller caller, const void* send, Count count,
                    MPI_Datatype type, const std::optional<BlockedBuffer>& all, int root) {
  Arguments arguments = moving(operation, 0, root);
  arguments.input = all && send == MPI_IN_PLACE ? std::move(all->block(caller.rank).as_copy())
                                                : single_block(send, count, type);
  const bool varies = traits_of(operation).varies;
  if (all) {
    require_equal(arguments.input.bytes(), all->block(caller.rank).bytes());
    arguments.output = all->whole(caller.size);
    arguments.output_has_blocks = varies;
  }
  arguments.job.count = operation == Operation::allgatherv
                            ? arguments.output.bytes()
                            : (varies ? nominal_block : arguments.input.bytes()) *
                                  static_cast<std::uint64_t>(caller.size);
  return arguments;
}

// `all` is set only on the root.
Arguments scattering(Operation operation, Caller caller, const std::optional<BlockedBuffer>& all,
                     void* receive, Count count, MPI_Datatype type, int root) {
  Arguments arguments = moving(operation, 0, root);
  arguments.output = all && receive == MPI_IN_PLACE
                         ? Staging::temporary(all->block(caller.rank).bytes())
                         : single_block(receive, count, type);
  const bool varies = traits_of(operation).varies;
  if (all) {
    require_equal(all->block(caller.rank).bytes(), arguments.output.bytes());
    arguments.input = all->whole(caller.size);
    arguments.input_has_blocks = varies;
  }
  arguments.job.count =
      (varies ? nominal_block : arguments.output.bytes()) * static_cast<std::uint64_t>(caller.size);
  return arguments;
}

Arguments exchanging_varying_blocks(Caller caller, Staging input, Staging output) {
  Arguments arguments =
      moving(Operation::alltoallv, nominal_block * static_cast<std::uint64_t>(caller.size));
  const auto own_block = [own = static_cast<std::size_t>(caller.rank)](const Staging& staging) {
    return staging.offsets()[own + 1] - staging.offsets()[own];
  };
  require_equal(own_block(input), own_block(output));
  arguments.input = std::move(input);
  arguments.output = std::move(output);
  arguments.input_has_blocks = arguments.output_has_blocks = true;
  return arguments;
}

}  // namespace

Arguments describe_barrier(Caller /*caller*/) { return moving(Operation::barrier, 0); }

Arguments describe_bcast(Caller caller, void* data, Count count, MPI_Datatype type, int root) {
  Arguments arguments = moving(Operation::bcast, 0, root);
  arguments.output = single_block(data, count, type);
  arguments.output_is_source = caller.rank == root;
  arguments.job.count = arguments.output.bytes();
  arguments.job.in_place = true;
  return arguments;
}

Arguments describe_allgather(Caller caller, const void* send, Count send_count,
                             MPI_Datatype send_type, void* receive, Count receive_count,
                             MPI_Datatype receive_type) {
  return gathering(Operation::allgather, caller, send, send_count, send_type,
                   equal_blocks(receive, receive_count, receive_type), 0);
}

Arguments describe_allgatherv(Caller caller, const void* send, Count send_count,
                              MPI_Datatype send_type, void* receive, CountArray counts,
                              CountArray displacements, MPI_Datatype receive_type) {
  return gathering(Operation::allgatherv, caller, send, send_count, send_type,
                   varying_blocks(receive, counts, displacements, receive_type), 0);
}

Arguments describe_gather(Caller caller, const void* send, Count send_count, MPI_Datatype send_type,
                          void* receive, Count receive_count, MPI_Datatype receive_type, int root) {
  std::optional<BlockedBuffer> all;
  if (caller.rank == root) all = equal_blocks(receive, receive_count, receive_type);
  return gathering(Operation::gather, caller, send, send_count, send_type, all, root);
}

Arguments describe_gatherv(Caller caller, const void* send, Count send_count,
                           MPI_Datatype send_type, void* receive, CountArray counts,
                           CountArray displacements, MPI_Datatype receive_type, int root) {
  std::optional<BlockedBuffer> all;
  if (caller.rank == root) all = varying_blocks(receive, counts, displacements, receive_type);
  return gathering(Operation::gatherv, caller, send, send_count, send_type, all, root);
}

Arguments describe_scatter(Caller caller, const void* send, Count send_count,
                           MPI_Datatype send_type, void* receive, Count receive_count,
                           MPI_Datatype receive_type, int root) {
  std::optional<BlockedBuffer> all;
  if (caller.rank == root) all = equal_blocks(send, send_count, send_type);
  return scattering(Operation::scatter, caller, all, receive, receive_count, receive_type, root);
}

Arguments describe_scatterv(Caller caller, const void* send, CountArray counts,
                            CountArray displacements, MPI_Datatype send_type, void* receive,
                            Count receive_count, MPI_Datatype receive_type, int root) {
  std::optional<BlockedBuffer> all;
  if (caller.rank == root) all = varying_blocks(send, counts, displacements, send_type);
  return scattering(Operation::scatterv, caller, all, receive, receive_count, receive_type, root);
}

Arguments describe_alltoall(Caller caller, const void* send, Count send_count,
                            MPI_Datatype send_type, void* receive, Count receive_count,
                            MPI_Datatype receive_type) {
  const BlockedBuffer received = equal_blocks(receive, receive_count, receive_type);
  Arguments arguments = moving(Operation::alltoall, 0);
  arguments.input = send == MPI_IN_PLACE
                        ? std::move(received.whole(caller.size).as_copy())
                        : equal_blocks(send, send_count, send_type).whole(caller.size);
  arguments.output = received.whole(caller.size);
  arguments.job.count = arguments.output.bytes();
  const auto ranks = static_cast<std::uint64_t>(caller.size);
  require_equal(arguments.input.bytes() / ranks, arguments.output.bytes() / ranks);
  return arguments;
}

Arguments describe_alltoallv(Caller caller, const void* send, CountArray send_counts,
                             CountArray send_displacements, MPI_Datatype send_type, void* receive,
                             CountArray receive_counts, CountArray receive_displacements,
                             MPI_Datatype receive_type) {
  const BlockedBuffer received =
      varying_blocks(receive, receive_counts, receive_displacements, receive_type);
  return exchanging_varying_blocks(
      caller,
      send == MPI_IN_PLACE
          ? std::move(received.whole(caller.size).as_copy())
          : varying_blocks(send, send_counts, send_displacements, send_type).whole(caller.size),
      received.whole(caller.size));
}

Arguments describe_alltoallw(Caller caller, const void* send, CountArray send_counts,
                             CountArray send_displacements, const MPI_Datatype* send_types,
                             void* receive, CountArray receive_counts,
                             CountArray receive_displacements, const MPI_Datatype* receive_types) {
  const auto whole = [&](const void* data, CountArray counts, CountArray displacements,
                         const MPI_Datatype* types) {
    Staging staging;
    for (int rank = 0; rank < caller.size; ++rank) {
      staging.add(data, displacements[rank], counts[rank],
                  TypeInfo(counts[rank] == 0 ? MPI_BYTE : types[rank]));
    }
    return staging;
  };
  const auto received = [&] {
    return whole(receive, receive_counts, receive_displacements, receive_types);
  };
  return exchanging_varying_blocks(caller,
                                   send == MPI_IN_PLACE
                                       ? std::move(received().as_copy())
                                       : whole(send, send_counts, send_displacements, send_types),
                                   received());
}

}  // namespace collsim::mpi
