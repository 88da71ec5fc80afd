#pragma once

#include "sim/journal.hpp"

namespace collsim::sim {

// Fills a journal as the network plays. A message is known by its address while it lasts.
class Scribe {
 public:
  Scribe(const Machine& machine, const EventQueue& queue)
      : diary_([&queue] { return queue.now(); }) {
    journal_.link_bytes.resize(machine.links());
  }

  drivers::Diary& diary() { return diary_; }
  Journal& journal() { return journal_; }

  void open(const Flow& message, const detail::Action& action, const Route& route) {
    open_[&message] = journal_.trips.size();
    journal_.trips.push_back({.sender = diary_.number_of(action),
                              .narrowest = route.narrowest(),
                              .from = message.from,
                              .to = message.to,
                              .hops = route.hops});
  }
  Trip& trip(const Flow& message) { return journal_.trips[open_.at(&message)]; }

  Journal finish() {
    journal_.deeds = diary_.take();
    return std::move(journal_);
  }

 private:
  drivers::Diary diary_;
  Journal journal_;
  std::unordered_map<const Flow*, std::size_t> open_;
};

}  // namespace collsim::sim
