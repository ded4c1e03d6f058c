#include "closing.hpp"

#include <Python.h>

#include <unistd.h>

#include <cstdio>
#include <vector>

namespace tandem::python {
namespace {

struct Started {
    std::weak_ptr<Runtime> runtime;
    /// A child of `fork` cannot close its parent's.
    pid_t process;
};

std::vector<Started>& started_runtimes() {
    static std::vector<Started> runtimes;
    return runtimes;
}

void close_all() {
    for (const Started& started : started_runtimes()) {
        const std::shared_ptr<Runtime> runtime = started.runtime.lock();
        try {
            if (runtime && started.process == getpid()) runtime->close();
        } catch (const std::exception& error) {
            std::fprintf(stderr, "tandem: %s\n", error.what());
        }
    }
}

}  // namespace

void close_after_python(const std::shared_ptr<Runtime>& runtime) {
    [[maybe_unused]] static const int is_registered = Py_AtExit(close_all);
    std::erase_if(started_runtimes(), [](const Started& started) { return started.runtime.expired(); });
    started_runtimes().push_back({runtime, getpid()});
}

}  // namespace tandem::python
