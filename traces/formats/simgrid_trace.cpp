// SimGrid's time-independent traces.
#include <algorithm>
#include <filesystem>
#include <set>

#include "traces/formats/readers.hpp"
#include "traces/formats/simgrid_collectives.hpp"
#include "traces/formats/simgrid_peers.hpp"
#include "traces/formats/simgrid_rate.hpp"
#include "traces/formats/simgrid_requests.hpp"

namespace collsim::replay {
namespace {

void for_each_line(Source& source, const auto& visit) {
  while (const auto text = source.next_line()) {
    try {
      if (std::optional<SimGridLine> line = SimGridLine::parse(*text)) visit(*line);
    } catch (const InputError& error) {
      throw source.blame(error);
    }
  }
}

class SimGridReader {
 public:
  SimGridReader(int ranks, const std::vector<std::string>& paths, ReadOptions& options)
      : options_(options),
        is_recorded_(has_smpi_name(paths.front())),
        rate_(computation_rate(paths, options)),
        ranks_(static_cast<std::size_t>(ranks)),
        collectives_(ranks, is_recorded_),
        peers_(ranks) {
    options.used_flops = true;
    graph_.is_mpi = true;
    graph_.groups = {whole_group("all", ranks)};
  }

  // `only` is the rank that a list assigns to this file.
  void read(const std::string& path, std::optional<int> only) {
    Source source(path);
    for (int rank = only.value_or(0); rank <= only.value_or(size() - 1); ++rank)
      ranks_[static_cast<std::size_t>(rank)].origin.file = path;
    for_each_line(source, [&](SimGridLine& line) {
      if (line.rank() >= size() || line.rank() != only.value_or(line.rank())) {
        throw InputError("the line is of rank {}, but the list has this file for rank {}.",
                         line.rank(), only.value_or(0));
      }
      Rank& rank = ranks_[static_cast<std::size_t>(line.rank())];
      if (rank.is_final) throw InputError("rank {} goes on after its finalize.", line.rank());
      rank.line = source.line();
      act(rank, line);
      line.require_end();
    });
  }

  Graph finish() && {
    require_whole();
    if (looks_tagless_.value_or(false)) {
      throw InputError(
          "{}: every send could be of peer, tag and a tiny count, or of peer, count and datatype "
          "as "
          "in old traces.\n  Write all four: peer, tag, count and datatype.",
          ranks_.front().origin.cite(0));
    }
    for (int number = 0; Rank & rank : ranks_) {
      flush(rank);
      rank.requests.complete_by_tests(rank.program);
      peers_.resolve(number, rank.origin, rank.program);
      graph_.ranks.push_back(std::move(rank.program).finish(number++, rank.origin));
    }
    try {
      graph_.require_agreement();
    } catch (const InputError& error) {
      throw InputError("{}\n  They may have called it on different communicators.{}", error.what(),
                       no_communicators);
    }
    collectives_.complete(graph_);
    add_notes();
    return std::move(graph_);
  }

 private:
  using Request = SimGridRequests::Key;
  struct Rank {
    Origin origin;
    std::uint32_t line = 0;  // the last line read
    Program program;
    SimGridRequests requests;
    double flops = 0;  // accumulated over consecutive computations
    Bytes default_type = 1;
    bool may_use_sub_communicator = false;
    bool is_final = false;
  };

  [[nodiscard]] int size() const { return static_cast<int>(ranks_.size()); }

  void add_notes() const {
    const auto note = [&](std::string text) {
      if (std::ranges::count(options_.notes, text) == 0) options_.notes.push_back(std::move(text));
    };
    if (graph_.flop_rate)
      note(
          fmt::format("computation runs at {:g} flop/s, {}.", rate_.rate.per_second, rate_.origin));
    if (!graph_.collectives.empty())
      note(
          "a SimGrid trace names no communicators, so every collective is played on all ranks. If "
          "the program called any on a sub-communicator, this time is not the program's.");
    if (collectives_.has_uneven_reduce_scatter())
      note("a reducescatter of unequal blocks is played as a reduce and then a scatterv.");
  }

  void flush(Rank& rank) {
    if (rank.flops <= 0) return;
    graph_.flop_rate = rate_.rate;
    rank.program.then(computation(std::exchange(rank.flops, 0), rate_.rate, rank.line));
  }

  void act(Rank& rank, SimGridLine& line) {
    const std::string& action = line.action();
    if (action == "compute") {
      rank.flops += line.amount("the flops");
      // Called only to report an overlong computation at its own line.
      computation(rank.flops, rate_.rate);
    } else if (action == "init") {
      rank.default_type = line.left() > 0 ? sizeof(double) : 1;
      line.skip(line.left());
    } else if (action == "comm_size") {
      const std::uint64_t stated = line.count();
      if (stated > ranks_.size())
        throw InputError("comm_size is {}, but the trace has only {}.", stated,
                         counted(ranks_.size(), "rank"));
      rank.may_use_sub_communicator = stated < ranks_.size();
    } else if (action == "comm_split" || action == "comm_dup" || action == "location") {
      rank.may_use_sub_communicator |= action == "comm_split";
      line.skip(line.left());
    } else {
      flush(rank);
      communicate(rank, line);
    }
  }

