// The search for the values that predict a bench's samples best, changing as few as it can.
#pragma once

#include "sim/studies/objective.hpp"

namespace collsim::studies {

class Search {
 public:
  static constexpr int final_digits = 3;

  struct Setting {
    DiscreteParam knob;
    std::size_t option = 0;
    Numbers changes{};  // the most that another option made of each prediction
  };

  Search(const Objective& objective, std::vector<ContinuousParam> continuous_params,
         const std::vector<DiscreteParam>& discrete_params,
         std::function<void(double)> on_progress);

  void run(std::size_t max_values);

  [[nodiscard]] const std::vector<Sample>& samples() const { return objective_.samples; }
  [[nodiscard]] const std::vector<ContinuousParam>& continuous_params() const {
    return continuous_;
  }
  [[nodiscard]] const std::vector<Setting>& settings() const { return settings_; }
  [[nodiscard]] const Numbers& predicted() const { return predicted_; }
  [[nodiscard]] const Numbers& slopes_at_base(std::size_t continuous) const {
    return first_slopes_[continuous];
  }
  // About the present values. A dial may change by up to that factor.
  [[nodiscard]] Surrogate surrogate(double reach = 1) const;

 private:
  // A change that slopes cannot foresee.
  struct DiscreteMove {
    bool is_discrete = false;
    std::size_t knob = 0;
    std::size_t option = 0;
    double cost = 0;
  };

  [[nodiscard]] std::vector<std::size_t> options() const;
  [[nodiscard]] Trial trial_of(const Numbers& costs, const std::vector<std::size_t>& options,
                               Scope scope = {}) const;
  [[nodiscard]] std::vector<Numbers> predict(const std::vector<Trial>& trials,
                                             bool is_stage = false);
  void move_to(Numbers costs);
  void measure_slopes(bool of_all);
  void refresh_slopes();
  void descend(double reach);
  void converge();

  // search_jumps.cpp
  void add_options(std::size_t setting, std::vector<DiscreteMove>& jumps) const;
  [[nodiscard]] std::vector<DiscreteMove> library_jumps() const;
  // To each other option, and to where a dial with no effect may begin to have one.
  [[nodiscard]] std::vector<DiscreteMove> exploring_jumps() const;
  [[nodiscard]] std::vector<DiscreteMove> returns() const;
  [[nodiscard]] bool is_return(const DiscreteMove& jump) const;
  [[nodiscard]] Trial trial_of(const DiscreteMove& jump) const;
  [[nodiscard]] double reachable(const Numbers& predicted, double reach,
                                 const DiscreteMove* jump) const;
  void note_effect(const DiscreteMove& jump, const Numbers& result);
  // True if it took any.
  bool jump(const std::vector<DiscreteMove>& jumps, double reach);
  bool keep_strongest();
  void drop_weakest(std::size_t max_values);

  const Objective& objective_;
  std::vector<ContinuousParam> continuous_;
  std::vector<Setting> settings_;
  std::function<void(double)> on_progress_;
  Loss loss_;
  Numbers costs_;
  std::vector<Numbers> slopes_;
  std::vector<Numbers> first_slopes_;
  std::vector<bool> is_dropped_;
  Numbers predicted_;
  Numbers sloped_at_;  // the predictions when the slopes were last measured
  bool beats_ratings_ = false;
  int digits_ = 7;
  int stages_done_ = 0;
};

}  // namespace collsim::studies
