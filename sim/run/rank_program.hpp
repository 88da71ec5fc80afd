#pragma once

#include "sim/run/untimed_backend.hpp"
#include "sim/run/workload_outline.hpp"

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
  bool has_several_groups = false;       // of a workload
  // True if the channels only work in GPU memory, and send only what a thread block writes.
  bool channels_are_plain = true;
  // False if the program does something that a folded run cannot simulate.
  bool is_foldable = true;

  // Programs are near if some sizes on NCCL's channels differ by one element. A thread block paces
  // those messages, so the difference stays small. Between cores it would break ties, which
  // contention can magnify to several percent.
  enum class Likeness : std::uint8_t { different, near, same };
  [[nodiscard]] Likeness likeness_to(const RankProgram& other) const;
  [[nodiscard]] int channels() const;
  // True if each channel does about the same as the one that is `period` before it.
  [[nodiscard]] bool channels_repeat(int period) const;
};

// Runs ranks one at a time, each without its peers and with its declared loops shortened.
class ProgramRecorder final : UntimedBackend {
 public:
  // With an outline, the ranks run that in place of the point's call.
  ProgramRecorder(const RankMap& rank_map, const Symmetry& symmetry, const WorkloadOutline* outline)
      : UntimedBackend(rank_map, true), symmetry_(symmetry), outline_(outline) {}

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

  Task play_outline(WorldRank rank);
  void add_posted(Action& action, std::uint64_t signature);
  void add_step(const RankProgram::Step& step);
  [[nodiscard]] WorldRank renamed(WorldRank rank) const {
    return symmetry_.rotated(rank_map_.layout(), rank, to_representative_);
  }

  const Symmetry& symmetry_;
  const WorkloadOutline* outline_;
  std::map<std::uint32_t, std::uint32_t> groups_;  // in the runtime, by index in the outline
  Symmetry::Rotation to_representative_;           // takes the current rank to its representative
  RankProgram* program_ = nullptr;
};

}  // namespace collsim::sim
