#include "mpi/core/global_definitions.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "mpi/core/function.hpp"

namespace collsim::mpi {
namespace {

// In the order of Function::Role.
constexpr auto region_roles = std::to_array<OTF2_RegionRole>(
    {OTF2_REGION_ROLE_POINT2POINT, OTF2_REGION_ROLE_FUNCTION, OTF2_REGION_ROLE_COLL_OTHER,
     OTF2_REGION_ROLE_FUNCTION, OTF2_REGION_ROLE_RMA, OTF2_REGION_ROLE_FILE_IO,
     OTF2_REGION_ROLE_DATA_TRANSFER});

// OTF2 wants each kind of definition numbered from 0, and written before its first use.
class DefinitionWriter {
 public:
  DefinitionWriter(OTF2_GlobalDefWriter* writer, const std::vector<std::string>& ranks)
      : writer_(writer) {
    for (const std::string& text : ranks) ranks_.push_back(nlohmann::json::parse(text));
  }

  std::string write() {
    write_clock();
    write_locations();
    OTF2_GlobalDefWriter_WriteParameter(writer_, block_parameter, string("bytes to the next rank"),
                                        OTF2_PARAMETER_TYPE_UINT64);
    nlohmann::json numbers;
    numbers["functions"] = write_regions();
    numbers["communicators"] = write_communicators();
    return numbers.dump();
  }

 private:
  OTF2_StringRef string(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) OTF2_GlobalDefWriter_WriteString(writer_, entry->second, text.c_str());
    return entry->second;
  }

  void write_clock() {
    std::uint64_t first = UINT64_MAX;
    std::uint64_t last = 0;
    for (const nlohmann::json& rank : ranks_) {
      first = std::min(first, rank.at("first_time").get<std::uint64_t>());
      last = std::max(last, rank.at("last_time").get<std::uint64_t>());
    }
    OTF2_GlobalDefWriter_WriteClockProperties(writer_, 1'000'000'000, first, last - first + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
  }

  void write_locations() {
    const OTF2_StringRef machine = string("machine");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer_, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    std::map<std::string, OTF2_SystemTreeNodeRef> hosts;
    for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank) {
      const auto [host, is_new] = hosts.try_emplace(ranks_[rank].at("host"), hosts.size() + 1);
      if (is_new) {
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writer_, host->second, string(host->first),
                                                 string("node"), 0);
      }
      const OTF2_StringRef name = string(fmt::format("rank {}", rank));
      OTF2_GlobalDefWriter_WriteLocationGroup(writer_, rank, name, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                              host->second, OTF2_UNDEFINED_LOCATION_GROUP);
      OTF2_GlobalDefWriter_WriteLocation(writer_, rank, name, OTF2_LOCATION_TYPE_CPU_THREAD,
                                         ranks_[rank].at("events"), rank);
    }
  }

  std::map<std::string, OTF2_RegionRef> write_regions() {
    std::map<std::string, OTF2_RegionRef> regions;
    const OTF2_StringRef empty = string("");
    for (const nlohmann::json& rank : ranks_) {
      for (const auto& [name, role] : rank.at("functions").items()) {
        const auto [region, is_new] = regions.try_emplace(name, regions.size());
        if (!is_new) continue;
        OTF2_GlobalDefWriter_WriteRegion(writer_, region->second, string(name), string(name), empty,
                                         region_roles.at(role.get<std::size_t>()),
                                         OTF2_PARADIGM_MPI, OTF2_REGION_FLAG_NONE, empty, 0, 0);
      }
    }
    return regions;
  }

  void write_group(OTF2_GroupRef self, OTF2_GroupType type,
                   const std::vector<std::uint64_t>& members) {
    OTF2_GlobalDefWriter_WriteGroup(writer_, self, string(""), type, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE,
                                    static_cast<std::uint32_t>(members.size()), members.data());
  }

  std::map<std::uint64_t, OTF2_CommRef> write_communicators() {
    std::vector<std::uint64_t> locations(ranks_.size());
    std::iota(locations.begin(), locations.end(), 0);
    write_group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, locations);
    std::map<std::vector<std::uint64_t>, OTF2_GroupRef> groups;
    std::map<std::uint64_t, OTF2_CommRef> communicators;
    for (const nlohmann::json& rank : ranks_) {
      for (const nlohmann::json& each : rank.at("communicators")) {
        const auto [group, is_new] = groups.try_emplace(each.at(2), groups.size() + 1);
        if (is_new) write_group(group->second, OTF2_GROUP_TYPE_COMM_GROUP, group->first);
        const auto number = static_cast<OTF2_CommRef>(communicators.size());
        communicators[each.at(0)] = number;
        OTF2_GlobalDefWriter_WriteComm(writer_, number, string(each.at(1)), group->second,
                                       OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
      }
    }
    return communicators;
  }

  OTF2_GlobalDefWriter* writer_;
  std::vector<nlohmann::json> ranks_;
  std::map<std::string, OTF2_StringRef> strings_;
};

}  // namespace

std::string write_global_definitions(OTF2_GlobalDefWriter* writer,
                                     const std::vector<std::string>& ranks) {
  return DefinitionWriter(writer, ranks).write();
}

}  // namespace collsim::mpi
