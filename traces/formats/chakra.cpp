// Chakra execution traces, from PyTorch and for ASTRA-sim.
#include <algorithm>
#include <unordered_map>

#include "traces/formats/chakra_files.hpp"
#include "traces/formats/chakra_records.hpp"
#include "traces/formats/readers.hpp"

namespace collsim::replay {
namespace {

using Dependencies = std::vector<RankGraph::Dependency>;

// In PyTorch captures, control dependencies are the call stack and form cycles, so they are used
// only in old files with no data dependencies.
Dependencies dependencies_of(const std::vector<ChakraNode>& nodes, const Origin& origin) {
  std::unordered_map<std::uint64_t, Step> steps;
  for (const ChakraNode& node : nodes) {
    const auto [entry, is_new] = steps.try_emplace(node.id, static_cast<Step>(steps.size()));
    if (!is_new) {
      throw InputError("{}: record {} has the id {} already.", origin.cite(node.record),
                       nodes[entry->second].record, node.id);
    }
  }
  const bool has_data = std::ranges::any_of(
      nodes, [](const ChakraNode& node) { return !node.data_dependencies.empty(); });
  Dependencies order;
  for (Step step = 0; step < nodes.size(); ++step) {
    const ChakraNode& node = nodes[step];
    for (const std::uint64_t id : has_data ? node.data_dependencies : node.control_dependencies) {
      const auto found = steps.find(id);
      if (found == steps.end()) {
        throw InputError("{}: node {} depends on node {}, which the file lacks. It may be cut off.",
                         origin.cite(node.record), node.id, id);
      }
      order.push_back({step, StepEvent::end_of(found->second)});
    }
  }
  return order;
}

std::int64_t required(const std::optional<std::int64_t>& value, std::string_view name,
                      std::int64_t most) {
  if (!value) throw InputError("the node has no {}.", name);
  if (*value < 0 || *value > most)
    throw InputError("{} is {}, but must be from 0 to {}.", name, *value, most);
  return *value;
}

class ChakraReader {
 public:
  ChakraReader(std::vector<std::string> files, ReadOptions& options)
      : files_(std::move(files)),
        options_(options),
        ranks_(files_.size() == 1 ? options.ranks.value_or(options.default_ranks)
                                  : static_cast<int>(files_.size())) {
    // Traces converted from MSCCL have every rank send before it receives.
    graph_.buffers_sends = true;
    options.used_groups = true;
    if (options.groups) listed_ = read_group_file(*options.groups);
  }

  Graph read() && {
    for (const std::string& file : files_) read_rank({file, Origin::Unit::record});
    for (const auto& [name, number] : group_numbers_) resolve_group(name, graph_.groups[number]);
    if (is_replicated()) require_data_parallel();
    graph_.ranks.resize(static_cast<std::size_t>(ranks_), graph_.ranks.front());
    if (!is_replicated()) graph_.require_agreement();
    for (Collective& call : graph_.collectives) scale_to_group(call);
    if (ranks_ == 1 && !graph_.collectives.empty()) {
      if (!options_.ranks) require_no_listed_peers();
      warn(
          fmt::format("{} is replayed as the only rank, so its collectives move nothing. --ranks N "
                      "makes it stand for N.",
                      printable(files_.front())));
    }
    return std::move(graph_);
  }

 private:
  [[nodiscard]] bool is_replicated() const { return std::cmp_less(files_.size(), ranks_); }
  [[nodiscard]] int rank() const { return static_cast<int>(graph_.ranks.size()); }
  void warn(std::string text) const {
    if (std::ranges::count(*options_.warnings, text) == 0)
      options_.warnings->push_back(std::move(text));
  }

  void read_rank(const Origin& origin) {
    const std::vector<ChakraNode> nodes = read_chakra_records(origin);
    streams_.clear();
    ChakraNodesById by_id;
    for (const ChakraNode& node : nodes) by_id.emplace(node.id, &node);
    std::vector<TraceOp> steps;
    steps.reserve(nodes.size());
    const auto at_record = [&](const ChakraNode& node, const auto& read_node) {
      try {
        read_node();
      } catch (const InputError& error) {
        throw InputError("{}: {}", origin.cite(node.record), error.what());
      }
    };
    for (const ChakraNode& node : nodes)
      at_record(node, [&] { add_listed_groups(node.input_values, listed_); });
    for (const ChakraNode& node : nodes) {
      at_record(node, [&] { steps.push_back(op_for(node, by_id)); });
      steps.back().line = node.record;
    }
    Dependencies order = dependencies_of(nodes, origin);
    // A group's collectives share a stream, so each waits for the one before.
    std::map<std::uint32_t, Step> latest;
    for (const Step step : RankGraph(rank(), origin, steps, order).in_order()) {
      if (steps[step].kind != TraceOp::collective) continue;
      const auto [entry, is_first] =
          latest.try_emplace(graph_.collectives[steps[step].amount].group, step);
      if (is_first) continue;
      steps[step].tag = steps[entry->second].tag + 1;
      order.push_back({step, StepEvent::end_of(std::exchange(entry->second, step))});
    }
    graph_.ranks.push_back(
        std::make_shared<RankGraph>(rank(), origin, std::move(steps), std::move(order)));
  }

