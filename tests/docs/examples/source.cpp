// The examples of docs/reference/source.md.

#include <tandem/jit.hpp>

namespace source_examples {

using namespace tandem;

// Shows: SourceKernel
Event apply_formula(Queue& queue, Buffer<float>& values, const std::string& formula_of_x) {
    const SourceKernel kernel{"apply",
                              "TANDEM_KERNEL void apply(Item<1> i, View<float> values) {"
                              "    const float x = values[i];"
                              "    values[i] = " +
                                  formula_of_x + "; }"};
    return kernel.dispatch(queue, Grid{values.size()}, updates(values, each));
}

// Shows: SourceOptions
SourceKernel make_check() {
    return {"check",
            "TANDEM_KERNEL int check(Item<1> i, View<const float> x) { return x[i] < 0; }",
            {.compiler = {"clang++"}, .explain = [](std::uint64_t) { return "a value is negative"; }}};
}

}  // namespace source_examples
