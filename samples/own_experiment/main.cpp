// Runs the lab's `split` experiment on a kernel of one's own: on this machine, or on the platform that is named.

#include <tandem/lab.hpp>

#include <algorithm>
#include <iostream>
#include <memory>

namespace lab = tandem::lab;

struct Square {
    TANDEM_KERNEL void operator()(tandem::Item<1> i, tandem::View<float> values) const { values[i] *= values[i]; }
};

lab::Job make_job(tandem::Runtime& runtime, tandem::Index size, tandem::Placement placement) {
    const auto queue = std::make_shared<tandem::Queue>(runtime);
    const auto values = std::make_shared<tandem::Buffer<float>>(runtime, size, placement);
    return {.prepare = [=] { std::ranges::fill(values->overwrite(), 3.0F); },
            .run =
                [=] {
                    queue->dispatch(tandem::Grid{size}, Square{}, updates(*values, tandem::each));
                    values->read();
                },
            .check = [=] { return std::ranges::count(values->read(), 9.0F) == size; }};
}

int main(int count, char** arguments) {
    lab::Options options;
    if (count > 1) options.platform = lab::Platform::load(arguments[1]);
    const lab::Result result = lab::run("split", lab::Subject{"square", {1 << 22}, make_job}, options);
    for (const lab::Figure& figure : result.figures) std::cout << figure.finding << '\n';
}
