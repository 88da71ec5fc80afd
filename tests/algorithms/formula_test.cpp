// Each algorithm states its time on `ideal` twice: as a formula for people, and as a cost for
// `auto`.
#include <cmath>

#include "algorithms/core/selection.hpp"
#include "sim/point/summary.hpp"
#include "tests/support/program.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

// For a formula that starts with "about", and for its cost.
constexpr double roughly = 0.2;
constexpr double exactly = 1e-4;

// The terms of docs/algorithms.md, in microseconds.
constexpr const char* awk_terms = R"(
  function ceil(x) { return x > int(x + 1e-9) + 1e-9 ? int(x) + 1 : int(x + 1e-9) }
  function logk(k, x) { return ceil(log(x) / log(k)) }
  function lg(x) { return logk(2, x) }
  function min(x, y) { return x < y ? x : y }
  function max(x, y) { return x > y ? x : y }
  function terms() {
    top_k = 8; a = 2; b = 8e-5; s = segment ? ceil(n / segment) : 1
    if (channels) { c = ceil(n / channels / chunk); m = min(ceil(n / P / channels / chunk) * slices, ceil(n / P / channels / 32768)) }
  })";

struct Formula {
  std::string statements;  // that add its value to t
  bool is_rough = false;
};

Formula formula_of(const Variant& variant) {
  std::string_view text = variant.algorithm->formula;
  Formula formula;
  if (text.starts_with("as ")) {
    for (const std::string_view step : split(text.substr(3), '+')) {
      const Formula inner = formula_of(variant.settings.algorithm(step));
      formula = {formula.statements + inner.statements, formula.is_rough || inner.is_rough};
    }
    return formula;
  }
  formula.is_rough = text.starts_with("about ");
  if (formula.is_rough) text.remove_prefix(6);
  formula.statements = "segment = channels = 0; ";
  for (const Settings::Value& value : variant.settings.values())
    formula.statements += fmt::format("{} = {}; ", value.name, value.number);
  formula.statements += fmt::format("terms(); t += {}; ", text);
  return formula;
}

// A formula holds for the first of each choice, and for one segment of a composition.
bool has_its_formula(const Variant& variant) {
  return std::ranges::all_of(variant.algorithm->parameters, [&](const Parameter& parameter) {
    if (parameter.name == "segments") return variant.settings.number("segments") == 1;
    return parameter.type != Parameter::Type::choice ||
           variant.settings.number(parameter.name) == 0;
  });
}

int ranks_for(const Variant& variant) {
  if (variant.algorithm->name == "two_proc") return 2;
  return variant.name().find("radix=3") != std::string::npos ? 9 : 16;
}

class Formulas : public testing::TestWithParam<std::string_view> {};

TEST_P(Formulas, MatchTheSimulationOnIdeal) {
  const Words offloads{"fabric.sharp.enabled=true",    "fabric.sharp.streams=64",
                       "fabric.sharp.stream_from=0B",  "fabric.multicast.enabled=true",
                       "nic.core_direct.enabled=true", "nic.ud.window=unlimited"};
  const Words nvswitch{"node.gpus=1", "node.nvlink.topology=switch",
                       "node.nvlink.nvls.enabled=true"};
  std::deque<Rig> rigs;
  std::vector<sim::Point> points;
  std::string script;
  const auto operation =
      static_cast<Operation>(parse_name(GetParam(), operation_names(), "an operation"));
  for (const Algorithm* algorithm : builtins().algorithms(operation)) {
    EXPECT_NE(algorithm->source, "") << algorithm->name;
    ASSERT_NE(algorithm->formula, "") << algorithm->name;
    for (const Variant& variant : variants_of(*algorithm)) {
      if (!has_its_formula(variant)) continue;
      const Rig& rig =
          rigs.emplace_back("ideal", algorithm->needs == Offload::nvls ? nvswitch : offloads,
                            Machine::Shape{ranks_for(variant), 1});
      for (const Bytes size : {Bytes{2304}, Bytes{ranks_for(variant) == 9 ? 36U : 64U} << 20}) {
        const Job& job = points.emplace_back(rig.point(variant, size)).job;
        script += fmt::format("P = {}; n = {}; t = 0; {} printf \"%.9g\\n\", t\n", job.ranks(),
                              job.bytes(), formula_of(variant).statements);
      }
    }
  }
  const Outcome evaluated = shell(fmt::format("awk '{} BEGIN {{ {} }}'", awk_terms, script));
  ASSERT_EQ(evaluated.status, 0) << evaluated.err;
  const Names stated = lines_of(evaluated.out);
  const std::vector<sim::Prediction> simulated = predict_all(points);

  for (std::size_t index = 0; index < points.size(); ++index) {
    const sim::Point& point = points[index];
    const std::string title = fmt::format("{} at {} B", point.variant.title(), point.job.bytes());
    const double tolerance = formula_of(point.variant).is_rough ? roughly : exactly;
    const double seconds = simulated[index].seconds;
    EXPECT_NEAR(std::stod(std::string(stated.at(index))) * 1e-6 / seconds, 1, tolerance)
        << "the formula of " << title;
    const std::optional<Cost> cost =
        estimate(point.variant, point.job, sim::summarize(*point.machine, point.job.memory, false));
    EXPECT_NE(cost.has_value(), point.variant.algorithm->needs.has_value()) << title;
    if (!cost) continue;
    EXPECT_NEAR(cost->seconds / traits_of(operation).transfers / seconds, 1, tolerance)
        << "the cost of " << title;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Formulas, testing::ValuesIn(operation_names()),
                         [](const auto& each) { return std::string(each.param); });

}  // namespace
}  // namespace collsim::test
