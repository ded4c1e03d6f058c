#pragma once

#include <tandem/runtime/runtime_options.hpp>

#include <array>

/// Whole programs as a user would write them: each makes its input and a default runtime, gives no task an option, and
/// returns whether its result is right. Nothing in them may be tuned to the scheduler.
namespace programs {

/// The defaults, except in a run that stands for a split by hand.
inline tandem::RuntimeOptions& runtime_options() {
    static tandem::RuntimeOptions options;
    return options;
}

bool mandelbrot();
bool jacobi();
bool saxpy();
bool three_kernels();
bool too_big();
bool heat_sample();
bool k_means_sample();
bool search_sample();
bool conjugate_gradient_sample();
bool image_chain();
bool host_step();
bool uneven();
bool changing_sizes();
bool tiny();
bool independent();
bool algorithms();
bool stars();
bool options();
bool life();
bool page_rank();
bool stream();

struct Program {
    const char* name;
    bool (*run)();
};

inline constexpr std::array all_programs{
    Program{"mandelbrot", mandelbrot},
    Program{"jacobi", jacobi},
    Program{"saxpy", saxpy},
    Program{"three-kernels", three_kernels},
    Program{"too-big", too_big},
    Program{"heat", heat_sample},
    Program{"k-means", k_means_sample},
    Program{"search", search_sample},
    Program{"conjugate-gradient", conjugate_gradient_sample},
    Program{"image-chain", image_chain},
    Program{"host-step", host_step},
    Program{"uneven", uneven},
    Program{"changing-sizes", changing_sizes},
    Program{"tiny", tiny},
    Program{"independent", independent},
    Program{"algorithms", algorithms},
    Program{"stars", stars},
    Program{"options", options},
    Program{"life", life},
    Program{"page-rank", page_rank},
    Program{"stream", stream},
};

}  // namespace programs
