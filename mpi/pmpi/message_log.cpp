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
  MPI_Count size = 0;
  if (envelope.count > 0) PMPI_Type_size_x(envelope.type, &size);
  const auto bytes = static_cast<std::uint64_t>(envelope.count * size);
  if (direction == Direction::receive)
    return Operation{Operation::receive, {communicator->reference, first_peer, 0, bytes}};
  return Operation{Operation::send,
                   {communicator->reference, first_peer + static_cast<std::uint32_t>(envelope.peer),
                    static_cast<std::uint32_t>(envelope.tag), bytes}};
}

void MessageLog::send(const Envelope& envelope) {
  if (const auto sent = describe(Direction::send, envelope)) recorder_.send(sent->message);
}

void MessageLog::receive(MPI_Comm comm, const MPI_Status& status) {
  if (const auto posted = describe(Direction::receive, {comm, status.MPI_SOURCE}))
    recorder_.receive(as_received(posted->message, status));
}

void MessageLog::add_active(MPI_Request request, const Operation& operation) {
  active_.emplace(request, operation);
  if (operation.is_large()) recorder_.set_polls_can_be_slow(++large_operations_ > 0);
}

std::optional<MessageLog::Operation> MessageLog::take_active(MPI_Request request) {
  const auto oldest = active_.lower_bound(request);
  if (oldest == active_.end() || oldest->first != request) return std::nullopt;
  if (oldest->second.is_large()) recorder_.set_polls_can_be_slow(--large_operations_ > 0);
  return active_.extract(oldest).mapped();
}

void MessageLog::start(MPI_Request request, Operation operation) {
  operation.number = operation.kind == Operation::send ? recorder_.start_send(operation.message)
                                                       : recorder_.start_receive();
  add_active(request, operation);
}

void MessageLog::start(MPI_Request request, Direction direction, const Envelope& envelope) {
  if (const auto operation = describe(direction, envelope)) start(request, *operation);
}

void MessageLog::start(MPI_Request request, std::uint64_t number,
                       const Recorder::Collective& collective) {
  add_active(request, Operation{Operation::collective, {}, collective, number});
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
  const std::optional<Operation> active = take_active(request);
  if (!active) return;
  const Operation& operation = *active;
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
  take_active(request);
}

MPI_Comm MessageLog::take_matched(MPI_Message message) {
  const auto node = matched_.extract(message);
  return node ? node.mapped() : MPI_COMM_NULL;
}

}  // namespace collsim::mpi
