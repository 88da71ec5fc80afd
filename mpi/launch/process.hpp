#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace collsim::mpi {

// A folder that lasts as long as this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

struct Process {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment{};  // in addition to this process's
  std::string output{};  // a file for both streams, if they are not ours
};

// Waits for the process, and passes signals on to it. Returns its status as a shell would.
int run_process(const Process& process);

// A program, found as a shell would find it.
struct Executable {
  // Throws an InputError if there is none.
  Executable(const std::string& name, const TemporaryFolder& scratch);

  std::string path;
  bool is_script = false;
  std::vector<std::string> libraries;  // all that the loader would load; empty if it is static
};

}  // namespace collsim::mpi
