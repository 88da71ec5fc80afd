// Control messages: announced tags, handles, puts, gets and signals.
#include "mpi/pmpi/backend.hpp"

namespace collsim::mpi {

using detail::MatchClass;

void Backend::send_control(int peer, const Control& control) {
  const auto kept = std::make_shared<Control>(control);
  transfers_.send(kept.get(), sizeof(Control), peer, control_tag,
                  [kept](const MPI_Status& /*status*/) {});
}

// A job that needs no control message never pays for this wildcard receive.
void Backend::listen() {
  if (std::exchange(is_listening_, true)) return;
  transfers_.receive(&inbox_, sizeof inbox_, MPI_ANY_SOURCE, control_tag,
                     [this](const MPI_Status& status) {
                       serve(status.MPI_SOURCE, inbox_);
                       is_listening_ = false;
                       listen();
                     });
}

void Backend::serve(int peer, const Control& control) {
  const Connection connection{control.context, peer};
  if (control.kind == Control::announce) {
    receive_tags_[connection] = {control.tag};
    const auto [first, last] = awaiting_control_.equal_range({MatchClass::data, connection});
    for (auto waiting = first; waiting != last; ++waiting) receive(*waiting->second);
    awaiting_control_.erase(first, last);
  } else if (control.kind == Control::expose) {
    deliver({MatchClass::handle, connection}, control);
  } else if (control.kind == Control::get) {
    transfers_.send(control.address, control.bytes, peer, get_tag,
                    [](const MPI_Status& /*status*/) {});
  } else if (Write& write = writes_[peer].emplace_back(Write{control, control.bytes == 0});
             write.has_landed) {
    release_signals(peer);
  } else {
    transfers_.receive(control.address, control.bytes, peer, put_tag,
                       [this, &write](const MPI_Status& status) {
                         write.has_landed = true;
                         release_signals(status.MPI_SOURCE);
                       });
  }
}

void Backend::release_signals(int peer) {
  for (std::list<Write>& writes = writes_[peer]; !writes.empty() && writes.front().has_landed;
       writes.pop_front())
    deliver({MatchClass::signal, {writes.front().control.context, peer}}, writes.front().control);
}

void Backend::await_control(Action& action) {
  listen();
  const MatchKey key{action.match_class(), {action.context, number(action.peer)}};
  const auto oldest = unexpected_.lower_bound(key);
  if (oldest == unexpected_.end() || oldest->first != key) {
    awaiting_control_.emplace(key, &action);
  } else {
    complete_with(action, unexpected_.extract(oldest).mapped());
  }
}

void Backend::deliver(const MatchKey& key, const Control& control) {
  const auto oldest = awaiting_control_.lower_bound(key);
  if (oldest == awaiting_control_.end() || oldest->first != key) {
    unexpected_.emplace(key, control);
  } else {
    complete_with(*awaiting_control_.extract(oldest).mapped(), control);
  }
}

void Backend::complete_with(Action& action, const Control& control) {
  if (action.kind == Action::attach) action.target = control.buffer;
  if (action.kind == Action::attach && !control.buffer.empty()) {
    call_of(action).attached[{number(action.peer), detail::BufferAccess::region(control.buffer)}] =
        control.address;
  }
  runtime_.complete(action);
}

std::byte* Backend::remote_address(const Action& action, const Buffer& buffer) const {
  if (buffer.empty()) return nullptr;
  const CallResources& call = call_of(action);
  return call.attached.at({number(action.peer), detail::BufferAccess::region(buffer)}) +
         detail::BufferAccess::offset(buffer) * size_of(buffer.datatype()) * call.width_factor;
}

void Backend::put(Action& action) {
  const std::span<std::byte> data = memory_of(action, action.source);
  const int peer = number(action.peer);
  send_control(peer, {.kind = Control::put,
                      .context = action.context,
                      .address = remote_address(action, action.target),
                      .bytes = data.size()});
  if (data.empty()) {
    runtime_.complete(action);
  } else {
    transfers_.send(data.data(), data.size(), peer, put_tag, completion_of(action));
  }
}

void Backend::get(Action& action) {
  const std::span<std::byte> data = memory_of(action, action.target);
  if (data.empty()) {
    runtime_.complete(action);
    return;
  }
  const int peer = number(action.peer);
  transfers_.receive(data.data(), data.size(), peer, get_tag, completion_of(action));
  send_control(peer, {.kind = Control::get,
                      .address = remote_address(action, action.source),
                      .bytes = data.size()});
}

}  // namespace collsim::mpi
