#include "models/machine/faults.hpp"

#include "models/base/errors.hpp"
#include "models/fabric/device_names.hpp"
#include "models/machine/disturbance_params.hpp"
#include "models/system/hostlist.hpp"

namespace collsim {
namespace {

// Removes the last `mark` and what follows it from `item`, and returns what follows.
std::optional<std::string_view> take_after(char mark, std::string_view& item) {
  const std::size_t at = item.rfind(mark);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view value = trim(item.substr(at + 1));
  item = trim(item.substr(0, at));
  return value;
}

void read_cable_fault(std::string_view item, bool fails, const FabricGraph& graph,
                      std::vector<CableFault>& faults) {
  const std::string subject = fmt::format("has {}, whose", in_quotes(item));
  const std::optional<std::string_view> when = take_after('@', item);
  const Time time = when ? reading(subject + " time", [&] { return parse_time(*when); }) : Time{};
  const std::optional<std::string_view> rate = fails ? std::nullopt : take_after('=', item);
  if (!fails && !rate)
    throw InputError("{} rate is missing.\n  Write it like \"leaf0--spine1=25%\".", subject);
  for (const std::size_t index : cables_named(graph, item)) {
    const Cable& cable = graph.cables[index];
    Bandwidth now{0};
    if (rate) {
      now = reading(subject + " rate", [&] {
        return rate->ends_with('%') ? cable.total() * parse_fraction(*rate, 1e-6).value
                                    : parse_bandwidth(*rate) * cable.count;
      });
      if (cable.total().unlimited() || cable.total() < now || now.bytes_per_second < 1) {
        throw InputError("{} cable runs at {}, and cannot be slowed to that.", subject,
                         format_bandwidth(cable.total()));
      }
    }
    faults.push_back({time, index, now});
  }
}

template <class Value, class Parse>
std::vector<Value> read_by_rank(const System& system, const Param<List>& key, int ranks,
                                Value default_value, std::string_view example, const Parse& parse) {
  std::vector<Value> values;
  for (const std::string& item : system.get(key)) {
    values.resize(static_cast<std::size_t>(ranks), default_value);
    reading(system.cite(key.key), [&] {
      std::string_view range = item;
      const std::optional<std::string_view> text = take_after('=', range);
      if (!text)
        throw InputError("has {}, which has no \"=\".\n  Write it like \"{}\".", in_quotes(item),
                         example);
      const auto [first, last] = parse_range(range);
      if (last >= ranks)
        throw InputError("has {}, but the job's ranks run from 0 to {}.", in_quotes(item),
                         ranks - 1);
      std::fill(values.begin() + first, values.begin() + last + 1,
                reading(fmt::format("has {}, whose value", in_quotes(item)),
                        [&] { return parse(*text); }));
    });
  }
  return values;
}

}  // namespace

std::vector<CableFault> read_cable_faults(const System& system, const Fabric& fabric) {
  std::vector<CableFault> faults;
  for (const Param<List>* key : {&param::slowed, &param::failed}) {
    for (const std::string& item : system.get(*key)) {
      reading(system.cite(key->key),
              [&] { read_cable_fault(item, key == &param::failed, fabric.graph(), faults); });
    }
  }
  // Among simultaneous faults of one cable, the worst is sorted last, so that it applies.
  std::ranges::stable_sort(faults, {}, [](const CableFault& fault) {
    return std::pair(fault.time, -fault.rate.bytes_per_second);
  });
  // A failed cable never recovers.
  std::map<std::size_t, bool> has_failed;
  std::erase_if(faults, [&](const CableFault& fault) {
    bool& was_dead = has_failed[fault.cable];
    return std::exchange(was_dead, was_dead || fault.is_failure());
  });
  return faults;
}

std::vector<double> read_rank_speeds(const System& system, int ranks) {
  return read_by_rank(system, param::slow_ranks, ranks, 1.0, "3=50%",
                      [](std::string_view text) { return parse_fraction(text).value; });
}

std::vector<Time> read_rank_delays(const System& system, int ranks) {
  return read_by_rank(system, param::late_ranks, ranks, Time{}, "3=20us", parse_time);
}

}  // namespace collsim
