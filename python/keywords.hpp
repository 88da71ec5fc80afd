// From the keywords of a Python call to the typed requests of the library.
#pragma once

#include <map>

#include "reports/commands.hpp"

namespace collsim::python {

// What a function of the package was given. It leaves out keywords that are None or False.
class Keywords {
 public:
  // A keyword has several values only if its flag may be repeated.
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  Keywords(Values values, std::vector<Algorithm> algorithms)
      : values_(std::move(values)), algorithms_(std::move(algorithms)) {}

  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;
  [[nodiscard]] std::optional<int> count(std::string_view name, int min, int max) const;
  template <class Parse>
  [[nodiscard]] auto parsed(std::string_view name, const Parse& parse) const {
    const std::optional<std::string> value = text(name);
    return value ? std::optional(parse(*value)) : std::nullopt;
  }

  [[nodiscard]] int workers() const;
  [[nodiscard]] plan::SystemRequest system() const;
  [[nodiscard]] plan::JobRequest job() const;
  [[nodiscard]] plan::AlgorithmRequest algorithms() const;
  [[nodiscard]] plan::CollectiveRequest collectives() const;
  [[nodiscard]] plan::ReplayRequest replay() const;
  [[nodiscard]] studies::LogRequest logs() const;

 private:
  [[nodiscard]] sim::Method method() const;
  [[nodiscard]] plan::CallRequest calls() const;
  [[nodiscard]] plan::SimOptions options() const;

  Values values_;
  std::vector<Algorithm> algorithms_;  // written in Python
};

}  // namespace collsim::python
