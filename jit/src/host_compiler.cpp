#include "code_cache.hpp"
#include "compilers.hpp"
#include "files.hpp"

#include <boost/algorithm/string/join.hpp>

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <iterator>

namespace tandem::detail::jit {
namespace {

using Words = std::vector<std::string>;

Words words_of(const std::string& text) {
    std::istringstream in{text};
    return {std::istream_iterator<std::string>{in}, {}};
}

/// Empty if there is no such program.
std::filesystem::path find_program(const std::string& name) {
    if (name.find('/') != std::string::npos) return access(name.c_str(), X_OK) == 0 ? name : "";
    const char* const path = std::getenv("PATH");
    std::istringstream folders{path != nullptr ? path : ""};
    for (std::string folder; std::getline(folders, folder, ':');) {
        std::filesystem::path file = std::filesystem::path{folder} / name;
        if (file.is_absolute() && access(file.c_str(), X_OK) == 0) return file;
    }
    return {};
}

Words find_compiler(const SourceOptions& options) {
    const char* const variable = std::getenv("TANDEM_CXX");
    const Words named = !options.compiler.empty() ? options.compiler : words_of(variable != nullptr ? variable : "");
    const std::vector<Words> usual{{"c++"}, {"g++"}, {"clang++"}, options.fallback_compiler};
    for (Words command : named.empty() ? usual : std::vector<Words>{named}) {
        if (command.empty()) continue;
        command[0] = find_program(command[0]);
        if (!command[0].empty()) return command;
    }
    if (!named.empty()) throw NoCompiler("the C++ compiler '" + named[0] + "' was not found");
    throw NoCompiler(
        "kernels from source need a C++ compiler for the CPU: install g++ or clang++, or from Python, run "
        "pip install 'tandem-runtime[compiler]'");
}

/// It changes with each version, and running the compiler to ask would take longer than all the rest of a cached call.
std::string identity_of(const std::filesystem::path& compiler) {
    const std::filesystem::path file = std::filesystem::canonical(compiler);
    return file.string() + ' ' + std::to_string(std::filesystem::file_size(file)) + ' ' +
           std::to_string(std::filesystem::last_write_time(file).time_since_epoch().count());
}

Words options_for([[maybe_unused]] const std::string& architecture, bool is_clang) {
    // Without contraction, every device rounds plain arithmetic alike. What the object needs, the process has.
    std::string options =
        "-x c++ -std=c++17 -O3 -fPIC -shared -nostdlib -pipe -w -fno-exceptions -fno-rtti -fno-stack-protector "
        "-fno-asynchronous-unwind-tables -fvisibility=hidden -fwrapv -ffp-contract=off -fno-math-errno "
        "-fno-trapping-math -fno-finite-loops";
    // g++ would join a sine and a cosine into a call that has no vector form.
    if (!is_clang) options += " -fno-builtin-sin -fno-builtin-sinf";
    // A test that is the same for a whole row is to leave the loop, even if that is long.
    if (!is_clang) options += " --param=max-unswitch-insns=200";
    // As clang does. With fewer instructions for each item, more of a short loop's loads wait for memory at once.
    if (!is_clang) options += " -funroll-loops";
    // clang's `flatten` goes only one call deep.
    if (is_clang) options += " -mllvm -inline-threshold=100000";
#if defined(__x86_64__)
    if (is_clang) options += " -fveclib=libmvec";
    if (architecture != "baseline") options += " -mavx2 -mfma -mbmi2 -mpopcnt";
    if (architecture == "avx512") options += " -mavx512f -mavx512vl -mavx512bw -mavx512dq -mprefer-vector-width=512";
    if (architecture != "baseline" && !is_clang)
        options += architecture == "avx512" ? " -mtune=icelake-server" : " -mtune=skylake";
#elif defined(__aarch64__)
    // Atomics would otherwise be calls into libgcc.a, which is not linked.
    options += " -mno-outline-atomics";
    if (!is_clang && (getauxval(AT_HWCAP) & HWCAP_ATOMICS) != 0) options += " -march=armv8-a+lse";
#endif
    return words_of(options);
}

/// Declares the functions of <math.h>, and tells g++ of those that the C library has for vectors.
std::string declare_maths() {
    static void* const vector_maths = dlopen("libmvec.so.1", RTLD_NOW | RTLD_GLOBAL);
#if defined(__x86_64__)
    const std::string two_lanes = "_ZGVbN2";
    const char* const type = "";
#else
    // g++ may call the form for two floats, which glibc got later than those for doubles.
    const std::string two_lanes = "_ZGVnN2";
    const char* const type = "f";
#endif
    const Words by_arity[] = {
        words_of("acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log "
                 "log10 log1p log2 rint round sin sinh sqrt tan tanh tgamma trunc"),
        words_of("atan2 copysign fmax fmin fmod hypot pow")};
    std::string text;
    for (const std::size_t arity : {1, 2}) {
        const std::string prefix = two_lanes + std::string(arity, 'v') + '_';
        for (const std::string& name : by_arity[arity - 1]) {
            const std::string symbol = prefix + name + type;
            const bool has_vectors = vector_maths != nullptr && dlsym(vector_maths, symbol.c_str()) != nullptr;
            text +=
                "TANDEM_MATHS_" + std::to_string(arity) + '(' + name + (has_vectors ? ", TANDEM_VECTORS)\n" : ",)\n");
        }
    }
    return R"(#define TANDEM_VECTORS __attribute__((const, simd("notinbranch")))
#define TANDEM_MATHS_1(name, how) extern "C" { how double name(double) noexcept; how float name##f(float) noexcept; } \
    inline float name(float x) { return name##f(x); }
#define TANDEM_MATHS_2(name, how) extern "C" { how double name(double, double) noexcept; \
    how float name##f(float, float) noexcept; } inline float name(float x, float y) { return name##f(x, y); }
)" + text;
}

[[noreturn]] void throw_for(int error, const std::string& action) {
    throw Error("could not " + action + ": " + std::generic_category().message(error));
}

class Workshop {
public:
    Workshop() {
        if (mkdtemp(folder_.data()) == nullptr) throw_for(errno, "make a temporary folder");
    }
    ~Workshop() {
        std::error_code ignored;
        std::filesystem::remove_all(folder_, ignored);
    }
    Workshop(const Workshop&) = delete;
    Workshop& operator=(const Workshop&) = delete;

