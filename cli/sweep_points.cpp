#include "cli/sweep_points.hpp"

#include <set>

#include "cli/job_flags.hpp"
#include "cli/library_flags.hpp"
#include "cli/placement_flags.hpp"
#include "cli/sim_plan.hpp"
#include "cli/sweep_fingerprint.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/base/hash.hpp"
#include "models/base/input_file.hpp"
#include "models/system/system_file.hpp"
#include "traces/workloads/scenario.hpp"

namespace collsim::cli {
namespace {

using studies::Study;
using Points = std::vector<SweepPoint>;

void require_few_points(std::size_t points) {
  constexpr std::size_t most = 100'000;
  if (points > most) throw InputError("the study passes the limit of {} points.", most);
}

// Each point so far, once with each value.
void vary(Points& points, const auto& values, const auto& apply) {
  require_few_points(points.size() * values.size());
  for (const SweepPoint& earlier : std::exchange(points, {})) {
    for (const auto& value : values) apply(points.emplace_back(earlier), value);
  }
}

class Expander {
 public:
  explicit Expander(const Study& study) : study_(study) {}

  Points run() && {
    Points points{with_singles()};
    vary(points, items("system"), [](SweepPoint& point, const std::string& system) {
      point.flags.system = system;
      point.coordinates.push_back({"system", system});
    });
    for (const auto& setting : study_.settings) {
      vary(points, setting.second.items, [&](SweepPoint& point, const std::string& value) {
        point.flags.overrides.push_back(setting.first + "=" + value);
        point.coordinates.push_back({setting.first, value});
      });
    }
    const std::size_t machines = points.size();
    const std::vector<Subject> subjects = list_subjects();
    const std::vector<int> nodes = counts("node", Steps::doubling, 0);
    const std::vector<int> seeds = counts("seed", Steps::by_one, 1);
    require_few_points(machines * subjects.size());  // so that the next product cannot overflow
    require_few_points(machines * subjects.size() * nodes.size() * seeds.size());
    for (SweepPoint& point : points) open_system(point);
    vary(points, subjects, [](SweepPoint& point, const Subject& subject) { subject.apply(point); });
    vary(points, nodes, [](SweepPoint& point, int count) {
      if (count > 0) point.flags.nodes = std::to_string(count);
      point.coordinates.push_back({"nodes", count > 0 ? Value(count) : Value()});
      point.fingerprint = hash_mix(point.fingerprint, static_cast<std::uint64_t>(count));
    });
    vary(points, seeds, [](SweepPoint& point, int seed) {
      point.flags.seed = std::to_string(seed);
      point.coordinates.push_back({"seed", seed});
      point.fingerprint = hash_mix(point.fingerprint, static_cast<std::uint64_t>(seed));
    });
    return points;
  }

 private:
  struct Subject {
    std::string operation{};
    std::optional<Bytes> size{};
    std::string workload{};
    std::string algorithm{};
    std::uint64_t fingerprint = 0;

