// nccl-tests logs. A row is printed in three pieces, and NCCL's debug lines may come between them.
#include <algorithm>
#include <array>

#include "traces/logs/nccl_run.hpp"

namespace collsim::logs {
namespace {

constexpr auto nccl_types = std::to_array<std::pair<std::string_view, Datatype>>({
    {"int8", Datatype::i8},
    {"uint8", Datatype::u8},
    {"int32", Datatype::i32},
    {"uint32", Datatype::u32},
    {"int64", Datatype::i64},
    {"uint64", Datatype::u64},
    {"half", Datatype::f16},
    {"bfloat16", Datatype::bf16},
    {"float", Datatype::f32},
    {"double", Datatype::f64},
    {"f8e4m3", Datatype::f8e4m3},
    {"f8e5m2", Datatype::f8e5m2},
    {"char", Datatype::i8},
    {"int", Datatype::i32},
});

constexpr auto nccl_ops = std::to_array<std::pair<std::string_view, std::optional<Op>>>({
    {"sum", Op::sum},
    {"prod", Op::prod},
    {"min", Op::min},
    {"max", Op::max},
    {"avg", Op::sum},
    {"mulsum", Op::sum},
    {"none", std::nullopt},
});

template <class Table>
const Table::value_type* nccl_entry(const Table& table, std::string_view name) {
  const auto* found = std::ranges::find(table, name, &Table::value_type::first);
  return found == table.end() ? nullptr : found;
}

bool is_nccl_header(std::string_view line) {
  return line.starts_with('#') && contains(line, " type ") && contains(line, " algbw ");
}

bool is_nccl_settings(std::string_view line) {
  return contains(line, "nThread ") && contains(line, " nGpus ");
}

bool is_nccl_failure(std::string_view line) {
  return contains(line, "Test NCCL failure") || contains(line, "Test CUDA failure") ||
         contains(line, "Test failure") || contains(line, "Test timeout");
}

bool is_nccl_check(std::string_view column) {
  return column == "#wrong" || column == "error" || column == "res";
}

bool is_nccl_figure(std::string_view word) { return word == "N/A" || number_in(word); }

// The text before ":pid:tid [device]" in an NCCL debug line. That text ends with the host's name.
std::optional<std::string_view> up_to_host(std::string_view line) {
  std::string_view text = trim(line.substr(0, line.find('[')));
  for (int id = 0; id < 2; ++id) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos || !is_digits(text.substr(colon + 1))) return std::nullopt;
    text = text.substr(0, colon);
  }
  return text;
}

// The cell at the start of a word such as "-1node7", for a host that no other line names.
std::string_view leading_cell(std::string_view word) {
  for (const auto& [name, type] : nccl_types) {
    if (word.starts_with(name)) return name;
  }
  for (const auto& [name, op] : nccl_ops) {
    if (word.starts_with(name)) return name;
  }
  if (word.starts_with("N/A")) return "N/A";
  if (word.starts_with("-1")) return "-1";
  if (word.size() >= 5 && word[1] == 'e' && (word[2] == '-' || word[2] == '+'))
    return word.substr(0, 5);
  return word.substr(0, word.starts_with('0') ? 1 : word.find_first_not_of("0123456789"));
}

// Where the header has each column that is used. Forks and options add others.
struct NcclColumns {
  std::optional<std::size_t> op{};
  std::optional<std::size_t> root{};
  // The out-of-place figures come first.
  std::size_t time = 0;
  std::size_t algbw = 0;
  std::size_t busbw = 0;
  std::size_t needed = 0;  // up to the last known column
};

