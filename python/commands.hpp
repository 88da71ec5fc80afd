#pragma once

#include "python/keywords.hpp"

namespace collsim::python {

// Runs a command, and returns as JSON what it reported: "rows" (if it got that far), "text",
// "warnings", "notes", and an "input_error" or a "run_error" if it failed. `call` is the Python
// call, for a page to repeat.
std::string run_command(std::string_view command, const Keywords& keywords,
                        const std::string& call);
// The same, for a command whose process has died.
std::string reply_to_failure(const std::string& error);

// A fork takes longer than a small prediction, so `sim` is first tried in the caller's process.
// These two return nothing where a worker must run the command, which includes any error.
std::optional<plan::CollectiveRequest> as_small_request(const Keywords& keywords);
std::optional<std::string> try_small_request(const plan::CollectiveRequest& request);
// The input hook of the caller's process.
void refuse_large_input(const std::string& path);

}  // namespace collsim::python
