#include <tandem/queues/error.hpp>
#include <tandem/runtime/files.hpp>

#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

namespace tandem::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_writing(const fs::path& path, const std::error_code& cause) {
    throw Error("cannot write '" + path.string() + "': " + cause.message());
}

std::error_code last_error() {
    return {errno, std::generic_category()};
}

}  // namespace

std::string read_file(const fs::path& path, std::uintmax_t max_bytes) {
    std::ifstream in{path, std::ios::binary};
    if (!in) throw Error(last_error().message());
    std::string text;
    for (std::array<char, 65536> block; in.read(block.data(), block.size()) || in.gcount() > 0;) {
        text.append(block.data(), in.gcount());
        if (text.size() > max_bytes) throw Error("it is too large to be one");
    }
    if (in.bad()) throw Error(last_error().message());
    return text;
}

void check_replaceable(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) refuse_writing(path, std::make_error_code(std::errc::is_a_directory));
    if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))
        throw Error("cannot write '" + path.string() + "': it is no regular file");
    if (access(path.has_parent_path() ? path.parent_path().c_str() : ".", W_OK) != 0)
        refuse_writing(path, last_error());
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
    check_replaceable(path);
    fs::path draft = path;
    draft += ".draft" + std::to_string(std::random_device{}());
    std::ofstream out{draft, std::ios::binary};
    if (out) write(out);
    out.close();
    std::error_code error = out ? std::error_code{} : last_error();
    if (out) fs::rename(draft, path, error);
    if (out && !error) return;
    std::error_code ignored;
    fs::remove(draft, ignored);
    refuse_writing(path, error);
}

}  // namespace tandem::detail
