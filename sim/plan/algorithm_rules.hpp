#pragma once

#include "sim/plan/catalogue.hpp"

namespace collsim::plan {

// What a repeatable --algorithm asks for, in a run that has several operations.
class AlgorithmRules {
 public:
  struct Rule {
    std::string wanted;
    std::string flag;  // the rule as the user gave it, for warnings
  };

  // Each text is an algorithm, "operation=algorithm", or a file's path.
  AlgorithmRules(AlgorithmRequest request, const std::vector<std::string>& texts,
                 std::optional<Library> library);

  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  // The path of the selection table or MSCCL program, if a text names one.
  [[nodiscard]] const std::string& file() const { return request_.name; }
  [[nodiscard]] const std::map<Operation, Rule>& by_operation() const { return rules_; }
  [[nodiscard]] std::string wanted_for(Operation operation) const;

  // `name` is the flag's, for errors.
  void set(Operation operation, const std::string& algorithm, std::string_view name,
           std::string flag);

 private:
  void add(const std::string& text);
  [[nodiscard]] bool is_known(Operation operation, std::string_view wanted) const;

  AlgorithmRequest request_;
  Catalogue catalogue_{request_};
  std::optional<Library> library_;
  std::map<Operation, Rule> rules_;
};

}  // namespace collsim::plan
