#include "files.hpp"

#include <tandem/queues/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <string>
#include <system_error>
#include <utility>

namespace tandem::haar {
namespace {

[[noreturn]] void throw_errno(const char* action) {
    const int code = errno;
    throw Error(std::string{"cannot "} + action + " the file: " + std::generic_category().message(code));
}

/// 0 for a pipe.
std::size_t announced_bytes(std::FILE* file) {
    struct stat status {};
    return fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) : InputFile(FileHandle{std::fopen(path.c_str(), "rbe")}) {}

InputFile::InputFile(FileHandle file) : file_(std::move(file)) {
    if (!file_) throw_errno("open");
}

InputFile InputFile::standard_input() {
    return InputFile{FileHandle{fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "rb")}};
}

std::size_t InputFile::read(std::span<std::uint8_t> target) {
    const std::size_t count = std::fread(target.data(), 1, target.size(), file_.get());
    if (std::ferror(file_.get()) != 0) throw_errno("read");
    return count;
}

std::span<const std::uint8_t> InputFile::start(std::size_t count) {
    const std::size_t held = bytes_.size();
    if (count > held) {
        bytes_.resize(count);
        bytes_.resize(held + read(std::span{bytes_}.subspan(held)));
    }
    return bytes_;
}

std::size_t InputFile::take(std::span<std::uint8_t> target) {
    const std::ptrdiff_t held = std::min(std::ssize(bytes_), std::ssize(target));
    std::copy_n(bytes_.begin(), held, target.begin());
    bytes_.erase(bytes_.begin(), bytes_.begin() + held);
    return held + read(target.subspan(held));
}

std::vector<std::uint8_t> InputFile::take_whole(std::size_t limit_bytes) {
    // Asking for a byte more than is known to be there finds the end of a file in one read. A pipe takes several.
    for (std::size_t known = announced_bytes(file_.get()); known <= limit_bytes; known = bytes_.size()) {
        const std::size_t count = std::min(std::max(known, 2 * bytes_.size()), limit_bytes) + 1;
        if (start(count).size() < count) return std::exchange(bytes_, {});
    }
    throw Error("the file is over the limit of " + std::to_string(limit_bytes) + " bytes");
}

ReplacementFile::ReplacementFile(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code unknown;
    if (std::filesystem::is_other(path_, unknown)) throw Error("cannot replace a pipe or a device by a file");

    // Beside the target, since only a rename within one file system is atomic.
    std::random_device entropy;
    const std::uint64_t tag = std::uniform_int_distribution<std::uint64_t>{}(entropy);
    temporary_path_ = path_.parent_path() / (".tandem-" + std::to_string(tag) + ".part");
    file_.reset(std::fopen(temporary_path_.c_str(), "wbxe"));
    if (!file_) throw_errno("create");
}

ReplacementFile::~ReplacementFile() {
    if (!temporary_path_.empty()) std::remove(temporary_path_.c_str());
}

void ReplacementFile::commit() {
    if (std::ferror(file_.get()) != 0 || std::fclose(file_.release()) != 0) throw_errno("write");
    if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) throw_errno("replace");
    temporary_path_.clear();
}

}  // namespace tandem::haar
