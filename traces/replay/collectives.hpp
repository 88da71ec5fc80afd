#pragma once

#include <deque>
#include <set>

#include "traces/replay/graph.hpp"
#include "traces/replay/time_breakdown.hpp"

namespace collsim::replay {

// A workload's groups on a stage, and the collectives that they run there.
class Collectives {
 public:
  struct Booking {
    drivers::Selection plan;
    std::size_t row = 0;
  };

  Collectives(const ReplayContext& context, TimeBreakdown& breakdown,
              const std::vector<Group>& groups);

  // For a member of that group, which is a rank of the workload.
  [[nodiscard]] Comm comm(std::uint32_t group, int rank) const;
  // The row that the group's calls of that name are entered in.
  std::size_t row_for(std::uint32_t group, std::string_view operation, std::string algorithm);
  // Chooses the algorithm, unless one is given. The result lasts as long as this object.
  const Booking& book(const Collective& collective, const Variant* variant = nullptr);
  // In a strand that has the plan's ticket.
  [[nodiscard]] Task run(Comm comm, const Booking* booking, int rank) const;
  // Enters a call that the rank opened in the ledger at `start`.
  void close(const Comm& comm, int rank, std::size_t row, Bytes bytes, Time start) const;

 private:
  struct Seated {
    std::uint32_t rank_group = 0;

    std::vector<std::pair<int, int>> places;  // by rank
    std::optional<detail::MachineSummary> summary{};
  };

  const ReplayContext& context_;
  TimeBreakdown& breakdown_;
  const std::vector<Group>& groups_;
  std::vector<Seated> seated_;
  std::deque<Booking> bookings_;
  std::set<std::pair<std::size_t, std::uint32_t>> groups_in_rows_;
};

}  // namespace collsim::replay
