#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <deque>
#include <map>
#include <string>

#include "algorithms/core/pool.hpp"
#include "emu/fabric/libfabric.hpp"
#include "emu/fabric/provider.hpp"
#include "emu/memory/arena.hpp"

namespace collsim::emu {

// The address and rkey with which a peer reaches a block by RMA.
struct RemoteBlock {
  std::uint64_t address = 0;
  std::uint64_t key = 0;
};

// An FI_EP_RDM endpoint. Sends start in the order posted, even after FI_EAGAIN. Completion
// callbacks run only in `poll`.
class FabricEndpoint {
 public:
  struct EagerCompletion {
    bool is_complete = false;
    std::size_t size = 0;
    std::uint64_t header = 0;
  };
  // Posts one operation with the given context, and returns libfabric's result.
  using Post = std::function<ssize_t(void* context)>;

  FabricEndpoint(const ProviderInfo& provider_info, Arena& arena, const GpuDevice* device);
  FabricEndpoint(const FabricEndpoint&) = delete;
  FabricEndpoint& operator=(const FabricEndpoint&) = delete;
  ~FabricEndpoint();

  [[nodiscard]] std::string address() const;
  // Call for every rank in order, including the caller. An empty address is out of reach.
  void add_peer(const std::string& address);

  [[nodiscard]] std::size_t largest_message() const { return info_->ep_attr->max_msg_size; }
  [[nodiscard]] std::size_t receive_slots() const { return info_->rx_attr->size; }

  // An eager message has a header of `header_bits`, and lands in the oldest `receive_eager` buffer.
  static constexpr unsigned header_bits = 58;
  // False if the message must go by `send_eager` instead.
  bool try_inject_eager(int peer, std::uint64_t header, const void* data, std::size_t size);
  void send_eager(int peer, std::uint64_t header, const Span& data, Done done);
  void receive_eager(const Span& data, EagerCompletion& completion);
  // Rendezvous payloads, matched by an id that the receiver chose.
  void send(int peer, std::uint64_t message_id, const Span& data, Done done);
  void receive(std::uint64_t message_id, const Span& data, Done done);
  // An RMA write or read of any size. A write completes once its data is visible to the peer.
  void rma(bool writes, int peer, const Span& data, RemoteBlock remote, Done done);
  void post(int peer, Post post, Done done);

  // `expose` returns `handle_size` bytes, which a peer passes to `attach`.
  [[nodiscard]] std::size_t handle_size() const;
  std::string expose(Block& block);
  RemoteBlock attach(int peer, std::string_view handle);
  // Call before the peers free the blocks that they exposed.
  void detach_all();
  // Providers advertise FI_HMEM without having it, so only a trial tells.
  bool can_register(Block& block) { return try_to_register(block) == 0; }

  // True if any operation completed.
  bool poll();

  // For fi_collective.
  [[nodiscard]] fid_ep* handle() const { return endpoint_.get(); }
  [[nodiscard]] fid_av* address_vector() const { return address_vector_.get(); }
  [[nodiscard]] fid_eq* events() const { return events_.get(); }

 private:
  struct Operation {
    fi_context2 context{};  // first, as completions return its address
    Done done;
    EagerCompletion* completion = nullptr;
    int peer = -1;
    bool is_started = false;  // counted in started_; never set for a receive
  };
  struct BackloggedOp {
    Post post;
    Operation* operation;
  };

  Operation& begin(int peer, Done done);
  ssize_t try_to_start(const Post& post, Operation& operation);
  void post_receive(std::uint64_t tag, std::uint64_t ignored_bits, const Span& data,
                    Operation& operation);
  void* descriptor(const Span& data);
  int try_to_register(Block& block);
  const Registration& registration_of(Block& block);
  [[nodiscard]] std::uint64_t rendezvous_tag(std::uint64_t message_id) const;
  [[nodiscard]] bool has_mr_mode(int mode) const {
    return (info_->domain_attr->mr_mode & mode) != 0;
  }
  [[noreturn]] void throw_failed_operation();

  std::shared_ptr<fi_info> info_;
  Arena& arena_;
  std::size_t domain_index_;
  const GpuDevice* device_;
  std::uint64_t tag_mask_;
  // If false, headers go in the tag. shm in libfabric 1.17 never matches a wildcard tag to an
  // unexpected message, so completion data is preferred.
  bool headers_in_cq_data_;
  std::size_t started_ = 0;
  std::uint64_t next_key_ = 1;
  std::vector<fi_addr_t> addresses_;
  std::map<std::pair<int, std::string>, std::uint64_t> mapped_keys_;  // by peer and handle
  detail::Pool<Operation> operations_;
  std::deque<BackloggedOp> backlog_;
  Fid<fid_fabric> fabric_;
  Fid<fid_eq> events_;
  Fid<fid_domain> domain_;
  Fid<fid_av> address_vector_;
  Fid<fid_cq> completions_;
  Fid<fid_ep> endpoint_;
};

}  // namespace collsim::emu
