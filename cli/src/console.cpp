#include "console.hpp"

#include "interruption.hpp"

#include <tandem/queues/error.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <utility>

namespace tandem::cli {
namespace {

bool is_printable(char32_t code) {
    constexpr std::pair<char32_t, char32_t> unprintable_ranges[] = {
        {0x00, 0x1f},         // controls
        {0x7f, 0x9f},         // more controls
        {0x2028, 0x202e},     // line breaks and changes of writing direction
        {0x2066, 0x2069},     // more changes of direction
        {0xd800, 0xdfff},     // surrogates
        {0x110000, 0x1fffff}  // beyond Unicode
    };
    return std::ranges::none_of(unprintable_ranges,
                                [code](auto range) { return code >= range.first && code <= range.second; });
}

/// The length of the UTF-8 character that starts the text, or 0 if that is malformed or not printable.
std::size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const std::size_t length = std::countl_one(lead);
    if (length == 0) return is_printable(lead) ? 1 : 0;
    if (length == 1 || length > 4 || length > text.size()) return 0;

    char32_t code = lead & (0x7f >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xc0) != 0x80) return 0;
        code = code << 6 | (next & 0x3f);
    }
    constexpr char32_t least_code_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    return code >= least_code_of_length[length] && is_printable(code) ? length : 0;
}

[[noreturn]] void refuse_output() {
    const int code = errno;
    throw Error("cannot write the output: " + std::generic_category().message(code));
}

}  // namespace

void prepare_output() {
    // Or else the next file that is opened would get the stream's number, and what is printed.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
    std::signal(SIGXFSZ, SIG_IGN);
}

void finish_output() {
    // A network file system may tell of a full disk only when the file is closed.
    if (const int copy = dup(STDOUT_FILENO); copy >= 0 && close(copy) != 0) refuse_output();
    if (std::ferror(stderr) != 0) throw Error("cannot write the messages");
}

void print(std::string_view text) {
    const Uninterrupted whole_lines;
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) refuse_output();
}

void complain(std::string_view message) {
    const Uninterrupted whole_line;
    std::fprintf(stderr, "tandem: %s\n", printable(message).c_str());
}

std::string printable(std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string shown;
    while (!text.empty()) {
        if (const std::size_t length = printable_length(text); length > 0) {
            shown += text.substr(0, length);
            text.remove_prefix(length);
        } else {
            const auto byte = static_cast<unsigned char>(text.front());
            shown += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
            text.remove_prefix(1);
        }
    }
    return shown;
}

}  // namespace tandem::cli