  TraceOp op_for(const ChakraNode& node, const ChakraNodesById& by_id) {
    // Captures mark the host's calls into the library as communication too.
    const bool is_wrapper = node.is_cpu_op.value_or(0) != 0 && !node.comm_size && !node.comm_type;
    if (node.type == ChakraNode::collective && !is_wrapper) return collective_for(node);
    if (node.type >= ChakraNode::send && !is_wrapper) return message_for(node, by_id);
    const Time duration = from_seconds(static_cast<double>(node.microseconds) * 1e-6);
    TraceOp op{.amount = static_cast<std::uint64_t>(
                   std::chrono::round<std::chrono::microseconds>(duration) / Time{1})};
    if (node.type != ChakraNode::compute) return op;
    if (node.microseconds == 0 && node.num_ops.value_or(0) > 0) {
      options_.used_tensor_flops = true;
      graph_.flop_rate = options_.tensor_flops;
      op = computation(static_cast<double>(node.num_ops.value_or(0)), options_.tensor_flops);
    }
    op.kind = TraceOp::compute;
    op.stream = stream_of(node);
    return op;
  }

  // Each host thread and each GPU stream gets its own stream number. Communication uses 0.
  std::uint8_t stream_of(const ChakraNode& node) {
    const bool on_host = node.is_cpu_op.value_or(0) != 0;
    const std::size_t number =
        streams_
            .try_emplace({on_host, (on_host ? node.tid : node.stream).value_or(0)},
                         streams_.size() + 1)
            .first->second;
    if (number > UINT8_MAX)
      throw InputError("the file passes the limit of {} threads and streams.", UINT8_MAX);
    return static_cast<std::uint8_t>(number);
  }

  // The job's ranks in the group of a send or a receive; empty for all.
  [[nodiscard]] std::vector<int> members_for(const ChakraNode& node) const {
    if (const auto found = listed_.find(node.pg_name); found != listed_.end()) return found->second;
    const bool has_smaller_groups = std::ranges::any_of(listed_, [&](const auto& group) {
      return !group.second.empty() && std::ssize(group.second) < ranks_;
    });
    // PyTorch names its default group 0.
    if (ranks_ <= 2 || node.pg_name == "0" || (node.pg_name.empty() && !has_smaller_groups))
      return {};
    if (node.pg_name.empty())
      throw InputError(
          "the node has no pg_name, so the process group that its peer is a rank of is not known.");
    throw InputError(
        "the node's peer is a rank of group {}, whose members nothing lists. Give them with "
        "--groups.",
        in_quotes(node.pg_name));
  }

  [[nodiscard]] std::int64_t peer_of(const ChakraNode& node, const ChakraNodesById& by_id) const {
    const bool is_send = node.type == ChakraNode::send;
    const std::string_view attribute = is_send ? "comm_dst" : "comm_src";
    if (const auto& stated = is_send ? node.comm_dst : node.comm_src)
      return required(stated, attribute, max_ranks_in_job);
    const std::vector<int> members = members_for(node);
    if (const auto named = peer_in_call_stack(node, by_id)) {
      if (members.empty()) return *named;
      if (*named < std::ssize(members)) return members[static_cast<std::size_t>(*named)];
      throw InputError("the node's peer is rank {} of group {}, which has only {}.", *named,
                       in_quotes(node.pg_name), counted(members.size(), "rank"));
    }
    if (members.size() == 2) return members[members.front() == rank() ? 1 : 0];
    if (members.empty() && ranks_ == 2) return 1 - rank();
    throw InputError(
        "the node has no {}, which Chakra's PyTorch converter does not write, and no call above it "
        "names its peer.\n  A batched send or receive, as of batch_isend_irecv, names none.",
        attribute);
  }

  [[nodiscard]] TraceOp message_for(const ChakraNode& node, const ChakraNodesById& by_id) const {
    if (is_replicated()) {
      throw InputError("a capture with sends and receives cannot stand for other ranks.");
    }
    const bool is_send = node.type == ChakraNode::send;
    const std::int64_t peer = peer_of(node, by_id);
    if (peer >= ranks_)
      throw InputError("rank {} names rank {}, whose file is missing.", rank(), peer);
    return {.amount = static_cast<Bytes>(required(node.comm_size, "comm_size", largest_size)),
            .tag = static_cast<std::uint64_t>(
                required(node.comm_tag.value_or(0), "comm_tag", INT64_MAX)),
            .peer = static_cast<std::int32_t>(peer),
            .kind = is_send ? TraceOp::send : TraceOp::receive};
  }

