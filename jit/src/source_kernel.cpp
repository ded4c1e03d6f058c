#include <tandem/engine/engine.hpp>
#include <tandem/jit/source_kernel.hpp>

#include "entries.hpp"
#include "program.hpp"

#include <algorithm>
#include <cstring>

namespace tandem {
namespace detail::jit {
namespace {

bool is_identifier(std::string_view name) {
    const auto is_digit = [](char one) { return one >= '0' && one <= '9'; };
    const auto suits = [&](char one) {
        return is_digit(one) || one == '_' || ((one | 0x20) >= 'a' && (one | 0x20) <= 'z');
    };
    return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, suits);
}

template <class T, class Operation>
Reduction reduction_by(const void* identity) {
    return Reduction{ReductionRule<T, Operation>{
        {}, identity != nullptr ? *static_cast<const T*>(identity) : Operation::template identity<T>()}};
}

template <class T>
std::optional<Reduction> reduction_of_type(const SourceArgument& argument) {
    if (argument.parameter.type != ElementType::of<T>()) return std::nullopt;
    if (argument.parameter.role == SourceParameter::Role::sum) return reduction_by<T, Sum>(argument.identity);
    if (argument.parameter.role == SourceParameter::Role::minimum) return reduction_by<T, Minimum>(argument.identity);
    return reduction_by<T, Maximum>(argument.identity);
}

Reduction reduction_of(const SourceArgument& argument) {
    for (const auto make :
         {reduction_of_type<float>, reduction_of_type<double>, reduction_of_type<std::int32_t>,
          reduction_of_type<std::int64_t>, reduction_of_type<std::uint32_t>, reduction_of_type<std::uint64_t>}) {
        if (const std::optional<Reduction> reduction = make(argument)) return *reduction;
    }
    throw UsageError("a kernel from source reduces into numbers of 32 or 64 bits");
}

SourceParameter parameter_of(const SourceArgument& argument, const Chunk& all) {
    SourceParameter parameter = argument.parameter;
    if (!parameter.is_reducer()) return parameter;
    if (argument.footprint.rule().follows_chunk())
        throw UsageError("a reduction takes a whole buffer or a range of it");
    const Layout& layout = argument.buffer->layout();
    parameter.has_one_bin = layout.count(argument.footprint.rule().of(all, layout)) == 1;
    return parameter;
}

void check_counts(const Signature& signature) {
    const auto& parameters = signature.parameters;
    const auto numbers = std::ranges::count(parameters, SourceParameter::Role::number, &SourceParameter::role);
    if (numbers > Index{most_numbers} || std::ssize(parameters) - numbers > max_parameters)
        throw UsageError("a kernel from source can have at most 32 accesses and 64 numbers");
}

}  // namespace
}  // namespace detail::jit

SourceKernel::SourceKernel(std::string name, std::string source, SourceOptions options) {
    if (!detail::jit::is_identifier(name)) throw UsageError("the name of a kernel must be that of its function");
    program_ = &detail::jit::Program::find({std::move(name), std::move(source), std::move(options)});
}

Event SourceKernel::dispatch(Queue& queue, const Geometry& geometry, std::span<const detail::SourceArgument> arguments,
                             const std::function<void(detail::Submission&)>& add_options) const {
    using namespace detail;
    Submission submission = queue.begin(PacketType::kernel_dispatch, arguments.size());
    Engine& engine = submission.engine();
    jit::Signature signature{
        geometry.grid.dimensions, {}, program_->text().options.checks_footprints || engine.is_checked};
    for (const SourceArgument& argument : arguments)
        signature.parameters.push_back(jit::parameter_of(argument, geometry.all()));
    jit::check_counts(signature);
    jit::Code& code = program_->code_for(signature);

    jit::Numbers numbers{};
    Index* next_number = numbers.words;
    for (const SourceArgument& argument : arguments) {
        if (argument.buffer == nullptr) std::memcpy(next_number++, argument.value.data(), sizeof(Index));
    }
    submission.set_grid(geometry, nullptr);
    submission.set_body(code.kernel_code(), numbers);
    for (const SourceArgument& argument : arguments) {
        if (argument.parameter.is_view()) submission.add_access(*argument.buffer, argument.mode, argument.footprint, 0);
        if (argument.parameter.is_reducer())
            submission.add_reduction(*argument.buffer, jit::reduction_of(argument), argument.footprint);
    }
    if (add_options) add_options(submission);
    Event event = submission.commit();
    if (const std::string warning = code.take_warning(); !warning.empty()) engine.warn(warning);
    return event;
}

}  // namespace tandem
