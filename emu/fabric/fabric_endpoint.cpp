#include "emu/fabric/fabric_endpoint.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include <array>
#include <bit>
#include <span>

#include "emu/bytes.hpp"
#include "models/base/errors.hpp"

namespace collsim::emu {

namespace {

// A tag's lowest bit marks a rendezvous, as providers differ in how many high bits they have.
constexpr std::uint64_t eager_tag(std::uint64_t header) { return header << 1U; }
constexpr std::uint64_t any_eager_tag =
    eager_tag((std::uint64_t{1} << FabricEndpoint::header_bits) - 1);

std::uint64_t tag_mask_of(const fi_info& info) {
  const std::uint64_t format = info.ep_attr->mem_tag_format;
  return format == 0 ? UINT64_MAX : UINT64_MAX >> static_cast<unsigned>(std::countl_zero(format));
}

// What a handle starts with. With FI_MR_RAW, the raw key follows, and `key` is its size.
struct HandleHead {
  std::uint64_t address = 0;
  std::uint64_t key = 0;
  std::uint64_t raw_base = 0;
};

}  // namespace

FabricEndpoint::FabricEndpoint(const ProviderInfo& provider_info, Arena& arena,
                               const GpuDevice* device)
    : info_(provider_info.info),
      arena_(arena),
      domain_index_(arena.add_domain()),
      device_(device),
      tag_mask_(tag_mask_of(*info_)),
      headers_in_cq_data_(info_->domain_attr->cq_data_size >= 8) {
  if (!headers_in_cq_data_ && tag_mask_ < any_eager_tag) {
    throw InputError(
        "the provider {} has {} tag bits and {} bytes of completion data, but emu needs {} bits or "
        "8 bytes.",
        provider_info.provider, std::bit_width(tag_mask_), info_->domain_attr->cq_data_size,
        header_bits + 1);
  }
  open_fid(fabric_, "fi_fabric",
           [&](auto** out) { return libfabric().fabric(info_->fabric_attr, out, nullptr); });
  open_fid(domain_, "fi_domain",
           [&](auto** out) { return fi_domain(fabric_.get(), info_.get(), out, nullptr); });
  fi_av_attr av{};
  av.type = FI_AV_TABLE;
  open_fid(address_vector_, "fi_av_open",
           [&](auto** out) { return fi_av_open(domain_.get(), &av, out, nullptr); });
  fi_cq_attr cq{};
  cq.format = FI_CQ_FORMAT_TAGGED;
  cq.size = info_->tx_attr->size + info_->rx_attr->size;
  open_fid(completions_, "fi_cq_open",
           [&](auto** out) { return fi_cq_open(domain_.get(), &cq, out, nullptr); });
  open_fid(endpoint_, "fi_endpoint",
           [&](auto** out) { return fi_endpoint(domain_.get(), info_.get(), out, nullptr); });
  require_success(fi_ep_bind(handle(), &address_vector_->fid, 0), "fi_ep_bind");
  require_success(fi_ep_bind(handle(), &completions_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
  // Joining a group crashes unless the event queue is bound before fi_enable.
  if ((info_->caps & FI_COLLECTIVE) != 0) {
    fi_eq_attr eq{};
    open_fid(events_, "fi_eq_open",
             [&](auto** out) { return fi_eq_open(fabric_.get(), &eq, out, nullptr); });
    require_success(fi_ep_bind(handle(), &events_->fid, 0), "fi_ep_bind");
  }
  require_success(fi_enable(handle()), "fi_enable");
}

// An endpoint cannot close while regions are bound to it. Otherwise it closes first, as that
// cancels the receives that still use the regions.
FabricEndpoint::~FabricEndpoint() {
  detach_all();
  if (!has_mr_mode(FI_MR_ENDPOINT)) endpoint_.reset();
  arena_.deregister_all(domain_index_);
}

std::string FabricEndpoint::address() const {
  std::string name(FI_NAME_MAX, '\0');
  std::size_t size = name.size();
  int result = fi_getname(&endpoint_->fid, name.data(), &size);
  if (result == -FI_ETOOSMALL) {
    name.resize(size);
    result = fi_getname(&endpoint_->fid, name.data(), &size);
  }
  require_success(result, "fi_getname");
  name.resize(size);
  return name;
}

void FabricEndpoint::add_peer(const std::string& address) {
  fi_addr_t& entry = addresses_.emplace_back(FI_ADDR_NOTAVAIL);
  if (!address.empty() &&
      fi_av_insert(address_vector(), address.c_str(), 1, &entry, 0, nullptr) != 1)
    throw RunError("cannot use the address of rank {}", addresses_.size() - 1);
}

int FabricEndpoint::try_to_register(Block& block) {
  if (block.registrations.size() <= domain_index_) block.registrations.resize(domain_index_ + 1);
  if (block.registrations[domain_index_].region) return 0;
  const iovec range{block.memory.get(), block.size};
  fi_mr_attr attributes{};
  attributes.mr_iov = &range;
  attributes.iov_count = 1;
  attributes.access = FI_SEND | FI_RECV | FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE;
  attributes.requested_key = next_key_++;
  if (block.space == Space::device) {
    const std::optional<GpuDevice::Registrable> gpu = device_->registrable();
    // Without FI_HMEM, a provider would ignore `iface` and treat the address as host memory.
    if (!gpu || (gpu->interface != FI_HMEM_SYSTEM && (info_->caps & FI_HMEM) == 0))
      return -FI_ENOSYS;
    attributes.iface = static_cast<fi_hmem_iface>(gpu->interface);
    attributes.device.cuda = gpu->ordinal;
  }
  fid_mr* opened = nullptr;
  if (const int result = fi_mr_regattr(domain_.get(), &attributes, 0, &opened); result != 0)
    return result;
  Fid<fid_mr> region(opened);
  if (has_mr_mode(FI_MR_ENDPOINT)) {
    require_success(fi_mr_bind(opened, &endpoint_->fid, 0), "fi_mr_bind");
    require_success(fi_mr_enable(opened), "fi_mr_enable");
  }
  block.registrations[domain_index_] = {std::move(region), fi_mr_desc(opened)};
  return 0;
}

const Registration& FabricEndpoint::registration_of(Block& block) {
  require_success(try_to_register(block), "fi_mr_regattr (is `ulimit -l` too low?)");
  return block.registrations[domain_index_];
}

void* FabricEndpoint::descriptor(const Span& data) {
  if (data.block == nullptr || (!has_mr_mode(FI_MR_LOCAL) && !data.on_device())) return nullptr;
  return registration_of(*data.block).descriptor;
}

std::size_t FabricEndpoint::handle_size() const {
  return sizeof(HandleHead) + (has_mr_mode(FI_MR_RAW) ? info_->domain_attr->mr_key_size : 0);
}

std::string FabricEndpoint::expose(Block& block) {
  auto* region = static_cast<fid_mr*>(registration_of(block).region.get());
  HandleHead head{
      has_mr_mode(FI_MR_VIRT_ADDR) ? reinterpret_cast<std::uintptr_t>(block.memory.get()) : 0,
      fi_mr_key(region)};
  std::string raw_key(handle_size() - sizeof head, '\0');
  if (has_mr_mode(FI_MR_RAW)) {
    std::size_t size = raw_key.size();
    require_success(fi_mr_raw_attr(region, &head.raw_base,
                                   reinterpret_cast<std::uint8_t*>(raw_key.data()), &size, 0),
                    "fi_mr_raw_attr");
    head.key = size;
  }
  return to_bytes(head) + raw_key;
}

RemoteBlock FabricEndpoint::attach(int peer, std::string_view handle) {
  const auto head = from_bytes<HandleHead>(handle);
  if (!has_mr_mode(FI_MR_RAW)) return {head.address, head.key};
  const std::pair id(peer, std::string(handle));
  if (!mapped_keys_.contains(id)) {
    std::string raw_key(handle.substr(sizeof head));
    std::uint64_t key = 0;
    require_success(
        fi_mr_map_raw(domain_.get(), head.raw_base, reinterpret_cast<std::uint8_t*>(raw_key.data()),
                      head.key, &key, 0),
        "fi_mr_map_raw");
    mapped_keys_[id] = key;
  }
  return {head.address, mapped_keys_.at(id)};
}

void FabricEndpoint::detach_all() {
  for (const auto& [id, key] : std::exchange(mapped_keys_, {})) fi_mr_unmap_key(domain_.get(), key);
}

std::uint64_t FabricEndpoint::rendezvous_tag(std::uint64_t message_id) const {
  return (message_id << 1U | 1U) & tag_mask_;
}

FabricEndpoint::Operation& FabricEndpoint::begin(int peer, Done done) {
  Operation& operation = operations_.take();
  operation.done = std::move(done);
  operation.completion = nullptr;
  operation.peer = peer;
  operation.is_started = false;
  return operation;
}

// shm completes sends at once, and would overrun the completion queue without this limit.
ssize_t FabricEndpoint::try_to_start(const Post& post, Operation& operation) {
  const ssize_t result = started_ < info_->tx_attr->size ? post(&operation) : -FI_EAGAIN;
  operation.is_started = result == 0;
  started_ += result == 0 ? 1 : 0;
  return result;
}

void FabricEndpoint::post(int peer, Post post, Done done) {
  Operation& operation = begin(peer, std::move(done));
  const ssize_t result = backlog_.empty() ? try_to_start(post, operation) : -FI_EAGAIN;
  if (result == -FI_EAGAIN) {
    backlog_.push_back({std::move(post), &operation});
  } else {
    require_success(result, "posting an operation");
  }
}

bool FabricEndpoint::try_inject_eager(int peer, std::uint64_t header, const void* data,
                                      std::size_t size) {
  const std::size_t largest = info_->tx_attr->inject_size;
  if (size > largest || largest == 0 || !backlog_.empty()) return false;
  const fi_addr_t to = addresses_[static_cast<std::size_t>(peer)];
  const ssize_t result = headers_in_cq_data_
                             ? fi_tinjectdata(handle(), data, size, header, to, 0)
                             : fi_tinject(handle(), data, size, to, eager_tag(header));
  if (result != -FI_EAGAIN) require_success(result, "fi_tinject");
  return result == 0;
}

void FabricEndpoint::send_eager(int peer, std::uint64_t header, const Span& data, Done done) {
  const fi_addr_t to = addresses_[static_cast<std::size_t>(peer)];
  void* memory = descriptor(data);
  const auto post_eager = [=, this](void* context) {
    return headers_in_cq_data_
               ? fi_tsenddata(handle(), data.data(), data.size, memory, header, to, 0, context)
               : fi_tsend(handle(), data.data(), data.size, memory, to, eager_tag(header), context);
  };
  post(peer, post_eager, std::move(done));
}

void FabricEndpoint::send(int peer, std::uint64_t message_id, const Span& data, Done done) {
  const fi_addr_t to = addresses_[static_cast<std::size_t>(peer)];
  void* memory = descriptor(data);
  const std::uint64_t tag = rendezvous_tag(message_id);
  const auto post_send = [=, this](void* context) {
    return fi_tsend(handle(), data.data(), data.size, memory, to, tag, context);
  };
  post(peer, post_send, std::move(done));
}

// Callers keep within `receive_slots`, so FI_EAGAIN clears once the provider has made progress.
void FabricEndpoint::post_receive(std::uint64_t tag, std::uint64_t ignored_bits, const Span& data,
                                  Operation& operation) {
  ssize_t result = -FI_EAGAIN;
  for (int tries = 0; result == -FI_EAGAIN && tries < 1'000'000; ++tries) {
    if (tries > 0) fi_cq_read(completions_.get(), nullptr, 0);
    result = fi_trecv(handle(), data.data(), data.size, descriptor(data), FI_ADDR_UNSPEC, tag,
                      ignored_bits, &operation);
  }
  require_success(result, "fi_trecv");
}

void FabricEndpoint::receive(std::uint64_t message_id, const Span& data, Done done) {
  post_receive(rendezvous_tag(message_id), 0, data, begin(-1, std::move(done)));
}

void FabricEndpoint::receive_eager(const Span& data, EagerCompletion& completion) {
  Operation& operation = begin(-1, {});
  operation.completion = &completion;
  completion.is_complete = false;
  post_receive(0, headers_in_cq_data_ ? 0 : any_eager_tag, data, operation);
}

void FabricEndpoint::rma(bool writes, int peer, const Span& data, RemoteBlock remote, Done done) {
  const Span piece = data.part(0, largest_message());
  if (piece.size < data.size) {
    done = [=, this, last = std::move(done)] {
      rma(writes, peer, data.part(piece.size, data.size), {remote.address + piece.size, remote.key},
          last);
    };
  }
  const auto post_piece = [=, this](void* context) {
    const iovec local{piece.data(), piece.size};
    const fi_rma_iov remote_range{remote.address, piece.size, remote.key};
    void* memory = descriptor(piece);
    const fi_msg_rma message{
        &local,        &memory, 1,       addresses_[static_cast<std::size_t>(peer)],
        &remote_range, 1,       context, 0};
    return writes ? fi_writemsg(handle(), &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
                  : fi_readmsg(handle(), &message, FI_COMPLETION);
  };
  post(peer, post_piece, std::move(done));
}

bool FabricEndpoint::poll() {
  for (; !backlog_.empty(); backlog_.pop_front()) {
    const ssize_t result = try_to_start(backlog_.front().post, *backlog_.front().operation);
    if (result == -FI_EAGAIN) break;
    require_success(result, "posting an operation");
  }
  std::array<fi_cq_tagged_entry, 16> entries;
  const ssize_t count = fi_cq_read(completions_.get(), entries.data(), entries.size());
  if (count == -FI_EAGAIN) return false;
  if (count == -FI_EAVAIL) throw_failed_operation();
  require_success(count, "fi_cq_read");
  for (const fi_cq_tagged_entry& entry :
       std::span(entries).first(static_cast<std::size_t>(count))) {
    auto& operation = *static_cast<Operation*>(entry.op_context);
    started_ -= operation.is_started ? 1 : 0;
    if (operation.completion != nullptr) {
      *operation.completion = {
          true, entry.len, headers_in_cq_data_ ? entry.data : (entry.tag & any_eager_tag) >> 1U};
    } else {
      std::exchange(operation.done, {})();
    }
    operations_.give_back(operation);
  }
  return count > 0;
}

void FabricEndpoint::throw_failed_operation() {
  fi_cq_err_entry error{};
  require_success(fi_cq_readerr(completions_.get(), &error, 0), "fi_cq_readerr");
  const int peer =
      error.op_context != nullptr ? static_cast<Operation*>(error.op_context)->peer : -1;
  throw RunError("loses a message{}: {}", peer < 0 ? "" : fmt::format(" to rank {}", peer),
                 libfabric().strerror(error.err));
}

}  // namespace collsim::emu
