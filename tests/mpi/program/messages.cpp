#include <array>
#include <cstdio>

#include "tests/mpi/program/parts.hpp"

namespace program {
namespace {

using Data = std::vector<char>;

// A small message must not overtake a large one, whatever their tags.
void check_order(const Place& world, Data& outgoing, Data& incoming) {
  std::array<MPI_Request, 2> sends{};
  MPI_Isend(outgoing.data(), 100'000, MPI_CHAR, world.next(), 1, world.comm, sends.data());
  MPI_Isend(outgoing.data(), 1, MPI_CHAR, world.next(), 2, world.comm, &sends[1]);
  MPI_Barrier(world.comm);
  for (const int tag : {1, 2}) {
    MPI_Status status{};
    MPI_Recv(incoming.data(), 100'000, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, world.comm, &status);
    expect(status.MPI_TAG == tag);
  }
  MPI_Waitall(2, sends.data(), MPI_STATUSES_IGNORE);
  MPI_Barrier(world.comm);
}

void exchange_with_neighbours(const Place& world, Data& outgoing, Data& incoming, int bytes) {
  for (const auto& [to, from] :
       {std::pair(world.next(), world.previous()), std::pair(world.previous(), world.next())}) {
    MPI_Sendrecv(outgoing.data(), bytes, MPI_CHAR, to, 0, incoming.data(), bytes, MPI_CHAR, from, 0,
                 world.comm, MPI_STATUS_IGNORE);
  }
}

void call_once(const std::string& pattern, const Place& world, Data& outgoing, Data& incoming) {
  const auto bytes = static_cast<int>(outgoing.size());
  if (pattern == "allreduce")
    MPI_Allreduce(outgoing.data(), incoming.data(), bytes / 4, MPI_FLOAT, MPI_SUM, world.comm);
  if (pattern == "alltoall") {
    MPI_Alltoall(outgoing.data(), bytes / world.size, MPI_CHAR, incoming.data(), bytes / world.size,
                 MPI_CHAR, world.comm);
  }
  for (int sender = 0; pattern == "pingpong" && sender < 2; ++sender) {
    if (world.rank == sender) {
      MPI_Send(outgoing.data(), bytes, MPI_CHAR, 1 - sender, 0, world.comm);
    } else {
      MPI_Recv(incoming.data(), bytes, MPI_CHAR, sender, 0, world.comm, MPI_STATUS_IGNORE);
    }
  }
}

}  // namespace

// Each rank sends 100,001 + 2 * 10 + 3 * 100 + 1000 B in 8 messages. Rank r then sends r + 1 B to
// every other in an alltoallv, and to rank 0 in a gatherv.
void send_messages() {
  const Place world;
  Data outgoing(100'000);
  Data incoming(100'000);
  check_order(world, outgoing, incoming);
  exchange_with_neighbours(world, outgoing, incoming, 10);
  MPI_Sendrecv(nullptr, 0, MPI_CHAR, MPI_PROC_NULL, 0, nullptr, 0, MPI_CHAR, MPI_PROC_NULL, 0,
               world.comm, MPI_STATUS_IGNORE);

  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(world.comm, 0, -world.rank, &reversed);
  const Place place(reversed);
  std::array<MPI_Request, 2> requests{};
  MPI_Recv_init(incoming.data(), 500, MPI_INT, place.previous(), 3, reversed, requests.data());
  MPI_Send_init(outgoing.data(), 25, MPI_INT, place.next(), 3, reversed, &requests[1]);
  for (int round = 0; round < 3; ++round) {
    MPI_Startall(2, requests.data());
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);

  MPI_Irecv(incoming.data(), 1000, MPI_CHAR, MPI_ANY_SOURCE, 4, reversed, requests.data());
  for (int poll = 0, is_done = 0; poll < 1000; ++poll)
    MPI_Test(requests.data(), &is_done, MPI_STATUS_IGNORE);
  MPI_Barrier(reversed);
  MPI_Send(outgoing.data(), 1000, MPI_CHAR, place.next(), 4, reversed);
  for (int is_done = 0; is_done == 0;) MPI_Test(requests.data(), &is_done, MPI_STATUS_IGNORE);
  MPI_Irecv(incoming.data(), 1, MPI_CHAR, MPI_ANY_SOURCE, 5, reversed, requests.data());
  MPI_Cancel(requests.data());
  MPI_Wait(requests.data(), MPI_STATUS_IGNORE);
  MPI_Comm_free(&reversed);

  const Ints sent = ints(world.size, [&](int /*peer*/) { return world.rank + 1; });
  const Ints received = ints(world.size, [](int peer) { return peer + 1; });
  const Ints starts = ints(world.size, [&](int peer) { return peer * world.size; });
  MPI_Ialltoallv(outgoing.data(), sent.data(), starts.data(), MPI_CHAR, incoming.data(),
                 received.data(), starts.data(), MPI_CHAR, world.comm, requests.data());
  MPI_Wait(requests.data(), MPI_STATUS_IGNORE);
  MPI_Gatherv(outgoing.data(), world.rank + 1, MPI_CHAR, incoming.data(), received.data(),
              starts.data(), MPI_CHAR, 0, world.comm);

  MPI_Win window = MPI_WIN_NULL;
  char* memory = nullptr;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, world.comm, static_cast<void*>(&memory), &window);
  MPI_Win_fence(0, window);
  MPI_Put(outgoing.data(), 8, MPI_CHAR, world.next(), 0, 8, MPI_CHAR, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

// Rank 1 sends only after its probe has found a large message from rank 0.
void probe_then_receive() {
  const Place world;
  Data data(1'000'000);
  MPI_Request listener = MPI_REQUEST_NULL;
  MPI_Irecv(data.data(), 1, MPI_CHAR, MPI_ANY_SOURCE, 9, world.comm, &listener);
  if (world.rank == 0) MPI_Send(data.data(), 1'000'000, MPI_CHAR, 1, 0, world.comm);
  if (world.rank == 1) {
    for (int probe = 0; probe < 2; ++probe) MPI_Probe(0, 0, world.comm, MPI_STATUS_IGNORE);
    MPI_Send(data.data(), 1'000'000, MPI_CHAR, 2, 0, world.comm);
  }
  if (world.rank == 1 || world.rank == 2)
    MPI_Recv(data.data(), 1'000'000, MPI_CHAR, world.rank - 1, 0, world.comm, MPI_STATUS_IGNORE);
  MPI_Cancel(&listener);
  MPI_Request_free(&listener);
}

// A call is timed on its slowest rank, after one untimed call. Ranks leave a barrier at different
// times, so calls follow one another without one.
void time_pattern(const Arguments& arguments) {
  constexpr int calls = 4;
  const Place world;
  const std::string& pattern = arguments.at(0);
  for (std::size_t index = 1; index < arguments.size(); ++index) {
    Data outgoing(std::stoul(arguments[index]));
    Data incoming(outgoing.size());
    call_once(pattern, world, outgoing, incoming);
    const double start = MPI_Wtime();
    for (int call = 0; call < calls; ++call) call_once(pattern, world, outgoing, incoming);
    double seconds = (MPI_Wtime() - start) / (pattern == "pingpong" ? 2 * calls : calls);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, world.comm);
    if (world.rank == 0) (void)std::printf("%zu %.4f\n", outgoing.size(), seconds * 1e6);
  }
}

// Each step exchanges halos, transposes among the even and among the odd ranks, and reduces.
void run_application(const Arguments& arguments) {
  const Place world;
  const int bytes = std::stoi(arguments.at(0));
  const int steps = std::stoi(arguments.at(1));
  MPI_Comm column = MPI_COMM_NULL;
  MPI_Comm_split(world.comm, world.rank % 2, 0, &column);
  Data outgoing(static_cast<std::size_t>(bytes) * 4);
  Data incoming(outgoing.size());
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    exchange_with_neighbours(world, outgoing, incoming, bytes);
    call_once("alltoall", Place(column), outgoing, incoming);
    call_once("allreduce", world, outgoing, incoming);
  }
  MPI_Barrier(world.comm);
  if (world.rank == 0) (void)std::printf("%.6f\n", MPI_Wtime() - start);
  MPI_Comm_free(&column);
}

}  // namespace program
