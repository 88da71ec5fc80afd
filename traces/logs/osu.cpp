// The OSU Micro-Benchmarks: a title, a line of column names, then rows. Nothing closes a run.
#include <algorithm>
#include <array>

#include "traces/logs/reader.hpp"

namespace collsim::logs {
namespace {

struct OsuTest {
  std::string_view title;
  Operation operation;
  bool has_two_ranks = false;
};

constexpr auto osu_tests = std::to_array<OsuTest>({
    {"Latency", Operation::pingpong, true},
    {"Multi Latency", Operation::pingpong},
    {"Bandwidth", Operation::bandwidth, true},
    {"Multiple Bandwidth / Message Rate", Operation::bandwidth},
    {"Bi-Directional Bandwidth", Operation::bisection, true},
    {"Allgather Latency", Operation::allgather},
    {"Allgatherv Latency", Operation::allgatherv},
    {"Allreduce Latency", Operation::allreduce},
    {"All-to-All Personalized Exchange Latency", Operation::alltoall},
    {"All-to-Allv Personalized Exchange Latency", Operation::alltoallv},
    {"Barrier Latency", Operation::barrier},
    {"Broadcast Latency", Operation::bcast},
    {"Gather Latency", Operation::gather},
    {"Gatherv Latency", Operation::gatherv},
    {"Reduce Latency", Operation::reduce},
    {"Reduce_scatter Latency", Operation::reduce_scatter},
    {"Scatter Latency", Operation::scatter},
    {"Scatterv Latency", Operation::scatterv},
});

struct OsuTable {
  Stated stated{};
  std::optional<Datatype> datatype{};
  std::size_t columns = 0;  // of numbers; 0 until their names are seen
  bool has_size = false;
  bool is_rate = false;
  bool has_message_rate = false;
  bool is_validated = false;
  bool has_rows = false;
};

// After a run that was cut off, the next title starts in the middle of a line.
bool is_osu_title(std::string_view line) {
  return line.starts_with("# OSU ") || holds(line, "# OSU MPI");
}

bool is_osu_header(std::string_view line) {
  const std::string_view first = word_after(line, "#");
  return line.starts_with('#') && (first == "Size" || first == "Avg") &&
         (holds(line, "(us)") || holds(line, "MB/s"));
}

Stated osu_title(const Reader& reader, const Line& line) {
  const std::string_view interface = word_after(line.text, "# OSU ");
  const std::string_view rest = text_after(line.text, interface);
  const std::string title = join(words_of(rest.substr(0, rest.rfind(" Test"))), " ");
  const auto* test = std::ranges::find(osu_tests, title, &OsuTest::title);
  const bool names_device = interface.starts_with("MPI-");
  if (test == osu_tests.end() || (interface != "MPI" && !names_device))
    reader.refuse(line.number,
                  "{} is not a benchmark that collsim reads.\n  It reads OSU's blocking MPI "
                  "collectives and its two-sided latency and bandwidth tests.",
                  in_quotes(text_after(line.text, "#")));
  return {.line = line.number,
          .operation = test->operation,
          .ranks = test->has_two_ranks ? std::optional(2) : std::nullopt,
          .memory = names_device ? Memory::gpu : Memory::host};
}

void read_osu_header(const Reader& reader, const Line& line, OsuTable& table) {
  table.columns = static_cast<std::size_t>(
      std::ranges::count_if(words_of(line.text), [](std::string_view word) {
        return word == "Size" || word == "Iterations" || holds(word, "(us)") || holds(word, "/s");
      }));
  table.has_size = holds(line.text, "Size");
  table.is_rate = holds(line.text, "MB/s");
  table.has_message_rate = holds(line.text, "Messages/s") && table.columns > 2;
  table.is_validated = holds(line.text, "Validation");
  if (holds(line.text, "Overlap"))
    reader.refuse(line.number, "collsim does not read OSU's non-blocking benchmarks.");
  if (table.stated.line == 0) table.stated.line = line.number;
  if (table.has_size && table.columns < 2) table.columns = 0;
}

void read_osu_setting(Reader& reader, const Line& line, OsuTable& table) {
  const std::string_view text = line.text;
  if (holds(text, "Send Buffer on")) {
    const std::string_view sent = word_after(text, "Send Buffer on");
    if (sent != word_after(text, "Receive Buffer on") || (sent != "HOST" && sent != "DEVICE"))
      reader.refuse(line.number,
                    "collsim needs both buffers on the host or both on the GPU, not {}.",
                    in_quotes(text_after(text, "#")));
    table.stated.memory = sent == "HOST" ? Memory::host : Memory::gpu;
  } else if (holds(text, "[ pairs:")) {
    if (const auto pairs = count_in(word_after(text, "pairs:")); pairs && *pairs <= most_ranks / 2)
      table.stated.ranks = 2 * *pairs;
    if (const std::string_view window = word_after(text, "window size:");
        count_in(window) != bandwidth_window)
      reader.warn(line.number, fmt::format("the window is {} messages, but collsim simulates {}.",
                                           printable(window), bandwidth_window));
  } else if (text.starts_with("# Datatype:")) {
    table.datatype = mpi_datatype(word_after(text, ":"));
  }
}

// The time of one message of one pair, from the rate of all.
double osu_message_seconds(const Job& job, const OsuTable& table, const std::vector<double>& row) {
  const int streams = job.operation == Operation::bisection ? job.ranks() : job.ranks() / 2;
  // Both columns have two decimals, so the larger number has more digits.
  if (table.has_message_rate && row[2] >= row[1]) return streams / row[2];
  return streams * row[0] / (row[1] * 1e6);
}

void read_osu_row(Reader& reader, const Line& line, OsuTable& table) {
  Names words = words_of(line.text);
  if (table.is_validated && std::ranges::count(words, "Fail") > 0)
    reader.refuse(line.number, "the run failed: OSU's validation found wrong values.");
  if (table.is_validated && std::erase(words, "Pass") == 0) {
    reader.leave_out(line);
    return;
  }
  // A barrier has no size. Only a last cell that is used needs its decimals.
  const std::size_t columns = table.columns + (table.has_size ? 0 : 1);
  const Line cells{line.number, (table.has_size ? "" : "0 ") + join(words, " "), line.is_ended};
  const auto row = reader.numbers_on(cells, columns, columns <= 3 ? 2 : 0);
  if (!row) return;
  if (!line.is_ended && decimals_in(words.back()) < 2)
    reader.warn(line.number, "the last line has no newline, so the log may be cut off.");
  table.has_rows = true;

  Measurement result =
      reader.settle(table.stated, {.library = std::string(some_mpi), .timing = Timing::mean});
  Job& job = result.job;
  const bool wants_rate =
      job.operation == Operation::bandwidth || job.operation == Operation::bisection;
  if (wants_rate != table.is_rate || table.has_size == (job.operation == Operation::barrier))
    reader.refuse(line.number, "the columns are not those of OSU's {}.", name_of(job.operation));
  job.datatype = reader.hints().datatype.value_or(
      table.datatype.value_or(traits_of(job.operation).reduces ? Datatype::f32 : Datatype::u8));
  if (job.operation == Operation::bisection) result.in_flight = bandwidth_window;
  reader.add(result, line.number, mpi_bytes(job, row->front()),
             table.is_rate ? osu_message_seconds(job, table, *row) : row->at(1) * 1e-6);
}

}  // namespace

bool marks_osu(std::string_view line) { return is_osu_title(line) || is_osu_header(line); }

void read_osu(Reader& reader) {
  OsuTable table;
  const auto end_table = [&] {
    if (table.stated.line != 0 && !table.has_rows && !reader.log().rows.empty())
      reader.warn(table.stated.line, "this run has no rows.");
  };
  for (const Line& line : reader.lines()) {
    if (!line.is_ended && line.text.starts_with('#')) {
      reader.warn_of_cut(line.number);
    } else if (is_osu_title(line.text)) {
      if (const std::string before = line.text.substr(0, line.text.find('#'));
          resembles_row(before))
        reader.leave_out({line.number, before});
      end_table();
      table = {.stated = osu_title(reader, line)};
    } else if (is_osu_header(line.text)) {
      read_osu_header(reader, line, table);
    } else if (!resembles_row(line.text)) {
      read_osu_setting(reader, line, table);
    } else if (table.columns > 0) {
      read_osu_row(reader, line, table);
    } else if (table.stated.line != 0) {
      reader.warn_once(line.number, "rows with no column names above them are left out.");
    }
  }
  end_table();
}

}  // namespace collsim::logs
