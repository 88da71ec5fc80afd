#pragma once

#include <array>

#include "traces/replay/workload.hpp"

namespace collsim::replay {

// Where each rank's time goes.
class TimeBreakdown {
 public:
  // A matched message counts as `moving` as well as `messaging`.
  enum Activity : std::uint8_t { computing, pausing, messaging, moving, in_collective };

  explicit TimeBreakdown(const ReplayContext& context);

  // Each returns the time now. Any number of activities may be open at once.
  Time open(int rank, Activity activity) { return change(rank, activity, 1); }
  Time close(int rank, Activity activity) { return change(rank, activity, -1); }
  // Removes the last `span` of the rank's computation from its overlapped time.
  void discount(int rank, Time span);
  void count_message(Bytes bytes) {
    ++messages_.calls;
    messages_.bytes += bytes;
  }

  // The number of the row with those names and that group size, which is made on first use.
  std::size_t find_row(const Row& names);
  Row& row(std::size_t number) { return rows_[number]; }

  [[nodiscard]] Outcome outcome() const;

 private:
  struct Account {
    RankTimes times;
    std::array<int, 5> open{};  // by Activity
  };

  Time change(int rank, Activity activity, int by);

  const ReplayContext& context_;
  std::vector<Account> accounts_;
  std::vector<Row> rows_;
  Row messages_;
};

}  // namespace collsim::replay
