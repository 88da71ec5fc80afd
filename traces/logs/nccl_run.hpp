// One run of an nccl-tests program, as printed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "traces/logs/reader.hpp"

namespace collsim::logs {

struct NcclRow {
  int line = 0;
  double size = 0;
  double count = 0;
  Datatype datatype = Datatype::f32;
  std::optional<Op> op{};
  std::optional<int> root{};
  // Out of place.
  double time = 0;
  double algbw = 0;
  double busbw = 0;
  bool is_checked = false;
  bool is_checked_in_place = false;
};

struct NcclDevice {
  std::string_view host{};
  std::string_view gpu{};  // its number, bus and model
};

struct NcclRun {
  std::optional<Operation> operation{};
  int calls = calls_in(Timing::queued);
  int gpus_per_thread = 0;
  bool is_blocking = false;
  bool is_skipped = false;
  std::map<int, NcclDevice> devices{};  // by rank
  bool has_ellipsis = false;            // after a Rank line
  std::optional<int> info_ranks{};
  int header_line = 0;
  Names columns{};
  std::vector<NcclRow> rows{};

  [[nodiscard]] bool has_column(std::string_view name) const;
};

// The layout and the operation, as far as a run with rows shows them.
TableInfo table_info_of(const Reader& reader, const NcclRun& run);
// Refuses a layout that busbw / algbw or the Rank lines contradict.
void check_layout(const Reader& reader, const NcclRun& run, const Job& job);

}  // namespace collsim::logs
