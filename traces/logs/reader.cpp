#include "traces/logs/reader.hpp"

#include <algorithm>
#include <map>

#include "models/base/input_file.hpp"
#include "models/base/units.hpp"

namespace collsim::logs {
namespace {

constexpr int max_rows_named = 5;
constexpr std::size_t max_rows_in_log = 100'000;
constexpr std::size_t longest_log_line = 1 << 20;

std::string as_hint(int number) { return std::to_string(number); }
std::string_view as_hint(bool cyclic) { return cyclic ? "cyclic" : "block"; }
std::string_view as_hint(Operation operation) { return name_of(operation); }
std::string_view as_hint(Memory memory) { return name_of(memory); }

std::string either_of(const std::vector<Operation>& operations) {
  Names names;
  for (const Operation operation : operations) names.push_back(name_of(operation));
  return join(names, " or ");
}

}  // namespace

Reader::Reader(const Source& source, std::string_view text)
    : log_{.name = printable(source.path)},
      hints_(reading(log_.name + ":", [&] { return parse_hints(source.hints); })),
      given_hints_(printable(join(split_list(source.hints), ","))) {
  if (contains(text, std::string_view("\0", 1)))
    refuse(1, "the file is not plain text. If it is compressed or UTF-16, save it as UTF-8 text.");
  text_ = clean_text(text);
  lines_ = benchmark_lines(text_);
  for (const Line& line : lines_) {
    if (line.untrimmed.size() > longest_log_line)
      refuse(line.number, "the line is longer than the limit of {}.",
             format_size(longest_log_line));
  }
  if (lines_.empty()) refuse(1, "the file is empty.");
}

std::string Reader::at(int line) const { return fmt::format("{}:{}:", log_.name, line); }

void Reader::warn(int line, const std::string& text) {
  log_.warnings.push_back(fmt::format("{} {}", at(line), text));
}

void Reader::warn_once(int line, const std::string& text) {
  if (warned_.insert(text).second) warn(line, text);
}

void Reader::skip_table(int line, const std::string& cause) {
  warn_once(line, cause + ", so its rows are left out.");
}

void Reader::leave_out(const Line& line) {
  if (log_.broken_line == 0) log_.broken_line = line.number;
  if (!line.is_ended) {
    is_cut_ = true;
    warn(line.number,
         fmt::format("the log is cut off in {}, which is left out. If that row is whole, end it "
                     "with a newline.",
                     in_quotes(join(words_of(line.text), " "))));
  } else if (++left_out_ <= max_rows_named) {
    warn(line.number, fmt::format("{} is not a complete row of the table, and is left out.",
                                  in_quotes(join(words_of(line.text), " "))));
  } else {
    warn_once(line.number, "this and perhaps later rows are left out for the same reason.");
  }
}

void Reader::warn_of_cut(int line) {
  if (!is_cut_)
    warn(line, "the run is cut off before its closing line; its complete rows are used.");
}

template <class Value>
std::optional<Value> Reader::agreed(int line, std::string_view key, std::optional<Value> info,
                                    std::optional<Value> hinted) const {
  if (info && hinted && *info != *hinted)
    refuse(line, "the log has {0}={1}, but what follows the @ gives {0}={2}.", key, as_hint(*info),
           as_hint(*hinted));
  return info ? info : hinted;
}

void Reader::refuse_missing_hints(const TableInfo& info, const Hints& known) const {
  Names keys;
  std::string example = given_hints_;
  const auto need = [&](std::string_view key, const auto& value) {
    keys.push_back(key);
    example += fmt::format("{}{}={}", example.empty() ? "" : ",", key, value);
  };
  const int nodes = known.nodes.value_or(known.ranks.value_or(2) % 2 == 0 ? 2 : 1);
  if (!known.nodes && !(known.ranks && known.ranks_per_node)) need("nodes", nodes);
  if (!known.ranks && !known.ranks_per_node) need("ranks", nodes * 8);
  if (!known.operation)
    need("operation", name_of(info.candidates.empty() ? Operation{} : info.candidates.front()));
  std::string listed = join(keys);
  if (keys.size() > 1) listed.replace(listed.rfind(','), 1, " and");
  refuse(info.line, "the log does not state its {}{}.{}\n  Add {} to the name, as in {}@{}", listed,
         known.operation || info.candidates.empty()
             ? ""
             : fmt::format(" ({})", either_of(info.candidates)),
         info.layout_warning.empty() ? "" : " " + info.layout_warning,
         keys.size() > 1 ? "them" : "that", log_.name, example);
}

Measurement Reader::apply_hints(const TableInfo& info, Measurement row, const Hints& hints) const {
  const int line = info.line;
  Hints known{.nodes = agreed(line, "nodes", info.nodes, hints.nodes),
              .ranks = agreed(line, "ranks", info.ranks, hints.ranks),
              .ranks_per_node = hints.ranks_per_node,
              .operation = agreed(line, "operation", info.operation, hints.operation)};
  if (known.operation && !info.candidates.empty() &&
      std::ranges::count(info.candidates, *known.operation) == 0)
    refuse(line, "the columns are those of {}, but what follows the @ gives operation={}.",
           either_of(info.candidates), name_of(*known.operation));
  if (known.ranks && known.ranks_per_node) {
    if (*known.ranks % *known.ranks_per_node != 0)
      refuse(line, "the log has ranks={}, which does not divide evenly by @ranks_per_node={}.",
             *known.ranks, *known.ranks_per_node);
    known.nodes = agreed(line, "nodes", known.nodes, {*known.ranks / *known.ranks_per_node});
  }
  if (known.ranks == 1 && !known.nodes) known.nodes = 1;
  if (!known.nodes || !known.ranks || !known.operation) refuse_missing_hints(info, known);
  if (*known.ranks % *known.nodes != 0)
    refuse(line, "ranks={} does not divide evenly by nodes={}.", *known.ranks, *known.nodes);

  Job& job = row.job;
  job.operation = *known.operation;
  job.nodes = *known.nodes;
  job.ranks_per_node = *known.ranks / job.nodes;
  if (job.ranks_per_node > max_ranks_per_node)
    refuse(line, "{} ranks on a node are past the limit of {}.", job.ranks_per_node,
           max_ranks_per_node);
  job.memory = agreed(line, "memory", info.memory, hints.memory).value_or(job.memory);
  if (traits_of(job.operation).rooted)
    job.root = agreed(line, "root", info.root, hints.root).value_or(0);
  if (job.root >= job.ranks())
    refuse(line, "the root is {}, but the last rank is {}.", job.root, job.ranks() - 1);
  // With one node, or one rank on each, the two placements are the same.
  if (job.nodes > 1 && job.ranks_per_node > 1)
    row.cyclic = agreed(line, "placement", info.cyclic, hints.cyclic).value_or(false);
  job.datatype = hints.datatype.value_or(job.datatype);
  row.timing = hints.timing.value_or(row.timing);
  row.library = hints.library.value_or(row.library);
  row.algorithm = hints.algorithm.value_or(row.algorithm);
  row.transport = hints.transport.value_or(row.transport);
  return row;
}

void Reader::add(Measurement row, int line, double bytes, double seconds) {
  if (bytes > static_cast<double>(largest_size))
    refuse(line, "a buffer would be past the limit of {}.", format_size(largest_size));
  if (log_.rows.size() + log_.warnings.size() >= max_rows_in_log)
    refuse(line, "the log passes the limit of {} rows.", max_rows_in_log);
  row.line = line;
  row.bytes = static_cast<std::uint64_t>(bytes);
  row.seconds = seconds;
  row.job.count = count_for(row.job, row.bytes);
  const Operation operation = row.job.operation;
  if (row.job.count == 0 && operation != Operation::barrier &&
      !traits_of(operation).point_to_point) {
    ++log_.empty_rows;
  } else if (seconds > 0 && seconds < to_seconds(time_horizon)) {
    log_.rows.push_back(std::move(row));
  } else {
    warn(line, "the row gives no time above zero and below 11 days, and is left out.");
  }
}

std::optional<std::vector<double>> Reader::numbers_on(const Line& line, std::size_t columns,
                                                      std::size_t decimals) {
  if (!resembles_row(line.text)) return std::nullopt;
  const Names words = words_of(line.text);
  std::vector<double> numbers;
  for (const std::string_view word : words) {
    if (const auto number = number_in(word)) numbers.push_back(*number);
  }
  if (words.size() == columns && numbers.size() == columns && is_digits(words.front()) &&
      (line.is_ended || decimals_in(words.back()) >= decimals))
    return numbers;
  leave_out(line);
  return std::nullopt;
}

void Reader::note_crash(const Line& line) {
  if (log_.rows.empty()) refuse(line.number, "the run failed: {}", in_quotes(line.text));
  warn(line.number, fmt::format("a run stopped early: {}", in_quotes(line.text)));
  log_.crash_line = line.number;
}

Log Reader::finish() {
  const auto crash = std::ranges::find_if(lines_, [](const Line& line) {
    return contains(line.text, "exited on signal") ||
           contains(line.text, "MPI_ABORT was invoked") || contains(line.text, "BAD TERMINATION") ||
           contains(line.untrimmed, "srun: error");
  });
  if (crash != lines_.end() && log_.crash_line == 0) note_crash(*crash);
  if (!log_.rows.empty()) return std::move(log_);
  std::string causes;
  for (const std::string& warning : log_.warnings) causes += "\n  " + warning;
  if (log_.empty_rows > 0)
    refuse(lines_.back().number, "every row is of a collective with no elements.{}", causes);
  if (causes.empty()) causes = "\n  Its last line is " + in_quotes(lines_.back().text) + ".";
  refuse(lines_.back().number, "this {} log has no rows to use.{}", log_.tool, causes);
}

std::optional<EvenLayout> even_layout(const std::vector<int>& node_of_rank) {
  std::map<int, int> order;
  for (const int node : node_of_rank) order.try_emplace(node, static_cast<int>(order.size()));
  const auto ranks = static_cast<int>(node_of_rank.size());
  const auto nodes = static_cast<int>(order.size());
  if (nodes == 0 || ranks % nodes != 0) return std::nullopt;
  bool is_block = true;
  bool is_cyclic = true;
  for (int rank = 0; const int node : node_of_rank) {
    is_block = is_block && order[node] == rank / (ranks / nodes);
    is_cyclic = is_cyclic && order[node] == rank % nodes;
    ++rank;
  }
  if (!is_block && !is_cyclic) return std::nullopt;
  return EvenLayout{nodes, !is_block};
}

std::string_view text_after(std::string_view text, std::string_view label) {
  const std::size_t found = text.find(label);
  return found == std::string_view::npos ? "" : trim(text.substr(found + label.size()));
}

std::string_view word_after(std::string_view text, std::string_view label) {
  const std::string_view rest = text_after(text, label);
  return rest.substr(0, rest.find_first_of(" \t"));
}

std::optional<int> count_in(std::string_view word) {
  const double value = number_in(word).value_or(0);
  if (!is_digits(word) || value < 1 || value > max_ranks) return std::nullopt;
  return static_cast<int>(value);
}

std::size_t decimals_in(std::string_view word) { return text_after(word, ".").size(); }

bool resembles_row(std::string_view text) {
  const Names words = words_of(text);
  if (words.empty() || text.starts_with('#')) return false;
  const auto numbers = std::ranges::count_if(words, [](std::string_view word) {
    return word.find_first_not_of("0123456789.,") == std::string_view::npos;
  });
  return is_digits(words.front()) || 2 * numbers >= std::ssize(words);
}

std::optional<Datatype> mpi_datatype(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  if (name == "MPI_CHAR" || name == "MPI_BYTE") return Datatype::u8;
  if (name == "MPI_INT") return Datatype::i32;
  if (name == "MPI_FLOAT") return Datatype::f32;
  if (name == "MPI_DOUBLE") return Datatype::f64;
  return std::nullopt;
}

double mpi_bytes(const Job& job, double size) {
  const OperationTraits& traits = traits_of(job.operation);
  return traits.blocked && !traits.reduces ? size * job.ranks() : size;
}

}  // namespace collsim::logs
