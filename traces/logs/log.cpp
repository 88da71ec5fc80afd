#include "traces/logs/log.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "traces/logs/reader.hpp"

namespace collsim::logs {
namespace {

struct Tool {
  std::string_view name;
  bool (*marks)(std::string_view line);
  void (*read)(Reader& reader);
};

constexpr std::array known_tools{Tool{"nccl-tests", marks_nccl_tests, read_nccl_tests},
                                 Tool{"OSU", marks_osu, read_osu}, Tool{"IMB", marks_imb, read_imb},
                                 Tool{"perftest", marks_perftest, read_perftest},
                                 Tool{"CSV", marks_csv, read_csv}};

const Tool& tool_of(const Reader& reader) {
  const Tool* found = nullptr;
  for (const Line& line : reader.lines()) {
    for (const Tool& tool : known_tools) {
      if (&tool == found || !tool.marks(line.text)) continue;
      if (found != nullptr)
        reader.refuse(line.number, "{} output follows {} output. Give each tool its own file.",
                      tool.name, found->name);
      found = &tool;
    }
  }
  if (found != nullptr) return *found;
  const Line& first = reader.lines().front();
  reader.refuse(first.number,
                "the file has no header of nccl-tests, OSU, IMB, perftest or collsim's CSV.\n"
                "  It starts with {}.",
                in_quotes(first.text));
}

}  // namespace

bool marks_a_tool(std::string_view line) {
  return std::ranges::any_of(known_tools, [&](const Tool& tool) { return tool.marks(line); });
}

Source source_of(const std::string& argument) {
  const std::size_t at = argument.rfind('@');
  std::error_code ignored;
  if (at == std::string::npos || std::filesystem::exists(argument, ignored)) return {argument, ""};
  // A missing file in a folder such as me@host/ is still reported by its whole name.
  const std::string hints = argument.substr(at + 1);
  if (contains(hints, "/") && !contains(hints, "=")) return {argument, ""};
  return {argument.substr(0, at), hints};
}

Log read_log(const Source& source, std::string_view text) {
  Reader reader(source, text);
  const Tool& tool = tool_of(reader);
  reader.log().tool = tool.name;
  tool.read(reader);
  return reader.finish();
}

}  // namespace collsim::logs
