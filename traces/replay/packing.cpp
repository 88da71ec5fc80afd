#include <nlohmann/json.hpp>

#include "traces/replay/workload.hpp"

template <>
struct nlohmann::adl_serializer<collsim::Time> {
  static void to_json(json& packed, collsim::Time time) { packed = time.count(); }
  static void from_json(const json& packed, collsim::Time& time) {
    time = collsim::Time{packed.get<std::int64_t>()};
  }
};

namespace collsim::detail {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traffic, messages, payload_bytes)
}  // namespace collsim::detail

namespace collsim::replay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankTimes, computation, overlapped, exposed, finish)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Row, group, operation, algorithm, group_size, members, calls,
                                   bytes, seconds, is_chosen)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, ranks, rows, traffic, link_bytes)

std::string pack(const std::vector<Outcome>& outcomes) {
  std::string bytes;
  nlohmann::json::to_cbor(outcomes, bytes);
  return bytes;
}

std::vector<Outcome> unpack(const std::string& bytes) { return nlohmann::json::from_cbor(bytes); }

}  // namespace collsim::replay
