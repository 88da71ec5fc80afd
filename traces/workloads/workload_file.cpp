// A workload in YAML: one job, or several under `jobs`.
#include <algorithm>
#include <filesystem>

#include "traces/workloads/scenario.hpp"
#include "traces/workloads/section.hpp"

namespace collsim::replay {
namespace {

// The parts of a key after "jobs.NAME.", if it has that.
Names within_job(std::string_view key) {
  Names parts = split(key, '.');
  if (parts.front() == "jobs")
    parts.erase(parts.begin(), parts.begin() + std::min<std::ptrdiff_t>(2, std::ssize(parts)));
  return parts;
}

bool is_group(std::string_view key) {
  const Names parts = within_job(key);
  return parts.empty() || (parts.size() == 1 && (parts[0] == "training" || parts[0] == "halo"));
}

void check_key(const YamlKey& key) {
  if (is_group(key.key))
    throw InputError("{}: {} takes a map of keys.", key.source, printable(key.key));
  const Names parts = within_job(key.key);
  Names known{"training", "halo", "trace", "ranks", "groups"};
  if (!key.key.starts_with("jobs.")) known.insert(known.end(), {"jobs", "placement"});
  if (std::ranges::count(known, parts[0]) > 0) return;
  throw InputError("{}: {} is not a key of a workload.\n  Did you mean \"{}\"? There are {}.",
                   key.source, in_quotes(parts[0]), nearest(parts[0], known), join(known));
}

Graph read_named_trace(const std::string& path, const Section& section, ReadOptions& shared) {
  const auto beside = [&](const YamlKey& key) {
    return (std::filesystem::path(path).parent_path() / key.text).string();
  };
  ReadOptions own = shared;
  if (section.find("ranks") != nullptr) own.ranks = static_cast<int>(section.integer("ranks"));
  if (const YamlKey* groups = section.find("groups")) own.groups = beside(*groups);
  const YamlKey* trace = section.find("trace");
  if (trace == nullptr)
    throw InputError("{}: the job has no training, halo or trace.", section.source());
  Graph graph = open_trace(beside(*trace), own);
  section.require(section.find("ranks") == nullptr || own.ranks == graph.traits().ranks, "ranks",
                  fmt::format("but the trace has {}", graph.ranks.size()));
  shared.notes = own.notes;
  shared.used_flops |= own.used_flops;
  shared.used_tensor_flops |= own.used_tensor_flops;
  return graph;
}

std::unique_ptr<Workload> read_job(const std::string& path, const std::vector<YamlKey>& keys,
                                   const std::string& prefix, ReadOptions& options) {
  const auto kind_of = [](const YamlKey& key) {
    const Names parts = within_job(key.key);
    return parts.size() > 1 ? parts[0] : "trace";
  };
  const std::string_view kind = kind_of(keys.front());
  for (const YamlKey& key : keys) {
    if (kind_of(key) != kind) {
      throw InputError(
          "{}: a job is one of training, halo and trace, but this has {} and {}. Put each under "
          "`jobs`.",
          key.source, kind, kind_of(key));
    }
  }
  if (kind == "training") {
    options.used_tensor_flops = true;
    return make_training_step(keys, prefix + "training.", options);
  }
  if (kind != "halo")
    return std::make_unique<Graph>(
        read_named_trace(path, {keys, prefix, {"trace", "ranks", "groups"}}, options));
  options.used_flops = true;
  auto halo = std::make_unique<Graph>(make_halo_exchange(keys, prefix + "halo.", options));
  halo->flop_rate = options.flops;
  return halo;
}

}  // namespace

Scenario read_workload_file(const std::string& path, const std::string& yaml,
                            ReadOptions& options) {
  Scenario scenario;
  std::vector<std::pair<std::string, std::vector<YamlKey>>> jobs;  // "" for that at the top
  for (const YamlKey& key : read_yaml_keys(yaml, printable(path), is_group, check_key)) {
    if (key.key == "placement") {
      scenario.is_interleaved =
          Section({key}, "", {"placement"}).choice("placement", {"block", "interleaved"}, 0) == 1;
      continue;
    }
    const std::string name(key.key.starts_with("jobs.") ? split(key.key, '.')[1] : "");
    auto job = std::ranges::find(jobs, name, &decltype(jobs)::value_type::first);
    if (job == jobs.end()) job = jobs.insert(job, {name, {}});
    job->second.push_back(key);
  }
  if (jobs.empty())
    throw InputError("{} has no training, halo, trace or jobs with keys.", printable(path));
  if (jobs.size() > 1) {
    options.ranks.reset();
    options.default_ranks = 1;
  }
  int ranks = 0;
  for (const auto& [name, keys] : jobs) {
    if (name.empty() && jobs.size() > 1)
      throw InputError("{}: beside `jobs`, {} belongs under one of them.", keys.front().source,
                       printable(keys.front().key));
    scenario.jobs.push_back(
        {name.empty() ? path : name,
         read_job(path, keys, name.empty() ? "" : "jobs." + name + ".", options)});
    ranks += scenario.jobs.back().workload->traits().ranks;
    if (ranks > max_ranks_in_job)
      throw InputError("{}: with this job, {} ranks pass the limit of {}.", keys.front().source,
                       ranks, max_ranks_in_job);
  }
  return scenario;
}

}  // namespace collsim::replay
