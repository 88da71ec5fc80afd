#pragma once

#include <string>
#include <vector>

#include "collsim/registry.hpp"

namespace collsim {

// The elements in each block of a v operation, as --counts gives them.
class CountsFile {
 public:
  // The constructor and `apply` throw an InputError that names the file.
  explicit CountsFile(const std::string& path);
  // Sets the job's counts; with `largest`, scaled so that no buffer has more elements.
  void apply(Job& job, std::optional<std::uint64_t> largest) const;

 private:
  struct Row {
    std::size_t line;
    std::size_t counts;
  };
  void require_shape(const Job& job) const;

  std::string name_;
  std::vector<std::uint64_t> counts_;
  std::vector<Row> rows_;
};

}  // namespace collsim
