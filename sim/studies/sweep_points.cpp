#include "sim/studies/sweep_points.hpp"

#include <set>

#include "models/base/hash.hpp"
#include "models/base/input_file.hpp"
#include "models/system/system_file.hpp"
#include "sim/plan/catalogue.hpp"
#include "sim/plan/job_placement.hpp"
#include "sim/plan/request_text.hpp"
#include "sim/plan/system_setup.hpp"
#include "sim/studies/sweep_fingerprint.hpp"
#include "traces/workloads/scenario.hpp"
#include "traces/workloads/training_spec.hpp"

namespace collsim::studies {
namespace {

using Points = std::vector<SweepPoint>;

void require_few_points(std::size_t points) {
  constexpr std::size_t most = 100'000;
  if (points > most) throw InputError("the study passes the limit of {} points.", most);
}

// Replaces each point by a copy for each value.
void vary(Points& points, const auto& values, const auto& apply) {
  require_few_points(points.size() * values.size());
  for (const SweepPoint& earlier : std::exchange(points, {})) {
    for (const auto& value : values) apply(points.emplace_back(earlier), value);
  }
}

class StudyExpander {
 public:
  StudyExpander(const Study& study, const Diagnostics& diagnostics)
      : study_(study), diagnostics_(diagnostics) {}

  Points run() && {
    Points points{with_singles()};
    vary(points, items("system"), [](SweepPoint& point, const std::string& system) {
      point.request.system.name = system;
      point.coordinates.push_back({"system", system});
    });
    for (const auto& setting : study_.settings) {
      vary(points, setting.second.items, [&](SweepPoint& point, const std::string& value) {
        point.request.system.overrides.push_back(setting.first + "=" + value);
        point.coordinates.push_back({setting.first, value});
      });
    }
    const std::size_t machines = points.size();
    const std::vector<Subject> subjects = list_subjects();
    const std::vector<int> nodes = counts("node", plan::Steps::doubling, 0);
    const std::vector<int> seeds = counts("seed", plan::Steps::by_one, 1);
    require_few_points(machines * subjects.size());  // so that the next product cannot overflow
    require_few_points(machines * subjects.size() * nodes.size() * seeds.size());
    for (SweepPoint& point : points) open_system(point);
    vary(points, subjects, [](SweepPoint& point, const Subject& subject) { subject.apply(point); });
    for (const auto& setting : study_.training) {
      vary(points, setting.second.items, [&](SweepPoint& point, const std::string& value) {
        point.training_keys.push_back({setting.first, value, setting.second.source});
        point.coordinates.push_back({setting.first, value});
        point.fingerprint = hash_text(hash_text(point.fingerprint, setting.first), value);
      });
    }
    vary(points, nodes, [](SweepPoint& point, int count) {
      if (count > 0) point.request.job.nodes = {count};
      point.coordinates.push_back({"nodes", count > 0 ? plan::Value(count) : plan::Value()});
      point.fingerprint = hash_mix(point.fingerprint, static_cast<std::uint64_t>(count));
    });
    vary(points, seeds, [](SweepPoint& point, int seed) {
      point.request.job.seed = static_cast<std::uint64_t>(seed);
      point.coordinates.push_back({"seed", seed});
      point.fingerprint = hash_mix(point.fingerprint, static_cast<std::uint64_t>(seed));
    });
    return points;
  }

 private:
  // What a point runs: an operation at one size, or a workload, with one algorithm.
  struct Subject {
    std::optional<Operation> operation{};
    std::optional<Bytes> size{};
    std::string workload{};
    std::string algorithm{};
    std::uint64_t fingerprint = 0;

    void apply(SweepPoint& point) const {
      if (operation) point.request.calls.operations = {*operation};
      if (size) point.request.calls.sizes = {*size};
      point.workload = workload;
      point.request.algorithms.name = algorithm;
      point.coordinates.insert(
          point.coordinates.end(),
          {{"operation", operation ? plan::Value(std::string(name_of(*operation))) : plan::Value()},
           {"workload", workload.empty() ? plan::Value() : plan::Value(workload)},
           {"asked", algorithm},
           {"size", size ? plan::Value(*size) : plan::Value()}});
      point.fingerprint = hash_mix(point.fingerprint, fingerprint);
    }
  };

