#include "traces/formats/chakra_files.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "algorithms/core/layout.hpp"
#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"
#include "models/base/text.hpp"

namespace collsim::replay {
namespace {

namespace fs = std::filesystem;

struct RankFile {
  std::string prefix;
  int rank = 0;
};

std::string_view without_extensions(std::string_view name) {
  if (lowercase(name).ends_with(".gz")) name.remove_suffix(3);
  return lowercase(name).ends_with(".et") ? name.substr(0, name.size() - 3) : std::string_view{};
}

// Parses PREFIX.RANK.et, with or without .gz.
std::optional<RankFile> parse_file_name(const fs::path& path) {
  const std::string name = path.filename();
  const std::string_view stem = without_extensions(name);
  const std::size_t dot = stem.find_last_not_of("0123456789");
  constexpr std::size_t max_digits = 7;
  // Hidden files include the "._" files that macOS leaves in archives.
  if (name.starts_with('.') || dot == std::string_view::npos || stem[dot] != '.' ||
      dot + 1 == stem.size() || stem.size() - dot - 1 > max_digits)
    return std::nullopt;
  return RankFile{std::string(stem.substr(0, dot)), std::stoi(std::string(stem.substr(dot + 1)))};
}

using FileSets = std::map<std::string, std::multimap<int, std::string>>;

FileSets file_sets_in(const fs::path& folder) {
  FileSets sets;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    if (const auto file = parse_file_name(entry.path()))
      sets[file->prefix].emplace(file->rank, folder / entry.path().filename());
  }
  return sets;
}

std::vector<std::string> in_rank_order(const fs::path& prefix,
                                       const std::multimap<int, std::string>& set) {
  std::vector<std::string> files;
  for (const auto& [rank, file] : set) {
    if (std::cmp_less(rank, files.size())) {
      throw InputError("{} and {} are both of rank {}.", printable(files.back()), printable(file),
                       rank);
    }
    if (std::cmp_greater(rank, files.size())) {
      throw InputError("{}.{}.et is missing: there is a file for rank {}, but none for rank {}.",
                       printable(prefix.string()), files.size(), rank, files.size());
    }
    files.push_back(file);
  }
  return files;
}

std::vector<int> members_in(const nlohmann::json& list, const std::string& name) {
  std::vector<int> members;
  std::set<int> seen;
  if (!list.is_array()) throw InputError("group {} is no list of ranks.", in_quotes(name));
  for (const nlohmann::json& rank : list) {
    if (!rank.is_number_unsigned() || rank.get<std::uint64_t>() >= max_ranks_in_job)
      throw InputError("group {} lists something other than a rank.", in_quotes(name));
    members.push_back(rank.get<int>());
    if (!seen.insert(members.back()).second)
      throw InputError("group {} lists rank {} twice.", in_quotes(name), members.back());
  }
  return members;
}

// The JSON parser allocates a record for each list and object, so they are limited before parsing.
void require_few_lists(std::string_view json) {
  constexpr std::ptrdiff_t max_lists = 1'000'000;
  if (std::ranges::count(json, '[') + std::ranges::count(json, '{') > max_lists)
    throw InputError("the JSON has more than the limit of {} lists and objects.", max_lists);
}

}  // namespace

bool has_chakra_name(const std::string& path) { return !without_extensions(path).empty(); }

std::vector<std::string> find_chakra_files(const std::string& path, std::optional<int> ranks,
                                           Warnings& warnings) {
  std::error_code absent;
  if (fs::is_directory(path, absent)) {
    const FileSets sets = file_sets_in(path);
    if (sets.size() > 1) {
      throw InputError("{} holds several traces, such as {} and {}. Name one by its prefix.",
                       printable(path), in_quotes(sets.begin()->first),
                       in_quotes(sets.rbegin()->first));
    }
    if (sets.empty()) return {};
    return in_rank_order(fs::path(path) / sets.begin()->first, sets.begin()->second);
  }
  const fs::path folder = fs::path(path).parent_path();
  if (!fs::exists(path, absent))
    return in_rank_order(path, file_sets_in(folder)[fs::path(path).filename()]);
  const std::optional<RankFile> file = parse_file_name(path);
  if (!file) return {path};
  const std::multimap<int, std::string> set = file_sets_in(folder)[file->prefix];
  if (!ranks || std::cmp_equal(*ranks, set.size()))
    return in_rank_order(folder / file->prefix, set);
  if (set.size() > 1) {
    warnings.push_back(fmt::format("{} alone stands for {}, as there are files for {}.",
                                   printable(path),
                                   counted(static_cast<std::size_t>(*ranks), "rank"), set.size()));
  }
  return {path};
}

ProcessGroups read_group_file(const std::string& path) {
  const std::string text = read_input_file(path, Bytes{16} << 20);
  return reading(printable(path) + ":", [&] {
    require_few_lists(text);
    nlohmann::json document;
    try {
      document = nlohmann::json::parse(text);
    } catch (const nlohmann::json::exception& error) {
      const std::string_view cause = error.what();
      throw InputError("{}.", printable(cause.substr(cause.find("] ") + 2)));
    }
    if (!document.is_object()) throw InputError(R"(it should be such as {{"1": [0, 1, 2, 3]}}.)");
    ProcessGroups groups;
    for (const auto& [name, list] : document.items()) groups[name] = members_in(list, name);
    return groups;
  });
}

// The list is quoted inside a list of one: ['[...]'].
void add_listed_groups(std::string_view input_values, ProcessGroups& groups) {
  constexpr std::size_t wrapping = 2;
  if (input_values.size() < 2 * wrapping) return;
  require_few_lists(input_values);
  const auto list = nlohmann::json::parse(
      input_values.substr(wrapping, input_values.size() - 2 * wrapping), nullptr, false);
  if (!list.is_array()) return;
  for (const nlohmann::json& group : list) {
    if (!group.contains("ranks") || !group.contains("pg_name") || !group["pg_name"].is_string())
      continue;
    const auto name = group["pg_name"].get<std::string>();
    if (!groups.contains(name)) groups[name] = members_in(group["ranks"], name);
  }
}

}  // namespace collsim::replay
