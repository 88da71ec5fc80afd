// What a back end implements. No call blocks: the back end completes each action, at once or later,
// with Runtime::complete, and must not touch the action afterwards.
#pragma once

#include "algorithms/core/action.hpp"

namespace collsim::detail {

// Moves data between ranks. Actions with equal MatchKeys match first in, first out.
class Wire {
 public:
  virtual ~Wire() = default;
  virtual void send(Action& action) = 0;     // send, expose
  virtual void receive(Action& action) = 0;  // recv, recv_reduce, attach, wait_signal
  virtual void put(Action& action) = 0;      // put, signal: never waits for the peer
  virtual void get(Action& action) = 0;
};

// Works on one rank's memory.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual void allocate(WorldRank rank, const Buffer& scratch, Where where) = 0;
  virtual void release(WorldRank rank, const Buffer& scratch) = 0;
  virtual void copy(Action& action) = 0;
  virtual void reduce(Action& action) = 0;
};

// Optional: reports program order, which the actions alone do not show. Each call is made on behalf
// of Runtime::running().
class OrderHook {
 public:
  virtual ~OrderHook() = default;
  virtual void forked(Fiber& branch, Action& join) = 0;
  virtual void awaited(const Action& action) = 0;
};

// Optional: follows the loops of Comm::repeat, and may shorten them. Each call is made on behalf of
// Runtime::running().
class LoopHook {
 public:
  virtual ~LoopHook() = default;
  // False leaves the loop a plain one, of which the hook hears no more.
  virtual bool enter(Loop& loop) = 0;
  // Called before each iteration but the first. Returns the number of iterations to skip, which
  // must leave the last two. The iteration after them represents them in the traffic.
  virtual int begin_iteration(const Loop& loop) = 0;
  virtual void leave(const Loop& loop) = 0;
};

// Optional: sees every action, and which action wakes each fiber.
class TraceHook {
 public:
  virtual ~TraceHook() = default;
  // Only the action's kind and rank are set yet.
  virtual void posted(const Action& action, const Fiber& by) = 0;
  virtual void completed(const Action& action, const Fiber* woken) = 0;
  virtual void forked(const Fiber& branch, const Fiber& parent) = 0;
  virtual void joined(const Fiber& branch, const Action& join) = 0;
};

}  // namespace collsim::detail
