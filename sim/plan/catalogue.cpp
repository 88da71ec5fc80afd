#include "sim/plan/catalogue.hpp"

#include <filesystem>

#include "algorithms/check/check.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/formats/msccl.hpp"
#include "algorithms/formats/plugin.hpp"
#include "models/base/input_file.hpp"
#include "models/base/names.hpp"
#include "sim/point/rank_map.hpp"
#include "sim/run/parallel_map.hpp"

namespace collsim::plan {
namespace {

// A selection table with a damaged first line would otherwise be reported as an unknown algorithm,
// or as bad XML.
void refuse_unknown_file(const std::string& path) {
  std::error_code absent;
  // A file may happen to have the name of an algorithm.
  if (path.find_first_of("./") == std::string::npos ||
      !std::filesystem::is_regular_file(path, absent) ||
      read_input_file(path, Bytes{64} << 20).find('<') != std::string::npos)
    return;
  throw InputError(
      "{} is neither an MSCCL program nor a selection table, which starts with \"collsim selection "
      "table 1\" or \"collsim selection table 2\" in plain UTF-8.",
      printable(path));
}

}  // namespace

Catalogue::Catalogue(const AlgorithmRequest& request)
    : wanted(request.name), is_unchecked(request.unchecked) {
  register_builtin_algorithms(registry);
  for (const std::string& path : request.plugins) load_plugin(path, registry);
  for (const Algorithm& algorithm : request.own) registry.add(algorithm);
  if (SelectionTable::is_at(wanted))
    table = SelectionTable::read(std::exchange(wanted, "auto"), registry);
  const bool is_named_xml = lowercase(wanted).ends_with(".xml");
  if (!is_named_xml) refuse_unknown_file(wanted);
  if (!is_named_xml && !wanted.starts_with('/') && !wanted.starts_with('.')) {
    if (wanted.find(',') < wanted.find(':'))
      throw InputError("--algorithm is {}, but takes one name.\n  --rival sets a second beside it.",
                       in_quotes(wanted));
    return;
  }
  if (const std::size_t colon = wanted.find(':');
      colon < wanted.find('/') && wanted.find('=', colon) != std::string::npos)
    throw InputError("--algorithm is {}, but an MSCCL file cannot be a part of another algorithm.",
                     in_quotes(wanted));
  msccl::Program file = msccl::read_program(wanted);
  const Operation operation = file.operation;
  program_ranks = file.ranks();
  registry.add(msccl::as_algorithm(std::move(file)));
  program = registry.algorithms(operation).back();
  wanted = program->name;
}

void Catalogue::require_operation(Operation operation) const {
  if (program != nullptr && program->operation != operation)
    throw InputError("{} is a program for {}, not {}.", program->source,
                     name_of(program->operation), name_of(operation));
}

// An MSCCL program does the same at every size, so one size is enough. With one element in each
// chunk, the offsets in the checker's report are chunk numbers.
void Catalogue::verify_program() const {
  if (program == nullptr) return;
  for (const bool in_place : {false, true}) {
    const Job job{.operation = program->operation,
                  .nodes = program_ranks,
                  .count = program->granule,
                  .in_place = in_place};
    checking::verify(Variant::of(*program), job, {.nodes = program_ranks});
  }
}

std::string Catalogue::respelled(const std::string& algorithm,
                                 const std::optional<Library>& library) const {
  Names names;  // the library's come first
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const auto operation = static_cast<Operation>(index);
    const Names own = library ? own_names(library->name, operation) : Names();
    names.insert(names.begin(), own.begin(), own.end());
    for (const Algorithm* each : registry.algorithms(operation)) names.push_back(each->name);
  }
  const std::size_t colon = std::min(algorithm.find(':'), algorithm.size());
  const std::optional<std::size_t> index = find_name(algorithm.substr(0, colon), names);
  return index ? std::string(names[*index]) + algorithm.substr(colon) : algorithm;
}

bool Catalogue::knows(Operation operation, std::string_view algorithm,
                      const std::optional<Library>& library) const {
  const std::string name = lowercase(algorithm.substr(0, algorithm.find(':')));
  return name == "auto" || name == "all" ||
         std::ranges::count(registry.algorithms(operation), name, &Algorithm::name) > 0 ||
         (library && has_operation(library->name, operation) &&
          is_library_algorithm(library->name, operation, name));
}

void Catalogue::verify(const std::vector<sim::Point>& points, int workers) const {
  std::vector<const sim::Point*> checked;
  for (const sim::Point& point : points) {
    if (needs_check(point.variant)) checked.push_back(&point);
  }
  const auto work = [&](std::size_t index, sim::ProgressCounter& /*progress*/) {
    const sim::Point& point = *checked[index];
    checking::verify(point.variant, point.job, sim::RankMap(point).layout());
    return true;
  };
  sim::parallel_map<bool>(
      {.count = checked.size(),
       .workers = workers,
       .work = work,
       .name_of = [&](std::size_t index) { return checked[index]->variant.title(); }});
}

bool Catalogue::needs_check(const Variant& variant) const {
  return !is_unchecked && variant.involves([this](const Algorithm& algorithm) {
    return !algorithm.is_builtin && &algorithm != program;
  });
}

}  // namespace collsim::plan
