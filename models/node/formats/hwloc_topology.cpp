#include "models/node/formats/hwloc_topology.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <new>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim {
namespace {

constexpr auto npos = std::string::npos;

std::ptrdiff_t line_at(std::string_view text, std::size_t offset) {
  return std::ranges::count(text.substr(0, offset), '\n') + 1;
}

// Generation 1 has no version.
int generation_of(std::string_view root_tag) {
  int generation = 1;
  const std::size_t digit = root_tag.find_first_of("0123456789", root_tag.find("version"));
  if (digit != npos) std::from_chars(root_tag.begin() + digit, root_tag.end(), generation);
  return generation;
}

// libhwloc stores any number in these enumerations, and a stray one would hide a link or a device.
void vet_codes(std::string_view xml, const std::string& file_name, std::string_view attribute,
               const Names& known) {
  const std::string opening = fmt::format("{}=", attribute);
  for (std::size_t at = 0; (at = xml.find(opening, at)) != npos;) {
    at = std::min(at + opening.size() + 1, xml.size());
    const std::string_view code = xml.substr(at, xml.find_first_of("\"'", at) - at);
    if (std::ranges::find(known, code) != known.end()) continue;
    throw InputError("{}:{}: {} is {}, which hwloc never writes.", file_name, line_at(xml, at),
                     attribute, in_quotes(code));
  }
}

// libhwloc names no line, and is cryptic about the likeliest causes.
void vet(std::string_view xml, const std::string& file_name) {
  const std::size_t root = xml.find("<topology");
  const int generation = generation_of(xml.substr(root, xml.find('>', root) - root));
  const auto newest = static_cast<int>(hwloc_get_api_version() >> 16U);
  if (generation > newest) {
    throw InputError(
        "{0}:{1}: this is hwloc XML version {2}, too new for the installed hwloc, which reads up "
        "to version {3}.\n"
        "  Re-export it with the hwloc that wrote it:\n"
        "    lstopo --input {0} --of xml --export-xml-flags v{3} node.xml\n"
        "  Editing the version number is no cure, as the device codes differ.",
        file_name, line_at(xml, root), generation, newest);
  }
  if (xml.find("</topology>", root) == npos) {
    throw InputError("{}:{}: the file is cut off before </topology>.", file_name,
                     line_at(xml, xml.size() - 1));
  }
  vet_codes(xml, file_name, "bridge_type", {"0-1", "1-1"});
  if (generation < 3) vet_codes(xml, file_name, "osdev_type", {"0", "1", "2", "3", "4", "5"});
}

HwlocTopology prepare() {
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) throw std::bad_alloc();
  HwlocTopology topology(handle, hwloc_topology_destroy);
  hwloc_topology_set_io_types_filter(handle, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_flags(handle, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  return topology;
}

// Null if hwloc refuses the text.
HwlocTopology load(const std::string& text) {
  HwlocTopology topology = prepare();
  hwloc_topology_t handle = topology.get();
  if (hwloc_topology_set_xmlbuffer(handle, text.c_str(), static_cast<int>(text.size() + 1)) != 0 ||
      hwloc_topology_load(handle) != 0) {
    topology.reset();
  }
  return topology;
}

// libhwloc crashes on some damaged files, and gives its reasons only on standard error. So a child
// process tries the text first. Returns what went wrong, or nothing.
std::string trial_load(const std::string& text) {
  const int log = memfd_create("hwloc", 0);
  const pid_t child = log < 0 ? -1 : fork();
  if (child < 0) throw RunError("cannot start a process to read hwloc XML.");
  if (child == 0) {
    dup2(log, STDERR_FILENO);
    setenv("HWLOC_XML_VERBOSE", "1", 1);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    _exit(load(text) ? 0 : 2);
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  std::string said(4096, '\0');
  said.resize(
      static_cast<std::size_t>(std::max<ssize_t>(0, pread(log, said.data(), said.size(), 0))));
  close(log);
  if (status == 0) return {};
  if (!WIFEXITED(status) || WEXITSTATUS(status) != 2) {
    return "It crashes on it, as it does when an object lacks one of its cpuset or nodeset "
           "attributes.";
  }
  Names lines = split(trim(said), '\n');
  // The first is our own doing, and the second says nothing.
  std::erase_if(lines, [](std::string_view line) {
    return line.empty() || line.ends_with("without DTD") || line.ends_with("discovery failed.");
  });
  return lines.empty() ? "It gives no reason." : "It says: " + printable(lines.front());
}

}  // namespace

HwlocTopology discover_this_machine() {
  HwlocTopology topology = prepare();
  if (hwloc_topology_load(topology.get()) != 0)
    throw RunError("hwloc cannot examine this machine.");
  return topology;
}

HwlocTopology load_hwloc_xml(const std::string& xml, const std::string& file_name) {
  vet(xml, file_name);
  // hwloc's own parser, used where it has no libxml2 plug-in, takes only what lstopo writes.
  std::string text = xml.substr(xml.find("<topology"));
  std::erase(text, '\r');
  const std::string failure = trial_load(text);
  if (failure.empty()) {
    if (HwlocTopology topology = load(text)) return topology;
  }
  throw InputError("{}: hwloc cannot load this XML, which is damaged or was edited.\n  {}",
                   file_name, failure);
}

}  // namespace collsim
