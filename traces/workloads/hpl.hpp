// High-Performance Linpack: its computation and its messages, without the numbers.
#pragma once

#include <compare>

#include "traces/formats/source.hpp"
#include "traces/replay/workload.hpp"

namespace collsim::replay {

// The inputs that determine the time of one HPL run.
struct HplShape {
  enum class Swap : std::uint8_t { binary_exchange, spread_and_roll, mixed };

  std::int64_t n = 0;
  std::int64_t nb = 0;
  int p = 0;
  int q = 0;
  bool is_column_major = false;
  int bcast = 0;
  int depth = 0;
  Swap swap = Swap::mixed;
  std::int64_t swap_threshold = 0;  // columns

  auto operator<=>(const HplShape&) const = default;
  // By HPL's own count.
  [[nodiscard]] double flops() const;
  // Counts only the pivot searches, which send nearly all messages.
  [[nodiscard]] double rough_messages() const;
};

struct HplCase {
  HplShape shape;
  std::string code;  // such as WR11C2R4
};

// Every combination, in the order that HPL runs them. Vendor-specific BCAST values are accepted
// only with `replaces_bcast`.
std::vector<HplCase> read_hpl_dat(Source& source, bool replaces_bcast);

struct HplOptions {
  FlopRate flops{};
  FlopRate panel_flops{};
  bool chooses_bcast = false;  // ReplayContext::choose overrides the file's BCAST
  bool is_non_blocking = false;
};

std::unique_ptr<Workload> make_hpl(const HplShape& shape, const HplOptions& options);

}  // namespace collsim::replay