  [[nodiscard]] std::vector<std::string> items(std::string_view key) const {
    const auto found = study_.lists.find(key);
    return found == study_.lists.end() ? std::vector<std::string>{} : found->second.items;
  }
  // Puts the key's line in front of a complaint.
  // NOLINTNEXTLINE(modernize-use-nodiscard): some callers only check
  auto at(std::string_view key, const auto& parse) const {
    return reading(study_.lists.find(key)->second.source + ":", parse);
  }

  [[nodiscard]] std::vector<int> counts(std::string_view key, plan::Steps steps, int usual) const {
    std::vector<int> all;
    for (const std::string& item : items(key)) {
      std::ranges::copy(at(key,
                           [&] {
                             return plan::parse_counts(std::string(key) + "s", item,
                                                       max_ranks_in_job, steps);
                           }),
                        std::back_inserter(all));
      at(key, [&] { require_few_points(all.size()); });
    }
    return all.empty() ? std::vector{usual} : all;
  }

  // A point with the study's single values, which all points share.
  SweepPoint with_singles() {
    SweepPoint point{.fingerprint = hash_text(0, build_id())};
    plan::CollectiveRequest& request = point.request;
    const auto take = [&](std::string_view key, auto& field, const auto& parse) {
      for (const std::string& item : items(key)) {
        const std::uint64_t files =
            file_hashes_.of_inputs([&] { field = at(key, [&] { return parse(item); }); });
        point.fingerprint =
            hash_mix(hash_text(point.fingerprint, key), files != 0 ? files : hash_text(0, item));
      }
    };
    const auto choose = [&]<class Enum>(std::string_view key, auto& field, Enum /*type*/,
                                        const Names& names) {
      take(key, field, [&](const std::string& text) {
        return plan::parse_choice<Enum>(key, text, names, "one of its choices");
      });
    };
    take("ranks_per_node", request.job.ranks_per_node, [](const std::string& text) {
      return plan::parse_count("ranks_per_node", text, 1, max_ranks_per_node);
    });
    take("library", request.system.library, plan::parse_library);
    take("datatype", request.calls.datatype, plan::parse_datatype);
    take("flops", point.flops, [](const std::string& text) {
      return reading("flops", [&] { return parse_flop_rate(text); });
    });
    take("placement", request.job.placement, [](const std::string& text) {
      plan::Placement placement = plan::parse_placement("placement", text);
      if (placement.kind == plan::Placement::host_list) read_input_file(text, Bytes{256} << 20);
      return placement;
    });
    choose("memory", request.job.memory, Memory{}, memory_names());
    choose("timing", request.calls.timing, Timing{}, timing_names());
    // A sweep does not start SimGrid's engine, so SimGrid's solver is not a choice.
    take("sharing", request.options.method, [](const std::string& text) {
      return sim::method_with(
          plan::parse_choice<bool>("sharing", text, {"fast", "batched"}, "one of its choices")
              ? sim::Solver::batched
              : sim::Solver::fast);
    });
    return point;
  }

  void open_system(SweepPoint& point) {
    const plan::CollectiveRequest& request = point.request;
    const System system = at("system", [&] { return plan::system_for(request.system); });
    const std::uint64_t imports = file_hashes_.of_inputs([&] {
      const Cluster cluster = at("system", [&] { return Cluster(system); });
      if (request.job.memory)
        at("memory", [&] { return plan::memory_for(request.job, cluster, 1); });
      if (request.system.library)
        at("library", [&] { return plan::library_for(request.system, system); });
      for (const std::string& warning : cluster.warnings()) {
        if (warnings_.insert(warning).second) diagnostics_.warn(warning);
      }
      point.fingerprint = hash_mix(point.fingerprint, fingerprint_of(cluster));
    });
    point.fingerprint = hash_mix(point.fingerprint, imports);
  }

  // Checks only that each operation has the algorithm. Whether the algorithm can serve a particular
  // job is found when that point runs.
  void check_algorithm(const std::string& algorithm,
                       const std::vector<Operation>& operations) const {
    if (lowercase(algorithm) == "auto" || lowercase(algorithm) == "all") return;
    const plan::Catalogue catalogue({algorithm});
    std::optional<Library> library;
    for (const std::string& text : items("library"))
      library = Library{.name = plan::parse_library(text).name};
    const std::string wanted = catalogue.respelled(catalogue.wanted, library);
    for (const Operation operation : operations) {
      if (!catalogue.table && !(library && is_library_algorithm(library->name, operation, wanted)))
        reading(fmt::format("for {}, the algorithm", name_of(operation)),
                [&] { return catalogue.registry.find(operation, wanted); });
    }
  }

