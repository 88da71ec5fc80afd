#include "cli/output_file.hpp"

#include <unistd.h>

#include <fstream>
#include <set>

#include "models/units/errors.hpp"
#include "models/units/text.hpp"

namespace collsim::cli {

namespace fs = std::filesystem;

namespace {

std::set<fs::path>& files_in_use() {
  static std::set<fs::path> paths;
  return paths;
}

}  // namespace

void OutputFile::protect(const fs::path& input) {
  std::error_code reported_when_read;
  files_in_use().insert(
      fs::weakly_canonical(fs::absolute(input, reported_when_read), reported_when_read));
}

OutputFile::OutputFile(const fs::path& path) {
  std::error_code error;
  path_ = fs::weakly_canonical(fs::absolute(path, error), error);
  draft_ = path_.string() + fmt::format(".{}.tmp", getpid());
  const std::string name = in_quotes(path.string());
  if (error) throw InputError("cannot write {}: {}.", name, error.message());
  if (!files_in_use().insert(path_).second)
    throw InputError("cannot write {}: this command names it for something else too.", name);
  if (!path_.has_filename() || (fs::exists(path_) && !fs::is_regular_file(path_)))
    throw InputError("cannot write {}: it is not a plain file.", name);
  if ((fs::exists(path_) && access(path_.c_str(), W_OK) != 0) || !std::ofstream(draft_))
    throw InputError("cannot write {}: {}.", name, std::generic_category().message(errno));
  fs::remove(draft_);
}

void OutputFile::replace_with(std::string_view contents) const {
  std::ofstream file(draft_, std::ios::binary);
  file << contents;
  file.close();
  if (!file) {
    const std::string cause = std::generic_category().message(errno);
    fs::remove(draft_);
    throw RunError("cannot write {}: {}.", in_quotes(path_.string()), cause);
  }
  fs::rename(draft_, path_);
}

}  // namespace collsim::cli