// A row is recognised by its first three cells, so size, count and type must lead.
std::optional<NcclColumns> nccl_columns(const Names& names) {
  const auto time = position_in(names, {"time", "cputime"});
  const auto algbw = position_in(names, {"algbw"});
  const auto busbw = position_in(names, {"busbw"});
  if (position_in(names, {"size", "bytes"}) != 0U || position_in(names, {"count", "N"}) != 1U ||
      position_in(names, {"type"}) != 2U || !time || !algbw || !busbw)
    return std::nullopt;
  NcclColumns columns{
      position_in(names, {"redop", "op"}),
      position_in(names, {"root"}),
      *time,
      *algbw,
      *busbw,
      1 + std::max({*time, *algbw, *busbw, position_in(names, {"redop", "op"}).value_or(0),
                    position_in(names, {"root"}).value_or(0)})};
  for (std::size_t column = columns.needed; column < names.size(); ++column) {
    if (is_nccl_check(names[column]) || names[column] == "busbw") columns.needed = column + 1;
  }
  return columns;
}

class NcclParser {
 public:
  explicit NcclParser(Reader& reader) : reader_(reader) {
    for (const Line& line : reader.lines()) {
      const auto host = up_to_host(line.text);
      if (host && words_of(*host).size() == 1) hosts_.insert(*host);
    }
  }

  void read() {
    for (const Line& line : reader_.lines()) {
      read_notes(line);
      if (!read_frame(line) && !run_.columns.empty() && !run_.is_skipped) read_piece(line);
    }
    end_run(reader_.lines().back().number, false);
    if (failure_ != nullptr) reader_.note_crash(*failure_);
  }

 private:
  // Reads the information that can appear on any line, even inside a row.
  void read_notes(const Line& line) {
    const std::string_view text = line.text;
    std::string& version = reader_.log().nccl_version;
    if (const auto code = count_in(word_after(text, "nccl-library=")); code && version.empty()) {
      const int major = *code < 10000 ? 1000 : 10000;
      version = fmt::format("{}.{}.{}", *code / major, *code % major / 100, *code % 100);
    }
    if (const std::string_view word = word_after(text, "NCCL version "); version.empty())
      version = word.substr(0, word.find_first_not_of("0123456789."));
    if (contains(text, "NCCL INFO") && contains(text, "Init ") && line.is_ended)
      run_.info_ranks = std::max(run_.info_ranks, count_in(word_after(text, " nranks ")));
    if (word_after(text, "NCCL INFO Using network ") == "Socket") socket_line_ = line.number;
    if (text.starts_with("# Blocking Enabled")) run_.is_blocking = true;
    const bool is_ellipsis =
        text.size() < 40 && (contains(text, "...") || contains(text, "\u2026"));
    if (is_ellipsis && !run_.devices.empty() && run_.columns.empty()) run_.has_ellipsis = true;
    if (failure_ == nullptr && is_nccl_failure(text)) failure_ = &line;
  }

  // Reads a title, settings, device, header or closing line. Returns false for any other line.
  bool read_frame(const Line& line) {
    const std::string_view text = line.text;
    if (contains(text, "Out of bounds values")) {
      if (contains(text, "FAILED") || number_in(word_after(text, ":")) > 0)
        reader_.refuse(line.number, "the run failed with wrong values: {}", in_quotes(text));
      end_run(line.number, true);
      return true;
    }
    const bool is_title = contains(text, "Collective test starting:");
    const bool is_device = text.starts_with('#') && word_after(text, "#") == "Rank";
    if (!is_title && !is_device && !is_nccl_settings(text) && !is_nccl_header(text)) return false;
    if (!run_.columns.empty()) end_run(line.number, false);
    if (!line.is_ended) {
      reader_.warn_of_cut(line.number);
    } else if (is_title) {
      read_title(line);
    } else if (is_device) {
      read_device(line);
    } else if (is_nccl_header(text)) {
      read_header(line);
    } else {
      read_settings(line);
    }
    return true;
  }

  void read_title(const Line& line) {
    const std::string_view program = word_after(line.text, "starting:");
    run_ = {.operation = find_operation(program.substr(0, program.find("_perf")))};
    // The sizes of alltoallv_perf do not give its blocks.
    if (!run_.operation || traits_of(*run_.operation).varies)
      skip_run(line, fmt::format("{} is not a benchmark that collsim reads", in_quotes(program)));
  }

