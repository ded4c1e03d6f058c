#include <tandem/engine/engine.hpp>
#include <tandem/runtime/pipeline_core.hpp>

#include "pipeline/flow.hpp"

namespace tandem::detail {

PipelineCore::PipelineCore(PipelinePlan plan) {
    const auto destroy = [](const Flow* flow) {
        if (!flow->engine().is_inherited()) delete flow;
    };
    flow_ = {new Flow(std::move(plan)), destroy};
}

PipelineCore::~PipelineCore() {
    if (flow_ && !flow_->engine().is_inherited()) flow_->shut_down();
}

PipelineCore& PipelineCore::operator=(PipelineCore other) noexcept {
    std::swap(flow_, other.flow_);
    return *this;
}

Flow& PipelineCore::flow() const {
    if (!flow_) throw UsageError("this pipeline has been moved from");
    flow_->engine().check_process();
    return *flow_;
}

bool PipelineCore::push(Offer offer, Patience patience) {
    return flow().push(offer, patience);
}

std::optional<Parcel> PipelineCore::pop(Patience patience) {
    return flow().pop(patience);
}

void PipelineCore::close() {
    flow().close();
}

void PipelineCore::cancel() {
    flow().cancel();
}

void PipelineCore::wait() {
    flow().wait();
}

PipelineCounts PipelineCore::counts() const {
    return flow().counts();
}

}  // namespace tandem::detail
