#pragma once

#include <nlohmann/json.hpp>

#include "models/base/units.hpp"
#include "sim/run/worker_pool.hpp"

template <>
struct nlohmann::adl_serializer<collsim::Time> {
  static void to_json(json& packed, collsim::Time time) { packed = time.count(); }
  static void from_json(const json& packed, collsim::Time& time) {
    time = collsim::Time{packed.get<std::int64_t>()};
  }
};

namespace collsim::sim {

// How a result travels between processes. CBOR keeps doubles exact.
template <class Result>
std::string encode(const Result& result) {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json(result), bytes);
  return bytes;
}

template <class Result>
Result decode(const std::string& bytes) {
  return nlohmann::json::from_cbor(bytes).get<Result>();
}

template <class Result>
void map_in_process(const Tasks<Result>& tasks) {
  std::uint64_t done = 0;
  for (std::size_t task = 0; task < tasks.count; ++task) {
    ProgressCounter progress;
    Result result{};
    try {
      result = tasks.work(task, progress);
    } catch (const std::exception& error) {
      if (!tasks.on_failure) throw;
      tasks.on_failure(task, error.what());
      continue;
    }
    if (tasks.on_result) tasks.on_result(task, std::move(result));
    if (tasks.on_progress) tasks.on_progress(done += progress);
  }
}

// Runs the tasks, up to `tasks.workers` at once. Result must convert to and from JSON.
template <class Result>
void parallel_map(const Tasks<Result>& tasks) {
  if (tasks.workers == in_process) {
    map_in_process(tasks);
    return;
  }
  run_in_workers({tasks.count, tasks.workers,
                  [&](std::size_t task, ProgressCounter& progress) {
                    return encode(tasks.work(task, progress));
                  },
                  [&](std::size_t task, const std::string& bytes) {
                    if (tasks.on_result) tasks.on_result(task, decode<Result>(bytes));
                  },
                  tasks.on_progress, tasks.on_failure, tasks.name_of});
}

}  // namespace collsim::sim
