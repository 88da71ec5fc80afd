#pragma once

#include "sim/run/untimed_backend.hpp"

namespace collsim::sim {

// All that one rank does in a call, with its peers and channels renamed to those of its
// representative. A job is symmetric if each rank's program equals its representative's.
struct RankProgram {
  struct Step {
    std::uint64_t form;  // a hash of all but the size
    std::uint64_t count;
  };

  std::vector<std::vector<Step>> steps;  // by the channel of the branch, from "no channel" on
  std::vector<detail::Action> sends{};   // and signals; kept only for a representative
  bool uses_nvls = false;
  bool channels_work_locally = false;  // they copy or reduce, apart from any message
  // False if the program does something that a folded run cannot simulate.
  bool is_foldable = true;

  // Blocks seldom divide evenly, so messages that differ by one element may count as the same.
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

  void add_posted(Action& action, std::uint64_t form);
  void add_step(const RankProgram::Step& step);
  [[nodiscard]] WorldRank renamed(WorldRank rank) const {
    return symmetry_.rotated(rank_map_.layout(), rank, back_);
  }

  const Symmetry& symmetry_;
  Symmetry::Rotation back_;  // takes the current rank to its representative
  RankProgram* program_ = nullptr;
};

}  // namespace collsim::sim
