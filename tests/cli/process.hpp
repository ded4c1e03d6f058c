#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Everything here throws std::system_error if the system refuses.
namespace tandem::cli {

/// An open file, or one end of a pipe or terminal.
class Descriptor {
public:
    /// Takes what a call such as `open` has returned.
    explicit Descriptor(int number);
    Descriptor(const std::filesystem::path& path, int flags);
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    ~Descriptor() { close(); }

    int number() const { return number_; }
    void close();
    void write(std::string_view bytes) const;

    /// Reads up to the first `mark` and no further. Without one, it reads until the other end is closed.
    std::string read_through(std::string_view mark = {}) const;

private:
    int number_;
};

struct Channel {
    Descriptor reader;
    Descriptor writer;
};

/// It holds as little as the system allows: one page.
Channel make_pipe();

/// The writer's end is a terminal of this width.
Channel make_terminal(int columns);

/// A running program, with the default action for every signal. Destruction kills it if it has not been waited for.
class Process {
public:
    Process(std::vector<std::string> words, const Descriptor& input, const Descriptor& output,
            const Descriptor& errors);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    void send(int signal) const;

    /// The exit code, or minus the signal that ended it.
    int wait();

private:
    pid_t id_ = 0;
};

}  // namespace tandem::cli
