#pragma once

#include "sim/run/untimed_backend.hpp"

namespace collsim::sim {

// All that one rank does in a call, with its peers and channels renamed to those of its
// representative. A job is symmetric if each rank's program equals its representative's.
struct RankProgram {
  struct Step {
    std::uint64_t signature;  // a hash of all but the size
    std::uint64_t count;
    bool is_on_channel = false;
  };

  std::vector<std::vector<Step>> steps;  // by channel + 1; 0 is for work outside any channel
  std::vector<detail::Action> sends{};   // and signals; kept only for a representative
  bool uses_nvls = false;
  bool channels_copy_or_reduce = false;  // apart from any message
  // False if the program does something that a folded run cannot simulate.
  bool is_foldable = true;

  // Programs are near if some sizes on NCCL's channels differ by one element. A thread block paces
  // those messages, so the difference stays small. Between cores it would break ties, which
  // contention can magnify to several percent.
  enum class Likeness : std::uint8_t { different, near, same };
  [[nodiscard]] Likeness likeness_to(const RankProgram& other) const;
};

// Runs ranks one at a time, each without its peers and with its declared loops shortened.
class ProgramRecorder final : UntimedBackend {
 public:
  ProgramRecorder(const RankMap& rank_map, const Symmetry& symmetry)
      : UntimedBackend(rank_map, true), symmetry_(symmetry) {}

  // Replaces `program`, keeping its storage.
  void record(WorldRank rank, RankProgram& program);
  // Of all the ranks recorded so far.
  [[nodiscard]] const detail::Traffic& traffic() { return runtime().traffic(); }

 private:
  void communicate(Action& action) override;
  void work_locally(Action& action) override;
  void post(Action& action, const detail::GroupCall& call, detail::Group group) override;
  void forked(detail::Fiber& branch, Action& join) override;
  void awaited(const Action& action) override;

  void add_posted(Action& action, std::uint64_t signature);
  void add_step(const RankProgram::Step& step);
  [[nodiscard]] WorldRank renamed(WorldRank rank) const {
    return symmetry_.rotated(rank_map_.layout(), rank, to_representative_);
  }

  const Symmetry& symmetry_;
  Symmetry::Rotation to_representative_;  // takes the current rank to its representative
  RankProgram* program_ = nullptr;
};

}  // namespace collsim::sim
