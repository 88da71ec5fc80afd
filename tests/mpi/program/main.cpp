#include <array>
#include <cstdio>
#include <cstdlib>

#include "tests/mpi/program/parts.hpp"

namespace program {

void expect(bool holds, std::source_location where) {
  if (holds) return;
  (void)std::fprintf(stderr, "%s:%u: wrong result\n", where.file_name(), where.line());
  std::_Exit(3);
}

namespace {

void check_on_each_communicator() {
  const Place world;
  // collsim's messages must not match this receive.
  int stray = 0;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  MPI_Irecv(&stray, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world.comm, &wildcard);

  MPI_Comm reversed_half = MPI_COMM_NULL;
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_split(world.comm, world.rank % 2, -world.rank, &reversed_half);
  MPI_Comm_dup(reversed_half, &copy);
  for (MPI_Comm comm : {world.comm, reversed_half, copy, MPI_COMM_SELF}) {
    for (const int count : {0, 3, 9001}) {
      check_collectives(Place(comm), count, true);
      check_collectives(Place(comm), count, false);
    }
    check_datatypes(Place(comm));
  }
  MPI_Comm_free(&copy);
  MPI_Comm_free(&reversed_half);

  MPI_Send(&world.rank, 1, MPI_INT, world.next(), 7, world.comm);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  expect(stray == world.previous());
}

void check_on_world() {
  check_collectives(Place(), 1, false);
  check_collectives(Place(), 700, true);
}

// Blocking calls run while non-blocking ones are in flight.
void check_allgather_and_allreduce() {
  const Place world;
  for (const int count : {1, 7, 30'000}) {
    const Ints own = ints(count, [&](int index) { return world.rank * count + index; });
    Ints all = ints(count * world.size);
    Ints largest = ints(count);
    std::array<MPI_Request, 2> requests{};
    Ints others = all;
    Ints smallest = largest;
    MPI_Iallgather(own.data(), count, MPI_INT, all.data(), count, MPI_INT, world.comm,
                   requests.data());
    MPI_Iallreduce(own.data(), largest.data(), count, MPI_INT, MPI_MAX, world.comm, &requests[1]);
    MPI_Allgather(own.data(), count, MPI_INT, others.data(), count, MPI_INT, world.comm);
    MPI_Allreduce(own.data(), smallest.data(), count, MPI_INT, MPI_MIN, world.comm);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    expect(all == ints(count * world.size, [](int index) { return index; }) && others == all);
    expect(std::equal(smallest.begin(), smallest.end(), all.begin()));
    expect(std::equal(largest.rbegin(), largest.rend(), all.rbegin()));
  }
}

int run(const std::string& part, const Arguments& arguments) {
  if (part == "collectives") check_on_each_communicator();
  if (part == "world") check_on_world();
  if (part == "conformance") check_allgather_and_allreduce();
  if (part == "progress") check_progress();
  if (part == "library") check_library_calls();
  if (part == "rounding") check_equal_rounding();
  if (part == "messages") send_messages();
  if (part == "probe") probe_then_receive();
  if (part == "fault") commit_fault(arguments.at(0));
  if (part == "time") time_pattern(arguments);
  if (part == "application") run_application(arguments);
  return part == "exit" ? std::stoi(arguments.at(0)) : 0;
}

}  // namespace
}  // namespace program

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = argc < 2 ? 2 : program::run(argv[1], {argv + 2, argv + argc});
  MPI_Finalize();
  return status;
}
