// SimGrid's time-independent traces.
#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "traces/formats/readers.hpp"
#include "traces/formats/simgrid_collectives.hpp"
#include "traces/replay/program.hpp"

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
  SimGridReader(int ranks, Reading& reading)
      : reading_(reading), ranks_(static_cast<std::size_t>(ranks)), collectives_(ranks) {
    reading.used_flops = true;
    graph_.is_mpi = true;
    graph_.groups = {whole_group("all", ranks)};
  }

  // A file of a list is for one rank only.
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
    for (Rank& rank : ranks_) {
      flush(rank);
      graph_.ranks.push_back(
          std::move(rank.program).finish(static_cast<int>(graph_.ranks.size()), rank.origin));
    }
    graph_.require_agreement();
    collectives_.complete(graph_);
    if (collectives_.has_uneven_reduce_scatter())
      reading_.warnings->emplace_back(
          "a reducescatter of unequal blocks is played with blocks of their mean size.");
    if (looks_tagless_.value_or(false)) {
      reading_.warnings->emplace_back(
          "each send is read as peer, tag and count, and is tiny. If this is an old trace of peer, "
          "count and datatype, put a tag of 0 after each peer.");
    }
    return std::move(graph_);
  }

 private:
  using Request = std::tuple<int, int, std::uint64_t>;  // sender, receiver and tag
  struct Rank {
    Origin origin;
    std::uint32_t line = 0;  // its latest
    Program program;
    // Those under way, for a wait that takes the oldest and for one that names its own.
    std::map<Step, Request> requests;
    std::set<std::pair<Request, Step>> named_requests;
    double flops = 0;  // held back, since there is no call between computations in a row
    Bytes usual_type = 1;
    bool is_final = false;
  };

  [[nodiscard]] int size() const { return static_cast<int>(ranks_.size()); }

  void flush(Rank& rank) const {
    if (rank.flops > 0)
      rank.program.then(computation(std::exchange(rank.flops, 0), reading_.flops, rank.line));
  }

  void act(Rank& rank, SimGridLine& line) {
    const std::string& action = line.action();
    if (action == "compute") {
      rank.flops += line.amount("the flops");
      // So that too much is refused at its line.
      computation(rank.flops, reading_.flops);
    } else if (action == "init") {
      rank.usual_type = line.left() > 0 ? sizeof(double) : 1;
      line.skip(line.left());
    } else if (action == "comm_size") {
      if (const std::uint64_t stated = line.count(); stated > ranks_.size())
        throw InputError("comm_size is {}, but the trace has only {}.", stated,
                         counted(ranks_.size(), "rank"));
    } else if (action == "comm_split" || action == "comm_dup" || action == "location") {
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
      for (const auto& [step, request] : std::exchange(rank.requests, {})) rank.program.wait(step);
      rank.named_requests.clear();
      line.skip(1);
    } else if (action == "sleep") {
      Errand pause = computation(line.amount("the seconds"), {1}, rank.line);
      pause.kind = Errand::pause;
      rank.program.then(pause);
    } else if (action == "finalize") {
      rank.is_final = true;
    } else if (const auto parsed = collectives_.parse(line, rank.usual_type)) {
      rank.program.then(rank.program.call(graph_, parsed->collective, rank.line));
      rank.flops = parsed->flops;
    } else {
      throw InputError("{} is not an action of SimGrid's traces.", in_quotes(action));
    }
  }

  static Errand message(const Rank& rank, Errand::Kind kind, int peer, std::uint64_t tag,
                        Bytes bytes) {
    if (kind == Errand::send && (peer == drivers::any_rank || tag == drivers::any_tag))
      throw InputError("only a receive may name any rank or any tag.");
    return {.amount = bytes, .tag = tag, .peer = peer, .line = rank.line, .kind = kind};
  }

  void transfer(Rank& rank, SimGridLine& line) {
    const bool is_send = line.action().ends_with("send");
    const int peer = line.peer(size());
    // Old traces have no tags.
    const std::uint64_t tag = line.left() == 1 ? 0 : line.tag();
    const std::uint64_t count = line.count(!is_send);
    constexpr std::uint64_t last_basic_type = 6;
    if (is_send)
      looks_tagless_ = looks_tagless_.value_or(true) && line.left() == 0 &&
                       count <= last_basic_type && tag > last_basic_type;
    Errand errand = message(rank, is_send ? Errand::send : Errand::receive, peer, tag,
                            bytes_in(count, line.type_size(rank.usual_type)));
    if (peer == SimGridLine::no_process) errand = {.line = rank.line};
    if (line.action().starts_with('i')) {
      const Request request{is_send ? line.rank() : peer, is_send ? peer : line.rank(), tag};
      const Step step = rank.program.start(errand);
      rank.requests.emplace(step, request);
      rank.named_requests.emplace(request, step);
    } else {
      rank.program.then(errand);
    }
  }

  void exchange(Rank& rank, SimGridLine& line) const {
    const std::uint64_t count = line.count();
    const int to = line.peer(size());
    line.count(true);
    const int from = line.peer(size());
    const Bytes bytes = bytes_in(count, line.type_size(rank.usual_type));
    line.type_size(rank.usual_type);
    std::vector<Step> halves;
    if (from != SimGridLine::no_process)
      halves.push_back(rank.program.start(message(rank, Errand::receive, from, 0, 0)));
    if (to != SimGridLine::no_process)
      halves.push_back(rank.program.start(message(rank, Errand::send, to, 0, bytes)));
    rank.program.wait_all(halves);
  }

  // Whether a test succeeds changes nothing: the wait for its request is then over at once.
  void await(Rank& rank, SimGridLine& line) const {
    auto found = rank.requests.begin();
    if (line.left() > 0) {
      const int from = line.peer(size());
      const int to = line.peer(size());
      const Request wanted{from, to, line.tag()};
      const auto named = rank.named_requests.lower_bound({wanted, 0});
      const bool is_there = named != rank.named_requests.end() && named->first == wanted;
      found = is_there ? rank.requests.find(named->second) : rank.requests.end();
    }
    if (line.action() == "test") {
      rank.program.then({.line = rank.line});
      return;
    }
    if (found == rank.requests.end())
      throw InputError("rank {} has no such isend or irecv to wait for.", line.rank());
    rank.program.wait(found->first);
    rank.named_requests.erase({found->second, found->first});
    rank.requests.erase(found);
  }

  void require_whole() const {
    const bool any_is_final = std::ranges::any_of(ranks_, &Rank::is_final);
    for (const Rank& rank : ranks_) {
      const auto number = &rank - ranks_.data();
      if (rank.line == 0) throw InputError("{}: rank {} has no line.", rank.origin.cite(0), number);
      if (any_is_final && !rank.is_final) {
        throw InputError("{}: rank {} ends here without finalize, so the trace is cut off.",
                         rank.origin.cite(rank.line), number);
      }
    }
    if (!any_is_final) {
      reading_.warnings->push_back(
          fmt::format("{} has no finalize; it may be cut off.", ranks_.front().origin.cite(0)));
    }
  }

  Reading& reading_;
  std::vector<Rank> ranks_;
  SimGridCollectives collectives_;
  Graph graph_;
  std::optional<bool> looks_tagless_;  // so of every send so far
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

Graph read_simgrid_trace(const std::string& path, Reading& reading) {
  // It is read twice, since only the number of ranks says where a list of counts ends.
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
  SimGridReader reader(static_cast<int>(has_line.size()), reading);
  reader.read(path, std::nullopt);
  return std::move(reader).finish();
}

Graph read_simgrid_list(Source& list, Reading& reading) {
  std::vector<std::string> paths;
  std::set<std::string> listed;
  while (const auto line = list.next_line()) {
    const std::string_view entry = trim(*line);
    if (entry.empty() || entry.starts_with('#')) continue;
    paths.push_back(locate(list, entry));
    if (!listed.insert(paths.back()).second)
      throw list.blame(InputError("the list has {} already.", in_quotes(entry)));
  }
  if (paths.size() == 1) return read_simgrid_trace(paths.front(), reading);
  SimGridReader reader(static_cast<int>(paths.size()), reading);
  for (std::size_t rank = 0; rank < paths.size(); ++rank)
    reader.read(paths[rank], static_cast<int>(rank));
  return std::move(reader).finish();
}

}  // namespace collsim::replay
