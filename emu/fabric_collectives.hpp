#pragma once

#include <rdma/fi_collective.h>

#include "collsim/registry.hpp"
#include "emu/backend.hpp"
#include "emu/exchange.hpp"

namespace collsim::emu {

// libfabric's own collectives, as algorithms named "offload". They use a separate endpoint, because
// a provider that emulates them in software would clash with FabricProtocol's tags.
class FabricCollectives {
 public:
  static constexpr std::string_view name = "offload";

  FabricCollectives(const ProviderInfo& provider_info, Arena& arena, Backend& backend);

  // The entries must not outlive this object.
  [[nodiscard]] std::vector<Algorithm> algorithms();
  // Collective; call before running any of the algorithms. Later calls do nothing.
  void join(Exchange& exchange, ProgressEngine& progress);

 private:
  [[nodiscard]] std::string refusal(const Job& job) const;
  [[nodiscard]] std::uint64_t step_for(const Buffer& buffer, int copies) const;
  Request start(const FabricEndpoint::Post& post);
  Task barrier(Comm comm, Call call);
  Task allreduce(Comm comm, Call call);
  Task allgather(Comm comm, Call call);
  Task bcast(Comm comm, Call call);
  Task scatter(Comm comm, Call call);
  [[nodiscard]] void* address_of(const Buffer& buffer) const {
    return backend_.span_of(buffer).data();
  }

  std::string provider_;
  ProviderInfo provider_info_;
  Arena& arena_;
  Backend& backend_;
  std::unique_ptr<FabricEndpoint> endpoint_;
  Fid<fid_av_set> members_;
  Fid<fid_mc> group_;
  fi_addr_t group_address_ = 0;
};

}  // namespace collsim::emu
