// A study file, as written: every combination of its lists is a point.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/machine/machine.hpp"

namespace collsim::studies {

struct Study {
  // File paths among the items are already resolved, so they open from the working directory.
  struct List {
    std::string source;  // "study.yaml:3"
    std::vector<std::string> items;
  };
  struct Prices {
    double switch_chip = 0;
    double cable = 0;
    double adapter = 0;
  };

  // By the key's singular, such as "size". A key that takes one value has one item.
  std::map<std::string, List, std::less<>> lists;
  std::vector<std::pair<std::string, List>> settings;  // of system keys, in the file's order
  std::vector<std::pair<std::string, List>> training;  // of a training step's keys, likewise
  // By technology. Those under "" serve any other.
  std::map<std::string, Prices, std::less<>> prices;

  [[nodiscard]] std::optional<double> cost_of(const BillOfMaterials& parts) const;
};

// Checks the study's keys and their shapes. An InputError names the line.
Study read_study(const std::string& path);

// For each design, true unless another design is no worse in cost and time, and better in one.
std::vector<bool> pareto_front(const std::vector<std::pair<double, double>>& costs_and_times);

}  // namespace collsim::studies
