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
  bool never_names_device = false;  // its title has no -CUDA, whatever the buffers
};

constexpr auto osu_tests = std::to_array<OsuTest>({
    {"Latency", Operation::pingpong, true},
    {"Multi Latency", Operation::pingpong, false, true},
    {"Bandwidth", Operation::bandwidth, true},
    {"Multiple Bandwidth / Message Rate", Operation::bandwidth, false, true},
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
  TableInfo info{};
  std::optional<Datatype> datatype{};
  Memory default_memory = Memory::host;  // where neither the log nor a key states it
  bool hides_buffers = false;            // the output does not show the buffers' memory
  bool has_two_ranks = false;
  bool is_skipped = false;
  std::size_t columns = 0;  // of numbers, a barrier's missing size included; 0 until they are named
  std::size_t result = 0;   // the column of the mean latency, or of the rate
  std::optional<std::size_t> message_rate{};
  bool has_size = false;
  bool is_rate = false;
  bool is_validated = false;
  bool has_rows = false;
};

// After a run that was cut off, the next title starts in the middle of a line.
bool is_osu_title(std::string_view line) {
  return line.starts_with("# OSU ") || contains(line, "# OSU MPI");
}

bool is_osu_header(std::string_view line) {
  const std::string_view first = word_after(line, "#");
  return line.starts_with('#') && (first == "Size" || first == "Avg") &&
         (contains(line, "(us)") || contains(line, "MB/s"));
}

void skip_osu_table(Reader& reader, const Line& line, OsuTable& table, const std::string& cause) {
  if (!std::exchange(table.is_skipped, true)) reader.skip_table(line.number, cause);
}

// Null for a test that collsim does not read.
const OsuTest* osu_test(std::string_view line) {
  const std::string_view interface = word_after(line, "# OSU ");
  const std::string_view rest = text_after(text_after(line, "# OSU "), interface);
  const std::string title = join(words_of(rest.substr(0, rest.rfind(" Test"))), " ");
  const auto* test = std::ranges::find(osu_tests, title, &OsuTest::title);
  const bool is_mpi = interface == "MPI" || interface.starts_with("MPI-");
  return test != osu_tests.end() && is_mpi ? test : nullptr;
}

OsuTable osu_table(Reader& reader, const Line& line) {
  OsuTable table{.info = {.line = line.number}};
  const OsuTest* test = osu_test(line.text);
  if (test == nullptr) {
    skip_osu_table(reader, line, table,
                   fmt::format("{} is neither a blocking MPI collective nor a two-sided latency or "
                               "bandwidth test",
                               in_quotes(text_after(line.text, "#"))));
    return table;
  }
  table.info.operation = test->operation;
  table.has_two_ranks = test->has_two_ranks;
  if (test->has_two_ranks) table.info.ranks = 2;
  const bool names_device = word_after(line.text, "# OSU ") != "MPI";
  table.default_memory = names_device ? Memory::gpu : Memory::host;
  // Version 5 says where a point-to-point test's buffers are, and 7.4 does not.
  const std::string_view version = word_after(line.text, " Test v");
  const bool is_recent = count_in(version.substr(0, version.find('.'))) >= 7;
  const bool has_choice =
      test->never_names_device || (names_device && traits_of(test->operation).point_to_point);
  table.hides_buffers = is_recent && has_choice;
  if (!table.hides_buffers && !test->never_names_device) table.info.memory = table.default_memory;
  return table;
}

// A name has several words, as in "Avg Latency(us)", and ends with its unit.
std::vector<std::string> osu_column_names(std::string_view header) {
  std::vector<std::string> names;
  std::string name;
  for (const std::string_view word : words_of(header.substr(1))) {
    if (word != "Validation") name += word;
    if (word == "Size" || word == "Iterations" || contains(word, "(us)") || contains(word, "/s"))
      names.push_back(std::exchange(name, {}));
  }
  return names;
}

void read_osu_header(Reader& reader, const Line& line, OsuTable& table) {
  if (table.info.line == 0) table.info.line = line.number;
  const std::vector<std::string> columns = osu_column_names(line.text);
  Names names(columns.begin(), columns.end());
  table.has_size = !names.empty() && names.front() == "Size";
  if (!table.has_size) names.insert(names.begin(), "Size");
  const auto rate =
      position_in(names, {"MB/s", "Bandwidth(MB/s)", "Bi-Bandwidth(MB/s)", "AvgBandwidth(MB/s)"});
  const auto result = rate ? rate : position_in(names, {"AvgLatency(us)", "Latency(us)"});
  if (!result) {
    skip_osu_table(reader, line, table,
                   "the table has no column of the mean latency or bandwidth of a blocking test");
    return;
  }
  table.columns = names.size();
  table.result = *result;
  table.message_rate = position_in(names, {"Messages/s"});
  table.is_rate = rate.has_value();
  table.is_validated = contains(line.text, "Validation");
}

// `sent` and `received` are H for the host, D for the device, or start with M for managed memory.
void set_osu_buffers(Reader& reader, const Line& line, std::string_view sent,
                     std::string_view received, OsuTable& table) {
  table.hides_buffers = false;
  table.info.memory = sent == "H" ? Memory::host : Memory::gpu;
  if (sent != received || (sent != "H" && sent != "D"))
    skip_osu_table(reader, line, table,
                   fmt::format("the run has {}, but collsim needs both buffers on the host or both "
                               "on the GPU",
                               in_quotes(fmt::format("{} {}", sent, received))));
}

// Such as "mpirun -np 2 ./osu_bw -d cuda D D", where a script has echoed it.
bool is_osu_command_with_buffers(std::string_view line) {
  if (!contains(line, "osu_")) return false;
  const Names words = words_of(line);
  const Names buffers{"H", "D", "M", "MD", "MH"};
  return words.size() > 2 && std::ranges::count(buffers, words.back()) > 0 &&
         std::ranges::count(buffers, words[words.size() - 2]) > 0;
}

// `command` is null if none came before the table's title.
void apply_osu_command(Reader& reader, const Line* command, OsuTable& table) {
  if (command == nullptr || !table.hides_buffers) return;
  const Names words = words_of(command->text);
  set_osu_buffers(reader, *command, words[words.size() - 2], words.back(), table);
}

void read_osu_setting(Reader& reader, const Line& line, OsuTable& table) {
  const std::string_view text = line.text;
  if (contains(text, "Send Buffer on")) {
    set_osu_buffers(reader, line, word_after(text, "Send Buffer on").substr(0, 1),
                    word_after(text, "Receive Buffer on").substr(0, 1), table);
  } else if (contains(text, "[ pairs:")) {
    if (const auto pairs = count_in(word_after(text, "pairs:")); pairs && *pairs <= max_ranks / 2)
      table.info.ranks = 2 * *pairs;
    if (const std::string_view window = word_after(text, "window size:");
        count_in(window) != bandwidth_window)
      skip_osu_table(reader, line, table,
                     fmt::format("the run's window is {} messages, but collsim simulates {}",
                                 printable(window), bandwidth_window));
  } else if (text.starts_with("# Datatype:")) {
    table.datatype = mpi_datatype(word_after(text, ":"));
  }
}

// The time of one message of one pair, from the rate of all.
double osu_message_seconds(const Job& job, const OsuTable& table, const std::vector<double>& row) {
  const int streams = job.operation == Operation::bisection ? job.ranks() : job.ranks() / 2;
  // Both columns have two decimals, so the larger number has more digits.
  if (table.message_rate && row[*table.message_rate] >= row[table.result])
    return streams / row[*table.message_rate];
  return streams * row[0] / (row[table.result] * 1e6);
}

// In a log of several tests, the hints describe the tests on many ranks. Two-rank tests use the
// first two nodes.
Hints hints_for_two_ranks(const Reader& reader) {
  Hints hints = reader.hints();
  const bool is_suite = std::ranges::any_of(reader.lines(), [](const Line& line) {
    const OsuTest* test = is_osu_title(line.text) ? osu_test(line.text) : nullptr;
    return test != nullptr && !test->has_two_ranks;
  });
  if (!is_suite) return hints;
  hints.ranks = hints.ranks_per_node = std::nullopt;
  if (hints.nodes > 2) hints.nodes = 2;
  return hints;
}

void read_osu_row(Reader& reader, const Line& line, const Hints& hints, OsuTable& table) {
  Names words = words_of(line.text);
  if (table.is_validated && std::ranges::count(words, "Fail") > 0)
    reader.refuse(line.number, "the run failed: OSU's validation found wrong values.");
  if (table.is_validated && std::erase(words, "Pass") == 0) {
    reader.leave_out(line);
    return;
  }
  // A barrier has no size. Only a last cell that is used needs its decimals.
  const Line cells{line.number, (table.has_size ? "" : "0 ") + join(words, " "), line.is_ended};
  const auto row = reader.numbers_on(cells, table.columns, table.columns <= 3 ? 2 : 0);
  if (!row) return;
  if (!line.is_ended && decimals_in(words.back()) < 2)
    reader.warn(line.number, "the last line has no newline, so the log may be cut off.");
  table.has_rows = true;

  Measurement result{.library = std::string(some_mpi), .timing = Timing::mean};
  result.job.memory = table.default_memory;
  result = reader.apply_hints(table.info, result, hints);
  if (table.hides_buffers && !hints.memory) {
    result.may_be_on_gpu = table.default_memory == Memory::host;
    if (!result.may_be_on_gpu)
      reader.warn_once(table.info.line,
                       "this OSU does not print where the buffers are, so both are taken to be on "
                       "the GPU (D D). Add @memory=gpu to confirm that, or @memory=host for H H.");
  }
  Job& job = result.job;
  const bool wants_rate =
      job.operation == Operation::bandwidth || job.operation == Operation::bisection;
  if (wants_rate != table.is_rate || table.has_size == (job.operation == Operation::barrier))
    reader.refuse(line.number, "the columns are not those of OSU's {}.", name_of(job.operation));
  job.datatype = reader.hints().datatype.value_or(
      table.datatype.value_or(traits_of(job.operation).reduces ? Datatype::f32 : Datatype::u8));
  if (job.operation == Operation::bisection) result.in_flight = bandwidth_window;
  reader.add(result, line.number, mpi_bytes(job, row->front()),
             table.is_rate ? osu_message_seconds(job, table, *row) : row->at(table.result) * 1e-6);
}

}  // namespace

