#include "models/node/hwloc_topology.hpp"

#include <algorithm>
#include <charconv>
#include <new>

#include "models/units/errors.hpp"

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

// libhwloc says only that it failed, so the likely causes are looked for here.
void vet(std::string_view xml, const std::string& file_name) {
  const std::size_t root = xml.find("<topology");
  if (root == npos) {
    throw InputError(
        "{}:1: this is not hwloc XML in UTF-8, as it has no <topology> element.\n  Write one on "
        "the node with `lstopo --of xml node.xml`.",
        file_name);
  }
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
}

}  // namespace

HwlocTopology load_hwloc_xml(const std::string& xml, const std::string& file_name) {
  vet(xml, file_name);
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) throw std::bad_alloc();
  HwlocTopology topology(handle, hwloc_topology_destroy);
  hwloc_topology_set_io_types_filter(handle, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_flags(handle, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);

  // hwloc's own parser, used where it has no libxml2 plug-in, takes only what lstopo writes.
  std::string text = xml.substr(xml.find("<topology"));
  std::erase(text, '\r');
  if (hwloc_topology_set_xmlbuffer(handle, text.c_str(), static_cast<int>(text.size() + 1)) != 0 ||
      hwloc_topology_load(handle) != 0) {
    throw InputError(
        "{}: hwloc cannot load this XML, which is damaged or was edited.\n  For its reason, run "
        "again with HWLOC_XML_VERBOSE=1.",
        file_name);
  }
  return topology;
}

}  // namespace collsim
