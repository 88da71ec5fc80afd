#include "sim/studies/log_set.hpp"

#include "models/base/input_file.hpp"
#include "sim/plan/system_setup.hpp"
#include "sim/studies/contradictions.hpp"

namespace collsim::studies {

LogSet::LogSet(const LogRequest& request, const Diagnostics& diagnostics)
    : cluster(plan::open_cluster(request.system, diagnostics)),
      catalogue(request.algorithms),
      workers(request.workers),
      method(request.method) {
  constexpr Bytes largest_log = Bytes{128} << 20;
  constexpr std::size_t max_lines = 2'000'000;

  for (const logs::Source& source : request.logs) {
    logs.push_back(logs::read_log(source, read_text_file(source.path, largest_log, max_lines)));
    for (const std::string& warning : logs.back().warnings) diagnostics.warn(warning);
    for (const std::string& contradiction : contradictions(logs.back(), *cluster))
      diagnostics.warn(contradiction);
  }
  for (const logs::Log& log : logs) {
    for (const logs::Measurement& row : log.rows) samples.push_back({&log, &row});
  }
}

}  // namespace collsim::studies
