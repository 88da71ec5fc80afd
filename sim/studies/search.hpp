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
  // About the present values. A dial may change by up to that factor.
  [[nodiscard]] Surrogate surrogate(double reach = 1) const;

 private:
  // To another option of a switch, or to where a dial with no effect may begin to have one.
  struct Jump {
    Numbers costs;
    std::vector<std::size_t> options;
    std::size_t knob;  // the switches come after the dials
  };

  [[nodiscard]] std::vector<std::size_t> options() const;
  [[nodiscard]] Trial trial_of(const Numbers& costs, const std::vector<std::size_t>& options,
                               Scope scope = {}) const;
  [[nodiscard]] std::vector<Numbers> predict(const std::vector<Trial>& trials);
  void move_to(Numbers costs);
  void measure_slopes(bool of_all);
  void descend(double reach);
  [[nodiscard]] std::vector<Jump> jumps() const;
  void jump();
  void drop_weakest(std::size_t most_values);

  const Bench& bench_;
  std::vector<Dial> dials_;
  std::vector<Setting> settings_;
  std::function<void(double)> on_progress_;
  Loss loss_;
  Numbers costs_;
  std::vector<Numbers> slopes_;
  std::vector<bool> is_dropped_;
  Numbers predicted_;
  bool beats_ratings_ = false;
  int digits_ = 7;
  double progress_ = 0;
};

}  // namespace collsim::studies