    void apply(SweepPoint& point) const {
      point.flags.operation = operation;
      if (size) point.flags.size = std::to_string(*size);
      point.flags.trace = workload;
      (workload.empty() ? point.flags.algorithm : point.flags.algorithms.emplace_back()) =
          algorithm;
      point.coordinates.insert(point.coordinates.end(),
                               {{"operation", operation.empty() ? Value() : Value(operation)},
                                {"workload", workload.empty() ? Value() : Value(workload)},
                                {"asked", algorithm},
                                {"size", size ? Value(*size) : Value()}});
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

  [[nodiscard]] std::vector<int> counts(std::string_view key, Steps steps, int usual) const {
    std::vector<int> all;
    for (const std::string& item : items(key)) {
      std::ranges::copy(
          at(key,
             [&] { return parse_counts(std::string(key) + "s", item, max_ranks_in_job, steps); }),
          std::back_inserter(all));
      at(key, [&] { require_few_points(all.size()); });
    }
    return all.empty() ? std::vector{usual} : all;
  }

  [[nodiscard]] SweepPoint with_singles() const {
    SweepPoint point{.flags = {}, .coordinates = {}, .fingerprint = hash_text(0, build_id())};
    ReplayFlags& flags = point.flags;
    flags.jobs.emplace("1");
    const auto take = [&](std::string_view key, auto& flag, const auto& check) {
      for (const std::string& item : items(key)) {
        flag = item;
        const std::uint64_t files = fingerprint_of_inputs([&] { at(key, [&] { check(item); }); });
        point.fingerprint =
            hash_mix(hash_text(point.fingerprint, key), files != 0 ? files : hash_text(0, item));
      }
    };
    const auto choice = [&](std::string_view key, auto& flag, const Names& names) {
      take(key, flag, [&](const std::string& text) {
        parse_choice<int>(key, text, names, "one of its choices");
      });
    };
    take("ranks_per_node", flags.ranks_per_node, [](const std::string& text) {
      parse_count("ranks_per_node", text, 1, max_ranks_per_node);
    });
    take("library", flags.library,
         [&](const std::string& /*text*/) { with_library_settings(flags); });
    take("datatype", flags.datatype, parse_datatype);
    take("flops", flags.flops,
         [](const std::string& text) { reading("flops", [&] { return parse_flop_rate(text); }); });
    take("placement", flags.placement, [&](const std::string& text) {
      if (!is_placed_by_list(flags))
        parse_choice<int>("placement", text, {"block", "cyclic", "random"},
                          "a placement or a file");
      if (is_placed_by_list(flags)) read_input_file(text, Bytes{256} << 20);
    });
    choice("memory", flags.memory, memory_names());
    choice("timing", flags.timing, timing_names());
    choice("sharing", flags.sharing, {"fast", "batched"});
    return point;
  }

  void open_system(SweepPoint& point) {
    const SystemFlags flags = with_library_settings(point.flags);
    const System system =
        at("system", [&] { return load_system(flags.system.value_or(""), flags.overrides); });
    const std::uint64_t imports = fingerprint_of_inputs([&] {
      const Cluster cluster = at("system", [&] { return Cluster(system); });
      if (point.flags.memory) at("memory", [&] { return memory_for(point.flags, cluster, 1); });
      if (point.flags.library) at("library", [&] { return library_for(point.flags, system); });
      for (const std::string& warning : cluster.warnings()) {
        if (warnings_.insert(warning).second) log("warning", warning);
      }
      point.fingerprint = hash_mix(point.fingerprint, fingerprint_of(cluster));
    });
    point.fingerprint = hash_mix(point.fingerprint, imports);
  }

  // That some operation has it. Whether it can serve a point is found when that runs.
  void check_algorithm(const std::string& algorithm,
                       const std::vector<Operation>& operations) const {
    if (lowercase(algorithm) == "auto" || lowercase(algorithm) == "all") return;
    const Catalogue catalogue(AlgorithmFlags{.algorithm = algorithm, .plugins = {}});
    std::optional<Library> library;
    for (const std::string& text : items("library")) {
      library = Library{.name = parse_choice<Library::Name>("library", split(text, ':').front(),
                                                            library_names(), "a library")};
    }
    const std::string wanted = catalogue.respelled(catalogue.wanted, library);
    for (const Operation operation : operations) {
      if (!catalogue.table && !(library && is_its_own(library->name, operation, wanted)))
        reading(fmt::format("for {}, the algorithm", name_of(operation)),
                [&] { return catalogue.registry.find(operation, wanted); });
    }
  }

  [[nodiscard]] std::vector<Subject> list_subjects() const {
    std::vector<Bytes> sizes;
    for (const std::string& item : items("size")) {
      std::ranges::copy(at("size", [&] { return parse_sizes("sizes", item); }),
                        std::back_inserter(sizes));
      at("size", [&] { require_few_points(sizes.size() * items("operation").size()); });
    }
    std::vector<Operation> operations;
    std::vector<Subject> plain;
    for (const std::string& name : items("operation")) {
      operations.push_back(at("operation", [&] {
        return parse_choice<Operation>("the operation", name, operation_names(),
                                       "one that collsim has");
      }));
      for (const Bytes size :
           operations.back() == Operation::barrier ? std::vector<Bytes>{0} : sizes)
        plain.push_back({.operation = std::string(name_of(operations.back())),
                         .size = size,
                         .fingerprint = hash_text(size, name_of(operations.back()))});
    }
    for (const std::string& path : items("workload"))
      plain.push_back({.workload = path, .fingerprint = at("workload", [&] {
                                           return fingerprint_of_workload(path);
                                         })});
    std::vector<std::string> algorithms = items("algorithm");
    if (algorithms.empty()) algorithms = {"auto"};
    std::map<std::string, std::uint64_t> algorithm_files;
    for (const std::string& algorithm : items("algorithm")) {
      const std::uint64_t files = fingerprint_of_inputs(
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

  static std::uint64_t fingerprint_of_workload(const std::string& path) {
    Warnings warnings;
    replay::ReadOptions reading{.flops = {1e12}, .tensor_flops = {1e12}, .warnings = &warnings};
    // The graph has what file names decide, such as the order of ranks. The files have what this
    // reading leaves out, such as which rate a computation runs at.
    std::uint64_t graph = 0;
    const std::uint64_t files = fingerprint_of_inputs(
        [&] { graph = replay::fingerprint(replay::open_scenario(path, reading)); });
    for (const std::string& warning : warnings) log("warning", warning);
    return hash_mix(graph, files);
  }

  const Study& study_;
  std::set<std::string> warnings_;
};

}  // namespace

Points points_of(const Study& study) { return Expander(study).run(); }

}  // namespace collsim::cli
