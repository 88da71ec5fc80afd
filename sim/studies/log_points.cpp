#include "sim/studies/log_points.hpp"

#include <charconv>
#include <cmath>

#include "algorithms/formats/library_settings.hpp"
#include "sim/plan/selector.hpp"
#include "sim/point/summary.hpp"

namespace collsim::studies {
namespace {

// The fields that determine a prediction. Samples that agree in all of them share a point.
auto identity_of(Sample sample) {
  const logs::Measurement& row = *sample.row;
  const Job& job = row.job;
  return std::tie(job.operation, job.nodes, job.ranks_per_node, job.count, job.datatype, job.root,
                  job.memory, row.cyclic, row.library, row.algorithm, row.transport, row.timing,
                  row.queued_calls, row.gpus_per_thread, row.on_first_rank, row.in_flight,
                  row.is_cold, row.stride_block, job.in_place, row.nccl_buffers,
                  sample.log->nccl_version);
}

std::optional<Library> library_of(Sample sample, const System& system) {
  const std::string name = library_name_in(*sample.row, system);
  if (name.empty() || name == logs::bare_verbs) return std::nullopt;
  Library library = library_of(
      static_cast<Library::Name>(reading(
          "the library",
          [&] { return parse_name(name, library_names(), "one that collsim has a profile of"); })),
      system);
  if (const std::string_view version = nccl_version_like(sample.log->nccl_version);
      !version.empty() && system.find(param::nccl_version.key) == nullptr)
    library.nccl.minor_version = nccl_minor_version(version);
  library.nccl.buffers = sample.row->nccl_buffers.value_or(library.nccl.buffers);
  library.non_blocking =
      sample.row->in_flight > 1 && !traits_of(sample.row->job.operation).point_to_point;
  return library;
}

drivers::Selection selection_for(const plan::Selector& selector, const std::string& wanted,
                                 const Job& job, const detail::MachineSummary& machine) {
  if (lowercase(wanted) == "all") throw InputError("the algorithm is all, but a time is of one.");
  // A log of `sim` or `emu` names collsim's algorithm, and a library may use that name for another.
  if (selector.library && wanted != "auto") {
    drivers::Selection by_default = selector.select("auto", job, machine).front();
    if (by_default.variant.name() == wanted) return by_default;
  }
  return selector.select(wanted, job, machine).front();
}

}  // namespace

std::string_view nccl_version_like(std::string_view version) {
  const Names parts = split(version, '.');
  if (parts.size() < 2) return {};
  const auto number_in = [](std::string_view text) {
    int value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
  };
  const std::pair release{number_in(parts[0]), number_in(parts[1])};
  if (release < std::pair{2, 19}) return "2.18";
  if (release < std::pair{2, 23}) return "2.22";
  if (release < std::pair{2, 27}) return "2.26";
  const bool is_early_2_28 =
      release == std::pair{2, 28} && (parts.size() < 3 || number_in(parts[2]) < 3);
  if (release < std::pair{2, 28} || is_early_2_28) return "2.27";
  return release < std::pair{2, 30} ? "2.29" : "2.30";
}

std::string library_name_in(const logs::Measurement& row, const System& system) {
  if (row.library != logs::some_mpi) return row.library;
  const Choice name = system.get(param::mpi_name);
  return std::string(name == "auto" ? default_mpi : name);
}

LogPoints::LogPoints(const Cluster& cluster, const Registry& registry,
                     std::span<const Sample> samples, Effort effort)
    : cluster_(cluster), registry_(registry), effort_(effort) {
  std::map<decltype(identity_of({})), std::size_t> known;
  for (const Sample sample : samples) {
    const auto [entry, is_new] = known.try_emplace(identity_of(sample), points_.size());
    point_of_.push_back(entry->second);
    if (is_new)
      reading(fmt::format("{}:{}:", sample.log->name, sample.row->line),
              [&] { add_point(sample); });
  }
}

const LogPoints::CachedMachine& LogPoints::machine_for(const logs::Measurement& row) {
  const Job& job = row.job;
  const std::tuple key(job.nodes, job.ranks_per_node, job.memory, row.cyclic);
  if (const auto known = machines_.find(key); known != machines_.end()) return known->second;
  if (job.memory == Memory::gpu && job.ranks_per_node > cluster_.max_ranks_on_gpus()) {
    throw InputError(
        "the log's layout contradicts the system: it has {} with GPU buffers on each node, but a "
        "node of {} has {}.",
        counted(static_cast<std::size_t>(job.ranks_per_node), "rank"),
        printable(cluster_.system().name),
        counted(static_cast<std::size_t>(cluster_.gpus()), "GPU"));
  }
  CachedMachine& cached =
      machines_
          .emplace(key, reading("the log's layout contradicts the system:",
                                [&] {
                                  return CachedMachine{
                                      Machine(cluster_, {job.nodes, job.ranks_per_node})};
                                }))
          .first->second;
  cached.summary = sim::summarize(cached.machine, job.memory, row.cyclic);
  return cached;
}

void LogPoints::add_point(Sample sample) {
  const logs::Measurement& row = *sample.row;
  const System& system = cluster_.system();
  if (row.may_be_on_gpu && cluster_.gpus() > 0)
    throw InputError(
        "this OSU test prints the same for host and GPU buffers, and {} has GPUs.\n  Add "
        "memory=host or memory=gpu after the @ of the log's name.",
        printable(system.name));
  const CachedMachine& cached = machine_for(row);
  const plan::Selector selector{&registry_, library_of(sample, system)};
  Job job = row.job;
  job.offloads = cached.summary.offloads;
  const drivers::Selection selection = selection_for(selector, row.algorithm, job, cached.summary);

  std::optional<Transport> transport;
  if (!row.transport.empty()) {
    transport = static_cast<Transport>(reading("the transport", [&] {
      return parse_name(row.transport, transport_names(), "one that collsim has");
    }));
  }
  // A rooted call returns early on some ranks, so its pace takes more calls to settle.
  const int fewest_calls = traits_of(job.operation).rooted ? 6 : 2;
  const double each =
      std::max(estimate(selection.variant, job, cached.summary).value_or(Cost{}).messages,
               static_cast<double>(job.ranks()));
  const double affordable = effort_.method.is_exact()
                                ? HUGE_VAL
                                : std::max<double>(fewest_calls, effort_.queued_messages / each);
  const sim::RunOptions options{
      .timing = row.timing,
      .solver = effort_.method.solver,
      .is_cold = row.is_cold,
      .stride_block = row.stride_block,
      .overlap = {.in_flight = row.in_flight},
      .shortcuts = effort_.method.shortcuts,
      .on_bare_verbs = row.library == logs::bare_verbs,
      .times_first_rank = row.on_first_rank,
      .gpus_per_thread = row.gpus_per_thread,
      .timed_calls = row.queued_calls,
      .simulated_calls = static_cast<int>(std::min<double>(row.queued_calls, affordable))};
  points_.push_back(selector.point_for(selection, cached.machine, row.cyclic, options, transport));
  // A fit predicts a point many times, and must compare one algorithm with itself.
  points_.back().shortlist.clear();
  messages_.push_back(each * options.calls());
}

}  // namespace collsim::studies
