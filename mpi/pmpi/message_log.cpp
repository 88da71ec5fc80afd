#include "mpi/pmpi/message_log.hpp"

namespace collsim::mpi {
namespace {

Recorder::Message as_received(Recorder::Message message, const MPI_Status& status) {
  message.peer += static_cast<std::uint32_t>(status.MPI_SOURCE);
  message.tag = static_cast<std::uint32_t>(status.MPI_TAG);
  message.bytes = bytes_in(status);
  return message;
}

std::array<std::uint32_t, 3> envelope_of(const Recorder::Message& message) {
  return {message.communicator, message.peer, message.tag};
}

}  // namespace

std::optional<MessageLog::Posted> MessageLog::describe(Direction direction,
                                                       const Envelope& envelope) const {
  if (envelope.peer == MPI_PROC_NULL) return Posted{Kind::idle};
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
    return Posted{Kind::receive, {communicator->reference, first_peer, 0, bytes}};
  return Posted{Kind::send,
                {communicator->reference, first_peer + static_cast<std::uint32_t>(envelope.peer),
                 static_cast<std::uint32_t>(envelope.tag), bytes}};
}

void MessageLog::send(const Envelope& envelope) {
  const auto sent = describe(Direction::send, envelope);
  if (sent && sent->kind == Kind::send) recorder_.send(sent->message);
}

void MessageLog::receive(MPI_Comm comm, const MPI_Status& status) {
  const auto posted = describe(Direction::receive, {comm, status.MPI_SOURCE});
  if (!posted || posted->kind == Kind::idle) return;
  const Recorder::Message message = as_received(posted->message, status);
  if (probed_.erase(envelope_of(message)) == 0) recorder_.receive(message);
}

void MessageLog::probe(MPI_Comm comm, const MPI_Status& status, bool matches) {
  receive(comm, status);
  const auto communicator = communicators_.find(comm);
  if (matches || !communicator || status.MPI_SOURCE == MPI_PROC_NULL) return;
  const auto first_peer = static_cast<std::uint32_t>(communicator->remote_start.value_or(0));
  probed_.insert(envelope_of(as_received({communicator->reference, first_peer}, status)));
}

void MessageLog::add_active(MPI_Request request, const Posted& posted) {
  active_.emplace(request, posted);
  if (posted.is_large()) recorder_.set_polls_can_be_slow(++large_operations_ > 0);
}

std::optional<MessageLog::Posted> MessageLog::take_active(MPI_Request request) {
  const auto oldest = active_.lower_bound(request);
  if (oldest == active_.end() || oldest->first != request) return std::nullopt;
  if (oldest->second.is_large()) recorder_.set_polls_can_be_slow(--large_operations_ > 0);
  return active_.extract(oldest).mapped();
}

void MessageLog::start(MPI_Request request, Posted posted) {
  if (posted.kind == Kind::send) posted.number = recorder_.start_send(posted.message);
  if (posted.kind == Kind::receive) posted.number = recorder_.start_receive();
  add_active(request, posted);
}

void MessageLog::start(MPI_Request request, Direction direction, const Envelope& envelope) {
  if (const auto posted = describe(direction, envelope)) start(request, *posted);
}

void MessageLog::start(MPI_Request request, std::uint64_t number,
                       const Recorder::Collective& collective) {
  add_active(request, Posted{Kind::collective, {}, collective, number});
}

void MessageLog::define_persistent(MPI_Request request, Direction direction,
                                   const Envelope& envelope) {
  if (const auto posted = describe(direction, envelope)) persistent_[request] = *posted;
}

void MessageLog::start_persistent(MPI_Request request) {
  if (const auto found = persistent_.find(request); found != persistent_.end())
    start(request, found->second);
}

void MessageLog::complete(MPI_Request request, const MPI_Status& status) {
  const std::optional<Posted> active = take_active(request);
  if (!active && request != MPI_REQUEST_NULL && !persistent_.contains(request)) on_unrecorded_();
  if (!active || active->kind == Kind::idle) return;
  if (active->kind == Kind::collective) {
    recorder_.end_collective(active->number, active->call);
    return;
  }
  int is_cancelled = 0;
  PMPI_Test_cancelled(&status, &is_cancelled);
  const bool is_received = is_cancelled == 0 && active->kind == Kind::receive;
  const Recorder::Message message =
      is_received ? as_received(active->message, status) : active->message;
  if (is_cancelled != 0 || (is_received && probed_.erase(envelope_of(message)) > 0)) {
    recorder_.cancel(active->number);
  } else if (is_received) {
    recorder_.end_receive(active->number, message);
  } else {
    recorder_.end_send(active->number);
  }
}

void MessageLog::complete_early(MPI_Request request, const MPI_Status& status) {
  if (!active_.contains(request)) return;
  complete(request, status);
  start_idle(request);
}

void MessageLog::free(MPI_Request request) {
  persistent_.erase(request);
  take_active(request);
}

}  // namespace collsim::mpi
