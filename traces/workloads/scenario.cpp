#include "traces/workloads/scenario.hpp"

#include <algorithm>
#include <filesystem>

#include "traces/formats/chakra_files.hpp"

namespace collsim::replay {
namespace {

namespace fs = std::filesystem;

enum class Kind : std::uint8_t { goal, simgrid_trace, simgrid_list, hpl, yaml };

Kind kind_of(Source& source) {
  constexpr std::size_t enough = 1 << 16;
  const std::string head = lowercase(clean_text(source.peek(enough)));
  const std::string path = printable(source.path());
  if (head.find('\0') != std::string::npos) {
    throw InputError(
        "{} is not text in UTF-8, nor named as a Chakra trace is, PREFIX.RANK.et. Of GOAL, give "
        "the text and not the .bin.",
        path);
  }
  refuse_cr_line_ends(source.peek(enough), path);
  Names lines = lines_of(head);
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.starts_with('#'); });
  if (lines.empty()) throw InputError("{} is empty.", path);
  const std::string extension = lowercase(fs::path(source.path()).extension().string());
  const auto has_line = [&](std::string_view start) {
    return std::ranges::any_of(lines,
                               [&](std::string_view line) { return line.starts_with(start); });
  };
  // The first two lines of HPL.dat are free text, and could resemble any other format.
  if (extension == ".dat" &&
      (contains(head, "nbmin") || lowercase(source.path()).ends_with("hpl.dat")))
    return Kind::hpl;
  if (extension == ".goal" || has_line("num_ranks")) return Kind::goal;
  if (extension == ".yaml" || extension == ".yml" || has_line("training:") || has_line("halo:") ||
      has_line("jobs:"))
    return Kind::yaml;
  if (extension == ".json" || lines.front().starts_with('{') || lines.front() == "[" ||
      lines.front().starts_with("[{")) {
    throw InputError(
        "{} is JSON, which collsim does not replay.\n  Convert a PyTorch execution trace and its "
        "profiler trace to Chakra's PREFIX.RANK.et, with chakra_trace_link and chakra_converter.",
        path);
  }
  const Names words = words_of(lines.front());
  if (words.size() > 1 && is_digits(words[0])) return Kind::simgrid_trace;
  if (extension == ".dat" || has_line("hplinpack") || contains(head, "nbmin")) return Kind::hpl;
  if (words.size() == 1 || lines.front().find('/') != std::string_view::npos)
    return Kind::simgrid_list;
  throw InputError(
      "{} is none of GOAL, a SimGrid trace or list, HPL.dat and a workload in YAML.\n"
      "  It starts with {}.",
      path, in_quotes(lines.front()));
}

// A folder of SimGrid traces has one file at its top, the list.
std::string file_in(const std::string& path) {
  std::error_code absent;
  if (!fs::is_directory(path, absent)) return path;
  std::vector<std::string> files;
  for (const auto& entry : fs::directory_iterator(path, absent)) {
    if (entry.is_regular_file(absent)) files.push_back(entry.path());
  }
  if (files.size() == 1) return files.front();
  throw InputError(
      "{} is a folder with no Chakra trace, PREFIX.RANK.et, and no .otf2 file. Name a file in it.",
      printable(path));
}

std::vector<std::string> chakra_files_at(const std::string& path, const ReadOptions& options) {
  std::error_code absent;
  if (fs::exists(path, absent) && !fs::is_directory(path, absent) && !has_chakra_name(path))
    return {};
  return find_chakra_files(path, options.ranks, *options.warnings);
}

Graph read_text_trace(Kind kind, Source& source, ReadOptions& options) {
  if (kind == Kind::goal) return read_goal(source);
  if (kind == Kind::simgrid_trace) return read_simgrid_trace(source.path(), options);
  if (kind == Kind::simgrid_list) return read_simgrid_list(source, options);
  throw InputError("{} is no trace.", printable(source.path()));
}

Scenario single_job(const std::string& path, Graph graph) {
  Scenario scenario;
  scenario.jobs.push_back({path, std::make_unique<Graph>(std::move(graph))});
  return scenario;
}

Scenario read_scenario(const std::string& path, ReadOptions& options) {
  if (const auto anchor = find_otf2_anchor(path))
    return single_job(path, read_otf2(*anchor, options));
  if (auto files = chakra_files_at(path, options); !files.empty())
    return single_job(path, read_chakra(std::move(files), options));
  Source source(file_in(path));
  const Kind kind = kind_of(source);
  if (kind == Kind::hpl) return {.hpl = read_hpl_dat(source, options.replaces_bcast)};
  if (kind != Kind::yaml) return single_job(path, read_text_trace(kind, source, options));
  constexpr std::size_t largest_file = 1 << 20;
  const std::string yaml(source.peek(largest_file + 1));
  if (yaml.size() > largest_file)
    throw InputError("{} is larger than the limit of {}.", printable(path),
                     format_size(largest_file));
  return read_workload_file(source.path(), yaml, options);
}

}  // namespace

Graph open_trace(const std::string& path, ReadOptions& options) {
  if (const auto anchor = find_otf2_anchor(path)) return read_otf2(*anchor, options);
  if (auto files = chakra_files_at(path, options); !files.empty())
    return read_chakra(std::move(files), options);
  Source source(file_in(path));
  return read_text_trace(kind_of(source), source, options);
}

Scenario open_scenario(const std::string& path, ReadOptions& options) {
  return within_memory(path, [&] { return read_scenario(path, options); });
}

}  // namespace collsim::replay