bool marks_osu(std::string_view line) { return is_osu_title(line) || is_osu_header(line); }

void read_osu(Reader& reader) {
  const Hints pair_hints = hints_for_two_ranks(reader);
  OsuTable table;
  const Line* command = nullptr;
  const auto end_table = [&] {
    if (table.info.line != 0 && !table.has_rows && !table.is_skipped && !reader.log().rows.empty())
      reader.warn(table.info.line, "this run has no rows.");
  };
  for (const Line& line : reader.lines()) {
    if (!line.is_ended && line.text.starts_with('#')) {
      reader.warn_of_cut(line.number);
    } else if (is_osu_title(line.text)) {
      if (const std::string before = line.text.substr(0, line.text.find('#'));
          resembles_row(before))
        reader.leave_out({line.number, before});
      end_table();
      table = osu_table(reader, line);
      apply_osu_command(reader, std::exchange(command, nullptr), table);
    } else if (is_osu_command_with_buffers(line.text)) {
      command = &line;
    } else if (table.is_skipped) {
      continue;
    } else if (is_osu_header(line.text)) {
      read_osu_header(reader, line, table);
    } else if (!resembles_row(line.text)) {
      read_osu_setting(reader, line, table);
    } else if (table.columns > 0) {
      read_osu_row(reader, line, table.has_two_ranks ? pair_hints : reader.hints(), table);
    } else if (table.info.line != 0) {
      reader.warn_once(line.number, "rows with no column names above them are left out.");
    }
  }
  end_table();
}

}  // namespace collsim::logs
