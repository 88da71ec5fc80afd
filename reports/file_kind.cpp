#include "reports/file_kind.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"
#include "models/base/text.hpp"

namespace collsim::reports {
namespace {

// The start of a file.
struct FileHead {
  std::string_view text;
  Names lines = lines_of(text);

  [[nodiscard]] std::string_view line(std::size_t index) const {
    return index < lines.size() ? lines[index] : "";
  }
  [[nodiscard]] bool holds(std::string_view part) const {
    return text.find(part) != std::string_view::npos;
  }
};

constexpr std::string_view tune_comment = "# Written by collsim tune";

bool is_page(const FileHead& head) {
  return head.line(0) == "<!DOCTYPE html>" && head.holds("<title>collsim report</title>");
}

// Profilers write Chrome's format too, but not in this layout.
bool is_timeline(const FileHead& head) {
  return head.line(0) == R"({"displayTimeUnit":"ns","traceEvents":[)" &&
         head.line(1).starts_with(R"({"pid":1,"tid":1,"ph":"M")");
}

// An export has no comments, and names no processor or adapter, as recorded traces do.
bool is_exported_goal(const FileHead& head) {
  return head.line(0).starts_with("num_ranks ") && head.line(1).empty() &&
         head.line(2) == "rank 0 {" && (head.line(3).starts_with("l1: ") || head.line(3) == "}") &&
         std::ranges::none_of(Names{"/", " cpu ", " nic "},
                              [&](std::string_view part) { return head.holds(part); });
}

bool is_fitted_system(const FileHead& head) {
  return head.line(0).starts_with("# Written by collsim calibrate");
}

bool is_open_mpi_rules(const FileHead& head) {
  return head.line(0).starts_with(tune_comment) && head.holds(" # collectives");
}

bool is_nccl_tuner_config(const FileHead& head) {
  return head.line(0).starts_with(tune_comment) && head.holds("# collective,min_bytes,");
}

bool is_tuned_table(const FileHead& head) {
  return head.line(0).starts_with("collsim selection table ") &&
         head.line(1).starts_with(tune_comment);
}

// In any format. Results of `sim` and `emu` start with the operation, and those of `replay` with
// the job.
bool is_sweep_results(const FileHead& head) {
  if (head.line(0) == R"({"schema": 1, "results": [)")
    return head.line(1) == "]}" ||
           (head.line(1).starts_with(R"({"system":)") && head.holds(R"("asked":)"));
  if (head.line(0).starts_with("# system ")) return head.holds(" asked ");
  return head.line(0).starts_with("system,") && head.holds(",workload,asked,") &&
         head.line(0).ends_with(",warning,error");
}

// A kill may have cut the first line short.
bool is_sweep_state(const FileHead& head) {
  constexpr std::string_view start = "\n{\"point\":";
  return head.holds(start) || start.starts_with(head.text);
}

struct KindTraits {
  std::string_view description;
  bool (*matches)(const FileHead&);
};

// In the order of FileKind.
constexpr auto kind_traits = std::to_array<KindTraits>({
    {"a page from --report", is_page},
    {"a timeline from --timeline", is_timeline},
    {"a GOAL file from collsim export", is_exported_goal},
    {"a system from collsim calibrate", is_fitted_system},
    {"an Open MPI rules file from collsim tune", is_open_mpi_rules},
    {"an NCCL tuner file from collsim tune", is_nccl_tuner_config},
    {"a selection table from collsim tune", is_tuned_table},
    {"the results of collsim sweep", is_sweep_results},
    {"the state of collsim sweep", is_sweep_state},
    {"empty", [](const FileHead& /*head*/) { return false; }},
});

}  // namespace

void require_kind(const std::filesystem::path& path, FileKind kind) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing) || std::filesystem::is_empty(path)) return;
  std::string text(std::size_t{1} << 16, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(static_cast<std::size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  const KindTraits& traits = kind_traits.at(static_cast<std::size_t>(kind));
  if (!text.empty() && traits.matches({without_byte_order_mark(text)})) return;
  throw InputError(
      "cannot write {}: it exists, and is not {}.\n  Name another file, or remove this one first.",
      in_quotes(path.string()), traits.description);
}

}  // namespace collsim::reports
