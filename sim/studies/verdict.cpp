#include "sim/studies/verdict.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "sim/studies/evidence.hpp"
#include "sim/studies/parts.hpp"
#include "sim/studies/single_fit.hpp"

namespace collsim::studies {
namespace {

// Some rows of one class of sizes whose median is off the prediction.
struct Finding {
  double slowdown;
  std::string place;
  bool is_unusual;  // it is outside the system's scatter
};

// `reach` widens the scatter, as a power.
std::optional<Finding> finding_in(const std::vector<const Compared*>& rows, std::string place,
                                  const System& system, double reach) {
  // Healthy clusters differ by this much, however well a system matches its own logs.
  constexpr double min_tolerance = 1.15;
  Numbers slowdowns;
  for (const Compared* row : rows) slowdowns.push_back(row->slowdown());
  const double median = quantile(slowdowns, 0.5);
  const double deviation = std::log(median) / reach;
  if (std::abs(deviation) <= std::log(min_tolerance)) return std::nullopt;
  const logs::Measurement& example = *rows.front()->sample.row;
  const plan::Range scatter = plan::scatter_of(system, example.job.memory, example.bytes);
  return Finding{median, std::move(place),
                 deviation < std::log(scatter.low) || deviation > std::log(scatter.high)};
}

// One of many logs is likelier to stray by chance than all together, so it must stray further.
void add_findings(const std::vector<const Compared*>& rows, const std::string& place,
                  const System& system, std::vector<Finding>& findings) {
  if (const auto finding = finding_in(rows, place, system, 1)) {
    findings.push_back(*finding);
    if (finding->is_unusual) return;
  }
  std::map<const logs::Log*, std::vector<const Compared*>> by_log;
  for (const Compared* row : rows) by_log[row->sample.log].push_back(row);
  for (const auto& [log, own] : by_log) {
    const auto finding = finding_in(own, fmt::format("{}, in {}", place, log->name), system, 2);
    if (finding && finding->is_unusual && finding->slowdown > 1) findings.push_back(*finding);
  }
}

std::vector<Finding> findings_in(std::span<const Compared> rows, const System& system) {
  std::vector<Finding> findings;
  for (const plan::SizeClass& sizes : plan::size_classes) {
    std::map<std::pair<Memory, bool>, std::vector<const Compared*>> groups;
    for (const Compared& row : rows) {
      const Job& job = row.sample.row->job;
      if (sizes.holds(row.sample.row->bytes)) groups[{job.memory, job.nodes > 1}].push_back(&row);
    }
    for (const auto& [kind, group] : groups) {
      add_findings(group,
                   fmt::format("{}, for {} buffers {}", sizes.in_words,
                               kind.first == Memory::gpu ? "GPU" : "host",
                               kind.second ? "between nodes" : "within a node"),
                   system, findings);
    }
  }
  return findings;
}

// Keeps the best fit of each part, if it is nearly the best of all and removes enough of the loss.
void keep_likely(std::vector<SingleFit>& fits, double base_loss, double max_loss_left) {
  // The share of the best fit's gain that another may lack.
  constexpr double tolerance = 0.15;
  if (fits.empty()) return;
  std::ranges::stable_sort(fits, {}, &SingleFit::loss);
  const double max_loss =
      std::min(max_loss_left * base_loss, std::lerp(fits.front().loss, base_loss, tolerance));
  std::set<std::string_view> named;
  std::erase_if(fits, [&](const SingleFit& fit) {
    return fit.loss > max_loss || !named.insert(part_with(key_of(fit.param->param))->name).second;
  });
}

// The parts of which each alone would leave at most `max_loss_left` of the loss, the best first.
std::vector<std::string> likely_parts(const LogSet& set, std::span<const Compared> rows,
                                      double max_loss_left) {
  constexpr double budget = 1e5;
  constexpr double loss_scale = 0.35;
  const Cluster& cluster = *set.cluster;
  const Registry& registry = set.catalogue.registry;
  const Objective objective{cluster.system(), registry,
                            cheap_samples(cluster, registry, set.samples, budget, {}),
                            workers_for_trials(set.workers)};
  if (objective.samples.empty()) return {};
  const Loss loss{terms_for(rows, objective.samples), loss_scale};
  const Numbers predicted = objective.run({Trial{}}, {}).front();
  const std::vector<ContinuousParam> params = continuous_params_for(cluster, objective.samples);
  std::vector<SingleFit> fits;
  for (const ContinuousParam& param : params) {
    if (part_with(key_of(param.param)) != nullptr)
      fits.push_back({&param, {{}, param.scope}, param.base});
  }
  fit_each(fits, objective, loss, predicted);
  keep_likely(fits, loss(predicted), max_loss_left);

  // The cheap points show which parts are likely, but only all the points show how slow they are.
  const Objective of_all{cluster.system(), registry, set.samples, objective.workers};
  const Loss whole_loss{terms_for(rows, set.samples), loss_scale};
  const Numbers at_base = predictions_in(rows);
  refine_each(fits, of_all, whole_loss, at_base);
  keep_likely(fits, whole_loss(at_base), max_loss_left);

  std::vector<std::string> lines;
  for (const SingleFit& fit : fits) {
    const Part& part = *part_with(key_of(fit.param->param));
    lines.push_back(fmt::format("{}, as if {} were {} rather than {}", part.name, part.key,
                                fit.param->text(fit.cost, 2), fit.param->text(fit.param->base, 3)));
  }
  return lines;
}

std::string indented(const std::vector<std::string>& lines) {
  return fmt::format("  {}\n", fmt::join(lines, "\n  "));
}

}  // namespace

std::string verdict_on(const LogSet& set, const Comparison& comparison) {
  std::vector<std::string> slow;
  std::vector<std::string> fast;
  bool is_unusually_slow = false;
  for (const auto& [slowdown, place, is_unusual] :
       findings_in(comparison.rows, set.cluster->system())) {
    if (slowdown < 1 && !is_unusual) continue;
    is_unusually_slow |= slowdown > 1 && is_unusual;
    (slowdown > 1 ? slow : fast)
        .push_back(fmt::format("{:.2f} times the predicted time {}", slowdown, place));
  }
  // An error within the system's scatter is taken for a fault only if one part explains nearly all.
  const double max_loss_left = is_unusually_slow ? 0.6 : 0.1;
  const std::vector<std::string> blamed =
      slow.empty() ? std::vector<std::string>() : likely_parts(set, comparison.rows, max_loss_left);
  const auto marked = static_cast<std::size_t>(std::ranges::count_if(
      comparison.symptoms, [](const std::string& symptom) { return !symptom.empty(); }));
  const bool is_whole = std::ranges::none_of(
      set.logs, [](const logs::Log& log) { return log.crash_line != 0 || log.broken_line != 0; });

  std::string text;
  if (is_unusually_slow || !blamed.empty()) {
    text =
        "Verdict: slow. The cluster takes\n" + indented(slow) +
        (blamed.empty() ? "No single part explains that.\n"
                        : fmt::format("{}:\n{}",
                                      blamed.size() == 1 ? "The likely part is"
                                                         : "Any of these parts would explain that",
                                      indented(blamed)));
  } else if (!is_whole) {
    text = "Verdict: none, as a log is incomplete. The rows that it has are not slow.\n";
  } else if (marked > 0) {
    text = fmt::format("Verdict: healthy, apart from the {} marked !.\n", counted(marked, "point"));
  } else {
    text = "Verdict: healthy.\n";
  }
  if (!fast.empty())
    text += "The system may not describe this cluster, which takes only\n" + indented(fast);
  return text;
}

}  // namespace collsim::studies
