// The search for the parameter values that best predict the samples, changing as few as it can.
#pragma once

#include "sim/studies/objective.hpp"

namespace collsim::studies {

class Search {
 public:
  static constexpr int final_digits = 3;

  struct Setting {
    DiscreteParam param;
    std::size_t option = 0;
    Numbers changes{};                    // by sample: the largest change that another option made
    std::vector<Sample> rare_evidence{};  // the few samples that chose the option, if only they did
  };

  // The objective has the cheap samples, which are simulated at every step.
  Search(const Objective& objective, std::span<const Sample> all_samples,
         std::vector<ContinuousParam> continuous_params,
         const std::vector<DiscreteParam>& discrete_params,
         std::function<void(double)> on_progress);

  void run(std::size_t max_values);

  [[nodiscard]] const Objective& objective() const { return objective_; }
  [[nodiscard]] const Loss& loss() const { return loss_; }
  [[nodiscard]] const Numbers& values() const { return values_; }
  [[nodiscard]] const std::vector<Compared>& all_rows() const { return all_rows_; }
  [[nodiscard]] Assignments assignments_for(const Numbers& costs) const {
    return trial_of(costs, options()).assignments;
  }
  // The present fit, with one continuous parameter at another cost.
  [[nodiscard]] Trial trial_with(std::size_t param, double cost) const {
    return trial_of(Jump{.param = param, .cost = cost});
  }
  [[nodiscard]] const std::vector<Sample>& samples() const { return objective_.samples; }
  [[nodiscard]] const std::vector<ContinuousParam>& continuous_params() const {
    return continuous_;
  }
  [[nodiscard]] const std::vector<Setting>& settings() const { return settings_; }
  [[nodiscard]] const Numbers& predicted() const { return predicted_; }
  [[nodiscard]] const Numbers& slopes_at_base(std::size_t continuous) const {
    return first_slopes_[continuous];
  }
  // The linear model around the present values. A parameter may change by up to `max_factor`.
  [[nodiscard]] Surrogate surrogate(double max_factor = 1) const;

 private:
  static constexpr int search_digits = 7;

  // A change whose effect the slopes cannot predict: another option, or a distant value.
  struct Jump {
    bool is_discrete = false;
    std::size_t param = 0;
    std::size_t option = 0;
    double cost = 0;
  };

  [[nodiscard]] std::vector<std::size_t> options() const;
  [[nodiscard]] Trial trial_of(const Numbers& costs, const std::vector<std::size_t>& options,
                               Scope scope = {}) const;
  [[nodiscard]] std::vector<Numbers> predict(const std::vector<Trial>& trials,
                                             bool is_stage = false);
  void move_to(Numbers costs);
  void compare_all();
  void measure_slopes(bool of_all);
  void refresh_slopes();
  void descend(double max_factor);
  void converge();
  void round_values();
  void reset_node_params();
  void backtrack_if_worse_than(const Numbers& all_at_base);

  // search_moves.cpp
  void add_options(std::size_t setting, std::vector<Jump>& moves) const;
  [[nodiscard]] std::vector<Jump> library_moves() const;
  // The moves to every other option of each setting, and to distant values at which a parameter
  // that now has no effect may begin to have one.
  [[nodiscard]] std::vector<Jump> exploring_moves() const;
  [[nodiscard]] std::vector<Jump> reset_moves() const;
  [[nodiscard]] bool is_reset(const Jump& move) const;
  [[nodiscard]] Trial trial_of(const Jump& move) const;
  [[nodiscard]] double loss_after_refit(const Numbers& predicted, double max_factor,
                                        const Jump* move) const;
  void note_effect(const Jump& move, const Numbers& result);
  // True if any move was accepted.
  bool try_moves(const std::vector<Jump>& moves, double max_factor);
  void choose_library();
  // Takes the move if it changes the algorithm of only a few samples, and removes more than
  // `min_share` of the loss over all samples.
  void try_on_rare_samples(const Jump& move, double min_share);
  bool keep_strongest();
  void drop_weakest(std::size_t max_values);

  const Objective& objective_;
  std::vector<ContinuousParam> continuous_;
  std::vector<Setting> settings_;
  std::function<void(double)> on_progress_;
  std::span<const Sample> all_samples_;
  std::vector<Compared> all_rows_;
  Loss loss_;
  Numbers values_;
  std::vector<Numbers> slopes_;
  std::vector<Numbers> first_slopes_;
  std::vector<bool> is_dropped_;
  Numbers predicted_;
  Numbers predicted_at_slopes_;
  bool may_exceed_datasheet_ = false;
  int digits_ = search_digits;
  int stages_done_ = 0;
};

}  // namespace collsim::studies
