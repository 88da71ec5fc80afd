// perftest (ib_write_bw, ib_send_lat and the like): settings, column names, rows, then a rule.
#include <algorithm>
#include <cmath>

#include "traces/logs/reader.hpp"

namespace collsim::logs {
namespace {

struct PerftestRun {
  std::string_view title{};
  std::string transport{};
  std::optional<Memory> memory{};
  int header_line = 0;
  Names columns{};  // by their last words, such as "average[MB/sec]"
  bool has_rows = false;
  bool is_closed = false;
};

bool is_perftest_title(std::string_view line) {
  return !line.starts_with('#') && (line.ends_with(" BW Test") || line.ends_with(" Latency Test"));
}

bool is_perftest_header(std::string_view line) {
  return line.starts_with("#bytes") && contains(line, "#iterations");
}

// Builds for ROCm print "Use ROCm memory : OFF" for a run on the host.
bool sets_up_gpu(std::string_view line) {
  const Names signs{"initializing CUDA", "cuMemAlloc", "CUDA device", "GPU buffer",
                    "Using ROCm Device", "--use_cuda", "--use_rocm"};
  if (std::ranges::any_of(signs, [&](std::string_view sign) { return contains(line, sign); }))
    return true;
  return std::ranges::any_of(
      Names{"Use ROCm memory", "Use CUDA memory"},
      [&](std::string_view label) { return word_after(text_after(line, label), ":") == "ON"; });
}

Names perftest_columns(std::string_view header) {
  Names columns = words_of(header);
  std::erase_if(columns, [](std::string_view word) {
    return !word.starts_with('#') && !word.ends_with(']') && word != "tps";
  });
  return columns;
}

std::optional<std::size_t> perftest_column(const PerftestRun& run, std::string_view start) {
  const auto found = std::ranges::find_if(
      run.columns, [&](std::string_view name) { return name.starts_with(start); });
  if (found == run.columns.end()) return std::nullopt;
  return static_cast<std::size_t>(found - run.columns.begin());
}

// Messages a second, from whichever column has more digits.
std::optional<double> perftest_rate(const PerftestRun& run, const Line& line,
                                    const std::vector<double>& row) {
  const Names words = words_of(line.text);
  const auto digits = [&](std::size_t column) {
    return row[column] * std::pow(10.0, static_cast<double>(decimals_in(words[column])));
  };
  const auto bits = perftest_column(run, "average[Gb/sec]");
  auto average = bits ? bits : perftest_column(run, "average[MiB/sec]");
  if (!average) average = perftest_column(run, "average[MB/sec]");  // which are MiB too
  const auto messages = perftest_column(run, "MsgRate[Mpps]");
  if (messages && (!average || digits(*messages) >= digits(*average))) return row[*messages] * 1e6;
  if (!average) return std::nullopt;
  return row[*average] * (bits ? 1e9 / 8 : 1 << 20) / row.front();
}

void read_perftest_row(Reader& reader, const Line& line, PerftestRun& run) {
  const auto row =
      reader.numbers_on(line, run.columns.size(), contains(run.columns.back(), "MsgRate") ? 6 : 2);
  if (!row) return;
  run.has_rows = true;
  run.is_closed = false;
  TableInfo info{.line = run.header_line, .ranks = 2, .memory = run.memory};
  Measurement result;
  result.job.datatype = Datatype::u8;
  result.library = bare_verbs;
  result.transport = run.transport;
  auto latency = perftest_column(run, "t_typical[usec]");
  if (!latency) latency = perftest_column(run, "t_avg[usec]");
  double seconds = 0;
  if (latency) {
    info.operation = Operation::pingpong;
    const bool is_round_trip = contains(run.title, "Read") || contains(run.title, "Atomic");
    seconds = row->at(*latency) * (is_round_trip ? 0.5e-6 : 1e-6);
    if (run.title.empty() && !reader.hints().operation) {
      reader.skip_table(run.header_line,
                        "the table has no title to tell one-way times from the round trips of "
                        "ib_read_lat and ib_atomic_lat (@operation=pingpong says one way)");
      return;
    }
  } else if (const auto rate = perftest_rate(run, line, *row)) {
    const bool is_both_ways = contains(run.title, "Bidirectional");
    info.operation = is_both_ways ? Operation::bisection : Operation::bandwidth;
    if (is_both_ways) result.in_flight = bandwidth_window;
    seconds = (is_both_ways ? 2 : 1) / *rate;
  } else {
    reader.skip_table(run.header_line, "the table has no column t_typical, BW average or MsgRate");
    return;
  }
  reader.add(reader.apply_hints(info, result), line.number, row->front(), seconds);
}

}  // namespace

bool marks_perftest(std::string_view line) {
  return is_perftest_title(line) || is_perftest_header(line);
}

void read_perftest(Reader& reader) {
  PerftestRun run;
  // A GPU is set up before the title is printed.
  bool next_is_on_gpu = false;
  for (const Line& line : reader.lines()) {
    const std::string_view text = line.text;
    if (is_perftest_title(text) || is_perftest_header(text)) {
      if (run.has_rows && !run.is_closed) reader.warn_of_cut(line.number);
      if (run.has_rows) run = {};
    }
    if (is_perftest_title(text)) {
      run = {.title = text};
    } else if (is_perftest_header(text)) {
      run.header_line = line.number;
      run.columns = perftest_columns(text);
      if (std::exchange(next_is_on_gpu, false)) run.memory = Memory::gpu;
    } else if (contains(text, "Connection type")) {
      run.transport = lowercase(word_after(text_after(text, "Connection type"), ":"));
    } else if (sets_up_gpu(text)) {
      next_is_on_gpu = true;
    } else if (text.starts_with("---")) {
      run.is_closed = true;
    } else if (!run.columns.empty()) {
      read_perftest_row(reader, line, run);
    }
  }
  if (!reader.log().rows.empty() && !(run.has_rows && run.is_closed))
    reader.warn_of_cut(reader.lines().back().number);
}

}  // namespace collsim::logs
