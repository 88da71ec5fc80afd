#include "mpi/pmpi/message_log.hpp"

namespace collsim::mpi {
namespace {

Recorder::Message as_received(Recorder::Message message, const MPI_Status& status) {
  message.peer += static_cast<std::uint32_t>(status.MPI_SOURCE);
  message.tag = static_cast<std::uint32_t>(status.MPI_TAG);
  message.bytes = bytes_in(status);
  return message;
}

}  // namespace

std::optional<MessageLog::Operation> MessageLog::describe(Direction direction,
                                                          const Envelope& envelope) const {
  if (envelope.peer == MPI_PROC_NULL) return std::nullopt;
  const auto communicator = communicators_.find(envelope.comm);
  if (!communicator) {
    on_unrecorded_();
    return std::nullopt;
  }
  const auto first_peer = static_cast<std::uint32_t>(communicator->remote_start.value_or(0));
  if (direction == Direction::receive)
    return Operation{Operation::receive, {communicator->reference, first_peer}};
  MPI_Count size = 0;
  if (envelope.count > 0) PMPI_Type_size_x(envelope.type, &size);
  return Operation{Operation::send,
                   {communicator->reference, first_peer + static_cast<std::uint32_t>(envelope.peer),
                    static_cast<std::uint32_t>(envelope.tag),
                    static_cast<std::uint64_t>(envelope.count * size)}};
}

void MessageLog::send(const Envelope& envelope) {
  if (const auto sent = describe(Direction::send, envelope)) recorder_.send(sent->message);
}

void MessageLog::receive(MPI_Comm comm, const MPI_Status& status) {
  if (const auto posted = describe(Direction::receive, {comm, status.MPI_SOURCE}))
    recorder_.receive(as_received(posted->message, status));
}

void MessageLog::start(MPI_Request request, Operation operation) {
  operation.number = operation.kind == Operation::send ? recorder_.start_send(operation.message)
                                                       : recorder_.start_receive();
  active_.emplace(request, operation);
}

void MessageLog::start(MPI_Request request, Direction direction, const Envelope& envelope) {
  if (const auto operation = describe(direction, envelope)) start(request, *operation);
}

void MessageLog::start(MPI_Request request, std::uint64_t number,
                       const Recorder::Collective& collective) {
  active_.emplace(request, Operation{Operation::collective, {}, collective, number});
}

void MessageLog::define_persistent(MPI_Request request, Direction direction,
                                   const Envelope& envelope) {
  if (const auto operation = describe(direction, envelope)) persistent_[request] = *operation;
}

void MessageLog::start_persistent(MPI_Request request) {
  if (const auto found = persistent_.find(request); found != persistent_.end())
    start(request, found->second);
}

void MessageLog::complete(MPI_Request request, const MPI_Status& status) {
  const auto oldest = active_.lower_bound(request);
  if (oldest == active_.end() || oldest->first != request) return;
  const Operation operation = active_.extract(oldest).mapped();
  int is_cancelled = 0;
  if (operation.kind != Operation::collective) PMPI_Test_cancelled(&status, &is_cancelled);
  if (is_cancelled != 0) {
    recorder_.cancel(operation.number);
  } else if (operation.kind == Operation::send) {
    recorder_.end_send(operation.number);
  } else if (operation.kind == Operation::receive) {
    recorder_.end_receive(operation.number, as_received(operation.message, status));
  } else {
    recorder_.end_collective(operation.number, operation.call);
  }
}

void MessageLog::free(MPI_Request request) {
  persistent_.erase(request);
  if (const auto found = active_.find(request); found != active_.end()) active_.erase(found);
}

MPI_Comm MessageLog::take_matched(MPI_Message message) {
  const auto node = matched_.extract(message);
  return node ? node.mapped() : MPI_COMM_NULL;
}

}  // namespace collsim::mpi
