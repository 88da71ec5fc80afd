// MPICH has no monitoring of its own. With MPIR_CVAR_NOLOCAL, its ch4:ucx device hands every
// message to UCX, whose functions the two below replace.
#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

#include <cstdint>

#include "tests/oracle/observer.hpp"

namespace oracle {
namespace {

std::map<void*, int> peers;  // by UCX endpoint
void* latest_endpoint = nullptr;

}  // namespace

// One message to each rank shows which endpoint is whose.
void begin_observing() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int step = 1; step < ranks; ++step) {
    const int peer = (rank + step) % ranks;
    MPI_Sendrecv(nullptr, 0, MPI_BYTE, peer, 0, nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    peers[latest_endpoint] = peer;
  }
}

void end_observing() {}

// The launch forces MPICH's algorithms, through the environment.
void force_algorithm(const std::string& /*operation*/, int /*algorithm*/, int /*segment*/) {}

}  // namespace oracle

// For a contiguous buffer, the count is in bytes.
extern "C" void* ucp_tag_send_nbx(void* endpoint, const void* buffer, std::size_t count,
                                  std::uint64_t tag, const void* parameters) {
  static const auto send =
      reinterpret_cast<decltype(&ucp_tag_send_nbx)>(dlsym(RTLD_NEXT, "ucp_tag_send_nbx"));
  oracle::latest_endpoint = endpoint;
  if (const auto peer = oracle::peers.find(endpoint); peer != oracle::peers.end()) {
    ++oracle::recorded[peer->second].first;
    oracle::recorded[peer->second].second += count;
  }
  return send(endpoint, buffer, count, tag, parameters);
}

// MPICH never yields, which is very slow with more ranks than cores.
extern "C" unsigned ucp_worker_progress(void* worker) {
  static const auto progress =
      reinterpret_cast<decltype(&ucp_worker_progress)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
  const unsigned events = progress(worker);
  if (events == 0) sched_yield();
  return events;
}
