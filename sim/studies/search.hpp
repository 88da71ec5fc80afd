// The search for the values that predict a bench's samples best, changing as few as it can.
#pragma once

#include "sim/studies/trials.hpp"

namespace collsim::studies {

class Search {
 public:
  static constexpr int final_digits = 3;

  struct Setting {
    Switch knob;
    std::size_t option = 0;
    Numbers changes{};  // the most that another option made of each prediction
  };

  Search(const Bench& bench, std::vector<Dial> dials, const std::vector<Switch>& switches,
         std::function<void(double)> on_progress);

  void run(std::size_t most_values);

  [[nodiscard]] const std::vector<Sample>& samples() const { return bench_.samples; }
  [[nodiscard]] const std::vector<Dial>& dials() const { return dials_; }
  [[nodiscard]] const std::vector<Setting>& settings() const { return settings_; }
  [[nodiscard]] const Numbers& predicted() const { return predicted_; }
  [[nodiscard]] const Numbers& slopes_at_base(std::size_t dial) const {
    return first_slopes_[dial];
  }
  // About the present values. A dial may change by up to that factor.
  [[nodiscard]] Surrogate surrogate(double reach = 1) const;

 private:
  // A change that slopes cannot foresee.
  struct Jump {
    bool is_switch = false;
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
  void add_options(std::size_t setting, std::vector<Jump>& jumps) const;
  [[nodiscard]] std::vector<Jump> library_jumps() const;
  // To each other option, and to where a dial with no effect may begin to have one.
  [[nodiscard]] std::vector<Jump> exploring_jumps() const;
  [[nodiscard]] std::vector<Jump> returns() const;
  [[nodiscard]] bool is_return(const Jump& jump) const;
  [[nodiscard]] Trial trial_of(const Jump& jump) const;
  [[nodiscard]] double reachable(const Numbers& predicted, double reach, const Jump* jump) const;
  void note_effect(const Jump& jump, const Numbers& result);
  // True if it took any.
  bool jump(const std::vector<Jump>& jumps, double reach);
  bool keep_strongest();
  void drop_weakest(std::size_t most_values);

  const Bench& bench_;
  std::vector<Dial> dials_;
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
