#include "process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace tandem::cli {
namespace {

void check(bool has_succeeded, const char* call) {
    if (!has_succeeded) throw std::system_error(errno, std::generic_category(), call);
}

}  // namespace

Descriptor::Descriptor(int number) : number_(number) {
    check(number >= 0, "open");
}

Descriptor::Descriptor(const std::filesystem::path& path, int flags)
    : Descriptor(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0600)) {}

void Descriptor::close() {
    if (number_ >= 0) ::close(std::exchange(number_, -1));
}

void Descriptor::write(std::string_view bytes) const {
    check(::write(number_, bytes.data(), bytes.size()) == std::ssize(bytes), "write");
}

std::string Descriptor::read_through(std::string_view mark) const {
    std::string text;
    for (char byte = 0; (mark.empty() || !text.ends_with(mark)) && read(number_, &byte, 1) == 1;) text += byte;
    return text;
}

Channel make_pipe() {
    int ends[2] = {};
    check(pipe2(ends, O_CLOEXEC) == 0, "pipe2");
    Channel pipe{Descriptor{ends[0]}, Descriptor{ends[1]}};
    check(fcntl(ends[0], F_SETPIPE_SZ, 4096) >= 0, "fcntl");
    return pipe;
}

Channel make_terminal(int columns) {
    Descriptor screen{posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
    check(grantpt(screen.number()) == 0 && unlockpt(screen.number()) == 0, "unlockpt");
    Descriptor terminal{ptsname(screen.number()), O_WRONLY};
    winsize size{};
    size.ws_col = columns;
    check(ioctl(terminal.number(), TIOCSWINSZ, &size) == 0, "ioctl");
    return {std::move(screen), std::move(terminal)};
}

Process::Process(std::vector<std::string> words, const Descriptor& input, const Descriptor& output,
                 const Descriptor& errors) {
    std::vector<char*> argv;
    argv.reserve(words.size() + 1);
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.number(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.number(), STDERR_FILENO);
    // Tests that were started in the background would pass on that they ignore Ctrl-C.
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    const int error = posix_spawnp(&id_, argv[0], &actions, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
}

Process::~Process() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
}

void Process::send(int signal) const {
    check(id_ != 0 && kill(id_, signal) == 0, "kill");
}

int Process::wait() {
    int status = 0;
    check(waitpid(id_, &status, 0) == id_, "waitpid");
    id_ = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace tandem::cli