  void skip_run(const Line& line, const std::string& cause) {
    if (!std::exchange(run_.is_skipped, true)) reader_.skip_table(line.number, cause);
  }

  void read_settings(const Line& line) {
    const std::string_view rest = text_after(line.text, "warmup iters:");
    run_.devices.clear();
    run_.gpus_per_thread = count_in(word_after(line.text, "nGpus")).value_or(0);
    run_.calls = count_in(word_after(rest, "iters:")).value_or(run_.calls);
    if (count_in(word_after(rest, "agg iters:")) > 1)
      skip_run(line, "the run grouped its calls (agg iters), which collsim does not simulate");
  }

  void read_device(const Line& line) {
    const std::string_view text = line.text;
    if (count_in(word_after(text, " Group ")))
      skip_run(line, "the run split its ranks into groups, which collsim does not simulate");
    const std::string_view rank = word_after(text, "Rank");
    if (rank != "0" && !count_in(rank)) return;
    run_.devices[count_in(rank).value_or(0)] = {word_after(text, " on "),
                                                text_after(text, " device ")};
    if (const std::string_view model = text_after(text_after(text, " device "), "]");
        !model.empty())
      reader_.log().gpu_models.try_emplace(printable(model), line.number);
  }

  void read_header(const Line& line) {
    run_.header_line = line.number;
    run_.columns = words_of(std::string_view(line.text).substr(1));
    if (const auto columns = nccl_columns(run_.columns)) {
      columns_ = *columns;
    } else {
      skip_run(line, "the table does not have the columns of any nccl-tests that collsim knows");
    }
  }

  // The line's words, up to any message that broke into it.
  [[nodiscard]] Names own_words(std::string_view line) const {
    const auto text = up_to_host(line);
    if (!text) return words_of(line.substr(0, std::min(line.find('['), line.find("NCCL version"))));
    Names words = words_of(*text);
    if (words.size() <= 1) return {};
    std::string_view& last = words.back();
    std::size_t host = 0;
    while (host < last.size() && !hosts_.contains(last.substr(host))) ++host;
    last = host < last.size() ? last.substr(0, host) : leading_cell(last);
    if (last.empty()) words.pop_back();
    return words;
  }

  void read_piece(const Line& line) {
    const Names words = own_words(line.text);
    if (words.empty()) return;
    if (words.size() > 2 && is_digits(words[0]) && is_digits(words[1]) &&
        !is_nccl_figure(words[2])) {
      drop_row();
      row_line_ = line.number;
    } else if (cells_.empty() || words.size() < 3 ||
               !std::all_of(words.begin(), words.begin() + 3, is_nccl_figure)) {
      if (resembles_row(join(words, " "))) {
        drop_row();
        reader_.leave_out(line);
      }
      return;
    }
    cells_.insert(cells_.end(), words.begin(), words.end());
    is_row_ended_ = line.is_ended;
    // The old alltoall leaves its redop blank.
    if (cells_.size() > 3 && run_.columns[3] == "redop" && is_nccl_figure(cells_[3]))
      cells_.insert(cells_.begin() + 3, "none");
    if (cells_.size() < columns_.needed) return;
    if (const auto row = parsed_row()) {
      run_.rows.push_back(*row);
      cells_.clear();
    }
    drop_row();
  }

  void drop_row() {
    if (!cells_.empty()) reader_.leave_out({row_line_, join(cells_, " "), is_row_ended_});
    cells_.clear();
  }