  [[nodiscard]] std::vector<Subject> list_subjects() {
    std::vector<Bytes> sizes;
    for (const std::string& item : items("size")) {
      std::ranges::copy(at("size", [&] { return plan::parse_sizes("sizes", item); }),
                        std::back_inserter(sizes));
      at("size", [&] { require_few_points(sizes.size() * items("operation").size()); });
    }
    std::vector<Operation> operations;
    std::vector<Subject> plain;
    for (const std::string& name : items("operation")) {
      operations.push_back(at("operation", [&] { return plan::parse_operation(name); }));
      for (const Bytes size :
           operations.back() == Operation::barrier ? std::vector<Bytes>{0} : sizes)
        plain.push_back({.operation = operations.back(),
                         .size = size,
                         .fingerprint = hash_text(size, name_of(operations.back()))});
    }
    for (const std::string& path : items("workload"))
      plain.push_back({.workload = path, .fingerprint = at("workload", [&] {
                                           return fingerprint_of_workload(path);
                                         })});
    for (const std::string& path : items("workload")) check_training_keys(path);
    std::vector<std::string> algorithms = items("algorithm");
    if (algorithms.empty()) algorithms = {"auto"};
    std::map<std::string, std::uint64_t> algorithm_files;
    for (const std::string& algorithm : items("algorithm")) {
      const std::uint64_t files = file_hashes_.of_inputs(
          [&] { at("algorithm", [&] { check_algorithm(algorithm, operations); }); });
      if (files != 0) algorithm_files[algorithm] = files;
    }
    require_few_points(plain.size() * algorithms.size());
    std::vector<Subject> subjects;
    for (const Subject& subject : plain) {
      for (const std::string& algorithm : algorithms) {
        subjects.push_back(subject);
        subjects.back().algorithm = algorithm;
        subjects.back().fingerprint =
            algorithm_files.contains(algorithm)
                ? hash_mix(subject.fingerprint, algorithm_files.at(algorithm))
                : hash_text(subject.fingerprint, algorithm);
      }
    }
    return subjects;
  }

  std::uint64_t fingerprint_of_workload(const std::string& path) {
    Warnings warnings;
    replay::ReadOptions reading{.flops = {1e12}, .tensor_flops = {1e12}, .warnings = &warnings};
    // The graph's hash covers what file names decide, such as the order of ranks. The files' hash
    // covers what these placeholder rates hide, such as which rate a computation runs at.
    std::uint64_t graph = 0;
    const std::uint64_t files = file_hashes_.of_inputs(
        [&] { graph = replay::fingerprint(replay::open_scenario(path, reading)); });
    for (const std::string& warning : warnings) diagnostics_.warn(warning);
    return hash_mix(graph, files);
  }

  // Reads the workload with each of the study's values in turn. Whether a layout fits is found when
  // its point runs.
  void check_training_keys(const std::string& path) const {
    for (const auto& [key, list] : study_.training) {
      for (const std::string& value : list.items) {
        Warnings warnings;
        replay::ReadOptions options{.warnings = &warnings,
                                    .training_keys = {{key, value, list.source}}};
        try {
          const replay::Scenario scenario = replay::open_scenario(path, options);
          if (scenario.jobs.size() != 1 || !scenario.jobs.front().workload->traits().training)
            throw InputError("{}: {} is not one training step, so it has no {}.", list.source,
                             printable(path), key);
        } catch (const replay::UnfitLayout&) {
          continue;
        }
      }
    }
  }

  const Study& study_;
  const Diagnostics& diagnostics_;
  FileHashes file_hashes_;
  std::set<std::string> warnings_;
};

}  // namespace

Points points_of(const Study& study, bool is_exact, const Diagnostics& diagnostics) {
  Points points = StudyExpander(study, diagnostics).run();
  if (!is_exact) return points;
  for (SweepPoint& point : points) {
    if (point.request.options.method.solver == sim::Solver::batched)
      throw InputError("{}: --exact and sharing: batched exclude each other.",
                       study.lists.find("sharing")->second.source);
    point.request.options.method.shortcuts = sim::no_shortcuts;
    point.fingerprint = hash_text(point.fingerprint, "exact");
  }
  return points;
}

}  // namespace collsim::studies
