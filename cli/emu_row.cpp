#include "cli/emu_row.hpp"

namespace collsim::cli {

reports::TimeReport::Row emu_row(const emu::JobInfo& job_info, const emu::BenchmarkCase& call,
                                 const emu::Measurement& measurement) {
  return {.variant = call.variant,
          .job = call.job,
          .place = job_info.provider,
          .detail = job_info.gpu_path.empty() ? "" : ", path " + job_info.gpu_path,
          .seconds = measurement.median_seconds,
          .messages = measurement.messages,
          .payload_bytes = measurement.payload_bytes,
          .more_fields = {{"provider", job_info.provider},
                          {"wrong", measurement.wrong},
                          {"gpu_path", reports::unless_empty(job_info.gpu_path)},
                          {"min_us", measurement.min_seconds * 1e6},
                          {"max_us", measurement.max_seconds * 1e6},
                          {"repeats", measurement.repeats}},
          .more_columns = {{"  min (us)", reports::format_microseconds(measurement.min_seconds)},
                           {"  max (us)", reports::format_microseconds(measurement.max_seconds)},
                           {"wrong", std::to_string(measurement.wrong)}},
          .overlap = measurement.overlap,
          .last_fields = {{"rails", job_info.layout.rails}, {"stripes", job_info.stripes}},
          .adapters = job_info.adapters,
          .is_wrong = measurement.wrong > 0};
}

}  // namespace collsim::cli
