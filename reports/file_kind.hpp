// The kinds of file that collsim writes, and how to recognise each one.
#pragma once

#include <cstdint>
#include <filesystem>

namespace collsim::reports {

enum class FileKind : std::uint8_t {
  page,
  timeline,
  goal,
  fitted_system,
  open_mpi_rules,
  nccl_tuner_config,
  selection_table,
  sweep_results,
  sweep_state,
  unwritten  // may replace no file that has contents
};

// Throws an InputError unless the file is missing, is empty, or starts as one of that kind does
// when any release of collsim has written it.
void require_kind(const std::filesystem::path& path, FileKind kind);

}  // namespace collsim::reports
