// Runs Python's coroutines as the Tasks of an algorithm.
#pragma once

#include <pybind11/pybind11.h>

#include <deque>
#include <map>

#include "collsim/registry.hpp"

namespace collsim::python {

namespace py = pybind11;

// One rank's call of a Python algorithm, with its branches. Python may keep an object for any time,
// so this owns whatever refers to the runtime, and Python gets only handles.
class RankCall {
 public:
  // Throws unless a coroutine of an algorithm is executing.
  static RankCall& running();
  // Null at any other time.
  static RankCall* running_or_null();

  RankCall();
  [[nodiscard]] std::uint64_t id() const { return id_; }

  // Each of these two returns a key.
  std::uint64_t keep(Request request);
  std::uint64_t begin_loop(const Comm& comm, int count, int lead_in, Where where);
  // Empty if the request has been awaited.
  Request take_request(std::uint64_t key);
  // Unset once the loop has ended.
  std::optional<int> next_iteration(std::uint64_t key);
  void end_loop(std::uint64_t key) { loops_.erase(key); }
  const Buffer& keep(Scratch scratch) { return scratch_.emplace_back(std::move(scratch)); }
  Remote& new_remote() { return remotes_.emplace_back(); }

  // What Comm threw. It ends the run even if Python catches it.
  std::exception_ptr fault;

 private:
  struct Loop {
    Loop(const Comm& comm, int count, int lead_in, Where where)
        : repeat(comm.repeat(count, lead_in, where)) {}
    Repeat repeat;
    bool has_begun = false;
  };

  std::uint64_t id_;
  std::uint64_t keys_ = 0;
  std::deque<Remote> remotes_;
  std::deque<Scratch> scratch_;
  std::map<std::uint64_t, Loop> loops_;
  std::map<std::uint64_t, Request> requests_;  // last, so that a dropped one is reported first
};

// A value that only the call that made it may use.
template <class Value>
class Handle {
 public:
  Handle(Value value) : value_(std::move(value)), owner_(RankCall::running().id()) {}

  [[nodiscard]] bool is_usable() const {
    const RankCall* call = RankCall::running_or_null();
    return call != nullptr && call->id() == owner_;
  }
  const Value& operator*() const {
    if (!is_usable())
      throw py::value_error("this object belongs to another rank, or to an earlier call");
    return value_;
  }
  const Value* operator->() const { return &**this; }
  [[nodiscard]] const Value& unchecked() const { return value_; }

 private:
  Value value_;
  std::uint64_t owner_;
};

struct RequestKey {
  std::uint64_t key;
};

// The line of Python that is executing.
Where caller();

// Runs `function(comm, *arguments)`, an `async def`, as a branch of the call.
Task run_branch(RankCall* call, Comm comm, py::object function, py::tuple arguments);

Offload parse_offload(std::string_view text);
// From what the package's decorator keeps.
Algorithm algorithm_from(const py::handle& entry);

}  // namespace collsim::python
