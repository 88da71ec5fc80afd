// Each libfabric object points to tables of functions. These are replaced with checking copies.
#include "tests/emu/strict_provider.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_tagged.h>

#include <algorithm>
#include <cstring>
#include <map>

namespace collsim::test {
namespace {

constexpr std::size_t raw_key_size = 200;

template <class Table>
struct Patch {
  Table real{};
  Table strict{};

  // Returns the copy that `table` now points to.
  Table& apply(Table*& table) {
    if (table != &strict) {
      // An older library's table may be shorter than the headers'.
      std::memcpy(&real, table, std::min(table->size, sizeof real));
      strict = real;
    }
    return *(table = &strict);
  }
};

struct Region {
  std::uint64_t key = 0;
  const fid* endpoint = nullptr;
};

struct StrictState {
  Demands demands;
  emu::Libfabric library{};
  Patch<fi_ops_fabric> fabric;
  Patch<fi_ops_domain> domain;
  Patch<fi_ops> domain_fid;
  Patch<fi_ops_mr> registration;
  Patch<fi_ops> region_fid;
  Patch<fi_ops_av> address_vector;
  Patch<fi_ops> endpoint_fid;
  Patch<fi_ops_cm> naming;
  Patch<fi_ops_tagged> tagged;
  std::map<const fid*, Region> regions;
};

StrictState& strict() {
  static StrictState state;
  return state;
}

bool demands_mode(int mode) { return (strict().demands.mr_mode & mode) != 0; }
std::uint64_t tag_format() { return UINT64_MAX >> (64 - strict().demands.tag_bits); }

bool is_legal(std::size_t size, const void* descriptor, std::uint64_t tag) {
  return size <= strict().demands.max_message_size && tag <= tag_format() &&
         (size == 0 || descriptor != nullptr || !demands_mode(FI_MR_LOCAL));
}
bool may_inject(std::size_t size, std::uint64_t tag) {
  return size <= strict().demands.inject_size && tag <= tag_format();
}

void check_messages(fi_ops_tagged& ops) {
  ops.recv = [](fid_ep* ep, void* data, std::size_t size, void* descriptor, fi_addr_t from,
                std::uint64_t tag, std::uint64_t ignored, void* context) -> ssize_t {
    if (!is_legal(size, descriptor, tag | ignored)) return -FI_EINVAL;
    return strict().tagged.real.recv(ep, data, size, descriptor, from, tag, ignored, context);
  };
  ops.send = [](fid_ep* ep, const void* data, std::size_t size, void* descriptor, fi_addr_t to,
                std::uint64_t tag, void* context) -> ssize_t {
    if (!is_legal(size, descriptor, tag)) return -FI_EINVAL;
    return strict().tagged.real.send(ep, data, size, descriptor, to, tag, context);
  };
  ops.senddata = [](fid_ep* ep, const void* data, std::size_t size, void* descriptor,
                    std::uint64_t cq_data, fi_addr_t to, std::uint64_t tag,
                    void* context) -> ssize_t {
    if (!is_legal(size, descriptor, tag) || strict().demands.cq_data_size < 8) return -FI_EINVAL;
    return strict().tagged.real.senddata(ep, data, size, descriptor, cq_data, to, tag, context);
  };
  ops.inject = [](fid_ep* ep, const void* data, std::size_t size, fi_addr_t to,
                  std::uint64_t tag) -> ssize_t {
    return may_inject(size, tag) ? strict().tagged.real.inject(ep, data, size, to, tag)
                                 : -FI_EINVAL;
  };
  ops.injectdata = [](fid_ep* ep, const void* data, std::size_t size, std::uint64_t cq_data,
                      fi_addr_t to, std::uint64_t tag) -> ssize_t {
    if (!may_inject(size, tag) || strict().demands.cq_data_size < 8) return -FI_EINVAL;
    return strict().tagged.real.injectdata(ep, data, size, cq_data, to, tag);
  };
}

// The padding comes first, so that an address that was cut short is useless.
int padded_name(fid_t endpoint, void* name, std::size_t* size) {
  const std::size_t padding = strict().demands.address_padding;
  std::size_t room = *size - std::min(*size, padding);
  const int result = strict().naming.real.getname(
      endpoint, static_cast<char*>(name) + std::min(*size, padding), &room);
  *size = padding + room;
  return result;
}

int insert_padded(fid_av* av, const void* name, std::size_t count, fi_addr_t* address,
                  std::uint64_t flags, void* context) {
  return strict().address_vector.real.insert(
      av, static_cast<const char*>(name) + strict().demands.address_padding, count, address, flags,
      context);
}

// cxi answers with FI_EBUSY, which a destructor would not notice.
int close_if_unbound(fid* endpoint) {
  for (const auto& [region_fid, region] : strict().regions) {
    if (region.endpoint == endpoint) std::abort();
  }
  return strict().endpoint_fid.real.close(endpoint);
}

int control_region(fid* region_fid, int command, void* argument) {
  const Region& region = strict().regions.at(region_fid);
  if (command == FI_ENABLE) return region.endpoint != nullptr ? 0 : -FI_EINVAL;
  const auto& raw = *static_cast<struct fi_mr_raw_attr*>(argument);
  if (std::exchange(*raw.key_size, raw_key_size) < raw_key_size) return -FI_ETOOSMALL;
  *raw.base_addr = 0;
  std::memcpy(raw.raw_key + raw_key_size - sizeof region.key, &region.key, sizeof region.key);
  return 0;
}

int control_domain(fid* domain, int command, void* argument) {
  if (command == FI_UNMAP_KEY) return 0;
  if (command != FI_MAP_RAW_MR) return strict().domain_fid.real.control(domain, command, argument);
  const auto& raw = *static_cast<struct fi_mr_map_raw*>(argument);
  if (raw.key_size != raw_key_size) return -FI_EINVAL;
  std::memcpy(raw.key, raw.raw_key + raw_key_size - sizeof *raw.key, sizeof *raw.key);
  return 0;
}

int register_strictly(fid* domain, const fi_mr_attr* attributes, std::uint64_t flags,
                      fid_mr** opened) {
  if (const int result = strict().registration.real.regattr(domain, attributes, flags, opened))
    return result;
  fid_mr& region = **opened;
  strict().regions[&region.fid] = {region.key};
  if (demands_mode(FI_MR_RAW)) region.key = FI_KEY_NOTAVAIL;
  fi_ops& ops = strict().region_fid.apply(region.fid.ops);
  ops.control = control_region;
  ops.bind = [](fid* region_fid, fid* endpoint, std::uint64_t /*flags*/) {
    strict().regions.at(region_fid).endpoint = endpoint;
    return 0;
  };
  ops.close = [](fid* region_fid) {
    const Region closed = strict().regions.extract(region_fid).mapped();
    if (demands_mode(FI_MR_ENDPOINT) && closed.endpoint == nullptr) std::abort();
    reinterpret_cast<fid_mr*>(region_fid)->key = closed.key;
    return strict().region_fid.real.close(region_fid);
  };
  return 0;
}

// The real provider refuses the attributes that it did not offer.
std::shared_ptr<fi_info> as_offered(const fi_info* info) {
  std::shared_ptr<fi_info> copy(strict().library.dupinfo(info), strict().library.freeinfo);
  copy->domain_attr->mr_mode &= ~strict().demands.mr_mode;
  copy->domain_attr->mr_key_size = sizeof(std::uint64_t);
  copy->ep_attr->mem_tag_format = 0;
  return copy;
}

int open_endpoint(fid_domain* domain, fi_info* info, fid_ep** opened, void* context) {
  // The net provider opens an endpoint of its own for each connection.
  if (info->ep_attr->type != FI_EP_RDM)
    return strict().domain.real.endpoint(domain, info, opened, context);
  if (const int result =
          strict().domain.real.endpoint(domain, as_offered(info).get(), opened, context))
    return result;
  check_messages(strict().tagged.apply((*opened)->tagged));
  strict().naming.apply((*opened)->cm).getname = padded_name;
  strict().endpoint_fid.apply((*opened)->fid.ops).close = close_if_unbound;
  return 0;
}

int open_address_vector(fid_domain* domain, fi_av_attr* attributes, fid_av** opened,
                        void* context) {
  const int result = strict().domain.real.av_open(domain, attributes, opened, context);
  if (result == 0) strict().address_vector.apply((*opened)->ops).insert = insert_padded;
  return result;
}

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** opened, void* context) {
  if (const int result =
          strict().fabric.real.domain(fabric, as_offered(info).get(), opened, context))
    return result;
  fi_ops_domain& ops = strict().domain.apply((*opened)->ops);
  ops.endpoint = open_endpoint;
  ops.av_open = open_address_vector;
  strict().registration.apply((*opened)->mr).regattr = register_strictly;
  strict().domain_fid.apply((*opened)->fid.ops).control = control_domain;
  return 0;
}

int open_fabric(fi_fabric_attr* attributes, fid_fabric** opened, void* context) {
  const int result = strict().library.fabric(attributes, opened, context);
  if (result == 0) strict().fabric.apply((*opened)->ops).domain = open_domain;
  return result;
}

// As efa, it is at its best only from version 1.18 of the API.
int announce_demands(std::uint32_t version, const char* node, const char* service,
                     std::uint64_t flags, const fi_info* hints, fi_info** found) {
  const Demands& demands = strict().demands;
  if (version < std::min<std::uint32_t>(strict().library.version(), FI_VERSION(1, 18)) ||
      (demands.mr_mode & ~hints->domain_attr->mr_mode) != 0)
    return -FI_ENODATA;
  const int result = strict().library.getinfo(version, node, service, flags, hints, found);
  for (const fi_info* info = result == 0 ? *found : nullptr; info != nullptr; info = info->next) {
    info->domain_attr->mr_mode |= demands.mr_mode;
    if (demands_mode(FI_MR_RAW)) info->domain_attr->mr_key_size = raw_key_size;
    info->domain_attr->cq_data_size = demands.cq_data_size;
    info->ep_attr->mem_tag_format = tag_format();
    info->ep_attr->max_msg_size = std::min(info->ep_attr->max_msg_size, demands.max_message_size);
    info->tx_attr->inject_size = std::min(info->tx_attr->inject_size, demands.inject_size);
  }
  return result;
}

}  // namespace

StrictProvider::StrictProvider(const Demands& demands) {
  strict().demands = demands;
  strict().library = emu::libfabric();
  emu::libfabric().getinfo = announce_demands;
  emu::libfabric().fabric = open_fabric;
}

StrictProvider::~StrictProvider() { emu::libfabric() = strict().library; }

}  // namespace collsim::test