  void communicate(Rank& rank, SimGridLine& line) {
    const std::string& action = line.action();
    if (action == "send" || action == "isend" || action == "recv" || action == "irecv") {
      transfer(rank, line);
    } else if (action == "sendrecv") {
      exchange(rank, line);
    } else if (action == "wait" || action == "test") {
      await(rank, line);
    } else if (action == "waitall") {
      std::vector<Step> steps =
          rank.requests.take_all(line.left() > 0 ? std::optional(line.count()) : std::nullopt);
      rank.program.wait_all(steps);
    } else if (action == "sleep") {
      TraceOp pause = computation(line.amount("the seconds"), {1}, rank.line);
      pause.kind = TraceOp::pause;
      rank.program.then(pause);
    } else if (action == "finalize") {
      rank.is_final = true;
    } else {
      call_collective(rank, line);
    }
  }

  static Request request_for(Operation operation) {
    const Operation tagged = operation == Operation::exscan ? Operation::scan : operation;
    // No message has this sender and receiver.
    return {INT32_MIN, INT32_MIN, static_cast<std::uint64_t>(tagged)};
  }

  void call_collective(Rank& rank, SimGridLine& line) {
    const std::string_view action = line.action();
    const bool is_non_blocking = action.starts_with('i');
    const auto operation = SimGridCollectives::operation_of(action.substr(is_non_blocking ? 1 : 0));
    if (!operation)
      throw InputError("{} is not an action that collsim or SimGrid replays.", in_quotes(action));
    if (rank.may_use_sub_communicator)
      throw InputError(
          "{} follows a comm_split or a comm_size below {}, so it may run on a sub-communicator.{}",
          action, size(), no_communicators);
    const auto parsed = collectives_.parse(*operation, line, rank.default_type);
    Program& program = rank.program;
    Step last = program.start(program.call(graph_, parsed.collective, rank.line));
    if (parsed.second) {
      const Program::Position started = program.position();
      program.wait(last);
      last = program.then(program.call(graph_, *parsed.second, rank.line));
      program.position() = started;
    }
    if (is_non_blocking) {
      rank.requests.add(request_for(*operation), last);
    } else {
      program.wait(last);
    }
    rank.flops = parsed.flops;
  }

  static TraceOp message(const Rank& rank, TraceOp::Kind kind, int peer, std::uint64_t tag,
                         Bytes bytes) {
    if (kind == TraceOp::send && (peer == drivers::any_rank || tag == drivers::any_tag))
      throw InputError("only a receive may name any rank or any tag.");
    return {.amount = bytes, .tag = tag, .peer = peer, .line = rank.line, .kind = kind};
  }

  void transfer(Rank& rank, SimGridLine& line) {
    const bool is_send = line.action().ends_with("send");
    const int written = line.peer(size());
    // Old traces have no tags.
    const std::uint64_t tag = line.left() == 1 ? 0 : line.tag();
    const std::uint64_t count = line.count(!is_send);
    constexpr std::uint64_t last_basic_type = 6;
    if (is_send)
      looks_tagless_ = looks_tagless_.value_or(true) && line.left() == 0 &&
                       count <= last_basic_type && tag > last_basic_type;
    const int peer = is_send ? destination(written) : source(written);
    const Bytes type = line.type_size(rank.default_type);
    TraceOp op{.line = rank.line};
    if (peer != SimGridLine::no_process)
      op = message(rank, is_send ? TraceOp::send : TraceOp::receive, peer, tag,
                   bytes_in(count, type));
    const bool is_non_blocking = line.action().starts_with('i');
    const Step step = is_non_blocking ? rank.program.start(op) : rank.program.then(op);
    if (is_non_blocking) {
      rank.requests.add(is_send ? Request{line.rank(), peer, tag} : Request{peer, line.rank(), tag},
                        step);
    }
    // SMPI records no blocking receive from MPI_PROC_NULL, so only an irecv is in doubt.
    if (is_non_blocking && !is_send && written == SimGridLine::undefined) {
      peers_.add_undefined_receive(line.rank(), step);
    } else if (peer != SimGridLine::no_process) {
      peers_.count(line.rank(), op);
    }
  }

  static int destination(int peer) {
    return peer == SimGridLine::undefined ? SimGridLine::no_process : peer;
  }
  static int source(int peer) { return peer == SimGridLine::undefined ? drivers::any_rank : peer; }

  void exchange(Rank& rank, SimGridLine& line) {
    const std::uint64_t count = line.count();
    const int to = destination(line.peer(size()));
    line.count(true);
    const int from = source(line.peer(size()));
    const Bytes bytes = bytes_in(count, line.type_size(rank.default_type));
    line.type_size(rank.default_type);
    std::vector<Step> halves;
    const auto start = [&](const TraceOp& half) {
      peers_.count_exchange(line.rank(), half);
      halves.push_back(rank.program.start(half));
    };
    if (from != SimGridLine::no_process) start(message(rank, TraceOp::receive, from, 0, 0));
    if (to != SimGridLine::no_process) start(message(rank, TraceOp::send, to, 0, bytes));
    rank.program.wait_all(halves);
  }

