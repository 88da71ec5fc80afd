#include "mpi/launch/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim::mpi {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void become(const Process& process) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const auto& [name, value] : process.environment) setenv(name.c_str(), value.c_str(), 1);
  if (!process.output.empty()) {
    const int file = creat(process.output.c_str(), S_IRUSR | S_IWUSR);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
  }
  std::vector<std::string> words = process.command;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  execvp(arguments.front(), arguments.data());
  fmt::print(stderr, "error: cannot run {}: {}.\n", printable(words.front()), last_error());
  _exit(2);
}

std::string find_program(const std::string& name) {
  const auto can_run = [](const fs::path& path) {
    std::error_code absent;
    return fs::is_regular_file(path, absent) && access(path.c_str(), X_OK) == 0;
  };
  if (contains(name, "/")) {
    if (can_run(name)) return name;
    throw InputError("{} does not exist, or is not a program.", printable(name));
  }
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "", ':')) {
    if (const fs::path path = "." / fs::path(folder) / name; can_run(path)) return path;
  }
  throw InputError("there is no program {} on the PATH.{}", in_quotes(name),
                   can_run(name) ? fmt::format("\n  Write ./{}.", printable(name)) : "");
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::absolute(fs::temp_directory_path() / "collsim-XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    throw RunError("cannot create {}: {}.", printable(name), last_error());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

int run_process(const Process& process) {
  // With SIGCHLD inherited as ignored, the exit status would be lost.
  (void)std::signal(SIGCHLD, SIG_DFL);
  sigset_t watched{};
  sigset_t old_mask{};
  sigemptyset(&watched);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2})
    sigaddset(&watched, signal);
  sigprocmask(SIG_BLOCK, &watched, &old_mask);
  // Launchers signal our whole process group, so the child needs its own to get each signal once.
  // It must stay in ours to read from a terminal, which then signals it directly.
  const bool has_terminal = isatty(STDIN_FILENO) != 0;
  const pid_t child = fork();
  if (child >= 0 && !has_terminal) setpgid(child, 0);
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &old_mask, nullptr);
    become(process);
  }
  int status = 0;
  while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t details{};
    const int signal = sigwaitinfo(&watched, &details);
    if (signal > 0 && signal != SIGCHLD && (!has_terminal || details.si_code != SI_KERNEL))
      kill(has_terminal ? child : -child, signal);
  }
  sigprocmask(SIG_SETMASK, &old_mask, nullptr);
  if (child < 0) throw RunError("cannot start a process: {}.", last_error());
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Executable::Executable(const std::string& name, const TemporaryFolder& scratch)
    : path(find_program(name)) {
  std::string magic(4, '\0');
  std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  is_script = magic != "\177ELF";
  if (is_script) return;
  const std::string listing = scratch.path() / "libraries";
  run_process({{"ldd", "--", path}, {}, listing});
  std::ifstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    if (contains(line, " => ")) libraries.emplace_back(words_of(line).front());
  }
}

}  // namespace collsim::mpi
