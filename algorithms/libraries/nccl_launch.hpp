// The channels and chunks with which NCCL runs a choice, and the variant that does the same.
#pragma once

#include "algorithms/libraries/nccl_tuning.hpp"
#include "algorithms/libraries/profiles.hpp"

namespace collsim::profiles {

class NcclLaunch {
 public:
  NcclLaunch(const NcclSettings& nccl, const NcclGraph& graph, const Job& job)
      : nccl_(nccl), graph_(graph), job_(job) {}

  [[nodiscard]] Decision collective(NcclAlgorithm algorithm, Protocol protocol) const;
  [[nodiscard]] Decision symmetric() const;
  [[nodiscard]] Decision send_recv() const;

 private:
  struct Plan {
    int channels;
    std::uint64_t chunk;
    bool is_registered;
  };

  [[nodiscard]] int channels_with_work(int channels, Protocol protocol) const;
  [[nodiscard]] Plan ring_or_tree_plan(NcclAlgorithm algorithm, Protocol protocol) const;
  [[nodiscard]] Plan nvls_plan(NcclAlgorithm algorithm) const;
  [[nodiscard]] std::uint64_t ll128_tree_chunk(const Plan& plan) const;
  [[nodiscard]] std::string variant(NcclAlgorithm algorithm, Protocol protocol,
                                    const Plan& plan) const;
  [[nodiscard]] bool is_registered() const { return nccl_.buffers != NcclSettings::Buffers::plain; }
  [[nodiscard]] std::uint64_t share_of(int channels) const {
    return job_.bytes() / static_cast<std::uint64_t>(channels);
  }

  const NcclSettings& nccl_;
  const NcclGraph& graph_;
  const Job& job_;
};

}  // namespace collsim::profiles
