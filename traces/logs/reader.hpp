// What the readers of all tools share: lines, numbers, and merging a log with the user's hints.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/base/errors.hpp"
#include "traces/logs/hints.hpp"
#include "traces/logs/lines.hpp"
#include "traces/logs/log.hpp"

namespace collsim::logs {

// What a log says of one of its tables.
struct TableInfo {
  int line = 0;
  std::optional<Operation> operation{};
  std::vector<Operation> candidates{};  // if the log only narrows the operation down
  std::optional<int> nodes{};
  std::optional<int> ranks{};
  std::optional<bool> cyclic{};
  std::optional<Memory> memory{};
  std::optional<int> root{};
  std::string layout_warning{};  // why the log's apparent layout is not trusted
};

// Equally many ranks on each node.
struct EvenLayout {
  int nodes = 0;
  bool cyclic = false;
};
// Unset unless the ranks are placed in blocks or cyclically. Nodes may have any numbers.
std::optional<EvenLayout> even_layout(const std::vector<int>& node_of_rank);

class Reader {
 public:
  Reader(const Source& source, std::string_view text);

  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }
  [[nodiscard]] const Hints& hints() const { return hints_; }
  Log& log() { return log_; }

  // Such as "osu.txt:12:".
  [[nodiscard]] std::string at(int line) const;
  template <class... Args>
  [[noreturn]] void refuse(int line, fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{} {}", at(line), fmt::format(format, std::forward<Args>(args)...));
  }
  void warn(int line, const std::string& text);
  void warn_once(int line, const std::string& text);
  // For a table that collsim does not know or cannot simulate. `cause` is a clause.
  void skip_table(int line, const std::string& cause);
  // For a row that is malformed, or the last and cut short.
  void leave_out(const Line& line);
  // Warns of a crashed run, or throws if no rows came before the crash.
  void note_crash(const Line& line);
  // For a missing closing line.
  void warn_of_cut(int line);

  // Completes `row` from the log and the hints, and refuses what is missing or contradictory.
  [[nodiscard]] Measurement apply_hints(const TableInfo& info, Measurement row) const {
    return apply_hints(info, std::move(row), hints_);
  }
  [[nodiscard]] Measurement apply_hints(const TableInfo& info, Measurement row,
                                        const Hints& hints) const;
  void add(Measurement row, int line, double bytes, double seconds);

  // The cells of a numeric row that starts with an integer. Unset for other text, with a warning if
  // the row is malformed. On an unterminated last line, the last cell must show all its `decimals`.
  std::optional<std::vector<double>> numbers_on(const Line& line, std::size_t columns,
                                                std::size_t decimals);

  // Refuses a log with no rows.
  Log finish();

 private:
  template <class Value>
  std::optional<Value> agreed(int line, std::string_view key, std::optional<Value> info,
                              std::optional<Value> hinted) const;
  [[noreturn]] void refuse_missing_hints(const TableInfo& info, const Hints& known) const;

  Log log_;
  Hints hints_;
  std::string given_hints_;
  std::string text_;
  std::vector<Line> lines_;
  std::set<std::string> warned_;
  int left_out_ = 0;
  bool is_cut_ = false;
};

// Trimmed; empty if there is no such label.
std::string_view text_after(std::string_view text, std::string_view label);
std::string_view word_after(std::string_view text, std::string_view label);
// An integer from 1 to max_ranks.
std::optional<int> count_in(std::string_view word);
std::size_t decimals_in(std::string_view word);
// True if the line looks like a table row, even a malformed one.
bool resembles_row(std::string_view text);
// Such as MPI_FLOAT.
std::optional<Datatype> mpi_datatype(std::string_view name);
// OSU and IMB give the size of one rank's block, except in OSU's and older IMB's reduce-scatter.
double mpi_bytes(const Job& job, double size);

// Each tool has a test for a line that only its logs have, and a reader.
bool marks_nccl_tests(std::string_view line);
void read_nccl_tests(Reader& reader);
bool marks_osu(std::string_view line);
void read_osu(Reader& reader);
bool marks_imb(std::string_view line);
void read_imb(Reader& reader);
bool marks_perftest(std::string_view line);
void read_perftest(Reader& reader);
bool marks_csv(std::string_view line);
void read_csv(Reader& reader);

}  // namespace collsim::logs
