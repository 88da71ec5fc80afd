#include "traces/formats/simgrid_peers.hpp"

#include "models/base/errors.hpp"

namespace collsim::replay {

void SimGridPeers::count(int rank, const TraceOp& message) {
  const bool is_send = message.kind == TraceOp::send;
  Receiver& to = receiver(is_send ? message.peer : rank);
  const int change = is_send ? 1 : -1;
  to.spare += change;
  if (message.tag != drivers::any_tag) to.spare_by_tag[message.tag] += change;
  if (message.peer == drivers::any_rank) {
    to.has_wildcards = true;
  } else {
    to.spare_by_sender[is_send ? rank : message.peer] += change;
  }
}

void SimGridPeers::count_exchange(int rank, const TraceOp& message) {
  count(rank, message);
  if (message.peer != drivers::any_rank)
    receiver(rank).exchange_lines.try_emplace(message.peer, message.line);
}

void SimGridPeers::require_whole_exchanges(int rank, const Origin& origin) {
  for (const auto& [peer, line] : receiver(rank).exchange_lines) {
    Receiver& other = receiver(peer);
    const bool lacks_receives =
        other.spare_by_sender[rank] > 0 && !other.has_wildcards && other.undefined.empty();
    if (!lacks_receives && receiver(rank).spare_by_sender[peer] >= 0) continue;
    throw InputError(
        "{}: rank {} has a sendRecv with rank {}, whose trace lacks the other half.\n  SMPI "
        "records no MPI_Sendrecv that has MPI_PROC_NULL on one side. Record the program with "
        "MPI_Irecv, MPI_Isend and MPI_Waitall there.",
        origin.cite(line), rank, peer);
  }
}

void SimGridPeers::resolve(int rank, const Origin& origin, Program& program) {
  require_whole_exchanges(rank, origin);
  Receiver& own = receiver(rank);
  std::vector<Step> wildcards;
  for (const Step step : own.undefined) {
    TraceOp& receive = program.step(step);
    if (own.spare > 0 && (receive.tag == drivers::any_tag || own.spare_by_tag[receive.tag] > 0)) {
      wildcards.push_back(step);
    } else {
      receive = {.line = receive.line};
    }
  }
  if (wildcards.empty() || std::ssize(wildcards) <= own.spare) return;
  throw InputError(
      "{}: rank {} has {} from -333 for {}, so some are from MPI_ANY_SOURCE and some from "
      "MPI_PROC_NULL.\n  SMPI writes both alike. Write -555 for the first and -666 for the second.",
      origin.cite(program.step(wildcards.front()).line), rank, counted(wildcards.size(), "irecv"),
      counted(static_cast<std::size_t>(own.spare), "message"));
}

}  // namespace collsim::replay