  // The request that a wait or a test names, or else the oldest.
  std::optional<Request> request_on(const Rank& rank, SimGridLine& line) const {
    if (line.left() == 0) return rank.requests.oldest();
    const int from = line.peer(size());
    const int to = line.peer(size());
    const std::uint64_t tag = line.tag();
    const auto operation = SimGridCollectives::operation_of_tag(tag);
    if (!operation || !rank.requests.has(request_for(*operation)))
      return Request{source(from), destination(to), tag};
    // For a collective, SMPI writes the caller's rank in its communicator, less one.
    const int in_communicator = from == SimGridLine::undefined ? 0 : from + 1;
    if (in_communicator != line.rank() && from != line.rank())
      throw InputError(
          "rank {} waits for a collective in which it is rank {}, so that ran on a "
          "sub-communicator.{}",
          line.rank(), in_communicator, no_communicators);
    return request_for(*operation);
  }

  void await(Rank& rank, SimGridLine& line) const {
    const std::optional<Request> request = request_on(rank, line);
    if (line.action() == "test") {
      const Step test = rank.program.then({.line = rank.line});
      if (request) rank.requests.note_test(*request, test);
    } else if (request && rank.requests.has(*request)) {
      rank.program.wait(rank.requests.take(*request));
    } else {
      throw InputError("rank {} has no such isend, irecv or collective to wait for.", line.rank());
    }
  }

  void require_whole() const {
    // SMPI always records a finalize.
    const bool any_is_final = is_recorded_ || std::ranges::any_of(ranks_, &Rank::is_final);
    for (const Rank& rank : ranks_) {
      const auto number = &rank - ranks_.data();
      if (rank.line == 0) throw InputError("{}: rank {} has no line.", rank.origin.cite(0), number);
      if (any_is_final && !rank.is_final) {
        throw InputError("{}: rank {} ends here without finalize, so the trace is cut off.",
                         rank.origin.cite(rank.line), number);
      }
    }
    if (!any_is_final) {
      options_.warnings->push_back(
          fmt::format("{} has no finalize; it may be cut off.", ranks_.front().origin.cite(0)));
    }
  }

  ReadOptions& options_;
  bool is_recorded_;
  ComputationRate rate_;
  std::vector<Rank> ranks_;
  SimGridCollectives collectives_;
  SimGridPeers peers_;
  Graph graph_;
  std::optional<bool> looks_tagless_;  // true if every send so far could lack a tag
};

// Beside the list, or else in the working directory, where SimGrid looks.
std::string locate(const Source& list, std::string_view entry) {
  namespace fs = std::filesystem;
  std::error_code absent;
  for (const fs::path& path : {fs::path(list.path()).parent_path() / entry, fs::path(entry)}) {
    if (fs::exists(path, absent)) return path;
  }
  throw InputError("{}:{}: the trace {} is missing.", printable(list.path()), list.line(),
                   in_quotes(entry));
}

}  // namespace

Graph read_simgrid_trace(const std::string& path, ReadOptions& options) {
  // The file is read twice, since the number of ranks is needed to parse lists of counts.
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent))
    throw InputError("{}: a SimGrid trace must be a file, not a pipe.", printable(path));
  std::vector<bool> has_line(1);
  Source source(path);
  for_each_line(source, [&](const SimGridLine& line) {
    const auto rank = static_cast<std::size_t>(line.rank());
    if (rank >= has_line.size()) has_line.resize(rank + 1);
    has_line[rank] = true;
  });
  for (std::size_t rank = 0; rank < has_line.size(); ++rank) {
    if (has_line[rank]) continue;
    throw InputError("{}: rank {} has no line. Of a file for each rank, name the list.",
                     printable(path), rank);
  }
  SimGridReader reader(static_cast<int>(has_line.size()), {path}, options);
  reader.read(path, std::nullopt);
  return std::move(reader).finish();
}

Graph read_simgrid_list(Source& list, ReadOptions& options) {
  std::vector<std::string> paths;
  std::set<std::string> listed;
  while (const auto line = list.next_line()) {
    const std::string_view entry = trim(*line);
    if (entry.empty() || entry.starts_with('#')) continue;
    paths.push_back(locate(list, entry));
    if (!listed.insert(paths.back()).second)
      throw list.blame(InputError("the list has {} already.", in_quotes(entry)));
  }
  if (paths.size() == 1) return read_simgrid_trace(paths.front(), options);
  SimGridReader reader(static_cast<int>(paths.size()), paths, options);
  for (std::size_t rank = 0; rank < paths.size(); ++rank)
    reader.read(paths[rank], static_cast<int>(rank));
  return std::move(reader).finish();
}

}  // namespace collsim::replay
