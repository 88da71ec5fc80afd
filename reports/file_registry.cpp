#include "reports/file_registry.hpp"

#include <sys/stat.h>

#include <map>
#include <tuple>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim::reports {

namespace fs = std::filesystem;

namespace {

// Device and inode; or, of a file that does not exist yet, its resolved path.
using FileId = std::tuple<dev_t, ino_t, std::string>;
// Size and modification time.
using FileVersion = std::tuple<off_t, time_t, long>;

struct FileRegistry {
  // Each with its path as it was first given.
  std::map<FileId, std::string> inputs;
  std::map<FileId, std::string> outputs;
  std::map<std::string, FileVersion> versions;
};

FileRegistry& file_registry() {
  static FileRegistry registry;
  return registry;
}

[[noreturn]] void throw_output_is_input(const std::string& output, const std::string& input) {
  throw InputError("cannot write {}: this command reads it{}. Name another file.",
                   in_quotes(output), input == output ? "" : ", as " + in_quotes(input));
}

}  // namespace

void register_input(const std::string& path) {
  struct stat status = {};
  // A reader reports a missing file itself, and a pipe holds nothing to lose.
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  FileRegistry& registry = file_registry();
  const FileId id{status.st_dev, status.st_ino, ""};
  if (const auto output = registry.outputs.find(id); output != registry.outputs.end())
    throw_output_is_input(output->second, path);
  registry.inputs.emplace(id, path);

  // A sweep reads its files again for each point, and would store the result under the old key.
  const FileVersion version{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  if (registry.versions.emplace(path, version).first->second != version)
    throw InputError("{} has changed while this command ran.", printable(path));
}

void register_output(const fs::path& path) {
  struct stat status = {};
  const FileId id = stat(path.c_str(), &status) == 0
                        ? FileId{status.st_dev, status.st_ino, ""}
                        : FileId{0, 0, resolve_symlinks(path).string()};
  FileRegistry& registry = file_registry();
  if (const auto input = registry.inputs.find(id); input != registry.inputs.end())
    throw_output_is_input(path, input->second);
  if (!registry.outputs.emplace(id, path).second)
    throw InputError("cannot write {}: this command names it for something else too.",
                     in_quotes(path.string()));
}

fs::path resolve_symlinks(const fs::path& path) {
  try {
    fs::path target = fs::weakly_canonical(fs::absolute(path));
    constexpr int max_links = 40;  // as in Linux
    for (int links = 0; fs::is_symlink(target); ++links) {
      if (links == max_links)
        throw std::system_error(std::make_error_code(std::errc::too_many_symbolic_link_levels));
      target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target));
    }
    return target;
  } catch (const std::system_error& error) {
    throw InputError("cannot write {}: {}.", in_quotes(path.string()), error.code().message());
  }
}

}  // namespace collsim::reports
