// What a tuning file can ask for at one point.
#pragma once

#include "sim/studies/tuning.hpp"

namespace collsim::studies {

class CandidateGenerator {
 public:
  CandidateGenerator(const TuningPlan& tuning, sim::Point point);

  // The candidates that are worth simulating. Of two that run the same variant, only the first is
  // kept, and the default comes first.
  [[nodiscard]] std::vector<Candidate> shortlist() const;

  // What runs with no tuning file.
  [[nodiscard]] Variant default_variant() const;
  [[nodiscard]] NcclChoice nccl_default() const;
  // The variant that runs at this point if the file asks for the candidate, which may have been
  // chosen at another size. Nothing if the candidate cannot run here.
  [[nodiscard]] std::optional<Variant> variant_for(const Candidate& candidate) const;
  [[nodiscard]] Variant variant_under(const TunedRules& rules) const;

  // NCCL counts an NVLink domain as one node.
  [[nodiscard]] int nccl_nodes() const;

 private:
  [[nodiscard]] Variant select_in(const Library& library, std::string_view wanted = "auto") const;
  [[nodiscard]] std::vector<Candidate> open_mpi_candidates() const;
  [[nodiscard]] std::vector<Candidate> nccl_candidates() const;
  [[nodiscard]] std::vector<Candidate> own_candidates() const;
  [[nodiscard]] std::vector<Candidate> distinct_candidates() const;

  const TuningPlan& tuning_;
  Library library_;
  sim::Point point_;
  detail::MachineSummary machine_;
};

}  // namespace collsim::studies
