// Sends, receives and probes. While collsim has non-blocking collectives under way, a blocking call
// becomes its non-blocking form and a wait that advances them.
#include "mpi/pmpi/intercept.hpp"

namespace collsim::mpi {
namespace {

using Envelope = MessageLog::Envelope;
using Direction = MessageLog::Direction;

// `start(request)` is the non-blocking form of `library()`.
int run_blocking(Session& session, MPI_Status* status, const auto& library, const auto& start) {
  if (!session.engine().has_pending_calls()) return library();
  MPI_Request request = MPI_REQUEST_NULL;
  const int error = start(&request);
  return error != MPI_SUCCESS ? error : session.engine().wait(&request, status);
}

int blocking_send(Session& session, const Envelope& envelope, const auto& library,
                  const auto& start) {
  const int error = run_blocking(session, MPI_STATUS_IGNORE, library, start);
  if (error == MPI_SUCCESS && session.log() != nullptr) session.log()->send(envelope);
  return error;
}

// Replaces an ignored status, as a recording needs the sender.
int blocking_receive(Session& session, MPI_Comm comm, int source, MPI_Status*& status,
                     const auto& receive) {
  MPI_Status own{};
  if (status == MPI_STATUS_IGNORE) status = &own;
  const int error = receive();
  // MPICH omits these after a non-blocking receive from MPI_PROC_NULL. SMPI gives the world rank
  // as the source of a rank's exchange with itself.
  if (source != MPI_ANY_SOURCE) status->MPI_SOURCE = source;
  if (source == MPI_PROC_NULL) status->MPI_TAG = MPI_ANY_TAG;
  if (error == MPI_SUCCESS && session.log() != nullptr) session.log()->receive(comm, *status);
  status = MPI_STATUS_IGNORE;
  return error;
}

// The send stays in flight while the receive is awaited.
int exchange(Session& session, const Envelope& outgoing, int source, MPI_Status*& status,
             const auto& library, const auto& start_send, const auto& start_receive) {
  return blocking_receive(session, outgoing.comm, source, status, [&] {
    MPI_Request sending = MPI_REQUEST_NULL;
    int error = run_blocking(session, status, library, [&](MPI_Request* receiving) {
      const int sent = start_send(&sending);
      return sent != MPI_SUCCESS ? sent : start_receive(receiving);
    });
    if (error == MPI_SUCCESS && sending != MPI_REQUEST_NULL)
      error = session.engine().wait(&sending, MPI_STATUS_IGNORE);
    if (error == MPI_SUCCESS && session.log() != nullptr) session.log()->send(outgoing);
    return error;
  });
}

int exchange_in_place(Session& session, void* data, const Envelope& outgoing, int source,
                      MPI_Status*& status, const auto& library, const auto& start_receive) {
  std::vector<std::byte> packed;
  const auto start_send = [&](MPI_Request* request) {
    int bytes = 0;
    int position = 0;
    PMPI_Pack_size(static_cast<int>(outgoing.count), outgoing.type, outgoing.comm, &bytes);
    packed.resize(static_cast<std::size_t>(bytes) + 1);
    PMPI_Pack(data, static_cast<int>(outgoing.count), outgoing.type, packed.data(), bytes,
              &position, outgoing.comm);
    return PMPI_Isend(packed.data(), position, MPI_PACKED, outgoing.peer, outgoing.tag,
                      outgoing.comm, request);
  };
  return exchange(session, outgoing, source, status, library, start_send, start_receive);
}

int start_message(Session& session, Direction direction, const Envelope& envelope,
                  const MPI_Request* request, int error) {
  if (error == MPI_SUCCESS && session.log() != nullptr)
    session.log()->start(*request, direction, envelope);
  return error;
}

int define_persistent(Session& session, Direction direction, const Envelope& envelope,
                      const MPI_Request* request, int error) {
  if (error == MPI_SUCCESS && session.log() != nullptr)
    session.log()->define_persistent(*request, direction, envelope);
  return error;
}

int start_persistent(Session& session, int count, const MPI_Request* requests, int error) {
  for (int index = 0; error == MPI_SUCCESS && session.log() != nullptr && index < count; ++index)
    session.log()->start_persistent(requests[index]);
  return error;
}

// `is_found` is null for a blocking probe.
int record_probe(Session& session, MPI_Comm comm, const int* is_found, MPI_Status*& status,
                 bool matches, const auto& probe) {
  MPI_Status own{};
  if (status == MPI_STATUS_IGNORE) status = &own;
  const int error = probe();
  if (error == MPI_SUCCESS && session.log() != nullptr && (is_found == nullptr || *is_found != 0))
    session.log()->probe(comm, *status, matches);
  status = MPI_STATUS_IGNORE;
  return error;
}

// `look(&is_found)` is the non-blocking form of `library()`.
int blocking_probe(Session& session, MPI_Comm comm, MPI_Status*& status, bool matches,
                   const auto& library, const auto& look) {
  return record_probe(session, comm, nullptr, status, matches, [&] {
    for (int is_found = 0; session.engine().has_pending_calls(); session.engine().poll()) {
      const int error = look(&is_found);
      if (is_found != 0 || error != MPI_SUCCESS) return error;
    }
    return library();
  });
}

int polling_probe(Session& session, MPI_Comm comm, const int* is_found, MPI_Status*& status,
                  bool matches, const auto& library) {
  session.engine().poll();
  return record_probe(session, comm, is_found, status, matches, library);
}

}  // namespace

// SMPI loses an eager persistent send that is started again before its receive is posted.
#ifdef SMPI_H
#define PMPI_Send_init PMPI_Ssend_init
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define COLLSIM_SEND(blocking, non_blocking, persistent)                                          \
  COLLSIM_INTERCEPT(                                                                              \
      blocking, 6, point_to_point,                                                                \
      blocking_send(session, {a5, a3, a4, a1, a2}, library, [&](MPI_Request* request) {           \
        return PMPI_##non_blocking(a0, a1, a2, a3, a4, a5, request);                              \
      }))                                                                                         \
  COLLSIM_INTERCEPT(non_blocking, 7, point_to_point,                                              \
                    start_message(session, Direction::send, {a5, a3, a4, a1, a2}, a6, library())) \
  COLLSIM_INTERCEPT(                                                                              \
      persistent, 7, local,                                                                       \
      define_persistent(session, Direction::send, {a5, a3, a4, a1, a2}, a6, library()))

// The suffix is empty, or _c for the large counts of MPI 4.
#define COLLSIM_MESSAGES(suffix)                                                                 \
  COLLSIM_SEND(Send##suffix, Isend##suffix, Send_init##suffix)                                   \
  COLLSIM_SEND(Ssend##suffix, Issend##suffix, Ssend_init##suffix)                                \
  COLLSIM_SEND(Bsend##suffix, Ibsend##suffix, Bsend_init##suffix)                                \
  COLLSIM_SEND(Rsend##suffix, Irsend##suffix, Rsend_init##suffix)                                \
  COLLSIM_INTERCEPT(Recv##suffix, 7, point_to_point, blocking_receive(session, a5, a3, a6, [&] { \
                      return run_blocking(session, a6, library, [&](MPI_Request* request) {      \
                        return PMPI_Irecv##suffix(a0, a1, a2, a3, a4, a5, request);              \
                      });                                                                        \
                    }))                                                                          \
  COLLSIM_INTERCEPT(                                                                             \
      Irecv##suffix, 7, point_to_point,                                                          \
      start_message(session, Direction::receive, {a5, a3, a4, a1, a2}, a6, library()))           \
  COLLSIM_INTERCEPT(                                                                             \
      Recv_init##suffix, 7, local,                                                               \
      define_persistent(session, Direction::receive, {a5, a3, a4, a1, a2}, a6, library()))       \
  COLLSIM_INTERCEPT(Sendrecv##suffix, 12, point_to_point,                                        \
                    exchange(                                                                    \
                        session, {a10, a3, a4, a1, a2}, a8, a11, library,                        \
                        [&](MPI_Request* request) {                                              \
                          return PMPI_Isend##suffix(a0, a1, a2, a3, a4, a10, request);           \
                        },                                                                       \
                        [&](MPI_Request* request) {                                              \
                          return PMPI_Irecv##suffix(a5, a6, a7, a8, a9, a10, request);           \
                        }))                                                                      \
  COLLSIM_INTERCEPT(Sendrecv_replace##suffix, 9, point_to_point,                                 \
                    exchange_in_place(session, a0, {a7, a3, a4, a1, a2}, a5, a8, library,        \
                                      [&](MPI_Request* request) {                                \
                                        return PMPI_Irecv##suffix(a0, a1, a2, a5, a6, a7,        \
                                                                  request);                      \
                                      }))
// NOLINTEND(bugprone-macro-parentheses)

COLLSIM_MESSAGES()
#if MPI_VERSION >= 4
COLLSIM_MESSAGES(_c)
#endif

COLLSIM_INTERCEPT(Start, 1, point_to_point, start_persistent(session, 1, a0, library()))
COLLSIM_INTERCEPT(Startall, 2, point_to_point, start_persistent(session, a0, a1, library()))
COLLSIM_INTERCEPT(Iprobe, 5, poll, polling_probe(session, a2, a3, a4, false, library))
COLLSIM_INTERCEPT(Probe, 4, point_to_point,
                  blocking_probe(session, a2, a3, false, library, [&](int* is_found) {
                    return PMPI_Iprobe(a0, a1, a2, is_found, a3);
                  }))

#ifndef SMPI_H  // which has no matched probes
COLLSIM_INTERCEPT(Improbe, 6, poll, polling_probe(session, a2, a3, a5, true, library))
COLLSIM_INTERCEPT(Mprobe, 5, point_to_point,
                  blocking_probe(session, a2, a4, true, library, [&](int* is_found) {
                    return PMPI_Improbe(a0, a1, a2, is_found, a3, a4);
                  }))
// The probe has recorded the message.
COLLSIM_INTERCEPT_COUNTED(Mrecv, 5, point_to_point, library())
COLLSIM_INTERCEPT_COUNTED(Imrecv, 5, point_to_point,
                          start_message(session, Direction::receive, {MPI_COMM_NULL, MPI_PROC_NULL},
                                        a4, library()))
#endif

}  // namespace collsim::mpi
