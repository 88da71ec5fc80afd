#include "sim/plan/environment.hpp"

#include <algorithm>

#include "models/base/names.hpp"
#include "models/machine/adapter_params.hpp"
#include "models/machine/library_params.hpp"
#include "models/machine/offload_params.hpp"
#include "models/node/params.hpp"
#include "models/system/system.hpp"

namespace collsim::plan {
namespace {

// Each takes a value, and throws an InputError whose message follows the variable's name.
using Translation = std::function<void(std::string_view value, Variable& variable)>;

void assign(std::string_view key, std::string_view value, Variable& variable) {
  std::visit([&](const auto* typed) { parse(*typed, value); }, *find_param(key));
  variable.overrides.push_back(fmt::format("{}={}", key, value));
}

Translation as_key(std::string_view key) {
  return [key](std::string_view value, Variable& variable) { assign(key, value, variable); };
}

Translation as_flag(std::string_view key) {
  return [key](std::string_view value, Variable& variable) {
    assign(key, parse_integer(value, 0, 2) != 0 ? "true" : "false", variable);
  };
}

// For a variable that can turn hardware off, but cannot add what the system lacks.
Translation turning_off(std::string_view key, std::string_view off, bool disables = false) {
  return [=](std::string_view value, Variable& variable) {
    if ((parse_integer(value, 0, 2) != 0) == disables) assign(key, off, variable);
  };
}

Translation as_list(std::string_view key, const Names& names) {
  return [key, &names](std::string_view value, Variable& variable) {
    [[maybe_unused]] const NcclList checked(value, names);
    assign(key, value, variable);
  };
}

// NCCL has at most 64 channels, whatever it is asked for.
Translation as_channels(std::string_view key) {
  return [key](std::string_view value, Variable& variable) {
    const std::int64_t count =
        std::clamp<std::int64_t>(parse_integer(value, 0, INT32_MAX), 1, max_channels);
    assign(key, std::to_string(count), variable);
  };
}

Translation unmodelled_unless(Names usual, std::string_view effect) {
  return [usual = std::move(usual), effect](std::string_view value, Variable& variable) {
    if (std::ranges::count(usual, std::to_string(parse_integer(value, 0, 128))) == 0)
      variable.warning = fmt::format("{} is not modelled. It matters {}.", variable.name, effect);
  };
}

// For a variable of which only the default is modelled.
Translation only_as(std::string_view usual) {
  return [usual](std::string_view value, Variable& /*variable*/) {
    if (lowercase(value) != lowercase(usual))
      throw InputError("is {}, but collsim models only {}.", in_quotes(value), usual);
  };
}

Translation as_bytes(std::string_view key) {
  return [key](std::string_view value, Variable& variable) {
    assign(key, fmt::format("{}B", parse_integer(value, 0, INT32_MAX)), variable);
  };
}

// NCCL's PHB is anywhere on one socket. Old scripts give the levels as numbers.
void set_gpudirect_level(std::string_view value, Variable& variable) {
  constexpr std::array distances{"pix", "pxb", "node", "sys"};
  const bool is_number = value.find_first_not_of("0123456789") == std::string_view::npos;
  const std::size_t level =
      is_number ? std::min(static_cast<std::size_t>(parse_integer(value, 0, 9)), distances.size())
                : parse_name(value, {"loc", "pix", "pxb", "phb", "sys"}, "a level");
  if (level == 0) {
    assign(param::gpudirect.key, "false", variable);
  } else {
    assign(param::gpudirect_distance.key, distances.at(level - 1), variable);
  }
}

const std::map<std::string_view, Translation>& translations() {
  static const std::map<std::string_view, Translation> all{
      {"NCCL_ALGO", as_list(param::nccl_algorithms.key, nccl_algorithm_names())},
      {"NCCL_PROTO", as_list(param::nccl_protocols.key, protocol_names())},
      {"NCCL_MAX_NCHANNELS", as_channels(param::nccl_channels.key)},
      {"NCCL_MIN_NCHANNELS", as_channels(param::nccl_min_channels.key)},
      {"NCCL_MAX_CTAS", as_channels(param::nccl_max_ctas.key)},
      {"NCCL_MIN_CTAS", as_channels(param::nccl_min_ctas.key)},
      {"NCCL_BUFFSIZE", as_bytes(param::nccl_buffer_size.key)},
      {"NCCL_P2P_NET_CHUNKSIZE", as_bytes(param::nccl_network_chunk.key)},
      {"NCCL_NVLSTREE_MAX_CHUNKSIZE", as_bytes(param::nccl_nvls_tree_chunk.key)},
      {"NCCL_COLLNET_ENABLE", as_flag(param::nccl_collnet.key)},
      {"NCCL_NVLS_ENABLE", turning_off(param::nvls.key, "false")},
      {"NCCL_MNNVL_ENABLE", turning_off(param::nvlink_domain.key, "1")},
      {"NCCL_PXN_DISABLE", turning_off(param::pxn.key, "false", true)},
      {"NCCL_PXN_C2C", as_flag(param::pxn_to_socket.key)},
      {"NCCL_NET_GDR_LEVEL", set_gpudirect_level},
      {"NCCL_IB_DISABLE", only_as("0")},
      {"NCCL_P2P_DISABLE", only_as("0")},
      {"NCCL_SHM_DISABLE", only_as("0")},
      {"NCCL_NET", only_as("IB")},
      {"NCCL_CROSS_NIC", unmodelled_unless({"0", "2"}, "where it lets rings change rails")},
      {"NCCL_IB_QPS_PER_CONNECTION", as_key(param::roce_queue_pairs.key)},
      {"NCCL_IB_SPLIT_DATA_ON_QPS",
       unmodelled_unless({"0"}, "for short messages, as long ones are divided evenly either way")},
      {"OMPI_MCA_coll_tuned_dynamic_rules_filename", as_key(param::openmpi_rules.key)},
      {"OMPI_MCA_coll_hcoll_enable", as_flag(param::openmpi_by_node.key)}};
  return all;
}

// These change no time on a healthy machine.
const Names& harmless_variables() {
  static const Names names = words_of(
      "NCCL_DEBUG NCCL_DEBUG_SUBSYS NCCL_DEBUG_FILE NCCL_SOCKET_IFNAME NCCL_IB_TIMEOUT "
      "NCCL_IB_RETRY_CNT NCCL_IB_GID_INDEX NCCL_ASYNC_ERROR_HANDLING NCCL_CUMEM_ENABLE "
      "NCCL_TOPO_DUMP_FILE OMPI_MCA_coll_tuned_use_dynamic_rules");
  return names;
}

}  // namespace

Variable parse_variable(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw InputError("--env is {}, which has no \"=\".\n  Write it like NCCL_ALGO=ring.",
                     in_quotes(assignment));
  const std::string_view name = trim(assignment.substr(0, equals));
  const std::string_view value = trim(assignment.substr(equals + 1));
  Variable variable{std::string(name),
                    name.starts_with("NCCL_") ? Library::Name::nccl : Library::Name::openmpi};
  if (std::ranges::count(harmless_variables(), name) > 0) return variable;
  const auto found = translations().find(name);
  if (found == translations().end()) {
    Names names;
    for (const auto& [known, translation] : translations()) names.push_back(known);
    throw InputError("--env has {}, which collsim does not model.\n  {}It models {}.",
                     in_quotes(name), did_you_mean(name, names), join(names));
  }
  if (value.empty()) throw InputError("--env: {} has no value.", name);
  reading("--env: " + variable.name, [&] { found->second(value, variable); });
  return variable;
}

}  // namespace collsim::plan