  [[nodiscard]] std::optional<NcclRow> parsed_row() const {
    const Names& names = run_.columns;
    const auto* type = nccl_entry(nccl_types, cells_[2]);
    const auto* op = nccl_entry(nccl_ops, columns_.op ? cells_[*columns_.op] : "none");
    // A timestamp has two words.
    const std::size_t max_cells = names.size() + (run_.has_column("timestamp") ? 1 : 0);
    if (cells_.size() > max_cells || type == nullptr || op == nullptr) return std::nullopt;
    for (std::size_t column = 0; column < columns_.needed; ++column) {
      const Names numeric{"root", "time", "cputime", "algbw", "busbw"};
      if ((is_nccl_check(names[column]) || std::ranges::count(numeric, names[column]) > 0) &&
          !is_nccl_figure(cells_[column]))
        return std::nullopt;
    }
    const auto number = [&](std::size_t column) { return number_in(cells_[column]).value_or(0); };
    NcclRow row{.line = row_line_,
                .size = number(0),
                .count = number(1),
                .datatype = type->second,
                .op = op->second,
                .time = number(columns_.time),
                .algbw = number(columns_.algbw),
                .busbw = number(columns_.busbw)};
    if (columns_.root && is_digits(cells_[*columns_.root]))
      row.root = static_cast<int>(std::min<double>(number(*columns_.root), max_ranks));
    for (std::size_t column = 0, checks = 0; column < columns_.needed; ++column) {
      if (!is_nccl_check(names[column])) continue;
      (checks++ == 0 ? row.is_checked : row.is_checked_in_place) = cells_[column] != "N/A";
      if (names[column] == "#wrong" && number(column) != 0)
        reader_.refuse(row_line_, "the run failed: #wrong is {} at {} bytes.", cells_[column],
                       cells_[0]);
    }
    return row;
  }

  // The first release gave milliseconds and did not say so; its rates show the unit.
  [[nodiscard]] double time_unit(const NcclRow& fastest) const {
    if (!run_.has_column("res")) return 1e-6;
    return fastest.size / 1e9 > 3e-5 * fastest.algbw * fastest.time ? 1e-3 : 1e-6;
  }

  void add_rows() {
    TableInfo info = table_info_of(reader_, run_);
    const NcclRow& fastest = *std::ranges::max_element(run_.rows, {}, &NcclRow::algbw);
    const Job job = reader_.apply_hints(info, {}).job;
    check_layout(reader_, run_, job);
    if (socket_line_ != 0 && job.nodes > 1)
      reader_.log().software_networks.try_emplace("TCP", socket_line_);
    for (const NcclRow& row : run_.rows) {
      info.root = row.root;
      Measurement result;
      result.job.datatype = row.datatype;
      result.job.op = row.op.value_or(Op::sum);
      result.library = "nccl";
      result.timing = run_.is_blocking ? Timing::slowest : Timing::queued;
      result.queued_calls = run_.calls;
      result.gpus_per_thread = run_.gpus_per_thread;
      result.on_first_rank = !run_.has_column("#wrong");
      result = reader_.apply_hints(info, result);
      if (!run_.has_column("cputime")) {
        reader_.add(result, row.line, row.size, row.time * time_unit(fastest));
        continue;
      }
      reader_.warn_once(run_.header_line,
                        "cputime is only the time to launch a call. Times are taken from algbw, "
                        "and rows below 1 GB/s, where it has too few digits, are left out.");
      if (row.algbw >= 1) reader_.add(result, row.line, row.size, row.size / (row.algbw * 1e9));
    }
  }

  void end_run(int line, bool is_closed) {
    drop_row();
    if (!run_.rows.empty()) add_rows();
    const bool has_begun = run_.operation || !run_.devices.empty() || !run_.columns.empty();
    if (has_begun && !is_closed && !reader_.log().rows.empty()) reader_.warn_of_cut(line);
    run_ = {};
    socket_line_ = 0;
  }

  Reader& reader_;
  std::set<std::string_view> hosts_;
  const Line* failure_ = nullptr;
  NcclRun run_;
  NcclColumns columns_;
  int socket_line_ = 0;  // where NCCL says that it uses TCP
  // The row so far.
  Names cells_;
  int row_line_ = 0;
  bool is_row_ended_ = true;
};

}  // namespace

bool marks_nccl_tests(std::string_view line) {
  return is_nccl_header(line) || is_nccl_settings(line) || contains(line, "Test NCCL failure") ||
         contains(line, "Test CUDA failure") || contains(line, "Collective test starting:");
}

void read_nccl_tests(Reader& reader) { NcclParser(reader).read(); }

}  // namespace collsim::logs
