#include "peers.hpp"

#if defined(TANDEM_HAS_STARPU)

#include <starpu.h>

#include <cstdint>
#include <memory>
#include <stdexcept>

namespace tandem::bench {
namespace {

/// Its workers spin while it is not paused, which would slow the other contestant.
class StarPu {
public:
    StarPu(long& counter, int threads) {
        starpu_conf settings{};
        starpu_conf_init(&settings);
        settings.ncpus = threads;
        settings.ncuda = settings.nopencl = 0;
        if (starpu_init(&settings) != 0) throw std::runtime_error("StarPU did not start");
        starpu_codelet_init(&codelet_);
        codelet_.cpu_funcs[0] = [](void** buffers, void* /*argument*/) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU hands addresses over as integers.
            ++*reinterpret_cast<long*>(STARPU_VARIABLE_GET_PTR(buffers[0]));
        };
        codelet_.nbuffers = 1;
        codelet_.modes[0] = STARPU_RW;
        starpu_variable_data_register(&handle_, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(&counter),
                                      sizeof counter);
        starpu_pause();
    }

    ~StarPu() {
        starpu_resume();
        starpu_data_unregister(handle_);
        starpu_shutdown();
    }

    void run(int tasks) {
        starpu_resume();
        for (int count = 0; count < tasks; ++count) {
            starpu_task* task = starpu_task_create();
            task->cl = &codelet_;
            task->handles[0] = handle_;
            if (starpu_task_submit(task) != 0) throw std::runtime_error("StarPU refused a task");
        }
        starpu_task_wait_for_all();
        starpu_pause();
    }

private:
    starpu_codelet codelet_{};
    starpu_data_handle_t handle_ = nullptr;
};

}  // namespace

Chain make_starpu_chain(long& counter, int threads) {
    return [starpu = std::make_shared<StarPu>(counter, threads)](int tasks) { starpu->run(tasks); };
}

}  // namespace tandem::bench

#else

tandem::bench::Chain tandem::bench::make_starpu_chain(long& /*counter*/, int /*threads*/) {
    return {};
}

#endif
