// The page of --report: data, and a script that draws it.
#pragma once

#include "algorithms/core/variant.hpp"
#include "models/machine/machine.hpp"
#include "reports/output.hpp"
#include "reports/output_file.hpp"

namespace collsim::reports {

// One run, in detail. Each picture is JSON, or empty if there is none.
struct RunDetail {
  std::string title;
  std::string summary{};                               // a table, as the terminal shows it
  std::vector<std::pair<std::string, double>> path{};  // the critical path's parts, in seconds
  std::vector<std::string> findings{};
  std::string topology{};
  std::string steps{};
};
std::string picture_topology(const Machine& machine, const std::vector<double>& link_bytes,
                             Time duration);
std::string picture_steps(const Variant& variant, const Job& job, const Layout& layout);
// Such as "allreduce/ring, 1 MiB on 8 ranks".
std::string title_of(const Variant& variant, const Job& job);
// Of points with those names, the last of each, up to the number that a page shows.
std::vector<bool> choose_details(const std::vector<std::string>& names);

// Without a path it writes nothing.
class Page {
 public:
  explicit Page(const OptionalPath& path);
  [[nodiscard]] bool is_wanted() const { return file_.has_value(); }

  // The answer in a few lines, which the page gives first.
  void set_summary(std::string summary) { summary_ = std::move(summary); }
  void add_system(const System& system);
  void add_table(std::string title, const std::vector<Record>& records);
  void add_detail(RunDetail run_detail) { details_.push_back(std::move(run_detail)); }
  // The plots are of the first table, and depend on the command.
  void write(std::string_view command, const Output& output) const;

 private:
  std::optional<OutputFile> file_;
  std::string summary_;
  std::vector<std::pair<std::string, std::string>> tables_;
  std::vector<RunDetail> details_;
  std::vector<System> systems_;
};

// A page with only the plots of a command's rows, for a frame in a notebook. The rows are a JSON
// list.
std::string plots_page(std::string_view command, const std::string& rows);

// Embedded at build time.
extern const std::string_view page_markup;
extern const std::string_view page_plotter;
extern const std::string_view page_script;

}  // namespace collsim::reports
