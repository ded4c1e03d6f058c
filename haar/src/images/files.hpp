#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

// What is thrown here is an Error that gives the cause alone; the caller adds the path.
namespace tandem::haar {

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, CloseFile>;

/// A file or a pipe, read into memory as far as it is asked for.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);

    /// Leaves the process's own standard input open when it ends.
    static InputFile standard_input();

    /// At least the next `count` bytes, or all that are left, without taking them. Valid until the next call.
    std::span<const std::uint8_t> start(std::size_t count);

    /// Fills `target`, and returns how many bytes it took: fewer only at the end of the file.
    std::size_t take(std::span<std::uint8_t> target);

    /// All bytes that are left. Throws if there are more than `limit_bytes`.
    std::vector<std::uint8_t> take_whole(std::size_t limit_bytes);

private:
    explicit InputFile(FileHandle file);

    std::size_t read(std::span<std::uint8_t> target);

    FileHandle file_;
    /// Read, but not taken yet.
    std::vector<std::uint8_t> bytes_;
};

/// A file that takes the place of `path` at `commit`, and leaves no trace if that is never reached.
class ReplacementFile {
public:
    explicit ReplacementFile(std::filesystem::path path);
    ReplacementFile(const ReplacementFile&) = delete;
    ReplacementFile& operator=(const ReplacementFile&) = delete;
    ~ReplacementFile();

    /// Valid until `commit`.
    std::FILE* stream() const { return file_.get(); }

    /// Throws if any write to the stream has failed.
    void commit();

private:
    std::filesystem::path path_;
    /// Empty once committed.
    std::filesystem::path temporary_path_;
    FileHandle file_;
};

}  // namespace tandem::haar