    std::string build(Words command, const std::string& source) const {
        const std::string input = folder_ + "/kernel.cpp";
        const std::string output = folder_ + "/kernel.so";
        const std::string log = folder_ + "/log";
        if (!write_file(input, source)) throw_for(errno, "write " + input);
        command.insert(command.end(), {input, "-o", output});
        const bool has_failed = run(command, log) != 0;
        std::string object = contents_of(output);
        if (has_failed || object.empty()) throw Error(contents_of(log));
        return object;
    }

private:
    /// Its status, or 0 in a process that does not keep those of its children.
    static int run(Words& command, const std::string& log) {
        std::vector<char*> arguments(command.size() + 1);
        std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
        // A group of its own keeps Ctrl-C from it, which would look like a refusal.
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
        pid_t child = 0;
        const int error = posix_spawn(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0) throw_for(error, "start " + command[0]);
        int status = 0;
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
        return status;
    }

    std::string folder_ = std::filesystem::temp_directory_path() / "tandem-XXXXXX";
};

/// From memory, since the cache may change, and neither it nor the temporary folder need allow code to run.
void* load(const std::string& object) {
    const int descriptor = memfd_create("tandem kernel", MFD_CLOEXEC);
    if (descriptor < 0) throw_for(errno, "load a kernel");
    struct stat status {};
    fstat(descriptor, &status);
    // The loader knows an object by its path, and descriptors are reused. So the path spells the inode too.
    std::string path = "/proc/self/fd/";
    for (ino_t bits = status.st_ino; bits != 0; bits /= 2) path += bits % 2 != 0 ? "./" : "/";
    path += std::to_string(descriptor);
    void* const handle = write_file(path, object) ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
    close(descriptor);
    const char* const reason = handle == nullptr ? dlerror() : nullptr;
    if (handle == nullptr) throw Error(reason != nullptr ? reason : "there was no memory for its code");
    return handle;
}

}  // namespace

void* compile_for_host(const std::string& source, const std::string& architecture, const SourceOptions& options) {
    Words command = find_compiler(options);
    const std::string identity = identity_of(command[0]);
    const std::string program = std::filesystem::canonical(command[0]).filename();
    const bool is_clang = program.find("clang") != std::string::npos || program.starts_with("zig");
    std::ranges::move(options_for(architecture, is_clang), std::back_inserter(command));
    const std::string text = declare_maths() + source;
    const std::string key = identity + '\n' + boost::join(command, " ") + '\n' + text;
    if (const std::optional<std::string> cached = find_cached(key)) return load(*cached);
    const std::string object = Workshop{}.build(command, text);
    void* const handle = load(object);
    add_to_cache(key, object);
    return handle;
}

}  // namespace tandem::detail::jit
