#include "reports/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <tuple>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "reports/file_registry.hpp"

namespace collsim::reports {

namespace fs = std::filesystem;

namespace {

bool standard_output_is_taken = false;

int checked_call(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

void write_fully(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written < 0) throw std::system_error(errno, std::generic_category());
    contents.remove_prefix(static_cast<std::size_t>(written));
  }
}

struct WritableFile {
  WritableFile(const fs::path& path, int flags)
      : descriptor(checked_call(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666))) {}
  WritableFile(const WritableFile&) = delete;
  WritableFile& operator=(const WritableFile&) = delete;
  ~WritableFile() { close(descriptor); }

  int descriptor;
};

// A new file in the target's folder. It is removed unless it has been renamed.
struct TemporaryFile {
  explicit TemporaryFile(const fs::path& target)
      : path(target.parent_path() / fmt::format(".collsim-{:08x}.tmp", std::random_device()())) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path.c_str()); }

  fs::path path;
  WritableFile file{path, O_CREAT | O_EXCL};
};

std::optional<int> standard_descriptor_of(const fs::path& path) {
  struct stat file = {};
  if (stat(path.c_str(), &file) != 0) return std::nullopt;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream = {};
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev &&
        stream.st_ino == file.st_ino)
      return descriptor;
  }
  return std::nullopt;
}

}  // namespace

bool OutputFile::has_taken_standard_output() { return standard_output_is_taken; }

bool OutputFile::is_stream(const fs::path& path) {
  std::error_code missing;
  return fs::is_character_file(path, missing) || fs::is_fifo(path, missing) ||
         standard_descriptor_of(path).has_value();
}

OutputFile::OutputFile(const fs::path& path, FileKind kind)
    : path_(path), standard_descriptor_(standard_descriptor_of(path)) {
  try {
    // Any number of outputs may go to a terminal or to /dev/null.
    if (!fs::is_character_file(path)) {
      register_output(path);
      if (standard_descriptor_ == STDOUT_FILENO) standard_output_is_taken = true;
    }
    if (standard_descriptor_) return;
    if (fs::exists(path)) checked_call(access(path.c_str(), W_OK));
    if (is_stream(path)) return;
    target_ = resolve_symlinks(path);
    if (!target_.has_filename() || (fs::exists(target_) && !fs::is_regular_file(target_)))
      throw InputError("cannot write {}: it is not a plain file.", in_quotes(path.string()));
    require_kind(path, kind);
    const TemporaryFile trial(target_);
  } catch (const std::system_error& error) {
    throw InputError("cannot write {}: {}.", in_quotes(path.string()), error.code().message());
  }
}

void OutputFile::replace_with(std::string_view contents) const {
  try {
    if (target_.empty()) {
      write_stream(contents);
    } else {
      replace_file(contents);
    }
  } catch (const std::system_error& error) {
    throw RunError("cannot write {}: {}.", in_quotes(path_.string()), error.code().message());
  }
}

// Opening /dev/stdout again would write from the start of a file that the shell appends to.
void OutputFile::write_stream(std::string_view contents) const {
  if (standard_descriptor_) {
    write_fully(*standard_descriptor_, contents);
  } else {
    write_fully(WritableFile(path_, 0).descriptor, contents);
  }
}

void OutputFile::replace_file(std::string_view contents) const {
  const TemporaryFile draft(target_);
  const int descriptor = draft.file.descriptor;
  if (struct stat old = {}; stat(target_.c_str(), &old) == 0) {
    // Only root may keep another user as the owner, but any member may keep the group.
    std::ignore = fchown(descriptor, geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
    checked_call(fchmod(descriptor, old.st_mode & ALLPERMS));
  }
  write_fully(descriptor, contents);
  checked_call(fsync(descriptor));
  fs::rename(draft.path, target_);
}

}  // namespace collsim::reports
