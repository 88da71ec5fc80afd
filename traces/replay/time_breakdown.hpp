#pragma once

#include <array>

#include "traces/replay/workload.hpp"

namespace collsim::replay {

// Where each rank's time goes.
class TimeBreakdown {
 public:
  // A matched message counts as `moving` as well as `messaging`.
  enum State : std::uint8_t { computing, pausing, messaging, moving, in_collective };

  explicit TimeBreakdown(const ReplayContext& context);

  // Each returns the time now. Any number of states may be open at once.
  Time open(int rank, State state) { return change(rank, state, 1); }
  Time close(int rank, State state) { return change(rank, state, -1); }
  // These open and close the states of any operation but a collective.
  void begin(int rank, const drivers::TraceOp& op);
  void end(int rank, const drivers::TraceOp& op);
  // Removes the last `span` of the rank's computation from its overlapped time.
  void discount(int rank, Time span);
  // From now on, each of the rank's operations represents this many, in iterations that it will
  // sleep through.
  void set_weight(int rank, std::uint32_t weight);
  // Counts the time from `start` until now toward the rank's `exposed_by`.
  void add_exposed(int rank, Parallelism kind, Time start);
  void count_message(int rank, Bytes bytes) { count(messages_, rank, bytes); }
  // Adds a call that the member at `place` of the group has spent `span` in.
  void count_call(int rank, int place, std::size_t row, Bytes bytes, Time span);

  // The number of the row with those names and that group size, which is made on first use.
  std::size_t find_row(const Row& names);
  Row& row(std::size_t number) { return rows_[number]; }

  [[nodiscard]] Outcome outcome() const;

 private:
  struct Account {
    RankTimes times;
    std::array<int, 5> open{};  // by State
    std::uint32_t weight = 1;
  };

  Account& account_of(int rank) { return accounts_[static_cast<std::size_t>(rank)]; }
  Time change(int rank, State state, int by);
  void count(Row& row, int rank, Bytes bytes);

  const ReplayContext& context_;
  std::vector<Account> accounts_;
  std::vector<Row> rows_;
  Row messages_;
};

}  // namespace collsim::replay