  TraceOp collective_for(const ChakraNode& node) {
    using enum Operation;
    constexpr std::array operations{allreduce, reduce,   allgather,      gather,         scatter,
                                    bcast,     alltoall, reduce_scatter, reduce_scatter, barrier};
    Collective call{.operation = operations[static_cast<std::size_t>(
                        required(node.comm_type, "comm_type", operations.size() - 1))]};
    if (call.operation != barrier)
      call.bytes = static_cast<Bytes>(required(node.comm_size, "comm_size", largest_size));
    if (node.skips_a_dimension && node.pg_name.empty()) {
      throw InputError(
          "involved_dim leaves out a dimension of ASTRA-sim's network, whose shape the trace "
          "lacks, "
          "so the collective's ranks are not known. Give the node a pg_name.");
    }
    const auto [entry, is_new] =
        group_numbers_.try_emplace(node.pg_name, static_cast<std::uint32_t>(graph_.groups.size()));
    if (is_new) graph_.groups.push_back({node.pg_name.empty() ? "all" : node.pg_name, {}});
    call.group = entry->second;
    std::vector<int>& callers = graph_.groups[call.group].members;
    if (callers.empty() || callers.back() != rank()) callers.push_back(rank());
    return {.amount = graph_.number_of(call), .kind = TraceOp::collective};
  }

  // A group with no listed members consists of the ranks that call collectives in it.
  void resolve_group(const std::string& name, Group& group) const {
    const auto found = listed_.find(name);
    const bool is_listed = found != listed_.end();
    if (files_.size() == 1 || name.empty() || (is_listed && found->second.empty())) {
      group = whole_group(group.name, ranks_);
    } else if (is_listed) {
      group.members = found->second;
      if (const int last = std::ranges::max(group.members); last >= ranks_) {
        throw InputError("{}: group {} has rank {}, whose file is missing.",
                         printable(files_.front()), in_quotes(name), last);
      }
    } else if (options_.groups) {
      throw InputError("{} lacks group {}, which {} uses.", printable(*options_.groups),
                       in_quotes(name),
                       printable(files_[static_cast<std::size_t>(group.members.front())]));
    } else if (std::cmp_less(group.members.size(), ranks_)) {
      warn(
          "nothing lists the members of some process groups, so each has only the ranks that call "
          "in it. With --groups, a rank that lacks its calls would be noticed.");
    }
  }

  void require_no_listed_peers() const {
    for (const auto& [name, members] : listed_) {
      if (members.size() <= 1) continue;
      throw InputError(
          "{0} is the only file, but its group {1} has {2} ranks.\n  Add the other ranks' files, "
          "or "
          "let it stand for them with --ranks {2}.",
          printable(files_.front()), in_quotes(name), members.size());
    }
  }

  // One file can stand for all ranks only if every group that it uses spans all ranks.
  void require_data_parallel() const {
    const std::string file = printable(files_.front());
    const auto span_of = [](const std::vector<int>& members) {
      return members.empty() ? SIZE_MAX : members.size();
    };
    std::size_t widest = 0;
    for (const auto& [name, members] : listed_) widest = std::max(widest, span_of(members));
    for (const auto& [name, number] : group_numbers_) {
      const auto found = listed_.find(name);
      if (found == listed_.end() && !name.empty() && graph_.groups.size() > 1) {
        throw InputError(
            "{0} calls in several groups, and nothing lists the members of {1}, so it cannot stand "
            "for all ranks.\n  If that group has them all, say so with --groups and {{{1}: []}}.",
            file, in_quotes(name));
      }
      if (found == listed_.end() || span_of(found->second) == widest) continue;
      throw InputError(
          "{} calls in group {}, which has only some of the ranks, so it cannot stand for all.",
          file, in_quotes(name));
    }
    if (graph_.groups.size() > 1 || options_.groups)
      warn(fmt::format("as {} stands for all {} ranks, every process group spans them all.", file,
                       ranks_));
  }

  // comm_size is a rank's input, which for gather and allgather is only that rank's block.
  void scale_to_group(Collective& call) const {
    if (call.operation != Operation::allgather && call.operation != Operation::gather) return;
    const std::size_t members = graph_.groups[call.group].members.size();
    if (call.bytes > largest_size / members) {
      throw InputError("{}: {} of {} B from each of {} ranks passes the limit of {}.",
                       printable(files_.front()), name_of(call.operation), call.bytes, members,
                       format_size(largest_size));
    }
    call.bytes *= members;
  }

  std::vector<std::string> files_;
  ReadOptions& options_;
  int ranks_;
  Graph graph_;
  ProcessGroups listed_;
  std::map<std::string, std::uint32_t> group_numbers_;
  std::map<std::pair<bool, std::int64_t>, std::size_t> streams_;
};

}  // namespace

Graph read_chakra(std::vector<std::string> files, ReadOptions& options) {
  return ChakraReader(std::move(files), options).read();
}

}  // namespace collsim::replay
