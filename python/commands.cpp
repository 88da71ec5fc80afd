#include "python/commands.hpp"

#include <nlohmann/json.hpp>

#include "algorithms/check/check.hpp"
#include "models/base/input_hook.hpp"
#include "reports/file_registry.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::python {
namespace {

using Json = nlohmann::ordered_json;

Json empty_reply() { return {{"text", ""}, {"warnings", Json::array()}, {"notes", Json::array()}}; }

std::string text_of(const Json& reply) {
  return reply.dump(-1, ' ', false, Json::error_handler_t::replace);
}

class Collector : public reports::Output {
 public:
  Collector(const std::string& call, Json& reply)
      : Output(call, {[&reply](const std::string& text) { reply["warnings"].push_back(text); },
                      [&reply](const std::string& text) { reply["notes"].push_back(text); }}),
        reply_(reply) {}

  [[nodiscard]] bool wants_text() const override { return true; }
  void write(std::string_view text) override { reply_["text"].get_ref<std::string&>() += text; }
  // Through the program's own JSON, so that the numbers have the same digits.
  void finish_rows() override { reply_["rows"] = Json::parse(reports::to_json(rows()))["results"]; }
  void report_fault(const std::string& text) override {
    const std::string earlier = reply_.value("run_error", "");
    reply_["run_error"] = earlier.empty() ? text : earlier + '\n' + text;
  }

 private:
  Json& reply_;
};

void check(const Keywords& keywords, reports::Output& output) {
  plan::CheckRequest request{.operation = keywords.parsed("operation", plan::parse_operation),
                             .algorithms = keywords.algorithms(),
                             .workers = keywords.workers()};
  const std::optional<std::string> ranks = keywords.text("ranks");
  if (ranks)
    request.ranks =
        plan::parse_counts("ranks", *ranks, checking::max_checked_ranks, plan::Steps::by_one);
  reports::run_check(request, ranks, output);
}

reports::SimViews sim_views(const Keywords& keywords) {
  return {keywords.has("explain"), keywords.has("range"), keywords.text("report"),
          keywords.text("timeline")};
}

// False if the request runs code that is not collsim's, starts SimGrid's engine, or writes a file.
bool needs_no_worker(const Keywords& keywords, const plan::CollectiveRequest& request) {
  for (const std::string_view name : {"plugin", "explain", "range", "report", "timeline", "jobs"}) {
    if (keywords.has(name)) return false;
  }
  const std::string names =
      lowercase(request.algorithms.name + ' ' + request.calls.rival.value_or(""));
  const bool names_all = std::ranges::count(words_of(names), "all") > 0;
  return request.options.method.solver != sim::Solver::simgrid &&
         std::ranges::none_of(request.algorithms.own, [&](const Algorithm& algorithm) {
           return names_all || names.find(algorithm.name) != std::string::npos;
         });
}

void sweep(const Keywords& keywords, reports::Output& output) {
  const std::string study = keywords.text("study").value_or("");
  studies::SweepRequest request{study,
                                reports::state_folder(study, keywords.text("state")),
                                {},
                                keywords.has("merge"),
                                keywords.workers(),
                                keywords.has("exact")};
  if (keywords.has("stored")) {
    for (const std::string_view name : {"output", "report", "shard", "merge"}) {
      if (keywords.has(name)) throw InputError("stored and {} exclude each other.", name);
    }
    reports::list_stored_points(request.state, output);
    return;
  }
  if (const auto shard = keywords.text("shard"))
    request.shard = reports::parse_shard(*shard, request.merges);
  reports::run_sweep(
      request,
      {keywords.text("output"), reports::parse_format(keywords.text("format").value_or("csv")),
       keywords.text("report")},
      output);
}

void topo(const Keywords& keywords, reports::Output& output) {
  const auto view = plan::parse_choice<reports::TopologyView>(
      "format", keywords.text("format").value_or("table"), {"table", "dot", "simgrid"}, "a format");
  reports::run_topo(
      {keywords.system(), keywords.job(), keywords.parsed("route", reports::parse_route)}, view,
      output);
}

void dispatch(std::string_view command, const Keywords& keywords, const std::string& call,
              Json& reply) {
  Collector output(call, reply);
  const reports::OptionalPath file = keywords.text("output");
  const reports::OptionalPath report = keywords.text("report");
  const int budget = reports::parse_budget(keywords.text("budget"));
  if (command == "sim") {
    reports::run_sim(keywords.collectives(), sim_views(keywords), output);
  } else if (command == "export") {
    reports::run_export(keywords.collectives(), file, output);
  } else if (command == "replay") {
    reports::run_replay(keywords.replay(),
                        {keywords.parsed("rows", reports::parse_rows), keywords.has("explain"),
                         report, keywords.text("timeline")},
                        output);
  } else if (command == "compare") {
    reports::run_compare(
        keywords.logs(),
        {keywords.parsed("fail_above", reports::parse_fail_above), keywords.has("range"), report},
        output);
  } else if (command == "calibrate") {
    reports::run_calibrate(keywords.logs(), budget, file, output);
  } else if (command == "validate") {
    Collector of_fit(call, reply);
    reports::run_validate(keywords.text("folder").value_or(""), budget, keywords.workers(), of_fit,
                          output);
  } else if (command == "tune") {
    reports::run_tune({reports::parse_target(keywords.text("emit").value_or("collsim")),
                       keywords.collectives(), keywords.has("commutative")},
                      {file, keywords.text("table"), report}, output);
  } else if (command == "sweep") {
    sweep(keywords, output);
  } else if (command == "check") {
    check(keywords, output);
  } else if (command == "topo") {
    topo(keywords, output);
  } else if (command == "list") {
    reports::run_list({keywords.text("what"), keywords.system(), keywords.algorithms()}, output);
  } else {
    throw InputError("{} is not a command.", in_quotes(command));
  }
}

}  // namespace

std::string run_command(std::string_view command, const Keywords& keywords,
                        const std::string& call) {
  set_input_hook(reports::register_input);
  Json reply = empty_reply();
  try {
    dispatch(command, keywords, call, reply);
  } catch (const InputError& error) {
    reply["input_error"] = error.what();
  } catch (const RunError& error) {
    reply["run_error"] = error.what();
  }
  return text_of(reply);
}

std::optional<plan::CollectiveRequest> as_small_request(const Keywords& keywords) {
  try {
    plan::CollectiveRequest request = keywords.collectives();
    if (!needs_no_worker(keywords, request)) return std::nullopt;
    request.algorithms.own.clear();
    request.workers = sim::in_process;
    request.must_be_small = true;
    return request;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void refuse_large_input(const std::string& path) {
  constexpr std::uintmax_t max_bytes = 64 << 10;
  // This also throws for a pipe, which the worker could not read again.
  if (std::filesystem::file_size(path) > max_bytes) throw plan::NotSmall();
}

std::optional<std::string> try_small_request(const plan::CollectiveRequest& request) {
  try {
    Json reply = empty_reply();
    Collector output("", reply);
    reports::run_sim(request, {}, output);
    return text_of(reply);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::string reply_to_failure(const std::string& error) {
  Json reply = empty_reply();
  reply["run_error"] = error;
  return text_of(reply);
}

}  // namespace collsim::python
