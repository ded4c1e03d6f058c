#pragma once

#include <pybind11/pybind11.h>

#include <unistd.h>

#include <optional>

namespace tandem::python {

namespace py = pybind11;

/// Lets other Python threads run. If the interpreter is ending by the time that a daemon thread wants the GIL back,
/// Python unwinds that thread, which a destructor cannot survive. So it sleeps until the process has gone.
class GilRelease {
public:
    GilRelease() : state_(PyEval_SaveThread()) {}
    ~GilRelease() { take_back(); }
    GilRelease(const GilRelease&) = delete;
    GilRelease& operator=(const GilRelease&) = delete;

    /// Throws what a signal's handler raises, such as KeyboardInterrupt.
    void check_signals() {
        take_back();
        std::optional<py::error_already_set> raised;
        if (PyErr_CheckSignals() != 0) raised.emplace();
        state_ = PyEval_SaveThread();
        if (raised) throw py::error_already_set{std::move(*raised)};
    }

private:
    void take_back() noexcept {
        try {
            PyEval_RestoreThread(state_);
        } catch (...) {
            while (true) pause();
        }
    }

    PyThreadState* state_;
};

using WithoutGil = py::call_guard<GilRelease>;

}  // namespace tandem::python
